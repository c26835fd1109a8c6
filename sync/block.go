package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/inspect"
	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// Block closes the owner's hosts, ports or private resources, and keeps them
// closed through every later run. It needs no cluster, and waits for no Lease.
// If one of them is not the owner's, it writes nothing.
func (s *Syncer) Block(ctx context.Context, hosts []string) (Result, error) {
	return s.setBlocks(ctx, hosts, true)
}

// Unblock lifts the blocks that [Syncer.Block] has set, and no other.
func (s *Syncer) Unblock(ctx context.Context, hosts []string) (Result, error) {
	return s.setBlocks(ctx, hosts, false)
}

func (s *Syncer) setBlocks(ctx context.Context, hosts []string, blocked bool) (Result, error) {
	keys, keyErr := blockableKeys(hosts)
	options := s.options
	options.Files = nil // no source is read
	// Like a destroy, a block needs no site.
	if err := errors.Join(keyErr, options.require(Destroy)); err != nil {
		return Result{}, err
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()

	var cluster *kube.Cluster
	if options.KeySecret != "" {
		var err error
		cluster, err = kube.Connect(options.kubeOptions())
		if err != nil {
			return Result{}, fmt.Errorf("--pangolin-api-key-secret needs the cluster: %w", err)
		}
	}
	client, _, err := s.connectPangolin(ctx, cluster)
	if err != nil {
		return Result{}, err
	}
	defer client.Close()

	p, err := run{Syncer: s, client: client}.applyBlocks(ctx, keys, blocked)
	requests, retries := client.Counts()
	return Result{Plan: p, Requests: requests, Retries: retries}, withCause(ctx, err)
}

func blockableKeys(hosts []string) ([]string, error) {
	var keys []string
	var faults []error
	for _, host := range hosts {
		request, err := inspect.ParseRequest(host, "")
		switch {
		case isWildcardHost(host):
			keys = append(keys, strings.ToLower(host))
		case err != nil:
			faults = append(faults, fmt.Errorf("%q is not a host or a port; use a name like app.example.com, or tcp:5432", host))
		default:
			keys = append(keys, request.Key)
		}
	}
	return sortedSet(keys), errors.Join(faults...)
}

func isWildcardHost(host string) bool { return strings.HasPrefix(host, "*.") }

func (r run) applyBlocks(stop context.Context, keys []string, blocked bool) (*plan.Plan, error) {
	org, err := remote.Read(stop, r.client, remote.Options{Concurrency: r.options.Concurrency})
	if err != nil {
		return nil, err
	}
	if err := r.readPrivateToBlock(stop, org, keys); err != nil {
		return nil, err
	}
	p := &plan.Plan{FormatVersion: plan.FormatVersion, Changes: []plan.Change{}, Problems: []plan.Problem{}}
	var pairs []plan.Pair
	var faults []error
	for _, key := range keys {
		own, others, err := r.resourcesToBlock(key, org.Live())
		faults = append(faults, err)
		for _, live := range own {
			pairs = append(pairs, plan.Pair{Wanted: &plan.Wanted{}, Live: live})
		}
		if blocked && len(others) > 0 {
			p.Report(plan.Problem{Severity: plan.Error, Reason: reason.HostShared, Key: key, Message: fmt.Sprintf(
				"resource %d (%q) is also on this host and is not this owner's, so the host may stay open; block that one in the dashboard",
				others[0].ID, others[0].Name)})
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	pairs, _, err = readDetails(stop, org, pairs) // its warnings are about users, which no block changes
	if err != nil {
		return nil, err
	}
	for _, pair := range pairs {
		addBlockChange(p, pair.Live, blocked)
	}

	ctx, cancel := withGrace(context.WithoutCancel(stop), stop)
	defer cancel()
	return p, org.ApplyBlocks(ctx, p, remote.Job{Stop: stop, Sleep: r.sleep})
}

// resourcesToBlock sorts the resources on a key into the owner's and the others.
// It is an error if the owner has none.
func (r run) resourcesToBlock(key string, live []*plan.Live) (own, others []*plan.Live, err error) {
	var ownKeys []string
	for _, l := range live {
		owner, _ := l.Owner()
		isOwn := owner == r.options.Owner && !l.Unsupported
		if isOwn {
			ownKeys = append(ownKeys, l.Key)
		}
		if l.Key == key && isOwn {
			own = append(own, l)
		} else if l.Key == key {
			others = append(others, l)
		}
	}
	if len(own) > 0 {
		return own, others, nil
	}
	if len(others) > 0 {
		if owner, _ := others[0].Owner(); owner != "" {
			return nil, nil, fmt.Errorf("%s belongs to owner %q; pass --owner %s", key, owner, owner)
		}
		return nil, nil, fmt.Errorf("%s is not managed by pangolin-sync; use the dashboard", key)
	}
	if private := plan.PrivateKey(key); slices.Contains(ownKeys, private) {
		return nil, nil, fmt.Errorf("%s is not a public host; to name the private resource, write %s", key, private)
	}
	if i := slices.IndexFunc(ownKeys, func(pattern string) bool { return plan.Covers(pattern, key) }); i >= 0 {
		return nil, nil, fmt.Errorf("%s has no resource of its own; name the wildcard that serves it, %s", key, ownKeys[i])
	}
	return nil, nil, fmt.Errorf("owner %q has no resource on %s%s; status lists its hosts", r.options.Owner, key, text.Suggest(key, ownKeys))
}

func addBlockChange(p *plan.Plan, live *plan.Live, blocked bool) {
	before := live.Resource
	after, why := steps.WithBlockByHand(before), "block"
	if !blocked {
		after, why = steps.WithoutBlockByHand(before), "unblock"
	}
	_, namespace := live.Owner()
	if !blocked && after.Closed() {
		p.Report(plan.Problem{Severity: plan.Warning, Reason: reason.StaysClosed, Key: live.Key, Namespace: namespace, Message: whyStillClosed(&after)})
	}
	if plan.Equal(before, after) {
		p.Summary.Unchanged++
		return
	}
	p.Add(plan.Change{Action: plan.Update, Kind: live.Kind, Key: live.Key, Sources: []string{}, Namespace: namespace,
		Before: &before, After: &after, ResourceID: live.ID, Why: why})
}

func whyStillClosed(r *plan.Resource) string {
	if r.Kind == plan.KindPrivate {
		return "it stays closed until an apply gives it its ports and grants again"
	}
	if mark.Parse(r.Name).Temporary != "" {
		return "it stays closed until a run finishes changing it"
	}
	return "it stays closed, because its source or the dashboard has closed it; plan shows which"
}
