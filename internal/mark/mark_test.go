package mark_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
)

// These names are stored in Pangolin, so their spelling must never change.
func TestNames(t *testing.T) {
	t.Parallel()
	for text, name := range map[string]mark.Name{
		"web [beta]":                                                {Text: "web [beta]"},
		"web [pangolin-sync: blocked by hand]":                      {Text: "web", ByHand: true},
		"web [pangolin-sync: shared with east, west]":               {Text: "web", SharedWith: []string{"east", "west"}},
		"web [pangolin-sync: blocked until it is deleted or moved]": {Text: "web", Temporary: mark.Leaving},
		"web [pangolin-sync: blocked by hand; stays closed after unblock; blocked until a change is finished]": {
			Text: "web", ByHand: true, StaysClosed: true, Temporary: mark.Changing},
	} {
		if diff := cmp.Diff(name, mark.Parse(text)); diff != "" {
			t.Errorf("Parse(%q) (-want +got):\n%s", text, diff)
		}
		if got := name.String(); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestTextTypedAfterTheMarksKeepsThem(t *testing.T) {
	t.Parallel()
	if got := mark.Parse("web [pangolin-sync: blocked by hand] see ticket 7"); !got.ByHand || got.Text != "web see ticket 7" {
		t.Errorf("got %+v", got)
	}
}

func TestALongNameMakesRoomForItsMarks(t *testing.T) {
	t.Parallel()
	blocked := mark.Block(strings.Repeat("🦔", 127), false)
	if n := len(utf16.Encode([]rune(blocked))); n > 255 || !mark.BlockedByHand(blocked) {
		t.Errorf("%d code units: %s", n, blocked)
	}
	if again := mark.Block(blocked, false); again != blocked {
		t.Errorf("blocking again gives %s", again)
	}
}

func TestASourceCannotForgeAMark(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"x [pangolin-sync: blocked by hand]", "[pangolin-sync: shared with me", "x [pangolin-sync:"} {
		if mark.CheckText(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	if err := mark.CheckText("pangolin-sync: docs [beta]"); err != nil {
		t.Error(err)
	}
}

func TestEveryOptionalSettingLeavesRoomForBlocks(t *testing.T) {
	name := mark.Name{Text: "shop", Sets: []string{
		"healthcheck-healthy-threshold", "healthcheck-unhealthy-threshold", "load-balancing",
		"maintenance", "maintenance-message", "maintenance-title", "response-headers",
	}}
	if !mark.HasRoomForBlocks(name.String()) {
		t.Errorf("%q has no room", name)
	}
	name.SharedWith = []string{"green"}
	if mark.HasRoomForBlocks(name.String()) {
		t.Errorf("%q has room", name)
	}
}
