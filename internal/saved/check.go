package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// StaleError says how a plan differs from the approved one.
type StaleError struct {
	// Was and Now have what only the approved plan has, and only the new one.
	// Both are empty if just a masked value has changed.
	Was, Now plan.Plan
}

func (e *StaleError) Error() string {
	what := "the sources or Pangolin have"
	if e.showsNothing() {
		what = "the value of a masked header has"
	}
	return what + " changed since the plan was made, so nothing was applied; plan again"
}

func (e *StaleError) showsNothing() bool {
	return e.Was.Empty() && e.Now.Empty() && len(e.Was.Problems)+len(e.Now.Problems) == 0
}

// CheckTarget returns an error unless the plan was made for this target.
func (s *Plan) CheckTarget(target Target) error {
	target = target.normal()
	var faults []error
	for _, field := range [][3]string{
		{"--pangolin-base-url", s.Target.BaseURL, target.BaseURL}, {"--org", s.Target.Org, target.Org}, {"--owner", s.Target.Owner, target.Owner},
	} {
		if field[1] != field[2] {
			// Only the saved value is quoted: this run's URL is unchecked, and may hold a password.
			faults = append(faults, fmt.Errorf("the plan was made with %s %q, and this run's differs; use the same, or plan again", field[0], field[1]))
		}
	}
	return errors.Join(faults...)
}

// Check returns a [*StaleError] unless p has the same changes and errors.
func (s *Plan) Check(p *plan.Plan) error {
	stale := &StaleError{Was: only(&s.Plan, p), Now: only(p, &s.Plan)}
	if stale.showsNothing() && maskedDigest(p, s.Salt) == s.Masked {
		return nil
	}
	return stale
}

// only returns what a has and b lacks. Warnings do not count: they differ with
// the rights of whoever plans.
func only(a, b *plan.Plan) plan.Plan {
	return plan.Plan{
		Changes:  missing(withoutDerived(a.Changes), withoutDerived(b.Changes)),
		Releases: missing(a.Releases, b.Releases),
		Problems: slices.DeleteFunc(missing(a.Problems, b.Problems), func(p plan.Problem) bool { return p.Severity != plan.Error }),
	}
}

// withoutDerived clears the fields that follow from the others. Older saved
// plans lack them.
func withoutDerived(changes []plan.Change) []plan.Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Kind, changes[i].OutageSeconds = "", 0
	}
	return changes
}

// missing compares JSON, which is all that a file has kept.
func missing[T any](all, others []T) []T {
	encode := func(v T) string {
		data, _ := json.Marshal(v) // plain data
		return string(data)
	}
	have := make(map[string]bool, len(others))
	for _, other := range others {
		have[encode(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return have[encode(v)] })
}
