package sync

import (
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// guardAgainstWrongCluster withholds deletes if the sources may come from
// another cluster than the owner's, as with production's settings and staging's
// context. Unconfirmed is the result of [state.Ledger.Unconfirmed].
func guardAgainstWrongCluster(
	policy plan.Policy, want desired.Result, sources input.Sources, ledger state.Ledger, unconfirmed []*plan.Live,
) (plan.Policy, desired.Result) {
	// A run that may not list IngressClasses has only its ledger as evidence.
	classesUnknown := sources.Objects.IngressClassesHidden && !ledger.Empty()
	switch {
	case sources.Translation.NothingForOwner && !classesUnknown:
		policy.WrongCluster = "the cluster shows no source and no IngressClass for pangolin-sync"
	case len(hostsOf(policy, unconfirmed)) > 0:
		policy.WrongCluster = "this may be the wrong cluster: it has no record of this owner's resources, and asks for none of them"
		if !ledger.Kept() && policy.Prune && policy.MaxDeletes == (plan.Limit{}) {
			want = holdAll(want)
		}
	}
	return policy, want
}

// holdAll keeps a suspect cluster that cannot keep a ledger from creating hosts.
// Its next run would ask for those, and would then look like the right cluster.
func holdAll(want desired.Result) desired.Result {
	want.Wanted = slices.Clone(want.Wanted)
	for i := range want.Wanted {
		wanted := &want.Wanted[i]
		wanted.Held = true
		want.Problems = append(want.Problems, plan.Problem{
			Severity: plan.Error, Reason: reason.WrongCluster, Key: wanted.Key, Namespace: wanted.Namespace,
			Message: "not created: this may be the wrong cluster; check the context, or confirm with --max-deletes",
		})
	}
	return want
}

// ownedBy returns the resources that have the owner's identifier.
func ownedBy(owner string, live []*plan.Live) []*plan.Live {
	return slices.DeleteFunc(slices.Clone(live), func(resource *plan.Live) bool {
		return resource.Unsupported || !strings.HasPrefix(resource.Identifier, "k8s-"+owner+"--")
	})
}

// hostsOf returns the owner's resources in the policy's namespaces, each with
// the namespace that it belongs to.
func hostsOf(policy plan.Policy, live []*plan.Live) []plan.Host {
	return plan.Match(nil, live, nil, plan.Policy{Owner: policy.Owner, Namespaces: policy.Namespaces}).Compare(nil).Hosts
}
