package yamldoc

import "go.yaml.in/yaml/v3"

const (
	// maxExpansion is how many values aliases and merge keys may add.
	maxExpansion = 1_000_000
	// bytesPerValue makes a long string count as many values.
	bytesPerValue = 64
)

// A resolver takes the aliases and merge keys out of one document. It shares
// nodes instead of copying them, so it knows what an expansion would cost
// without paying for it.
type resolver struct {
	decoder     *Decoder
	linesBefore int
	sizes       map[*yaml.Node]int // of the anchored nodes that are complete
}

// resolve returns the node that stands for n, and its size once expanded.
func (r *resolver) resolve(n *yaml.Node) (*yaml.Node, int, error) {
	n.Line += r.linesBefore
	if n.Kind == yaml.AliasNode {
		size, complete := r.sizes[n.Alias]
		if !complete {
			return nil, 0, Errorf(n.Line, "%s; %s", noAnchor, anchorFirst)
		}
		return n.Alias, size, r.spend(size, n.Line)
	}

	size := 1 + len(n.Value)/bytesPerValue
	for i, written := range n.Content {
		child, childSize, err := r.resolve(written)
		if err != nil {
			return nil, 0, err
		}
		n.Content[i] = child
		size += childSize
	}
	if n.Kind == yaml.MappingNode {
		if err := r.resolveKeys(n); err != nil {
			return nil, 0, err
		}
	}
	if n.Anchor != "" {
		r.sizes[n] = size
	}
	return n, size, nil
}

func (r *resolver) spend(values, line int) error {
	r.decoder.expanded += values
	if r.decoder.expanded > maxExpansion {
		return Errorf(line, "aliases expand to over %d values; use fewer or smaller anchors", maxExpansion)
	}
	return nil
}

func (r *resolver) resolveKeys(mapping *yaml.Node) error {
	mergeAt := -1
	for i := 0; i < len(mapping.Content); i += 2 {
		switch key := mapping.Content[i]; {
		case key.Kind != yaml.ScalarNode:
			return Errorf(key.Line, "a key is not plain text; %s", renderFirst)
		case key.Tag != "!!merge":
		case mergeAt >= 0:
			return Errorf(key.Line, "duplicate key \"<<\"; merge several mappings with <<: [*a, *b]")
		default:
			mergeAt = i
		}
	}
	if mergeAt < 0 {
		return nil
	}
	return r.merge(mapping, mergeAt)
}

// merge replaces the merge key at the given index by the entries it brings.
// The mapping's own keys win, then those of earlier sources.
func (r *resolver) merge(mapping *yaml.Node, at int) error {
	line, value := mapping.Content[at].Line, mapping.Content[at+1]
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	mapping.Content = append(mapping.Content[:at], mapping.Content[at+2:]...)

	taken := make(map[string]bool)
	noted := 0
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return Errorf(line, "<< merges only mappings; give it an alias of one, or a list of them")
		}
		if err := r.spend(len(source.Content)/2, line); err != nil {
			return err
		}
		// Noted between sources, so that a duplicate within one stays visible.
		for ; noted < len(mapping.Content); noted += 2 {
			taken[mapping.Content[noted].Value] = true
		}
		for i := 0; i < len(source.Content); i += 2 {
			if !taken[source.Content[i].Value] {
				mapping.Content = append(mapping.Content, source.Content[i:i+2]...)
			}
		}
	}
	return nil
}
