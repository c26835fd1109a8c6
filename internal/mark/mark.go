// Package mark reads and writes the marks at the end of a resource's name:
//
//	shop.example.com [pangolin-sync: blocked by hand; shared with east, west]
//
// A mark holds what must outlive a run. It is in the name because the name shows
// in the dashboard and in the list, and is written in the same call as a block.
package mark

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	opening = " [pangolin-sync: "
	closing = "]"

	byHand      = "blocked by hand"
	staysClosed = "stays closed after unblock"
	sharedWith  = "shared with "
	sets        = "sets "

	// maxNameLength is Pangolin's limit, in UTF-16 code units.
	maxNameLength = 255
)

// Temporary says why a run has blocked a host.
type Temporary string

// The reasons for a temporary block.
const (
	// Changing means that the host's access may be half written.
	Changing Temporary = "blocked until a change is finished"
	// Leaving means that the host is about to be deleted or moved. Its access is intact.
	Leaving Temporary = "blocked until it is deleted or moved"
)

// Name is a resource's name, split into its text and its marks.
type Name struct {
	Text string
	// ByHand is set by the block command.
	ByHand bool
	// StaysClosed is set with ByHand if the resource would be closed without it.
	StaysClosed bool
	Temporary   Temporary
	// SharedWith lists the owners that may add targets.
	SharedWith []string
	// Sets lists the optional settings that the source gives, by their annotations.
	// The others of that kind belong to the dashboard.
	Sets []string
}

// Parse splits a name. It skips marks that it does not know.
func Parse(name string) Name {
	start := strings.LastIndex(name, opening)
	if start < 0 {
		return Name{Text: name}
	}
	// Someone may have typed more text after the marks, in the dashboard.
	marks, rest, _ := strings.Cut(name[start+len(opening):], closing)
	n := Name{Text: name[:start] + rest}
	for mark := range strings.SplitSeq(marks, "; ") {
		switch {
		case mark == byHand:
			n.ByHand = true
		case mark == staysClosed:
			n.StaysClosed = true
		case mark == string(Changing), mark == string(Leaving):
			n.Temporary = Temporary(mark)
		case strings.HasPrefix(mark, sharedWith):
			n.SharedWith = strings.Split(strings.TrimPrefix(mark, sharedWith), ", ")
		case strings.HasPrefix(mark, sets):
			n.Sets = strings.Split(strings.TrimPrefix(mark, sets), ", ")
		}
	}
	return n
}

// String joins the name again. It shortens the text if the marks need the room.
func (n Name) String() string {
	var marks []string
	if n.ByHand {
		marks = append(marks, byHand)
	}
	if n.ByHand && n.StaysClosed {
		marks = append(marks, staysClosed)
	}
	if n.Temporary != "" {
		marks = append(marks, string(n.Temporary))
	}
	if len(n.SharedWith) > 0 {
		marks = append(marks, sharedWith+strings.Join(n.SharedWith, ", "))
	}
	if len(n.Sets) > 0 {
		marks = append(marks, sets+strings.Join(n.Sets, ", "))
	}
	if len(marks) == 0 {
		return n.Text
	}
	suffix := opening + strings.Join(marks, "; ") + closing
	return shorten(n.Text, maxNameLength-len(suffix)) + suffix
}

func shorten(text string, limit int) string {
	length := 0
	for i, r := range text {
		length += utf16.RuneLen(r)
		if length > limit {
			return text[:i]
		}
	}
	return text
}

// CheckText returns an error if a name from a source could be read as having marks.
func CheckText(text string) error {
	reserved := strings.TrimSpace(opening)
	if strings.Contains(text, reserved) {
		return fmt.Errorf("%q is reserved for the marks that pangolin-sync adds to a name; remove it", reserved)
	}
	return nil
}

// HasRoomForBlocks reports whether a name's marks still fit when every mark of a
// block is added. Otherwise Pangolin would refuse the write that closes the host.
func HasRoomForBlocks(name string) bool {
	n := Parse(name)
	n.Text, n.ByHand, n.StaysClosed, n.Temporary = "", true, true, Leaving
	return len(n.String()) <= maxNameLength
}

// BlockedByHand reports whether a name has the mark of the block command.
func BlockedByHand(name string) bool { return Parse(name).ByHand }

// Block returns the name of a resource once it is blocked by hand. The name
// remembers whether the resource was closed already.
func Block(name string, closed bool) string {
	n := Parse(name)
	n.ByHand, n.StaysClosed = true, closed
	return n.String()
}

// Unblock undoes [Block].
func Unblock(name string) (unblocked string, closed bool) {
	n := Parse(name)
	closed = n.StaysClosed
	n.ByHand, n.StaysClosed = false, false
	return n.String(), closed
}

// WithTemporary returns a name with the mark of a temporary block, or with no
// such mark if why is empty.
func WithTemporary(name string, why Temporary) string {
	n := Parse(name)
	n.Temporary = why
	return n.String()
}
