package source

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A fieldIndex finds the fields of a struct by their JSON names.
type fieldIndex map[string][]int

type fieldCache struct {
	indexes map[reflect.Type]fieldIndex
}

func (c *fieldCache) of(t reflect.Type) fieldIndex {
	if index, ok := c.indexes[t]; ok {
		return index
	}
	index := fieldIndex{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			for inlined, path := range c.of(field.Type) {
				index[inlined] = slices.Concat(field.Index, path)
			}
		} else if name != "" && name != "-" {
			index[name] = field.Index
		}
	}
	if c.indexes == nil {
		c.indexes = map[reflect.Type]fieldIndex{}
	}
	c.indexes[t] = index
	return index
}

// advice says what to do about a field that is not in the index.
func (f fieldIndex) advice(unknown string) string {
	switch {
	case (unknown == "serviceName" || unknown == "servicePort") && f["service"] != nil:
		return "networking.k8s.io/v1 has service.name and service.port instead"
	case unknown == "backend" && f["defaultBackend"] != nil:
		return "networking.k8s.io/v1 has defaultBackend instead"
	case unknown == "service" && f["serviceName"] != nil, unknown == "defaultBackend" && f["backend"] != nil:
		return "it needs apiVersion networking.k8s.io/v1"
	}
	names := slices.Sorted(maps.Keys(f))
	for edits := range 3 {
		for _, name := range names {
			if withinEdits(unknown, name, edits) {
				return fmt.Sprintf("did you mean %q?", name)
			}
		}
	}
	return "check its indentation, or remove it"
}

// isIgnoredField picks out what says nothing about what an object wants: its
// type, which is known by now; what an API server of any age adds to an export;
// and x- keys that only hold anchors.
func isIgnoredField(path []string, name string) bool {
	switch {
	case len(path) == 0:
		return name == "apiVersion" || name == "kind" || name == "status" || strings.HasPrefix(name, "x-")
	case len(path) == 1 && path[0] == "metadata":
		return name == "managedFields" || name == "clusterName" || name == "initializers"
	default:
		return false
	}
}
