package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// replace deletes and creates with nothing in between, as the hosts are down
// meanwhile. It returns the changes that found no room in the quota.
func (a *applier) replace(ctx context.Context) []*plan.Change {
	changes, doomed := a.pending(plan.Replace), map[int]bool{}
	for _, c := range append(a.inTheWay(changes), changes...) {
		doomed[c.ResourceID] = true
	}
	changes = a.withRoom(ctx, changes, doomed)
	a.deleteByKey(ctx, append(a.inTheWay(changes), changes...))

	a.committed = true
	defer func() { a.committed = false }()
	changes = slices.DeleteFunc(changes, func(c *plan.Change) bool { return !a.vacated[c.ResourceID] })
	overQuota, _ := a.create(ctx, a.withRoom(ctx, changes, nil))
	return overQuota
}

// prune makes the remaining deletes, unless a failure has cast doubt on them.
func (a *applier) prune(ctx context.Context) {
	if a.halted(ctx) != nil {
		return
	}
	failedKeys, failedCreates := map[string]bool{}, map[string]string{}
	for _, c := range a.plan.Changes {
		// A replace is also left undone when a delete that it waits for fails.
		if c.Status == plan.Failed || c.Action == plan.Replace && !a.vacated[c.ResourceID] {
			failedKeys[c.Key] = true
			if c.Action == plan.Create || c.Action == plan.Replace {
				failedCreates[c.Namespace] = c.Key
			}
		}
	}
	a.deleteByKey(ctx, slices.DeleteFunc(a.pending(plan.Delete), func(c *plan.Change) bool {
		switch {
		case c.Duplicate && failedKeys[c.Key]:
			a.report(c, reason.DeleteWithheld, "not deleted: the resource that is to stay is not ready to take over")
		case !c.Duplicate && failedCreates[c.Namespace] != "":
			a.report(c, reason.DeleteWithheld, "not deleted: "+failedCreates[c.Namespace]+" could not be created, and may be meant to take its place")
		default:
			return false
		}
		return true
	}))
}

// deleteByKey deletes each key's resources from the newest to the oldest.
func (a *applier) deleteByKey(ctx context.Context, changes []*plan.Change) {
	byKey := map[string][]*plan.Change{}
	for _, c := range changes {
		if !a.vacated[c.ResourceID] {
			byKey[c.Before.Key] = append(byKey[c.Before.Key], c)
		}
	}
	for _, queue := range byKey {
		slices.SortFunc(queue, newestFirst)
	}
	for len(byKey) > 0 {
		var round []*plan.Change
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			round = append(round, byKey[key][0])
		}
		a.deleteAll(ctx, round)
		for _, c := range round {
			key := c.Before.Key
			if byKey[key] = byKey[key][1:]; len(byKey[key]) == 0 || !a.vacated[c.ResourceID] {
				delete(byKey, key)
			}
		}
	}
}

// deleteAll deletes resources that are on different keys. Those that must be
// blocked first go last, after one wait for them all.
func (a *applier) deleteAll(ctx context.Context, changes []*plan.Change) {
	var blocked []*plan.Change
	each(a.options.Concurrency, changes, func(c *plan.Change) {
		if a.halted(ctx) != nil {
			return
		}
		if err := a.checkSuccessors(c); err != nil {
			a.end(c, err)
			return
		}
		switch ruled, err := a.shut(ctx, c); {
		case err != nil:
			a.end(c, err)
		case ruled:
			a.mu.Lock()
			defer a.mu.Unlock()
			blocked = append(blocked, c)
		default:
			a.deleted(c, a.client.DeleteResource(ctx, c.ResourceID))
		}
	})
	if len(blocked) == 0 {
		return
	}
	cut := a.Sleep(ctx, cacheLife)
	each(a.options.Concurrency, blocked, func(c *plan.Change) {
		// A block has put the change under way, so Stop does not keep it back.
		err := cmp.Or(cut, a.brokenBy())
		if err == nil {
			err = a.client.DeleteResource(ctx, c.ResourceID)
		}
		a.deleted(c, leftBlocked(err))
	})
}

// deleted records the outcome of a delete, which is only half of a replace.
func (a *applier) deleted(c *plan.Change, err error) {
	if err != nil || c.Action == plan.Delete {
		a.end(c, err)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.vacated[c.ResourceID] = true
}
