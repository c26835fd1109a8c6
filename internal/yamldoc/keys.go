package yamldoc

import "go.yaml.in/yaml/v3"

// CheckKeys returns an error for a key that a mapping has twice, in n or
// anywhere below it. Parsers disagree on which of the two counts.
func CheckKeys(n *yaml.Node) error {
	if err := CheckOwnKeys(n); err != nil {
		return err
	}
	for _, child := range n.Content {
		if err := CheckKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// CheckOwnKeys is [CheckKeys] for n alone.
func CheckOwnKeys(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	lines := make(map[string]int)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if first, ok := lines[key.Value]; ok {
			return duplicateKey(key, first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

func duplicateKey(key *yaml.Node, firstLine int) error {
	return Errorf(key.Line, "duplicate key %s, first on line %d; remove one, or put --- between two documents",
		Quote(key.Value), firstLine)
}
