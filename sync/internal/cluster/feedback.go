package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// Outcome is what there is to tell the sources after an apply.
type Outcome struct {
	Translation *desired.Translation
	Plan        *plan.Plan
	// Address returns where a live resource is reached: an IP or a host name.
	Address func(*plan.Live) string
	// Namespaces is the view, where the one name "" is all of them.
	Namespaces []string
	// WriteIDs has Pangolin's ids recorded in annotations.
	WriteIDs bool
}

// feedback is one round of writes to sources.
type feedback struct {
	*Cluster
	Outcome
	// hosts has each source's hosts, by the source's ID.
	hosts map[string][]*plan.Host
	group errgroup.Group

	mu       sync.Mutex
	failures map[string][]error
}

// Tell writes status, annotations and Events, where they are not up to date. A
// source that it writes to gets its new resourceVersion. What fails is a
// warning, since the sync itself is done.
func (c *Cluster) Tell(ctx context.Context, outcome Outcome) []plan.Problem {
	f := &feedback{Cluster: c, Outcome: outcome, hosts: map[string][]*plan.Host{}, failures: map[string][]error{}}
	f.group.SetLimit(concurrency)
	for i := range outcome.Plan.Hosts {
		for _, id := range outcome.Plan.Hosts[i].Sources {
			f.hosts[id] = append(f.hosts[id], &outcome.Plan.Hosts[i])
		}
	}

	f.ingresses(ctx)
	f.services(ctx)
	f.gatewayAPI(ctx)
	f.events(ctx)

	_ = f.group.Wait() // failures are collected apart
	var problems []plan.Problem
	for what, errs := range f.failures {
		messages := make([]string, len(errs))
		for i, err := range errs {
			messages[i] = err.Error()
		}
		problems = append(problems, plan.Problem{Severity: plan.Warning, Reason: reason.FeedbackFailed,
			Message: fmt.Sprintf("could not write %s (%d failed): %s; `pangolin-sync doctor` names missing permissions", what, len(errs), slices.Min(messages))})
	}
	return problems
}

// write runs do in the background.
func (f *feedback) write(do func()) {
	f.group.Go(func() error { do(); return nil })
}

// check notes a failure to write something. An object that has just gone or
// changed is none: the next run sees to it.
func (f *feedback) check(what string, err error) {
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures[what] = append(f.failures[what], err)
}

// addresses returns where a source's published hosts are reached, sorted.
func (f *feedback) addresses(source *desired.Source) (addresses []string) {
	for _, host := range f.hosts[source.ID()] {
		if host.Live != nil {
			addresses = append(addresses, f.Address(host.Live))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func isIP(address string) bool {
	_, err := netip.ParseAddr(address)
	return err == nil
}
