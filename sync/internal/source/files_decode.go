package source

import (
	"encoding/base64"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
)

// A fieldDecoder fills one Kubernetes object from YAML nodes. apimachinery's
// decoders go by way of JSON, which loses the lines, turns the PIN 012345 into
// 5349, and quotes values in its errors.
type fieldDecoder struct {
	id       manifestID
	cache    *fieldCache
	hideKeys bool // a typo can turn a Secret's value into a key

	// unknownField is the first that was met; the kind decides if it matters.
	unknownField error
	path         []string
}

func (d *fieldDecoder) decodeObject(n *yaml.Node, object metav1.Object) error {
	if err := d.decode(n, reflect.ValueOf(object).Elem()); err != nil {
		return err
	}
	// A second copy of the object, a Secret's values included.
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return nil
}

func (d *fieldDecoder) decode(n *yaml.Node, v reflect.Value) error {
	if !hasCoreTag(n) {
		return d.fault(n, "has a YAML tag; remove it, or quote a value that starts with !")
	}
	if yamldoc.IsNull(n) {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem())
	case reflect.Struct:
		return d.decodeStruct(n, v)
	case reflect.Map:
		return d.decodeMap(n, v)
	case reflect.Slice:
		return d.decodeSlice(n, v)
	default:
		return d.decodeScalar(n, v)
	}
}

func hasCoreTag(n *yaml.Node) bool {
	switch n.Tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge":
		return true
	}
	return false
}

func (d *fieldDecoder) decodeStruct(n *yaml.Node, v reflect.Value) error {
	switch target := v.Addr().Interface().(type) {
	case *intstr.IntOrString:
		if n.Tag == "!!int" {
			return d.decodeScalar(n, reflect.ValueOf(&target.IntVal).Elem())
		}
		target.Type = intstr.String
		return d.decodeScalar(n, reflect.ValueOf(&target.StrVal).Elem())
	case *metav1.Time:
		var err error
		if target.Time, err = time.Parse(time.RFC3339, n.Value); err != nil {
			return d.fault(n, "must be a time such as 2006-01-02T15:04:05Z")
		}
		return nil
	}

	if n.Kind != yaml.MappingNode {
		return d.fault(n, "must be a mapping; check the indentation and the dashes")
	}
	fields := d.cache.of(v.Type())
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if isIgnoredField(d.path, key.Value) {
			continue
		}
		if index, known := fields[key.Value]; known {
			if err := d.decodeAt(key.Value, value, v.FieldByIndex(index)); err != nil {
				return err
			}
		} else if d.unknownField == nil {
			d.unknownField = d.fault(key, "has the unknown field "+yamldoc.Quote(key.Value)+"; "+fields.advice(key.Value))
		}
	}
	return nil
}

func (d *fieldDecoder) decodeMap(n *yaml.Node, v reflect.Value) error {
	if n.Kind != yaml.MappingNode {
		return d.fault(n, "must be a mapping; check the indentation and the dashes")
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Content)/2))
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i].Value, reflect.New(v.Type().Elem()).Elem()
		step := "*"
		if !d.hideKeys {
			step = yamldoc.Quote(key)
		}
		if err := d.decodeAt(step, n.Content[i+1], value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
	return nil
}

func (d *fieldDecoder) decodeSlice(n *yaml.Node, v reflect.Value) error {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		data, err := base64.StdEncoding.DecodeString(n.Value)
		if err != nil || n.Kind != yaml.ScalarNode {
			return d.fault(n, "must be base64; encode it, or move it to stringData")
		}
		v.SetBytes(data)
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return d.fault(n, "must be a list; start each entry with a dash")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if err := d.decode(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *fieldDecoder) decodeScalar(n *yaml.Node, v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		if n.Kind != yaml.ScalarNode {
			return d.fault(n, "must be text; put it in quotes")
		}
		v.SetString(n.Value)
	case reflect.Bool:
		if n.Decode(v.Addr().Interface()) != nil {
			return d.fault(n, "must be true or false, without quotes")
		}
	default:
		if n.Tag != "!!int" {
			return d.fault(n, "must be a whole number, without quotes")
		}
		if n.Decode(v.Addr().Interface()) != nil {
			return d.fault(n, "is out of range; use a smaller number")
		}
	}
	return nil
}

func (d *fieldDecoder) decodeAt(step string, n *yaml.Node, v reflect.Value) error {
	d.path = append(d.path, step)
	err := d.decode(n, v)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *fieldDecoder) fault(n *yaml.Node, complaint string) error {
	if len(d.path) == 0 {
		return yamldoc.Errorf(n.Line, "%s %s", d.id, complaint)
	}
	return yamldoc.Errorf(n.Line, "%s: %s %s", d.id, strings.Join(d.path, "."), complaint)
}
