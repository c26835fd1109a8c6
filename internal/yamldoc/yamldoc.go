// Package yamldoc reads YAML and JSON as people and their tools write it, in
// bounded time and memory.
//
// A document comes back as its root node, with aliases and merge keys already
// resolved, so callers meet only scalars, sequences and mappings with scalar
// keys. Scalars keep the text that was written. A node that an alias named is
// shared between its uses and must not be changed.
//
// Errors carry a line and never quote a value, which might be a secret.
package yamldoc

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Error is a fault in the input. Every error from this package is one.
type Error struct {
	Line    int // from 1
	Message string
}

// Errorf returns an [*Error] at the given line.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Decode returns the root node of each document in data, leaving out empty
// ones. A duplicate key is an error.
func Decode(data []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	err := new(Decoder).Each(data, func(root *yaml.Node) error {
		roots = append(roots, root)
		return CheckKeys(root)
	})
	if err != nil {
		return nil, err
	}
	return roots, nil
}

// A Decoder reads inputs that share one allowance for alias expansion, so that
// many small files cannot do what one large file may not. The zero value is
// ready to use.
type Decoder struct {
	expanded int
}

// Each calls visit with the root node of each document that is not empty, and
// stops at the first error. It holds one document, or a few small ones, at a time.
// Duplicate keys are left for visit to judge, with [CheckKeys].
func (d *Decoder) Each(data []byte, visit func(root *yaml.Node) error) error {
	text, err := toUTF8(data)
	if err != nil {
		return err
	}
	for s := range batches(sections(text)) {
		if s.isJSON() {
			err = s.eachJSON(visit)
		} else {
			err = d.eachYAML(s, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Lookup returns the value of key in a mapping, or nil.
func Lookup(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// IsNull reports whether n is absent, empty or an explicit null.
func IsNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

// Quote makes a key or a name from the input fit for an error message: short,
// and free of control characters.
func Quote(s string) string {
	const longest = 100
	if len(s) > longest {
		return strconv.Quote(s[:longest]) + "..."
	}
	return strconv.Quote(s)
}
