package pangolin

import (
	"encoding/json"
	"fmt"
)

// Flag is a boolean that the API may also send as 0, 1 or null.
type Flag bool

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Flag) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "true", "1":
		*f = true
	case "false", "0", "null":
		*f = false
	default:
		return fmt.Errorf("%.20s is not a boolean", data)
	}
	return nil
}

// Header is an HTTP header.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Headers is a list that the API may also send as a string holding its JSON.
type Headers []Header

// UnmarshalJSON implements [json.Unmarshaler].
func (h *Headers) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		if text == "" {
			*h = nil
			return nil
		}
		data = []byte(text)
	}
	return json.Unmarshal(data, (*[]Header)(h))
}

func (h Headers) values() []string {
	values := make([]string, len(h))
	for i, header := range h {
		values[i] = header.Value
	}
	return values
}

// Nullable is a value whose zero is sent as null, which clears a field.
type Nullable[T comparable] struct{ Value T }

// Null returns value as a [Nullable].
func Null[T comparable](value T) Nullable[T] { return Nullable[T]{value} }

// MarshalJSON implements [json.Marshaler].
func (n Nullable[T]) MarshalJSON() ([]byte, error) {
	var zero T
	if n.Value == zero {
		return []byte("null"), nil
	}
	return json.Marshal(n.Value)
}

// Optional is a field that only newer versions of Pangolin have.
type Optional[T any] struct {
	Value T
	// Supported is true if the reply had the field, even as null.
	Supported bool
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Supported = true
	return json.Unmarshal(data, &o.Value)
}

// MarshalJSON implements [json.Marshaler].
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }
