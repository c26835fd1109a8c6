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
