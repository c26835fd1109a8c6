package remote

import (
	"context"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// targets adds, changes in place, and only then removes, so that no route that
// stays is ever without a backend.
func (u *update) targets(ctx context.Context) error {
	missing, changes, extra := pairTargets(u.have.targets, u.after.Targets)
	for _, target := range missing {
		err := u.once(ctx,
			func() error { return u.client.CreateTarget(ctx, u.id, u.apiTarget(0, target)) },
			func() (bool, error) {
				now, err := u.readTargets(ctx, u.id, isHost(u.after.Key))
				return hasNew(now, u.have.targets, target), err
			})
		if err != nil {
			return err
		}
	}
	for _, target := range changes {
		if err := u.client.UpdateTarget(ctx, u.apiTarget(target.id, target.value)); err != nil {
			return err
		}
	}
	for _, target := range extra {
		if err := u.client.DeleteTarget(ctx, target.id); err != nil {
			return err
		}
	}
	return nil
}

// pairTargets finds each wanted target the live one that is most like it.
func pairTargets(have []stored[plan.Target], wanted []plan.Target) (missing []plan.Target, changes, extra []stored[plan.Target]) {
	missing, extra = slices.Clone(wanted), slices.Clone(have)
	samePath := func(a, b plan.Target) bool { return a.Path == b.Path && a.Match == b.Match }
	sameBackend := func(a, b plan.Target) bool { return a.Site == b.Site && a.Host == b.Host && a.Port == b.Port }
	for rank, alike := range []func(a, b plan.Target) bool{
		func(a, b plan.Target) bool { return a.Route == b.Route && plan.Equal(a, b) },
		func(a, b plan.Target) bool { return samePath(a, b) && sameBackend(a, b) },
		func(a, b plan.Target) bool { return samePath(a, b) && a.Site == b.Site },
		sameBackend,
	} {
		missing = slices.DeleteFunc(missing, func(target plan.Target) bool {
			i := slices.IndexFunc(extra, func(s stored[plan.Target]) bool { return alike(s.value, target) })
			if i < 0 {
				return false
			}
			if rank > 0 {
				changes = append(changes, stored[plan.Target]{extra[i].id, target})
			}
			extra = slices.Delete(extra, i, i+1)
			return true
		})
	}
	return missing, changes, extra
}
