package remote

import (
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Pangolin can have several resources on one key. It routes to all that are
// enabled, and lets the oldest, enabled or not, decide who is admitted. So a
// resource arrives only on a key that is free, and leaves one only after the
// newer ones have been dealt with.

// arrives reports whether a change puts a resource on a key that it was not on.
func arrives(c *plan.Change) bool {
	return c.Action == plan.Create || c.Action == plan.Replace || c.Before.Key != c.Key
}

func newestFirst(a, b *plan.Change) int { return b.ResourceID - a.ResourceID }

// blockers returns the resources that must leave a change's key before it is made.
func (a *applier) blockers(c *plan.Change) []*pangolin.Row {
	occupants := a.occupants[c.Key]
	if arrives(c) {
		return occupants
	} else if c.Action != plan.Update {
		return nil
	}
	served := slices.ContainsFunc(occupants, func(row *pangolin.Row) bool { return bool(row.Enabled) })
	return slices.DeleteFunc(slices.Clone(occupants), func(row *pangolin.Row) bool {
		// The one would decide for this resource, and the other keep its host
		// served while its access is taken not to matter.
		older := row.ID < c.ResourceID && !served && c.After.Enabled
		newer := row.ID > c.ResourceID && bool(row.Enabled) && (!c.Before.Enabled || !c.After.Enabled)
		return !older && !newer
	})
}

func (a *applier) waits(c *plan.Change) bool { return arrives(c) || len(a.blockers(c)) > 0 }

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

// inTheWay returns the deletes of the duplicates that block the changes.
func (a *applier) inTheWay(changes []*plan.Change) []*plan.Change {
	blocking := map[int]bool{}
	for _, c := range changes {
		for _, row := range a.blockers(c) {
			blocking[row.ID] = true
		}
	}
	return slices.DeleteFunc(a.pending(plan.Delete), func(c *plan.Change) bool { return !c.Duplicate || !blocking[c.ResourceID] })
}

// moveAll makes the updates that take a resource back to its key, one at a time.
func (a *applier) moveAll(ctx context.Context) {
	moves := a.withRoom(ctx, slices.DeleteFunc(a.pending(plan.Update), func(c *plan.Change) bool { return !arrives(c) }), nil)
	slices.SortFunc(moves, newestFirst)
	for _, c := range moves {
		if a.halted(ctx) == nil {
			a.end(c, a.move(ctx, c))
		}
	}
}

func (a *applier) move(ctx context.Context, c *plan.Change) error {
	if err := a.checkSuccessors(c); err != nil {
		return err
	}
	before := *c.Before
	decides := slices.ContainsFunc(a.occupants[before.Key], func(row *pangolin.Row) bool { return row.ID > c.ResourceID && !a.vacated[row.ID] })
	// Its new access is not meant for those that it leaves behind.
	if decides && !before.Access.Blocked && !plan.Equal(before.Access, c.After.Access) {
		before.Access.Blocked = true
		if err := a.client.UpdateResource(ctx, c.ResourceID, pangolin.Patch{BlockAccess: new(true), SharedPolicyID: a.details[c.ResourceID].sharedPolicyID}); err != nil {
			return err
		}
	}
	return a.update(ctx, c.ResourceID, a.details[c.ResourceID], &before, c.After)
}

// withRoom returns the changes whose blockers have left or are doomed, and fails
// the others.
func (a *applier) withRoom(ctx context.Context, changes []*plan.Change, doomed map[int]bool) []*plan.Change {
	return slices.DeleteFunc(changes, func(c *plan.Change) bool {
		for _, row := range a.blockers(c) {
			if a.vacated[row.ID] || doomed[row.ID] {
				continue
			}
			if a.halted(ctx) == nil {
				a.end(c, fmt.Errorf("resource %d (%q) is still on this host; the next run tries again", row.ID, row.Name))
			}
			return true
		}
		return false
	})
}

// checkSuccessors keeps a resource on its key while a newer one there, which
// would take over, has a change outstanding that does not wait for this one.
func (a *applier) checkSuccessors(c *plan.Change) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, row := range a.occupants[c.Before.Key] {
		newer := a.changes[row.ID]
		if row.ID <= c.ResourceID || newer == nil || newer.Status == plan.Done || a.vacated[row.ID] {
			continue
		}
		if arrives(newer) || !slices.ContainsFunc(a.blockers(newer), func(b *pangolin.Row) bool { return b.ID == c.ResourceID }) {
			return fmt.Errorf("resource %d (%q) would take over %s, and is not ready to; the next run tries again", row.ID, row.Name, c.Before.Key)
		}
	}
	return nil
}
