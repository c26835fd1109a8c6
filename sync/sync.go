// Package sync runs pangolin-sync: it reads Kubernetes and Pangolin, plans,
// guards, applies and reports.
//
// A run keeps nothing in memory for the next, and it finishes reading before
// its first write. So any run can be killed, and a failed read never looks
// like a request to delete. The steps of a run are in run.go.
package sync

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/policy"
)

// Goal is what a run is for.
type Goal int

// The goals.
const (
	// Publish makes Pangolin match the sources.
	Publish Goal = iota
	// Migrate is Publish with no deletes. It also adopts the Pangolin Ingress
	// Controller's resources, and frees Ingresses from its finalizer.
	Migrate
	// Destroy deletes the owner's resources. Each option that limits what is
	// published also limits what is deleted, unless [Options.DestroyAll] is set.
	Destroy
)

// Result is the outcome of a run. It is meaningful after an error too.
type Result struct {
	// Plan is nil if the run failed before it had one.
	Plan *plan.Plan
	// Requests counts the calls to Pangolin, Retries included.
	Requests, Retries int
}

// Syncer starts runs. It is safe for concurrent use.
type Syncer struct {
	options Options
	config  *desired.Config
	limits  *policy.Policy
	sleep   func(context.Context, time.Duration) error
	now     func() time.Time
}

// New checks the options. It reads nothing.
func New(options Options) (*Syncer, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Pangolin.Logger = cmp.Or(options.Pangolin.Logger, options.Logger)
	options.Namespaces = sortedSet(options.Namespaces)
	config := options.desiredConfig()
	limits, policyErr := policy.New(options.Policy)
	if err := errors.Join(options.check(), config.Check(), policyErr); err != nil {
		return nil, err
	}
	return &Syncer{options: options, config: config, limits: limits, sleep: sleep, now: time.Now}, nil
}

// Plan returns what Apply would do. It writes nothing, anywhere.
func (s *Syncer) Plan(ctx context.Context, goal Goal) (Result, error) {
	return s.start(ctx, goal, func(ctx context.Context, r run) (*plan.Plan, error) { return r.planOnly(ctx) })
}

// Apply plans, and makes the changes unless approve, which may be nil, returns
// an error. Once ctx is done it starts no further change, and gives those under
// way a short while to finish.
func (s *Syncer) Apply(ctx context.Context, goal Goal, approve func(*plan.Plan) error) (Result, error) {
	if s.options.WithCluster {
		return Result{}, errors.New("--with-cluster is only for plan; apply the manifests to the cluster first, then apply without -f")
	}
	if approve == nil {
		approve = func(*plan.Plan) error { return nil }
	}
	return s.start(ctx, goal, func(ctx context.Context, r run) (*plan.Plan, error) { return r.apply(ctx, approve) })
}
