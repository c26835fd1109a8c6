package sync

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/inspect"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// ListOptions choose what [Syncer.List] returns.
type ListOptions struct {
	// AllOwners adds the resources of other owners, and those made by hand.
	AllOwners bool
	// Public keeps only the resources that admit a visitor with no login. Each
	// gets a warning, unless it matches a glob of ExpectPublic.
	Public       bool
	ExpectPublic []string
}

// Status is [Syncer.Plan], and also reads the details of the hosts that are not in
// sync. So each host has its true access, also one that is held or unwanted.
func (s *Syncer) Status(ctx context.Context) (Result, error) {
	return s.start(ctx, Publish, func(ctx context.Context, r run) (*plan.Plan, error) {
		proposed, err := r.proposeReadOnly(ctx)
		if err != nil {
			return nil, err
		}
		hosts := proposed.plan.Hosts
		var places []int
		var resources []*inspect.Resource
		for i, host := range hosts {
			if host.State != plan.InSync {
				places, resources = append(places, i), append(resources, &inspect.Resource{Host: host})
			}
		}
		if err := addDetails(ctx, proposed.remote, resources); err != nil {
			return nil, err
		}
		for i, resource := range resources {
			hosts[places[i]] = resource.Host
		}
		proposed.plan.Shared = nil // it has the sides as they would be after an apply
		for _, host := range hosts {
			proposed.plan.Shared = append(proposed.plan.Shared, sharedNow(host.Live, proposed.remote)...)
		}
		return proposed.plan, nil
	})
}

// List returns resources with their live access. It reads the details of each,
// whatever the ledger says. It writes nothing, and needs no cluster.
func (s *Syncer) List(ctx context.Context, options ListOptions) (*inspect.Listing, error) {
	if err := checkGlobs("--expect-public", options.ExpectPublic); err != nil {
		return nil, err
	}
	if s.options.Owner == "" && !options.AllOwners {
		return nil, errors.New("--owner is not set; give it, or pass --all-owners")
	}
	full := *s
	full.options.Rolling = false
	var listing *inspect.Listing
	err := full.startSurvey(ctx, func(ctx context.Context, r run, found survey) (err error) {
		listing, err = r.list(ctx, found, options)
		return err
	})
	return listing, err
}

func (r run) list(ctx context.Context, found survey, options ListOptions) (*inspect.Listing, error) {
	o := &r.options
	isAskedFor := func(live *plan.Live) bool {
		owner, namespace := live.Owner()
		inNamespaces := len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, namespace)
		return o.covers(live.Key) && (options.AllOwners || owner == o.Owner && inNamespaces)
	}
	deciders := inspect.DisabledDeciders(found.remote.Live())
	resources := r.resources(found, func(live *plan.Live) bool {
		served := deciders[live.Ref()]
		return isAskedFor(live) || options.Public && served != nil && isAskedFor(served)
	})
	for _, resource := range resources {
		if resource.Live != nil && deciders[resource.Live.Ref()] != nil {
			resource.DecidesFor = deciders[resource.Live.Ref()].ID
		}
	}
	if err := addDetails(ctx, found.remote, resources); err != nil {
		return nil, err
	}

	listing, problems := &inspect.Listing{Resources: resources}, plan.Plan{Problems: []plan.Problem{}}
	if options.Public {
		// An audit must not fail, or pass, because of the sources' other problems.
		isLive := slices.DeleteFunc(slices.Clone(resources), func(resource *inspect.Resource) bool { return resource.Live == nil })
		listing.Checked = new(len(isLive))
		listing.Resources = slices.DeleteFunc(isLive, func(resource *inspect.Resource) bool { return len(resource.WithoutLogin()) == 0 })
		problems.Report(publicWarnings(listing.Resources, options.ExpectPublic)...)
	} else {
		// The plan knows only this owner's hosts, so --host is checked again below.
		problems.Report(slices.DeleteFunc(found.plan.Problems, func(p plan.Problem) bool { return p.Reason == reason.NoSuchHost })...)
	}
	for _, resource := range listing.Resources {
		listing.Shared = append(listing.Shared, sharedNow(resource.Live, found.remote)...)
	}
	var keys []string
	for _, resource := range resources {
		keys = append(keys, resource.Key)
	}
	problems.Report(o.globsMatchingNoneOf(keys)...)
	if found.withoutSources != nil && !errors.Is(found.withoutSources, errSourcesNotConfigured) {
		problems.Report(warning(reason.SourcesNotRead, "the sources were not read: %v", found.withoutSources))
	}
	listing.Problems = problems.Problems
	return listing, nil
}

func publicWarnings(public []*inspect.Resource, expected []string) (problems []plan.Problem) {
	for _, resource := range public {
		if !plan.MatchesAny(expected, resource.Key) {
			problems = append(problems, warningOn(resource, reason.Public, strings.Join(resource.WithoutLogin(), "; ")))
		}
	}
	return problems
}

// warningOn returns a warning about a resource, for the first of its sources.
func warningOn(resource *inspect.Resource, code, message string) plan.Problem {
	problem := plan.Problem{Severity: plan.Warning, Reason: code, Key: resource.Key, Namespace: resource.Namespace, Message: message}
	if len(resource.Sources) > 0 {
		problem.Source = resource.Sources[0]
	}
	return problem
}
