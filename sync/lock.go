package sync

import (
	"context"
	"errors"
	"fmt"

	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
)

// lock gets the run its permit to write. The returned context is ctx, cut short
// if that is lost.
func (r *run) lock(ctx context.Context) (_ context.Context, unlock func(), _ error) {
	r.permit = context.WithoutCancel(ctx)
	if r.goal == Destroy && r.options.Stop != "" {
		if r.cluster == nil {
			return nil, nil, errors.New("--stop needs a cluster, and -f never contacts one; remove one of them")
		}
		if err := r.cluster.Stop(ctx, r.options.Stop); err != nil {
			return nil, nil, err
		}
	}
	if r.cluster == nil {
		return ctx, func() {}, nil
	}

	wait, cancel := context.WithTimeoutCause(ctx, r.options.LockTimeout,
		fmt.Errorf("gave up after --lock-timeout %s; try again later, or wait longer", r.options.LockTimeout))
	defer cancel()
	lease, err := r.cluster.Lock(wait, r.cluster.StateName())
	if errors.Is(err, cluster.ErrNoState) {
		r.goStateless(ctx, err)
		return ctx, func() {}, nil
	} else if err != nil {
		return nil, nil, err
	}
	r.permit = lease.Held
	ctx, lose := context.WithCancelCause(ctx)
	context.AfterFunc(lease.Held, func() { lose(context.Cause(lease.Held)) })
	return ctx, lease.Release, nil
}

// goStateless warns, once, that a writer lacks its Lease or its ledger.
func (r *run) goStateless(ctx context.Context, why error) {
	if !r.stateless && r.permit != nil {
		r.options.Logger.WarnContext(ctx, "Going on without the Lease or the ledger; create the namespace and allow its use, or pass --state-namespace",
			"namespace", r.options.StateNamespace, "reason", why.Error())
	}
	r.stateless = true
}
