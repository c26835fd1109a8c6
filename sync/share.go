package sync

import (
	"context"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// allDrained leaves out private resources, which cannot be shared.
func allDrained(wanted []plan.Wanted) []plan.Wanted {
	wanted = slices.Clone(wanted)
	for i := range wanted {
		wanted[i].Drain = wanted[i].Kind != plan.KindPrivate
	}
	return wanted
}

// sharedNow says who serves a live resource. It is empty unless there is one, and it is shared.
func sharedNow(live *plan.Live, org *remote.Remote) []plan.SharedHost {
	if live == nil || len(live.SharedWith()) == 0 {
		return nil
	}
	return []plan.SharedHost{{Key: live.Key, Sides: live.Sides(offlineSiteNames(org.Sites))}}
}

// planWithNoSources plans for resources that no source asks for. It reads the
// details of the shared ones, because only those show who serves them.
func (r run) planWithNoSources(ctx context.Context, org *remote.Remote, live []*plan.Live, policy plan.Policy) (*plan.Plan, error) {
	matching := plan.Match(nil, live, nil, policy)
	matching.Narrow(r.options.Hosts)
	pairs, _, err := readDetails(ctx, org, matching.Unread()) // its warnings are about users, which do not matter here
	if err != nil {
		return nil, err
	}
	return matching.Compare(pairs), nil
}
