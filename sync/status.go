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
	resources := r.resources(found, func(live *plan.Live) bool {
		owner, namespace := live.Owner()
		inView := len(o.Namespaces) == 0 || slices.Contains(o.Namespaces, namespace)
		return o.covers(live.Key) && (options.AllOwners || owner == o.Owner && inView)
	})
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
