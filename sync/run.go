package sync

import (
	"context"
	"errors"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
	"github.com/pangolinsync/pangolin-sync/sync/internal/tunnel"
	"github.com/pangolinsync/pangolin-sync/sync/internal/workload"
)

// run has the settings and the connections of one run. Its steps never change
// it: each takes values and returns values.
type run struct {
	*Syncer
	kubeSide
	goal   Goal
	client *pangolin.Client
	apiKey string
}

// kubeSide is where a run reads its sources and keeps its state.
type kubeSide struct {
	// cluster is nil if the run has none.
	cluster *kube.Cluster
	reader  input.Reader
	store   state.Store
}

// proposal is a plan, with all that is needed to apply it and to report on it.
type proposal struct {
	plan        *plan.Plan
	remote      *remote.Remote
	tunnels     tunnel.Setup
	sources     input.Sources
	credentials map[string]desired.Credential
	ledger      state.Ledger
	review      state.Review
}

func (r run) planOnly(ctx context.Context) (*plan.Plan, error) {
	ledger, err := r.store.LoadLedger(ctx, r.options.Pangolin.Org)
	if err != nil && !errors.Is(err, state.ErrUnavailable) {
		return nil, err
	}
	proposed, err := r.propose(ctx, ledger)
	return proposed.plan, err
}

func (r run) apply(ctx context.Context, approve func(*plan.Plan) error) (*plan.Plan, error) {
	if err := r.stopWorkload(ctx); err != nil {
		return nil, err
	}
	// Take the Lease before planning, because another run's writes would make the plan wrong.
	lease, ledger, err := r.takeState(ctx)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	ctx, cancel := whileHeld(ctx, lease)
	defer cancel()

	proposed, err := r.propose(ctx, ledger)
	if err != nil {
		return nil, err
	}
	if err := approve(proposed.plan); err != nil {
		return proposed.plan, err
	}
	if err := r.write(ctx, lease, proposed); err != nil {
		return proposed.plan, err
	}
	// Stop it again: a Job that started during the first stop is waiting for the Lease.
	return proposed.plan, r.stopWorkload(ctx)
}

func (r run) propose(ctx context.Context, ledger state.Ledger) (proposal, error) {
	if r.goal == Destroy {
		return r.proposeDestroy(ctx, ledger)
	}
	proposed, err := r.proposePublish(ctx, ledger)
	if err == nil {
		proposed.plan.SiteOnline = onlineSites(proposed.remote.Sites)
		proposed.plan.Report(r.unmanagedFeatures(ctx, proposed.remote, proposed.plan)...)
	}
	return proposed, err
}

// stopWorkload stops what a destroy's --stop names, if anything.
func (r run) stopWorkload(ctx context.Context) error {
	if r.goal != Destroy || r.options.Stop == "" {
		return nil
	}
	return workload.Stopper{Client: r.cluster.Client, Namespace: r.options.StateNamespace}.Stop(ctx, r.options.Stop)
}
