package steps

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// maxSingleRuleWrites is the most rules that are written one by one, where the
// server can replace them all in one call.
const maxSingleRuleWrites = 2

// setRules writes the rules that differ.
func (w *writer) setRules(wanted []plan.Rule) {
	kept, missing, extra := diffRules(w.stored.Rules, wanted)
	writes := len(missing) + len(extra)
	if writes == 0 {
		return
	}
	oneByOne := &writer{now: w.now}
	oneByOne.swapRules(missing, extra)
	rules := sortedRules(slices.Concat(kept, missing))
	if writes > maxSingleRuleWrites && w.stored.PolicyID != 0 {
		replace := ReplaceRules{Apply: w.now.Access.ApplyRules, Rules: rules}
		w.add(Try{Step: replace, If: ActionDenied, Else: oneByOne.steps})
	} else {
		w.add(oneByOne.steps...)
	}
	w.now.Access.Rules, w.unread.Rules = rules, true
}

// swapRules adds and deletes rules one by one. While the deny rules of both
// lists are in place, whoever gets past a rule of one list would also get past
// that whole list. So deny rules are added first and deleted last.
//
// Blocking the host instead would not be safe: Pangolin caches rules apart from
// the block, and could keep a half-written list.
func (w *writer) swapRules(missing []plan.Rule, extra []Part[plan.Rule]) {
	create := func(action string) {
		for _, rule := range missing {
			if rule.Action == action {
				w.add(CreateRule{Rule: rule})
				w.now.Access.Rules = append(slices.Clone(w.now.Access.Rules), rule)
				w.unread.Rules = true
			}
		}
	}
	remove := func(action string) {
		for _, rule := range extra {
			if rule.Value.Action != action {
				continue
			}
			if action == plan.Deny && w.now.Access.ApplyRules && !w.now.Closed() {
				w.readBack() // the rules that take its place must be stored
			}
			w.add(DeleteRule{ID: rule.ID})
			i := slices.Index(w.now.Access.Rules, rule.Value)
			w.now.Access.Rules = slices.Delete(slices.Clone(w.now.Access.Rules), i, i+1)
		}
	}
	create(plan.Deny)
	remove(plan.Allow)
	create(plan.Pass)
	remove(plan.Pass)
	remove(plan.Deny)
	create(plan.Allow)
}

// sameRule compares two rules without their priorities.
func sameRule(a, b plan.Rule) bool {
	a.Priority = b.Priority
	return a == b
}
