package pangolin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A field that Pangolin has renamed would decode as empty, and a plan would
// then be wrong without any sign of it. So every field of a reply's type must be
// in the reply, unless its "reply" tag says otherwise:
//
//	reply:"optional"     some versions lack it
//	reply:"with=KEY"     required only if the object has KEY
//	reply:"without=KEY"  required only if the object lacks KEY
//	reply:"except=KEY"   required, but the objects in this list may lack KEY

// get reads a reply that is not paged. It decodes the given key of the reply's
// data, or all of the data if key is empty.
func get[T any](ctx context.Context, c *Client, action, path, key string) (T, error) {
	return send[T](ctx, c, call{action: action, method: http.MethodGet, path: path}, key)
}

// send is like get, for any call.
func send[T any](ctx context.Context, c *Client, call call, key string) (T, error) {
	var none T
	var data json.RawMessage
	err := c.do(ctx, call, &data)
	if err != nil {
		return none, err
	}
	if key != "" {
		var object map[string]json.RawMessage
		err = json.Unmarshal(data, &object)
		if err != nil || object[key] == nil {
			return none, c.missingField(call, key)
		}
		data = object[key]
	}
	return decode[T](c, call, data)
}

// decode decodes a part of the reply to call, and checks that no field is missing.
func decode[T any](c *Client, call call, data []byte) (T, error) {
	var value, none T
	err := json.Unmarshal(data, &value)
	if err != nil {
		// The decoder's own text could quote a secret from the reply.
		return none, c.malformed(call, "the reply has a value of an unexpected type")
	}
	expected := shapeOf(reflect.TypeFor[T](), "")
	found := reflect.New(expected.recorder)
	err = json.Unmarshal(data, found.Interface())
	if err != nil {
		return none, c.malformed(call, "the reply has an unexpected structure")
	}
	key := expected.firstMissing(found.Elem())
	if key != "" {
		return none, c.missingField(call, key)
	}
	return value, nil
}

func (c *Client) malformed(call call, message string) error {
	failure := c.errorFor(call)
	failure.Status, failure.Foreign, failure.Message = http.StatusOK, true, message
	return failure
}

func (c *Client) missingField(call call, key string) error {
	failure := c.errorFor(call)
	failure.Status = http.StatusOK
	failure.Message = fmt.Sprintf("the reply has no %s field; this Pangolin may be newer than the versions "+
		"that pangolin-sync knows (1.%d to 1.%d), so upgrade pangolin-sync", key, oldestMinor, newestMinor)
	return failure
}

// present records that a key was in the JSON, whatever its value.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// shape describes the keys that a reply must have.
type shape struct {
	// recorder mirrors the reply's type, with a present in place of each value.
	// Decoding into it allocates almost nothing, unlike decoding into maps.
	recorder reflect.Type
	keys     []string // the key of each field of the recorder's struct
	required []requirement
}

// requirement is one key of an object. Numbers are positions in shape.keys.
type requirement struct {
	key       int
	condition string // "with", "without", or anything else for always
	other     int    // the key that the condition is about
	inner     *shape
}

// shapeOf returns the shape of t, in whose objects the key except is optional.
func shapeOf(t reflect.Type, except string) *shape {
	decodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	switch {
	case decodesItself:
	case t.Kind() == reflect.Struct:
		return objectShape(t, except)
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		s := shapeOf(t.Elem(), except)
		s.recorder = reflect.SliceOf(s.recorder)
		return s
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		s := shapeOf(t.Elem(), except)
		s.recorder = reflect.PointerTo(s.recorder)
		return s
	}
	return &shape{recorder: reflect.TypeFor[present]()}
}

func objectShape(t reflect.Type, except string) *shape {
	s := &shape{}
	var recorded []reflect.StructField
	record := func(key string, as reflect.Type) int {
		if !slices.Contains(s.keys, key) {
			tag := reflect.StructTag("json:" + strconv.Quote(key))
			recorded = append(recorded, reflect.StructField{Name: "Key" + key, Type: as, Tag: tag})
			s.keys = append(s.keys, key)
		}
		return slices.Index(s.keys, key)
	}
	for _, field := range jsonFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		condition, other, _ := strings.Cut(field.Tag.Get("reply"), "=")
		if condition == "optional" || key == except {
			continue
		}
		r := requirement{condition: condition}
		if condition == "except" {
			r.inner = shapeOf(field.Type, other)
		} else {
			r.inner = shapeOf(field.Type, "")
		}
		r.key = record(key, r.inner.recorder)
		if other != "" {
			r.other = record(other, reflect.TypeFor[present]())
		}
		s.required = append(s.required, r)
	}
	s.recorder = reflect.StructOf(recorded)
	return s
}

// jsonFields returns the fields of t and of the structs embedded in it.
func jsonFields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for field := range t.Fields() {
		if field.Anonymous {
			fields = append(fields, jsonFields(field.Type)...)
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

// firstMissing returns a required key that a decoded recorder lacks, or "".
func (s *shape) firstMissing(found reflect.Value) string {
	found = reflect.Indirect(found)
	if found.Kind() == reflect.Slice {
		for i := range found.Len() {
			key := s.firstMissing(found.Index(i))
			if key != "" {
				return key
			}
		}
	}
	if found.Kind() != reflect.Struct {
		return ""
	}
	for _, r := range s.required {
		hasOther := !found.Field(r.other).IsZero()
		if r.condition == "with" && !hasOther || r.condition == "without" && hasOther {
			continue
		}
		if found.Field(r.key).IsZero() {
			return s.keys[r.key]
		}
		key := r.inner.firstMissing(found.Field(r.key))
		if key != "" {
			return s.keys[r.key] + "." + key
		}
	}
	return ""
}
