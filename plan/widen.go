package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Widens reports whether after may admit someone whom before does not. When it is not
// sure it says true: rules are compared by their text, not by what they cover.
func Widens(before, after *Resource) bool { return len(widenings(before, after)) > 0 }

// widenings names, as annotations, what would keep after as narrow as before.
func widenings(before, after *Resource) []string {
	if after.Closed() {
		return nil
	}
	var fixes []string
	if !before.Enabled {
		fixes = append(fixes, `enabled: "false"`)
	}
	if before.Access.Blocked {
		fixes = append(fixes, `block-access: "true"`)
	}
	fixes = append(fixes, loginWidenings(&before.Access, &after.Access)...)
	fixes = append(fixes, privateWidenings(before, after)...)
	if rulesWiden(&before.Access, &after.Access) {
		fixes = append(fixes, rulesAnnotation(before.Access.ActiveRules()))
	}
	return fixes
}

// rulesAnnotation spells rules out, ready to paste, unless they are many.
func rulesAnnotation(rules []Rule) string {
	if len(rules) > 10 {
		return "rules or allow-source-range as in the dashboard"
	}
	items := make([]string, len(rules))
	for i, r := range rules {
		items[i] = fmt.Sprintf("{action: %s, match: %s, value: %q}", r.Action, r.Match, r.Value)
	}
	return "rules: '" + strings.ReplaceAll("["+strings.Join(items, ", ")+"]", "'", "''") + "'"
}

func secretAnnotations() [3]string {
	return [3]string{"password-secret-ref", "pincode-secret-ref", "basic-auth-secret-ref"}
}

func loginWidenings(before, after *Access) []string {
	if !before.HasLogin() {
		return nil
	}
	if !after.HasLogin() {
		fixes := droppedLogins(before, after)
		if before.SSO {
			fixes = append(fixes, `sso: "true"`)
		}
		return fixes
	}
	var fixes []string
	if after.SSO && !before.SSO {
		fixes = append(fixes, `sso: "false"`)
	}
	if before.SSO && !subset(after.Roles, before.Roles) {
		fixes = append(fixes, fmt.Sprintf("roles: %q", strings.Join(before.Roles, ",")))
	}
	if before.SSO && !subset(after.Users, before.Users) {
		fixes = append(fixes, "users as in the dashboard")
	}
	if !subset(after.Whitelist, before.Whitelist) {
		fixes = append(fixes, fmt.Sprintf("email-whitelist: %q", strings.Join(before.Whitelist, ",")))
	}
	for i, name := range secretAnnotations() {
		if *after.Secrets()[i] != nil && *before.Secrets()[i] == nil {
			fixes = append(fixes, "no "+name)
		}
	}
	return fixes
}

// droppedLogins names the annotations of the logins, SSO apart, that go away.
func droppedLogins(before, after *Access) []string {
	var names []string
	for i, name := range secretAnnotations() {
		if *before.Secrets()[i] != nil && *after.Secrets()[i] == nil {
			names = append(names, name)
		}
	}
	if before.WhitelistEnabled && !after.WhitelistEnabled {
		names = append(names, fmt.Sprintf("email-whitelist: %q", strings.Join(before.Whitelist, ",")))
	}
	return names
}

// rulesWiden sets aside every difference that can only narrow, and reports
// whether any is left.
func rulesWiden(before, after *Access) bool {
	was, now := unranked(before.ActiveRules()), unranked(after.ActiveRules())
	if !before.HasLogin() {
		if !hasAction(was, Deny) {
			return false
		}
		for i, r := range was {
			if r.Action == Pass {
				was[i].Action = Allow // there was no login to go on to
			}
		}
	}
	for i, r := range now {
		if r.Action == Pass && slices.Contains(was, Rule{Action: Allow, Match: r.Match, Value: r.Value}) {
			now[i].Action = Allow // it stands where a wider rule stood
		}
	}
	denied, allows := hasAction(was, Deny), hasAction(now, Allow)
	kept := slices.DeleteFunc(slices.Clone(now), func(r Rule) bool {
		return !slices.Contains(was, r) && (r.Action == Deny || r.Action == Pass && !denied)
	})
	was = slices.DeleteFunc(was, func(r Rule) bool {
		return !slices.Contains(now, r) && (r.Action == Allow || r.Action == Pass && !allows)
	})
	return !slices.Equal(sortRuns(was), sortRuns(kept))
}

// unranked drops the priorities, and gives each address range one spelling.
func unranked(rules []Rule) []Rule {
	for i, r := range rules {
		rules[i].Priority = 0
		if address, err := netip.ParseAddr(r.Value); err == nil && r.Match == "ip" {
			rules[i].Match, rules[i].Value = "cidr", netip.PrefixFrom(address, address.BitLen()).String()
		} else if prefix, err := netip.ParsePrefix(r.Value); err == nil && r.Match == "cidr" {
			rules[i].Value = prefix.Masked().String()
		}
	}
	return rules
}

// sortRuns sorts neighbours with the same action, whose order does not matter.
func sortRuns(rules []Rule) []Rule {
	for start, end := 0, 0; start < len(rules); start = end {
		for end < len(rules) && rules[end].Action == rules[start].Action {
			end++
		}
		slices.SortFunc(rules[start:end], func(a, b Rule) int {
			return cmp.Or(cmp.Compare(a.Match, b.Match), cmp.Compare(a.Value, b.Value))
		})
	}
	return rules
}

func hasAction(rules []Rule, action string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Action == action })
}

func subset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(v T) bool { return !slices.Contains(whole, v) })
}
