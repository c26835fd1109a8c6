package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// literalPattern finds the path in a regex that stands for a Prefix or an Exact one.
var literalPattern = regexp.MustCompile(`^\^(?:\(\?:[0-9a-f]+\)\{0\})?((?:[^\\.+*?()|\[\]{}^$]|\\[^\w\\])*)(\(/\|\$\)|\$)$`)

// targetItems lines a resource's paths up with those of another.
func targetItems(r, other *plan.Resource) (items []item) {
	width := len("/api  ")
	for _, resource := range []*plan.Resource{r, other} {
		for _, t := range resource.Targets {
			width = min(max(width, len(pathOf(t.Route))), 30)
		}
	}
	for _, t := range r.Targets {
		it := item{brief: "-> " + t.Address() + " (site " + t.Site + ")" + notesOf(t)}
		if isHost(r) {
			it.brief = fmt.Sprintf("%-*s %s", width, pathOf(t.Route), it.brief)
		}
		whole, _ := json.Marshal(struct { // plain data
			plan.Route
			Health *plan.HealthCheck `json:"healthCheck,omitempty"`
		}{t.Route, t.Health})
		it.full = it.brief + " " + string(whole)
		it.hidden = fmt.Sprintf("%q", (&plan.Resource{Targets: []plan.Target{t}}).MaskedValues())
		items = append(items, it)
	}
	return items
}

// pathOf returns a route's path as its source would have it.
func pathOf(r plan.Route) string {
	switch {
	case r.Path == "":
		return "/"
	case r.Match != "regex":
		return r.Path + " (" + strings.Replace(r.Match, "prefix", "string prefix", 1) + ")"
	}
	parts := literalPattern.FindStringSubmatch(r.Path)
	if parts == nil {
		return r.Path + " (regex)"
	}
	path := cmp.Or(strings.ReplaceAll(parts[1], `\`, ""), "/")
	if parts[2] == "$" {
		return path + " (exact)"
	}
	return path
}

func notesOf(t plan.Target) (notes string) {
	if t.RewriteType == "stripPrefix" {
		notes += ", prefix stripped"
	} else if t.Rewrite != "" {
		notes += ", rewritten to " + t.Rewrite
	}
	if h := t.Health; h != nil && h.Mode == "tcp" {
		notes += fmt.Sprintf(", checked every %ds", h.Interval)
	} else if h != nil {
		notes += fmt.Sprintf(", checked at %s every %ds", h.Path, h.Interval)
	}
	if t.Disabled {
		notes += ", disabled"
	}
	return notes
}
