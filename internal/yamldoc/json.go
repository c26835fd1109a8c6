package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// isJSON reports whether the section needs the JSON parser. The YAML parser
// refuses streams of objects and escaped surrogate pairs, but is the right one
// for flow style, and for JSON with comments after it.
func (s section) isJSON() bool {
	text := s.body()
	if !opensJSON(text) {
		return false
	}
	if json.Valid(text) {
		return true
	}
	stream := json.NewDecoder(bytes.NewReader(text))
	return stream.Decode(new(json.RawMessage)) == nil &&
		opensJSON(bytes.TrimLeft(text[stream.InputOffset():], whitespace))
}

func opensJSON(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

func (s section) eachJSON(visit func(*yaml.Node) error) error {
	text, _ := cutMarker(s.text)
	stream := json.NewDecoder(bytes.NewReader(text))
	lines := lineCounter{text: text, line: s.linesBefore + 1}
	for {
		var value json.RawMessage
		if err := stream.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return invalidJSON(lines.at(faultOffset(text, int(stream.InputOffset()))))
		}
		root, err := parseJSON(value, lines.at(int(stream.InputOffset())-len(value)))
		if err != nil {
			return err
		}
		if IsNull(root) {
			continue
		}
		if err := visit(root); err != nil {
			return err
		}
	}
}

// faultOffset finds the fault in the value at start. A stream's own errors
// leave the space between values out of their offsets.
func faultOffset(text []byte, start int) int {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], new(struct{}))); ok {
		return start + max(int(syntax.Offset)-1, 0)
	}
	return start
}

// invalidJSON leaves out the parser's words, which quote the input.
func invalidJSON(line int) error {
	return Errorf(line, "invalid JSON; check the commas, quotes and brackets")
}

// parseJSON builds the nodes of one valid JSON value that starts on line.
func parseJSON(value []byte, line int) (*yaml.Node, error) {
	if err := checkSize(value, line); err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber()
	lines := lineCounter{text: value, line: line}
	open := []*yaml.Node{{}}
	for {
		token, err := tokens.Token()
		if err != nil {
			return nil, invalidJSON(lines.line)
		}
		if n := jsonNode(token); n == nil {
			open = open[:len(open)-1]
		} else {
			n.Line = lines.at(int(tokens.InputOffset()))
			parent := open[len(open)-1]
			parent.Content = append(parent.Content, n)
			if n.Kind != yaml.ScalarNode {
				open = append(open, n)
			}
		}
		if len(open) == 1 {
			return open[0].Content[0], nil
		}
	}
}

// jsonNode returns the node that a token starts, or nil for a closing bracket.
func jsonNode(token json.Token) *yaml.Node {
	switch t := token.(type) {
	case json.Delim:
		switch t {
		case '{':
			return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		case '[':
			return &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
		}
		return nil
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: t, Style: yaml.DoubleQuotedStyle}
	case json.Number:
		if strings.ContainsAny(t.String(), ".eE") {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!float", Value: t.String()}
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: t.String()}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(t)}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
}

// A lineCounter turns offsets into lines. The offsets must not decrease.
type lineCounter struct {
	text         []byte
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	c.line += newlines(c.text[c.offset:offset])
	c.offset = offset
	return c.line
}
