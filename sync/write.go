package sync

import (
	"context"
	"fmt"
	"time"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// grace is how long changes under way get once a run is told to stop. It is
// within the 30 s that Kubernetes allows a Pod by default.
const grace = 20 * time.Second

// write applies the plan, then reports in the cluster.
func (r *run) write(stop context.Context) error {
	ctx, cancel := withGrace(r.permit, stop)
	defer cancel()

	if r.memory != nil && r.memory.forget(r.plan) {
		if err := r.cluster.SaveLedger(ctx, r.memory.ledger); err != nil {
			return err
		}
	}
	err := r.remote.Apply(ctx, r.plan, remote.Job{Owner: r.options.Owner, Stop: stop, Sleep: r.sleep, Credential: func(ref string) (user, value string) {
		return r.credentials[ref].User, r.credentials[ref].Value
	}})
	if r.cluster == nil || ctx.Err() != nil {
		return err
	}
	if err == nil && len(r.plan.Releases) > 0 {
		err = r.cluster.Release(ctx, r.tied())
	}
	r.tell(ctx)
	if r.memory != nil {
		r.memory.remember(r.plan, r.remote)
		if failure := r.cluster.SaveLedger(ctx, r.memory.ledger); failure != nil {
			r.plan.Report(plan.Problem{Severity: plan.Warning, Reason: reason.LedgerNotSaved,
				Message: failure.Error() + "; the next run reads more, and may set secrets again"})
		}
	}
	return err
}

// withGrace returns a context that ends with permit, or a while after stop.
func withGrace(permit, stop context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(permit)
	release := context.AfterFunc(stop, func() {
		if sleep(ctx, grace) == nil {
			cancel(fmt.Errorf("%w, and calls in flight did not finish in %s", context.Cause(stop), grace))
		}
	})
	return ctx, func() { release(); cancel(nil) }
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
