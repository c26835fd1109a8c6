package render

import (
	"fmt"

	"github.com/pangolinsync/pangolin-sync/internal/color"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// alert is a sentence after the summary, about changes that need a careful look.
type alert struct {
	text  string
	keys  []string
	color color.Color
}

func alerts(p *plan.Plan) (list []alert) {
	var public, wider, interrupted []string
	longest := 0
	for i := range p.Changes {
		c := &p.Changes[i]
		if c.BecomesPublic() {
			public = append(public, c.Key)
		} else if widens(c) {
			wider = append(wider, c.Key)
		}
		if c.OutageSeconds > 0 {
			interrupted, longest = append(interrupted, c.Key), max(longest, c.OutageSeconds)
		}
	}
	add := func(keys []string, what string, c color.Color) {
		if len(keys) > 0 {
			list = append(list, alert{text.Count(len(keys), "host") + " " + what, keys, c})
		}
	}
	if len(public) == 1 {
		add(public, "becomes public", color.BoldRed)
	} else {
		add(public, "become public", color.BoldRed)
	}
	add(wider, "may admit more visitors", color.BoldRed)
	add(interrupted, fmt.Sprintf("will refuse visitors for about %d s", longest), color.Yellow)
	return list
}

// alertLines returns the lines under a change that explain its alerts. The
// access line already says when a host becomes public.
func alertLines(c *plan.Change) (lines []line) {
	if widens(c) && !c.BecomesPublic() {
		lines = append(lines, line{text: "note: may admit more visitors than before", color: color.BoldRed})
	}
	if c.OutageSeconds > 0 {
		lines = append(lines, line{text: fmt.Sprintf("note: refuses visitors for about %d s while it changes", c.OutageSeconds), color: color.Yellow})
	}
	return lines
}

// widens does not read Change.Widens, which is unset in a plan that a caller made by hand.
func widens(c *plan.Change) bool {
	return (c.Action == plan.Update || c.Action == plan.Adopt) && plan.Widens(c.Before, c.After)
}
