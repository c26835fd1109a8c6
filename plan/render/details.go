package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// details describes what a change makes, or what it alters.
func details(c *plan.Change) (lines []line) {
	if c.After == nil {
		return nil
	}
	before, fresh := c.Before, c.Action == plan.Create || c.Action == plan.Replace
	if fresh {
		// Against the defaults, so that only what is unusual shows.
		protocol, _ := plan.SplitKey(c.Key)
		before = &plan.Resource{Key: c.Key, Identifier: c.After.Identifier, Name: c.After.Name, Enabled: true, SSL: protocol == "http"}
	}
	if was, now := access(before), access(c.After); fresh || was != now {
		l := line{text: "access: " + now}
		if !fresh {
			l.text = "access: " + was + " -> " + now
		}
		if c.After.Public() {
			l.tone = alarm
		}
		lines = append(lines, l)
	}
	if !fresh {
		lines = append(lines, secretLines(&before.Access, &c.After.Access)...)
	}
	was := settings(before)
	for i, now := range settings(c.After) {
		if now != was[i] && fresh {
			lines = append(lines, line{text: now.name + ": " + now.value})
		} else if now != was[i] {
			lines = append(lines, line{text: now.name + ": " + cmp.Or(was[i].value, "(none)") + " -> " + cmp.Or(now.value, "(none)")})
		}
	}
	return slices.Concat(lines,
		listLines(ruleItems(&before.Access), ruleItems(&c.After.Access), fresh),
		listLines(headerItems(before.Headers), headerItems(c.After.Headers), fresh),
		listLines(targetItems(before, c.After), targetItems(c.After, before), fresh))
}

type setting struct{ name, value string }

func settings(r *plan.Resource) []setting {
	number := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	return []setting{
		{"host", r.Key},
		{"identifier", r.Identifier},
		{"name", r.Name},
		{"enabled", strconv.FormatBool(r.Enabled)},
		{"ssl", strconv.FormatBool(r.SSL)},
		{"sticky-session", strconv.FormatBool(r.StickySession)},
		{"set-host-header", r.HostHeader},
		{"tls-server-name", r.TLSServerName},
		{"proxy-protocol", number(r.ProxyProtocol)},
		{"skip-to-idp-id", number(r.Access.SkipToIdP)},
		{"post-auth-path", r.Access.PostAuthPath},
		{"apply-rules", strconv.FormatBool(r.Access.ApplyRules)},
	}
}

// item is a member of a list, such as a target or a rule.
type item struct {
	// brief is empty for what goes without saying in a new resource.
	brief string
	// full is shown where brief would not tell two items apart.
	full string
	// hidden is compared, and never shown.
	hidden string
	tone   tone
}

func listLines(before, after []item, fresh bool) (lines []line) {
	if fresh {
		for _, it := range after {
			if it.brief != "" {
				lines = append(lines, line{text: it.brief, tone: it.tone})
			}
		}
		return lines
	}
	gone, come := without(before, after), without(after, before)
	briefs := map[string]int{}
	for _, it := range slices.Concat(gone, come) {
		briefs[it.brief]++
	}
	add := func(sign string, usual tone, items []item) {
		for _, it := range items {
			if it.brief == "" || briefs[it.brief] > 1 {
				it.brief = it.full
			}
			lines = append(lines, line{text: sign + " " + it.brief, tone: cmp.Or(it.tone, usual)})
		}
	}
	add("-", red, gone)
	add("+", green, come)
	return lines
}

// without takes one of all away for each of others.
func without(all, others []item) (rest []item) {
	counts := make(map[[2]string]int, len(others))
	for _, it := range others {
		counts[[2]string{it.full, it.hidden}]++
	}
	for _, it := range all {
		if counts[[2]string{it.full, it.hidden}]--; counts[[2]string{it.full, it.hidden}] < 0 {
			rest = append(rest, it)
		}
	}
	return rest
}

func headerItems(headers []plan.Header) (items []item) {
	for _, h := range headers {
		shown := fmt.Sprint("header ", h)
		items = append(items, item{brief: shown, full: shown, hidden: h.Value})
	}
	return items
}
