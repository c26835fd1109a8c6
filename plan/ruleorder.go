package plan

import "slices"

// sameRuleOrder reports whether live rules decide as the wanted ones do. Their
// priority numbers may differ, and so may the order of neighbours with the same action.
func sameRuleOrder(live, wanted []Rule) bool {
	for i := 1; i < len(live); i++ {
		if live[i].Priority == live[i-1].Priority && live[i].Action != live[i-1].Action {
			return false // Pangolin may run either one first
		}
	}
	return slices.Equal(sortRuns(withoutPriorities(live)), sortRuns(withoutPriorities(wanted)))
}

func withoutPriorities(rules []Rule) []Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Priority = 0
	}
	return rules
}
