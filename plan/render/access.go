package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/plan"
)

func secretNames() [3]string { return [3]string{"password", "PIN", "basic auth"} }

// access says in a line who gets in.
func access(r *plan.Resource) string {
	a := &r.Access
	var logins []string
	if a.SSO {
		people := slices.Clone(a.Roles)
		for _, user := range a.Users {
			people = append(people, user.Name)
		}
		logins = append(logins, "SSO"+inBrackets(people))
	}
	for i, secret := range a.Secrets() {
		if *secret != nil {
			logins = append(logins, secretNames()[i])
		}
	}
	if a.WhitelistEnabled {
		logins = append(logins, "email"+inBrackets(a.Whitelist))
	}
	who := strings.Join(logins, " or ")
	if r.Public() {
		who = "PUBLIC"
	} else if who == "" {
		who = "no login"
	}
	if ranges, ok := a.AllowList(); ok {
		who += ", only from " + strings.Join(ranges, ", ")
	} else if a.HasLogin() && !r.Public() && slices.ContainsFunc(a.ActiveRules(), func(r plan.Rule) bool { return r.Action == plan.Allow }) {
		who += ", but some rules SKIP THE LOGIN"
	}
	if a.Blocked {
		who = "blocked (otherwise " + who + ")"
	}
	if a.Dashboard {
		who += ", managed in the dashboard"
	}
	return who
}

func inBrackets(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (" + strings.Join(names, ", ") + ")"
}

func secretLines(before, after *plan.Access) (lines []line) {
	for i, place := range after.Secrets() {
		if was, now := *before.Secrets()[i], *place; now != nil && !plan.Equal(was, now) {
			secret, _, _ := strings.Cut(now.Ref, "#")
			lines = append(lines, line{text: secretNames()[i] + ": set from the Secret " + secret})
		}
	}
	return lines
}

func ruleItems(a *plan.Access) (items []item) {
	_, listed := a.AllowList()
	for _, rule := range a.Rules {
		what := fmt.Sprintf("%s %s %s", rule.Action, rule.Match, rule.Value)
		if rule.Disabled {
			what += " (disabled)"
		}
		it := item{brief: "rule: " + what, full: fmt.Sprintf("rule %d: %s", rule.Priority, what)}
		closing := rule.Action == plan.Deny && slices.Contains([]string{"0.0.0.0/0", "::/0", "*"}, rule.Value)
		if rule.Action == plan.Allow {
			it.tone = alarm
		} else if listed && (closing || rule.Action == plan.Pass) {
			it.brief = "" // the access line has it
		}
		items = append(items, it)
	}
	return items
}
