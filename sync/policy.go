package sync

import (
	"context"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/policy"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

type (
	// Policy has the limits that no source can override.
	Policy = policy.Config
	// DenyRule is an item of a [Policy]'s Deny.
	DenyRule = policy.DenyRule
	// NamespaceLimits is an item of a [Policy]'s Namespaces.
	NamespaceLimits = policy.NamespaceLimits
)

// enforcePolicy returns what the sources want, as far as the policy allows it.
// The organisation is nil in a run that does not read Pangolin.
func (s *Syncer) enforcePolicy(want desired.Result, org *desired.Organisation) desired.Result {
	var live []*plan.Live
	if org != nil {
		live = org.Live
	}
	allowed, problems := s.limits.Enforce(want.Wanted, live)
	want.Wanted, want.Problems = allowed, slices.Concat(want.Problems, problems)
	return want
}

// policyCorrections returns the changes that make the resources obey the policy
// which the plan leaves as they are.
func (r run) policyCorrections(ctx context.Context, p *plan.Plan, org *remote.Remote, sources input.Sources) ([]plan.Change, error) {
	changed := map[plan.Ref]bool{}
	for i := range p.Changes {
		changed[p.Changes[i].Ref()] = true
	}
	byID := sources.Translation.SourcesByID()

	var hosts []plan.Host
	var pairs []plan.Pair
	for _, host := range p.Hosts {
		stays := host.State == plan.Held || host.State == plan.Unwanted && r.options.hasAllSources()
		if !stays || host.Live == nil || changed[host.Live.Ref()] || !r.limits.Covers(host, mayBeDashboardManaged(host, byID)) {
			continue
		}
		// The wanted side only says which details to read.
		wanted, live := plan.Wanted{Resource: host.Live.Resource}, *host.Live
		wanted.Access.ApplyRules = true
		hosts, pairs = append(hosts, host), append(pairs, plan.Pair{Wanted: &wanted, Live: &live, CloseOnly: true})
	}
	if len(pairs) == 0 {
		return nil, nil
	}
	pairs, _, err := readDetails(ctx, org, pairs) // its warnings are about users, which no correction changes
	if err != nil {
		return nil, err
	}
	var changes []plan.Change
	for i, pair := range pairs {
		changes = append(changes, r.limits.Correct(r.options.Owner, hosts[i], pair.Live)...)
	}
	return changes, nil
}

// mayBeDashboardManaged is also true when there is no source to ask.
func mayBeDashboardManaged(host plan.Host, byID map[string]*desired.Source) bool {
	return len(host.Sources) == 0 || slices.ContainsFunc(host.Sources, func(id string) bool {
		return byID[id] == nil || byID[id].Settings == nil || byID[id].Settings.Dashboard()
	})
}
