package policy

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// withRulesInFront returns the access with deny rules before its own. It drops
// the host's own copies of them, which could never match.
func withRulesInFront(access plan.Access, deny []plan.Rule) plan.Access {
	if len(deny) == 0 {
		return access
	}
	rules := slices.Clone(deny)
	for i := range rules {
		rules[i].Priority = i + 1
	}
	for _, own := range access.Rules {
		if !slices.Contains(deny, withoutPriority(own)) {
			own.Priority = max(own.Priority, rules[len(rules)-1].Priority+1)
			rules = append(rules, own)
		}
	}
	access.ApplyRules, access.Rules = true, rules
	return access
}

// missingDenyRules returns the deny rules that a visitor can get past: those
// that are absent, or come after a rule that does not deny.
func (p *Policy) missingDenyRules(access *plan.Access) []plan.Rule {
	inFront := map[plan.Rule]bool{}
	for _, rule := range access.ActiveRules() {
		if rule.Action != plan.Deny {
			break
		}
		inFront[withoutPriority(rule)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.deny), func(rule plan.Rule) bool { return inFront[rule] })
}

func withoutPriority(rule plan.Rule) plan.Rule {
	rule.Priority = 0
	return rule
}
