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
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// start connects, and runs the steps within the time limit.
func (s *Syncer) start(ctx context.Context, goal Goal, steps func(context.Context, run) (*plan.Plan, error)) (Result, error) {
	if err := s.options.require(goal); err != nil {
		return Result{}, err
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	began := time.Now()

	side, err := s.connectKube()
	if goal == Destroy && errors.Is(err, kube.ErrNoCluster) {
		err = s.options.checkDestroyWithoutCluster()
	}
	if err != nil {
		return Result{}, err
	}
	client, apiKey, err := s.connectPangolin(ctx, side.cluster)
	if err != nil {
		return Result{}, err
	}
	defer client.Close()

	p, err := steps(ctx, run{Syncer: s, kubeSide: side, goal: goal, client: client, apiKey: apiKey})
	requests, retries := client.Counts()
	s.options.Logger.DebugContext(ctx, "Run ended", "duration", time.Since(began), "requests", requests, "retries", retries)
	return Result{Plan: p, Requests: requests, Retries: retries}, withCause(ctx, err)
}

func (s *Syncer) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.options.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.options.Timeout, fmt.Errorf("the run took longer than --timeout %s", s.options.Timeout))
}

// withCause adds the reason why ctx ended to an error that lacks it.
func withCause(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err == nil || cause == nil || strings.Contains(err.Error(), cause.Error()) {
		return err
	}
	return fmt.Errorf("%w: %w", cause, err)
}

// connectKube chooses between the files and a cluster. It makes no request.
func (s *Syncer) connectKube() (kubeSide, error) {
	o := &s.options
	files := input.Files{Paths: o.Files, Stdin: o.Stdin, Namespace: "default"}
	if len(o.Namespaces) == 1 {
		files.Namespace = o.Namespaces[0]
	}
	if len(o.Files) > 0 && !o.WithCluster {
		return kubeSide{reader: files}, nil
	}
	cluster, err := kube.Connect(o.kubeOptions())
	if err != nil {
		return kubeSide{}, err
	}
	side := s.sideOf(cluster)
	if o.WithCluster {
		side.reader = input.Overlay{Files: files, Cluster: input.Cluster(s.viewOf(cluster))}
	}
	return side, nil
}

func (o *Options) kubeOptions() kube.Options {
	return kube.Options{Kubeconfig: o.Kubeconfig, Context: o.Context, UserAgent: o.Pangolin.UserAgent, RequestTimeout: o.Pangolin.Timeout}
}

func (s *Syncer) sideOf(cluster *kube.Cluster) kubeSide {
	store := state.Store{Client: cluster.Client, Namespace: s.options.StateNamespace, Owner: s.options.Owner, Now: s.now}
	return kubeSide{cluster: cluster, reader: input.Cluster(s.viewOf(cluster)), store: store}
}

func (s *Syncer) viewOf(cluster *kube.Cluster) source.View {
	return source.View{Client: cluster.Client, Namespaces: s.options.Namespaces, GatewayAPI: s.options.GatewayAPI, Gateways: s.config.UpstreamGateways()}
}

// connectPangolin makes no request to Pangolin. It needs a cluster only if the
// API key is in a Secret.
func (s *Syncer) connectPangolin(ctx context.Context, cluster *kube.Cluster) (client *pangolin.Client, apiKey string, err error) {
	config := s.options.Pangolin
	config.WriteCheck = leaseCheck{next: config.WriteCheck}
	config.Key, err = s.readAPIKey(ctx, cluster)
	if err != nil {
		return nil, "", err
	}
	client, err = pangolin.New(config)
	return client, strings.TrimSpace(config.Key), err
}

func (s *Syncer) readAPIKey(ctx context.Context, cluster *kube.Cluster) (string, error) {
	switch o := &s.options; {
	case o.KeySecret != "":
		return cluster.APIKey(ctx, cmp.Or(o.KeySecretNamespace, o.StateNamespace), o.KeySecret)
	case o.KeyFile != "":
		key, err := os.ReadFile(o.KeyFile)
		if err != nil {
			// The error leaves out the path, in case the key itself was given as the path.
			return "", fmt.Errorf("reading --api-key-file: %w; give the path of a file that holds the key", errors.Unwrap(err))
		}
		return string(key), nil
	default:
		return o.Pangolin.Key, nil
	}
}
