package sync

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/pace"
)

// leaderRetry is the pause after the Lease for leading could not be asked for.
const leaderRetry = 5 * time.Second

// WatchOptions say when [Syncer.Watch] runs.
type WatchOptions struct {
	// Interval is the time from one run to the next while no source changes.
	Interval time.Duration
	// LeaderElect lets only one of an owner's watches run at a time.
	LeaderElect bool
	// StandBy, which may be nil, is called on finding that another one leads.
	StandBy func()
}

// Watch calls apply, which is to call [Syncer.Apply], at the start, soon after
// sources change, and on the interval, until ctx is done. Calls never overlap,
// and one that fails is repeated with back-off. Watch itself fails only for
// settings that can never work.
func (s *Syncer) Watch(ctx context.Context, options WatchOptions, apply func(context.Context) error) error {
	if err := errors.Join(s.options.require(Publish), options.check(&s.options)); err != nil {
		return err
	}
	r := &run{Syncer: s}
	if err := r.connectCluster(); err != nil {
		return err
	}
	repeat := func(ctx context.Context) error { return r.repeat(ctx, options.Interval, apply) }
	if !options.LeaderElect {
		return repeat(ctx)
	}
	for ctx.Err() == nil {
		if err := r.lead(ctx, options.StandBy, repeat); err != nil {
			return err
		}
	}
	return nil
}

func (w WatchOptions) check(o *Options) error {
	switch {
	case w.Interval <= 0:
		return fmt.Errorf("--interval is %s; use a duration such as 2m", w.Interval)
	case len(o.Files) > 0:
		return errors.New("watch needs a cluster, and -f never contacts one; remove -f, or use apply")
	case o.RewriteSecrets:
		return errors.New("watch with --rewrite-secrets would set every secret in every run; pass it to one apply instead")
	}
	return nil
}

// repeat runs until ctx is done.
func (r *run) repeat(ctx context.Context, interval time.Duration, apply func(context.Context) error) error {
	log, pacer := r.options.Logger, pace.New(interval)
	watcher, err := r.cluster.NewWatcher(log, pacer.Changed)
	if err != nil {
		return err
	}
	defer watcher.Close()
	log.InfoContext(ctx, "Watching", "owner", r.options.Owner, "interval", interval.String())

	for first := true; ; first = false {
		// Each time, since CRDs come and go. If the cluster will not say, the
		// watches stay as they are, and the run reports why.
		if collections, err := r.collections(ctx); err == nil || first {
			watcher.Follow(ctx, collections)
		}
		if !pacer.Wait(ctx) {
			return nil
		}
		start := time.Now()
		failed := apply(ctx) != nil
		if wait := pacer.Ran(time.Since(start), failed); failed && ctx.Err() == nil {
			log.InfoContext(ctx, "The run failed, and will be tried again", "in", wait.String())
		}
	}
}

// lead makes one bid to be the leader, and works for as long as it is.
func (r *run) lead(ctx context.Context, standBy func(), work func(context.Context) error) error {
	log := r.options.Logger
	lease, err := r.cluster.Lead(ctx, func(holder string) {
		log.InfoContext(ctx, "Standing by", "leader", holder)
		if standBy != nil {
			standBy()
		}
	})
	if errors.Is(err, cluster.ErrNoState) {
		return fmt.Errorf("--leader-elect needs the Lease %s/%s: %w; create the namespace and allow its use, or pass --state-namespace",
			r.options.StateNamespace, r.cluster.LeaderName(), err)
	} else if err != nil {
		if ctx.Err() == nil {
			log.WarnContext(ctx, "Cannot tell who leads, and will keep trying", "reason", err.Error())
		}
		_ = sleep(ctx, leaderRetry) // Watch sees for itself that ctx has ended
		return nil
	}
	defer lease.Release()

	term, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(lease.Held, func() { end(context.Cause(lease.Held)) })()
	if err := work(term); err != nil || ctx.Err() != nil {
		return err
	}
	log.InfoContext(ctx, "No longer leading", "reason", context.Cause(term).Error())
	return nil
}
