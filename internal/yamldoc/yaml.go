package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	renderFirst = "render the template first, or quote a value that starts with {{"
	noAnchor    = "an alias has no complete anchor before it in its document"
	anchorFirst = "define the anchor first, or quote a value that starts with *"
)

func (d *Decoder) eachYAML(s section, visit func(*yaml.Node) error) error {
	if err := checkSize(s.text, s.linesBefore+1); err != nil {
		return err
	}
	roots, err := parseYAML(s.text)
	if err != nil {
		return s.explain(err)
	}
	for _, written := range roots {
		r := resolver{decoder: d, linesBefore: s.linesBefore, sizes: map[*yaml.Node]int{}}
		root, _, err := r.resolve(written)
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
	return nil
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := parser.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// explain turns the parser's error into one with the faulty line and a fix.
func (s section) explain(err error) error {
	if text, _ := cutMarker(s.text); regexp.MustCompile(`^[\s\[]*\{\s*"`).Match(text) {
		return invalidJSON(s.linesBefore + 1 + newlines(text[:faultOffset(text, 0)]))
	}
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // zero where the parser names none
	cause, fix := parts[2], "check the indentation and the quotes"

	line, text := s.locate(err, max(line, 1))
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		// The parser quotes the name, which may be a password that starts with *.
		cause, fix = noAnchor, anchorFirst
	case strings.HasPrefix(cause, "control characters"):
		fix = "remove them"
	case bytes.Contains(text, []byte("{{")):
		fix = renderFirst
	case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t")):
		fix = "indent with spaces, not tabs"
	}
	return Errorf(s.linesBefore+line, "invalid YAML: %s; %s", cause, fix)
}

// locate finds the first line at which the section fails with err. The parser
// itself names the start of the enclosing block, or no line at all.
func (s section) locate(err error, reported int) (line int, text []byte) {
	const worthParsingAgain = 1 << 20
	if len(s.text) > worthParsingAgain {
		return reported, nil
	}
	ends := []int{0}
	for l := range bytes.Lines(s.text) {
		ends = append(ends, ends[len(ends)-1]+len(l))
	}
	line = 1 + sort.Search(len(ends)-2, func(i int) bool {
		_, again := parseYAML(s.text[:ends[i+1]])
		return again != nil && again.Error() == err.Error()
	})
	return line, s.text[ends[line-1]:ends[line]]
}
