package remote

import (
	"context"
	"maps"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// makeRoom deletes what stands where a resource is to be made or moved.
func (a *applier) makeRoom(ctx context.Context) {
	needsRoom := map[string]bool{}
	for _, c := range a.pending(plan.Replace, plan.Update) {
		needsRoom[c.Key] = c.Action == plan.Replace || c.Before.Key != c.Key
	}
	a.deleteByKey(ctx, slices.DeleteFunc(a.pending(plan.Replace, plan.Delete), func(c *plan.Change) bool {
		return c.Action == plan.Delete && (!c.Duplicate || !needsRoom[c.Key])
	}))
}

// prune makes the remaining deletes, unless a failure has cast doubt on them.
func (a *applier) prune(ctx context.Context) {
	failedKeys, failedCreates := map[string]bool{}, map[string]string{}
	for _, c := range a.plan.Changes {
		if c.Status == plan.Failed {
			failedKeys[c.Key] = true
			if c.Action == plan.Create {
				failedCreates[c.Namespace] = c.Key
			}
		}
	}
	a.deleteByKey(ctx, slices.DeleteFunc(a.pending(plan.Delete), func(c *plan.Change) bool {
		switch {
		case c.Duplicate && failedKeys[c.Key]:
			a.report(c, "DeleteWithheld", "not deleted: the resource that is to stay is not ready to take over")
		case !c.Duplicate && failedCreates[c.Namespace] != "":
			a.report(c, "DeleteWithheld", "not deleted: "+failedCreates[c.Namespace]+" could not be created, and may be meant to take its place")
		default:
			return false
		}
		return true
	}))
}

// deleteByKey deletes each key's resources from the newest to the oldest. The
// oldest decides who is admitted, so none of the others ever gets to.
func (a *applier) deleteByKey(ctx context.Context, changes []*plan.Change) {
	byKey := map[string][]*plan.Change{}
	for _, c := range changes {
		byKey[c.Before.Key] = append(byKey[c.Before.Key], c)
	}
	each(a.options.Concurrency, slices.Sorted(maps.Keys(byKey)), func(key string) {
		slices.SortFunc(byKey[key], func(a, b *plan.Change) int { return b.ResourceID - a.ResourceID })
		for _, c := range byKey[key] {
			if a.halted(ctx) != nil {
				return
			}
			err := a.client.DeleteResource(ctx, c.ResourceID)
			if err != nil || c.Action == plan.Delete {
				a.end(c, err)
			}
			if err != nil {
				return
			}
			a.mu.Lock()
			a.vacated[c.ResourceID] = true
			a.mu.Unlock()
		}
	})
}
