// Package sync runs pangolin-sync: it reads Kubernetes and Pangolin, plans,
// guards, applies and reports.
//
// A run keeps nothing in memory for the next, and all that it reads is read
// whole before the first write. So any run can be killed, and a failed read
// can never look like a wish to delete.
package sync

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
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
	// Destroy deletes all that the owner has in view.
	Destroy
)

// Result is what a run came to. It is meaningful after an error too.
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
	sleep   func(context.Context, time.Duration) error
}

// New checks the options. It reads nothing.
func New(options Options) (*Syncer, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Pangolin.Logger = cmp.Or(options.Pangolin.Logger, options.Logger)
	options.Namespaces = sortedSet(options.Namespaces)
	config := options.translation()
	if err := errors.Join(options.check(), config.Check()); err != nil {
		return nil, err
	}
	return &Syncer{options: options, config: config, sleep: sleep}, nil
}

// Plan returns what Apply would do. It writes nothing, anywhere.
func (s *Syncer) Plan(ctx context.Context, goal Goal) (Result, error) {
	return s.do(ctx, goal, func(ctx context.Context, r *run) error {
		if err := r.read(ctx); err != nil {
			return err
		}
		return r.compare(ctx)
	})
}

// Apply plans, and makes the changes unless approve, which may be nil, returns
// an error. Once ctx is done it starts no further change, and gives those under
// way a short while to finish.
func (s *Syncer) Apply(ctx context.Context, goal Goal, approve func(*plan.Plan) error) (Result, error) {
	return s.do(ctx, goal, func(ctx context.Context, r *run) error {
		// The Lease comes first: a plan is only good while nobody else writes.
		ctx, unlock, err := r.lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()

		if err := r.read(ctx); err != nil {
			return err
		}
		if err := r.compare(ctx); err != nil {
			return err
		}
		if approve != nil {
			if err := approve(r.plan); err != nil {
				return err
			}
		}
		if err := r.write(ctx); err != nil || goal != Destroy || s.options.Stop == "" {
			return err
		}
		// A Job that its controller made late would be waiting for the Lease.
		return r.cluster.Stop(ctx, s.options.Stop)
	})
}
