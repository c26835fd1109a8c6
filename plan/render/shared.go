package render

import (
	"fmt"
	"strings"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// sharedLines says who serves each shared host.
func sharedLines(shared []plan.SharedHost, width int) (lines []line) {
	for _, host := range shared {
		lines = append(lines, line{mark: "=", text: fmt.Sprintf("%-*s   served by %s", width, host.Key, describeSides(host.Sides))})
	}
	return lines
}

func describeSides(sides []plan.Side) string {
	names := make([]string, len(sides))
	for i, side := range sides {
		var notes []string
		add := func(when bool, note string) {
			if when {
				notes = append(notes, note)
			}
		}
		add(side.Holder, "holder")
		add(len(side.Sites) == 0, "no targets")
		add(side.Drained, "drained")
		add(side.Offline, "offline")
		names[i] = side.Owner + inBrackets(notes)
	}
	return strings.Join(names, ", ")
}
