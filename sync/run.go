package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// run is one pass. Its steps fill in the fields from the top down.
type run struct {
	*Syncer
	goal Goal

	// cluster is nil when the sources are files.
	cluster *cluster.Cluster
	key     string
	client  *pangolin.Client
	// permit lasts for as long as the run may write. It is nil in a plan.
	permit context.Context //nolint:containedctx // it outlives the steps' own
	// stateless is set once the state namespace has turned out to be unusable.
	stateless bool

	objects     *source.Objects
	translation *desired.Translation
	secrets     desired.Secrets
	remote      *remote.Remote
	// memory is nil where there can be no ledger.
	memory *memory

	credentials map[string]desired.Credential
	plan        *plan.Plan
}

// do connects, runs the steps within the time limit, and sums up.
func (s *Syncer) do(ctx context.Context, goal Goal, steps func(context.Context, *run) error) (Result, error) {
	if err := s.options.require(goal); err != nil {
		return Result{}, err
	}
	ctx, cancel := s.limit(ctx)
	defer cancel()
	r, start := &run{Syncer: s, goal: goal}, time.Now()
	if err := r.connectCluster(); err != nil {
		return Result{}, err
	}
	if err := r.connectPangolin(ctx); err != nil {
		return Result{}, err
	}
	defer r.client.Close()

	err := steps(ctx, r)
	result := Result{Plan: r.plan}
	result.Requests, result.Retries = r.client.Counts()
	s.options.Logger.DebugContext(ctx, "Run ended", "duration", time.Since(start), "requests", result.Requests, "retries", result.Retries)
	return result, withCause(ctx, err)
}

func (s *Syncer) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.options.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.options.Timeout, fmt.Errorf("the run took longer than --timeout %s", s.options.Timeout))
}

// withCause says why ctx ended, where an error only says that it did.
func withCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && cause != nil && !strings.Contains(err.Error(), cause.Error()) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

func (r *run) connectCluster() (err error) {
	o := &r.options
	if len(o.Files) > 0 {
		return nil
	}
	r.cluster, err = cluster.Connect(cluster.Options{
		Kubeconfig: o.Kubeconfig, Context: o.Context, Owner: o.Owner, StateNamespace: o.StateNamespace,
		UserAgent: o.Pangolin.UserAgent, RequestTimeout: o.Pangolin.Timeout,
	})
	// A cluster may be long gone by the time that its hosts are cleared away.
	if errors.Is(err, cluster.ErrNoCluster) && r.goal == Destroy && o.KeySecret == "" && o.Stop == "" {
		return nil
	}
	return err
}

func (r *run) connectPangolin(ctx context.Context) (err error) {
	config := r.options.Pangolin
	if config.Key, err = r.readKey(ctx); err != nil {
		return err
	}
	r.key = strings.TrimSpace(config.Key)
	r.client, err = pangolin.New(config)
	return err
}

func (r *run) readKey(ctx context.Context) (string, error) {
	switch o := &r.options; {
	case o.KeySecret != "":
		return r.cluster.APIKey(ctx, cmp.Or(o.KeySecretNamespace, o.StateNamespace), o.KeySecret)
	case o.KeyFile != "":
		key, err := os.ReadFile(o.KeyFile)
		if err != nil {
			// Not the path, which is the key itself when the two were mixed up.
			return "", fmt.Errorf("reading --api-key-file: %w; give the path of a file that holds the key", errors.Unwrap(err))
		}
		return string(key), nil
	default:
		return o.Pangolin.Key, nil
	}
}
