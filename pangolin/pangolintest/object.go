package pangolintest

import "maps"

// object is a JSON object. Pangolin tells an absent key from a null one, which a
// struct would hide. The getters give a zero value for anything of another type.
type object map[string]any

func asObject(v any) object {
	o, _ := v.(map[string]any)
	return o
}

func (o object) has(key string) bool {
	_, found := o[key]
	return found
}

func (o object) hasAny(fields map[string]any) bool {
	for key := range fields {
		if o.has(key) {
			return true
		}
	}
	return false
}

func (o object) null(key string) bool    { return o.has(key) && o[key] == nil }
func (o object) child(key string) object { return asObject(o[key]) }

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

func (o object) number(key string) int {
	n, _ := o[key].(float64)
	return int(n)
}

func (o object) flag(key string) bool { return o[key] == true }

// notOff is for the switches that are on by default.
func (o object) notOff(key string) bool { return o[key] != false }

func (o object) list(key string) []any {
	l, _ := o[key].([]any)
	return l
}

func (o object) texts(key string) []string {
	var texts []string
	for _, item := range o.list(key) {
		s, _ := item.(string)
		texts = append(texts, s)
	}
	return texts
}

// headers keeps an empty list apart from null, as the server does.
func (o object) headers(key string) []Header {
	if o[key] == nil {
		return nil
	}
	headers := []Header{}
	for _, item := range o.list(key) {
		h := asObject(item)
		headers = append(headers, Header{Name: h.text("name"), Value: h.text("value")})
	}
	return headers
}

// patch copies the keys that are present into their fields; null clears one.
func (o object) patch(fields map[string]any) {
	for key, field := range fields {
		if !o.has(key) {
			continue
		}
		switch field := field.(type) {
		case *string:
			*field = o.text(key)
		case *int:
			*field = o.number(key)
		case *bool:
			*field = o.flag(key)
		case **bool:
			*field = nil
			if o[key] != nil {
				*field = new(o.flag(key))
			}
		case *[]Header:
			*field = o.headers(key)
		}
	}
}

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// rows is never nil, so that an empty list is [] on the wire.
func rows[T any](items []T, view func(T) object) []object {
	list := make([]object, len(items))
	for i, item := range items {
		list[i] = view(item)
	}
	return list
}
