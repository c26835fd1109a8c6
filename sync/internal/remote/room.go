package remote

import (
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Pangolin can have several resources on one key. It routes to them all, and
// lets the oldest decide who is admitted. So a resource arrives only on a key
// that is free, and leaves one only after the newer ones have been dealt with.

// arrives reports whether a change puts a resource on a key that it was not on.
func arrives(c *plan.Change) bool {
	return c.Action == plan.Create || c.Action == plan.Replace || c.Before.Key != c.Key
}

// waits reports whether an update would have a dead host served while an older
// resource, disabled or not, still decides who is admitted.
func (a *applier) waits(c *plan.Change) bool {
	if c.Action != plan.Update || arrives(c) || !c.After.Enabled {
		return false
	}
	occupants := a.occupants[c.Key]
	return slices.ContainsFunc(occupants, func(row *pangolin.Row) bool { return row.ID < c.ResourceID }) &&
		!slices.ContainsFunc(occupants, func(row *pangolin.Row) bool { return bool(row.Enabled) })
}

func (a *applier) needsRoom(c *plan.Change) bool { return arrives(c) || a.waits(c) }

func newestFirst(a, b *plan.Change) int { return b.ResourceID - a.ResourceID }

// makeRoom makes the deletes that cannot wait until the end.
func (a *applier) makeRoom(ctx context.Context) {
	early := a.inTheWay(a.pending(plan.Create, plan.Update))
	for _, c := range a.pending(plan.Delete, plan.Replace) {
		behind := slices.ContainsFunc(a.occupants[c.Before.Key], func(row *pangolin.Row) bool {
			older := a.changes[row.ID]
			return row.ID < c.ResourceID && older != nil && arrives(older)
		})
		if behind && !slices.Contains(early, c) {
			early = append(early, c)
		}
	}
	a.deleteByKey(ctx, early)
}

// inTheWay returns the duplicates that stand where the changes are to arrive.
func (a *applier) inTheWay(changes []*plan.Change) []*plan.Change {
	needsRoom := map[string]bool{}
	for _, c := range changes {
		needsRoom[c.Key] = a.needsRoom(c)
	}
	return slices.DeleteFunc(a.pending(plan.Delete), func(c *plan.Change) bool { return !c.Duplicate || !needsRoom[c.Key] })
}

// move makes the updates that take a resource back to its key, one at a time.
func (a *applier) move(ctx context.Context, update func(*plan.Change) error) {
	moves := a.withRoom(ctx, slices.DeleteFunc(a.pending(plan.Update), a.waits), nil)
	slices.SortFunc(moves, newestFirst)
	for _, c := range moves {
		if a.halted(ctx) != nil {
			return
		}
		err := a.checkSuccessors(c)
		if err == nil {
			err = update(c)
		}
		a.end(c, err)
	}
}

// withRoom returns the changes whose keys are free, or will be once the doomed
// resources are deleted, and fails the others.
func (a *applier) withRoom(ctx context.Context, changes []*plan.Change, doomed map[int]bool) []*plan.Change {
	return slices.DeleteFunc(changes, func(c *plan.Change) bool {
		i := slices.IndexFunc(a.occupants[c.Key], func(row *pangolin.Row) bool {
			return !a.vacated[row.ID] && !doomed[row.ID] && (arrives(c) || row.ID < c.ResourceID)
		})
		if i >= 0 && a.halted(ctx) == nil {
			row := a.occupants[c.Key][i]
			a.end(c, fmt.Errorf("resource %d (%q) is still on this host; the next run tries again", row.ID, row.Name))
		}
		return i >= 0
	})
}

// checkSuccessors keeps a resource on its key while a newer one there, which
// would take over, has a change outstanding.
func (a *applier) checkSuccessors(c *plan.Change) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, row := range a.occupants[c.Before.Key] {
		newer := a.changes[row.ID]
		if row.ID > c.ResourceID && newer != nil && newer.Status != plan.Done && !a.vacated[row.ID] && !a.waits(newer) {
			return fmt.Errorf("resource %d (%q) would take over %s, and is not ready to; the next run tries again", row.ID, row.Name, c.Before.Key)
		}
	}
	return nil
}
