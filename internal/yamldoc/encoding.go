package yamldoc

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// toUTF8 returns data as valid UTF-8 without byte order marks.
func toUTF8(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		text, err := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return nil, Errorf(1+newlines(text), "the UTF-16 text is cut short; save it again, as UTF-8")
		}
		data = text
	}
	if !utf8.Valid(data) {
		return nil, Errorf(firstInvalidLine(data), "the text is neither UTF-8 nor UTF-16; save it as UTF-8")
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	// Files joined with cat keep their marks, which would become part of a key.
	if joint := []byte("\n" + byteOrderMark); bytes.Contains(data, joint) {
		data = bytes.ReplaceAll(data, joint, []byte("\n"))
	}
	return data, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero byte of a first
// character that is ASCII.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

func firstInvalidLine(data []byte) int {
	number := 1
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return number
}

func newlines(text []byte) int {
	return bytes.Count(text, []byte("\n"))
}
