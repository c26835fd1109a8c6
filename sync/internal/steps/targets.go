package steps

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// setTargets adds targets, then changes some in place, and only then deletes,
// so that a route that stays always has a backend.
func (w *writer) setTargets(wanted []plan.Target) {
	missing, changed, extra := pairTargets(w.stored.Targets, wanted)
	for _, target := range missing {
		w.add(CreateTarget{Target: target})
	}
	// A target that is enabled must serve before another is disabled.
	for _, disabled := range []bool{false, true} {
		for _, target := range changed {
			if target.Value.Disabled == disabled {
				w.add(UpdateTarget{ID: target.ID, Target: target.Value})
			}
		}
	}
	for _, target := range extra {
		w.add(DeleteTarget{ID: target.ID})
	}
	if len(missing)+len(changed)+len(extra) > 0 {
		w.now.Targets, w.unread.Targets = wanted, true
	}
}

// pairTargets finds for each wanted target the live one that is most like it.
func pairTargets(live []Part[plan.Target], wanted []plan.Target) (missing []plan.Target, changed, extra []Part[plan.Target]) {
	missing, extra = slices.Clone(wanted), slices.Clone(live)
	samePath := func(a, b plan.Target) bool { return a.Path == b.Path && a.Match == b.Match }
	sameBackend := func(a, b plan.Target) bool { return a.Site == b.Site && a.Host == b.Host && a.Port == b.Port }
	for rank, alike := range []func(a, b plan.Target) bool{
		func(a, b plan.Target) bool { return a.Route == b.Route && plan.Equal(a, b) },
		func(a, b plan.Target) bool { return samePath(a, b) && sameBackend(a, b) },
		func(a, b plan.Target) bool { return samePath(a, b) && a.Site == b.Site },
		sameBackend,
	} {
		missing = slices.DeleteFunc(missing, func(target plan.Target) bool {
			i := slices.IndexFunc(extra, func(part Part[plan.Target]) bool { return alike(part.Value, target) })
			if i < 0 {
				return false
			}
			if rank > 0 {
				changed = append(changed, Part[plan.Target]{extra[i].ID, target})
			}
			extra = slices.Delete(extra, i, i+1)
			return true
		})
	}
	return missing, changed, extra
}
