package steps

import (
	"math"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// Only the order of rules matters, not their priority numbers. And among
// neighbours with the same action, called a group here, not even the order
// matters. So a live rule keeps its priority wherever it can, and a new rule
// gets a priority that fits between the others.

// candidate is a live rule that is also wanted.
type candidate struct {
	live, wanted    int // indexes
	priority, group int
}

// diffRules returns the live rules that stay, the rules to add with their
// priorities, and the live rules to delete. Live rules are in order of priority.
func diffRules(live []Part[plan.Rule], wanted []plan.Rule) (kept, missing []plan.Rule, extra []Part[plan.Rule]) {
	groups := groupNumbers(wanted)
	chain := longestChain(candidates(live, wanted, groups))
	liveStays, wantedExists := map[int]bool{}, map[int]bool{}
	for _, c := range chain {
		liveStays[c.live], wantedExists[c.wanted] = true, true
	}
	for i, rule := range live {
		if liveStays[i] {
			kept = append(kept, rule.Value)
		} else {
			extra = append(extra, rule)
		}
	}

	// highest is the greatest priority so far, and floor is the lowest that this group may use.
	highest, floor := math.MinInt, math.MinInt
	for i, rule := range wanted {
		if i > 0 && groups[i] != groups[i-1] {
			floor = highest + 1
		}
		for len(chain) > 0 && chain[0].group <= groups[i] {
			highest, chain = max(highest, chain[0].priority), chain[1:]
		}
		if wantedExists[i] {
			continue
		}
		rule.Priority = max(rule.Priority, floor)
		if len(chain) > 0 {
			// Each group before the next kept rule needs a priority of its own.
			rule.Priority = min(rule.Priority, chain[0].priority-(chain[0].group-groups[i]))
		}
		highest = max(highest, rule.Priority)
		missing = append(missing, rule)
	}
	return kept, missing, extra
}

// groupNumbers returns the number of each rule's group.
func groupNumbers(rules []plan.Rule) []int {
	groups := make([]int, len(rules))
	for i := 1; i < len(rules); i++ {
		groups[i] = groups[i-1]
		if rules[i].Action != rules[i-1].Action {
			groups[i]++
		}
	}
	return groups
}

func candidates(live []Part[plan.Rule], wanted []plan.Rule, groups []int) []candidate {
	places := map[plan.Rule][]int{}
	for i, rule := range wanted {
		rule.Priority = 0
		places[rule] = append(places[rule], i)
	}
	var found []candidate
	for i, part := range live {
		rule := part.Value
		rule.Priority = 0
		if free := places[rule]; len(free) > 0 {
			found = append(found, candidate{live: i, wanted: free[0], priority: part.Value.Priority, group: groups[free[0]]})
			places[rule] = free[1:]
		}
	}
	return found
}

// longestChain returns the most candidates that can stay together. They must be
// in the wanted order, with a free priority for each group between them.
func longestChain(all []candidate) []candidate {
	length, previous := make([]int, len(all)), make([]int, len(all))
	last := -1
	for i, c := range all {
		length[i], previous[i] = 1, -1
		for j, earlier := range all[:i] {
			distance := c.group - earlier.group
			if distance >= 0 && c.priority-earlier.priority >= distance && length[j] >= length[i] {
				length[i], previous[i] = length[j]+1, j
			}
		}
		if last < 0 || length[i] > length[last] {
			last = i
		}
	}
	var chain []candidate
	for i := last; i >= 0; i = previous[i] {
		chain = append(chain, all[i])
	}
	slices.Reverse(chain)
	return chain
}
