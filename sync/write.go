package sync

import (
	"context"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/feedback"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// grace is how long changes under way get once a run is told to stop. It is
// within the 30 s that Kubernetes allows a Pod by default.
const grace = 20 * time.Second

// write applies the plan, records how each change ended in it, and reports in
// the cluster. Once stop is done, it starts no further change.
func (r run) write(stop context.Context, lease state.Lease, proposed proposal) error {
	ctx, cancel := withGrace(underLease(lease), stop)
	defer cancel()
	p := proposed.plan
	ledger := withPrivateNoted(proposed.ledger, r.options.Owner, proposed.remote, p)

	if err := lease.Check(); err != nil {
		return err
	}
	if err := ledger.BeforeWrite(ctx, p); err != nil {
		return err
	}
	credential := func(ref string) (user, value string) {
		return proposed.credentials[ref].User, proposed.credentials[ref].Value
	}
	job := remote.Job{Owner: r.options.Owner, Stop: stop, Sleep: r.sleep, Credential: credential}
	err := r.applyWithTunnels(ctx, stop, proposed, &ledger, func(p *plan.Plan) error { return proposed.remote.Apply(ctx, p, job) })
	if r.cluster == nil || ctx.Err() != nil || lease.Check() != nil {
		return err
	}
	if err == nil {
		err = feedback.Release(ctx, r.cluster.Client, r.ingressesToRelease(proposed.sources))
	}
	p.Report(r.reportToCluster(ctx, proposed)...)
	// This comes last, because writing a source's status gives it a new version.
	ledger = withPrivateNoted(ledger, r.options.Owner, proposed.remote, p)
	if saveErr := ledger.AfterWrite(ctx, proposed.review, p, proposed.remote.Live()); saveErr != nil {
		p.Report(warning(reason.LedgerNotSaved, "%v; the next run reads more, and may set secrets again", saveErr))
	}
	return err
}

// reportToCluster writes status and Events, and returns its failures as warnings.
func (r run) reportToCluster(ctx context.Context, done proposal) []plan.Problem {
	translation := r.options.sourcesWithinHosts(done.sources.Translation)
	if r.goal == Destroy {
		var err error
		translation, err = r.sourcesWithNoHostLeft(ctx, done)
		if err != nil {
			return []plan.Problem{warning(reason.FeedbackFailed, "could not clear the sources' status: %v", err)}
		}
	}
	o := &r.options
	return feedback.Write(ctx, r.cluster.Client, feedback.Outcome{
		Owner: o.Owner, Translation: translation, Plan: done.plan, Namespaces: o.Namespaces, WriteIDs: o.WriteResourceID,
		Addresses: feedback.Addresses{Fixed: o.PublishAddress, Sites: done.remote.Sites, DefaultSites: o.defaultSites(), Fallback: r.client.Host()},
	})
}

// ingressesToRelease returns those that a migration frees from the old controller.
func (r run) ingressesToRelease(sources input.Sources) []*networkingv1.Ingress {
	if r.goal != Migrate || r.cluster == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(sources.Objects.Ingresses), func(i *networkingv1.Ingress) bool { return !feedback.NeedsRelease(i) })
}

// withGrace returns a context that ends with parent, or a while after stop.
func withGrace(parent, stop context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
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
