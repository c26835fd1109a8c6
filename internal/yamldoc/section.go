package yamldoc

import (
	"bytes"
	"iter"
)

// maxEntries bounds one document. The parser builds a document whole, at up to
// a hundred times the size of its text, so bytes alone are too weak a limit.
const maxEntries = 2_000_000

const (
	marker     = "---"
	whitespace = " \t\r\n"
)

// A section is the text from one document marker to the next: one YAML
// document, or a stream of JSON values.
type section struct {
	text        []byte
	offset      int
	linesBefore int
}

// body returns the text from the first character after the marker and any space.
func (s section) body() []byte {
	text, _ := cutMarker(s.text)
	return bytes.TrimLeft(text, whitespace)
}

// sections splits text at document markers, as kubectl does, and drops the
// parts that hold only comments.
func sections(text []byte) iter.Seq[section] {
	return func(yield func(section) bool) {
		var start, end, linesBefore, lines int
		var hasContent bool
		for line := range bytes.Lines(text) {
			rest, isMarker := cutMarker(line)
			if isMarker {
				if hasContent && !yield(section{text[start:end], start, linesBefore}) {
					return
				}
				start, linesBefore, hasContent = end, lines, false
			}
			hasContent = hasContent || isContent(rest)
			end += len(line)
			lines++
		}
		if hasContent {
			yield(section{text[start:], start, linesBefore})
		}
	}
}

// batches joins small YAML sections that follow each other, since setting up a
// parser costs about half as much as reading an Ingress with it.
func batches(sections iter.Seq[section]) iter.Seq[section] {
	const batchSize = 32 << 10
	return func(yield func(section) bool) {
		var batch section
		for s := range sections {
			size := len(batch.text) + len(s.text)
			adjacent := batch.text != nil && batch.offset+len(batch.text) == s.offset
			if adjacent && size <= batchSize && !opensJSON(batch.body()) && !opensJSON(s.body()) {
				batch.text = batch.text[:size]
				continue
			}
			if batch.text != nil && !yield(batch) {
				return
			}
			batch = s
		}
		if batch.text != nil {
			yield(batch)
		}
	}
}

// cutMarker removes the marker that starts a document, or a version directive,
// which can only come right before one and changes nothing here.
func cutMarker(text []byte) (rest []byte, found bool) {
	if bytes.HasPrefix(text, []byte("%YAML ")) {
		return nil, true
	}
	rest, found = bytes.CutPrefix(text, []byte(marker))
	if found && (len(rest) == 0 || isSpace(rest[0])) {
		return rest, true
	}
	return text, false
}

func isContent(line []byte) bool {
	line = bytes.TrimLeft(line, whitespace)
	return len(line) > 0 && line[0] != '#'
}

func isSpace(c byte) bool {
	return c == ' ' || c == '\t' || c == '\r' || c == '\n'
}

// checkSize refuses a document before it is parsed, by counting the
// punctuation that can start an entry or a comment. What is inside strings
// counts too, so the estimate errs on the high side.
func checkSize(document []byte, line int) error {
	if len(document) <= maxEntries {
		return nil
	}
	entries := 0
	for i, c := range document[:len(document)-1] {
		switch c {
		case ',', '[', '{', '#':
			entries++
		case ':', '-', '?':
			// YAML also ends lines at some characters beyond ASCII.
			if next := document[i+1]; isSpace(next) || next >= 0x80 {
				entries++
			}
		}
	}
	if entries > maxEntries {
		return Errorf(line, "the document has over %d entries; split it into several, with --- between them", maxEntries)
	}
	return nil
}
