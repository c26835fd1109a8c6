package sync

import (
	"context"
	"fmt"
	"time"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// grace is how long changes under way get once a run is told to stop. It is
// within the 30 s that Kubernetes allows a Pod by default.
const grace = 20 * time.Second

// write applies the plan, then reports in the cluster.
func (r *run) write(stop context.Context) error {
	ctx, cancel := context.WithCancelCause(r.permit)
	defer cancel(nil)
	go func() {
		select {
		case <-ctx.Done():
			return
		case <-stop.Done():
		}
		select {
		case <-ctx.Done():
		case <-time.After(grace):
			cancel(fmt.Errorf("%w, and calls in flight did not finish in %s", context.Cause(stop), grace))
		}
	}()

	if r.memory != nil && r.memory.forget(r.plan) {
		if err := r.cluster.SaveLedger(ctx, r.memory.ledger); err != nil {
			return err
		}
	}
	err := r.remote.Apply(ctx, r.plan, remote.Job{Owner: r.options.Owner, Stop: stop, Credential: func(ref string) (user, value string) {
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
			r.plan.Report(plan.Problem{Severity: plan.Warning, Reason: "LedgerNotSaved",
				Message: failure.Error() + "; the next run reads more, and may set secrets again"})
		}
	}
	return err
}
