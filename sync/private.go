package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// Network is a range of addresses that Pangolin's clients can reach.
type Network = desired.Network

// coveredNamespaces returns the namespaces that a run may change. Empty means all.
// With --namespace, it may change networks only if the config file has that key,
// so that a team's run cannot delete them by leaving it out.
func (o *Options) coveredNamespaces() []string {
	if len(o.Namespaces) == 0 || o.Networks == nil {
		return o.Namespaces
	}
	return append(slices.Clone(o.Namespaces), plan.ConfigNamespace)
}

// readPrivate adds the private resources to org, unless nothing suggests that
// the owner has or wants any. So most owners make no request for them.
//
// A key that lacks an action does not stop the run, or any namespace could stop
// it with one annotation. Such a refusal is returned as denied.
func (r run) readPrivate(ctx context.Context, org *remote.Remote, needs desired.Needs, ledger state.Ledger) (denied desired.Denied, err error) {
	hasSome, known := ledger.HasPrivate()
	mayHaveSome := (!known || r.goal == Destroy) && org.SitesHavePrivate()
	if needs.Private || hasSome || mayHaveSome {
		err = org.ListPrivate(ctx)
	}
	if pangolin.Denied(err) {
		// If only the sites suggested some, they are probably somebody else's.
		if needs.Private || hasSome {
			denied.Private = err
		}
		return denied, nil
	}
	if err == nil && needs.Machines {
		err = org.ListMachines(ctx)
	}
	if pangolin.Denied(err) {
		return desired.Denied{Machines: err}, nil
	}
	return denied, err
}

// readAnyPrivate adds the private resources of all owners to org, if the sites
// show that there are any and the key may list them.
func (r run) readAnyPrivate(ctx context.Context, org *remote.Remote) error {
	if org.PrivateListed() {
		return nil
	}
	_, err := r.readPrivate(ctx, org, desired.Needs{}, state.Ledger{})
	return err
}

// unreadPrivate returns an error for a key that cannot list private resources.
func unreadPrivate(denied desired.Denied) []plan.Problem {
	if denied.Private == nil {
		return nil
	}
	return []plan.Problem{{
		Severity: plan.Error, Reason: reason.PrivateUnreadable,
		Message: fmt.Sprintf("private resources are not checked, closed or deleted: %v", denied.Private),
	}}
}

// withPrivateNoted returns the ledger with its note of whether the owner has
// private resources. Those that the plan is yet to make count too, so that the
// next run looks for them if this one is killed.
func withPrivateNoted(ledger state.Ledger, owner string, org *remote.Remote, p *plan.Plan) state.Ledger {
	if !org.PrivateListed() {
		return ledger
	}
	isPrivate := func(live *plan.Live) bool { return live.Kind == plan.KindPrivate }
	makesOne := func(c plan.Change) bool { return c.Kind == plan.KindPrivate && c.Action != plan.Delete }
	ledger.SetHasPrivate(slices.ContainsFunc(ownedBy(owner, org.Live()), isPrivate) || slices.ContainsFunc(p.Changes, makesOne))
	return ledger
}
