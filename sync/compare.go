package sync

import (
	"context"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// compare makes the plan, reading the details that it takes.
func (r *run) compare(ctx context.Context) error {
	live := r.remote.Live()
	var want desired.Result
	if r.goal != Destroy {
		want = r.resolve(r.organisation(live))
	}
	matching := plan.Match(want.Wanted, live, want.Problems, r.policy())
	if r.memory != nil {
		r.memory.recall(matching.Pairs, r.remote, r.translation)
		if r.options.Rolling && !r.options.RewriteSecrets {
			r.memory.settle(matching.Pairs, r.options.Audit)
		}
	}
	unsettled := slices.DeleteFunc(slices.Clone(matching.Pairs), func(p *plan.Pair) bool { return p.Settled })
	problems, err := r.remote.Fill(ctx, unsettled)
	if err != nil {
		return err
	}
	r.credentials, r.plan = want.Credentials, matching.Plan()
	r.plan.Report(append(problems, r.untrackedSecrets(matching.Pairs)...)...)
	for _, ingress := range r.tied() {
		r.plan.Releases = append(r.plan.Releases, "Ingress/"+ingress.Namespace+"/"+ingress.Name)
	}
	slices.Sort(r.plan.Releases)
	return nil
}

func (r *run) organisation(live []*plan.Live) *desired.Organisation {
	return &desired.Organisation{
		APIHost: r.client.Host(), Domains: r.remote.Domains, Sites: r.remote.Sites, Roles: r.remote.Roles, Users: r.remote.Users,
		Live: live,
	}
}

// resolve returns what the sources in view want. Files may hold others too.
func (r *run) resolve(org *desired.Organisation) desired.Result {
	want := r.translation.Resolve(org, r.secrets)
	var skipped []string
	outside := func(namespace string) bool {
		out := namespace != "" && len(r.options.Namespaces) > 0 && !slices.Contains(r.options.Namespaces, namespace)
		if out {
			skipped = append(skipped, namespace)
		}
		return out
	}
	want.Wanted = slices.DeleteFunc(want.Wanted, func(w plan.Wanted) bool { return outside(w.Namespace) })
	want.Problems = slices.DeleteFunc(want.Problems, func(p plan.Problem) bool { return outside(p.Namespace) })
	if len(skipped) > 0 {
		want.Problems = append(want.Problems, plan.Problem{Severity: plan.Warning, Reason: reason.OutOfView,
			Message: "sources in " + text.Some(sortedSet(skipped)) + " are left out, as --namespace does not name them"})
	}
	if r.goal != Migrate {
		// Anyone who may edit a source can write an id on it.
		for i := range want.Wanted {
			want.Wanted[i].AdoptIDs = nil
		}
	}
	return want
}

func (r *run) policy() plan.Policy {
	o := &r.options
	policy := plan.Policy{
		Owner: o.Owner, Namespaces: o.Namespaces, Prune: o.Prune && r.goal != Migrate, MaxDeletes: o.MaxDeletes,
		Adopt: o.Adopt, AdoptFromOwner: o.AdoptFromOwner,
	}
	if r.goal == Destroy {
		if policy.Prune = true; o.MaxDeletes == (plan.Limit{}) {
			policy.MaxDeletes, _ = plan.ParseLimit("100%") // a constant
		}
	} else if r.cluster != nil {
		// Where classes cannot be seen, the owner's ledger is the sign.
		known := r.objects.IngressClassesHidden && r.memory != nil && len(r.memory.ledger.Resources) > 0
		policy.NoSign = r.translation.NoSign && !known
	}
	if o.RewriteSecrets {
		policy.Secrets = plan.SecretsRewritten
	} else if r.memory == nil {
		policy.Secrets = plan.SecretsTrusted
	}
	return policy
}

func (r *run) untrackedSecrets(pairs []*plan.Pair) []plan.Problem {
	if r.memory != nil || r.options.RewriteSecrets {
		return nil
	}
	var keys []string
	for _, pair := range pairs {
		for i, live := range pair.Live.Access.Secrets() {
			if !pair.Adopts && *live != nil && *pair.Wanted.Access.Secrets()[i] != nil {
				keys = append(keys, pair.Wanted.Key)
			}
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return []plan.Problem{{Severity: plan.Warning, Reason: reason.SecretsUntracked, Message: fmt.Sprintf(
		"this run has no ledger, so it cannot see a changed Secret for %s; --rewrite-secrets sets them all again", text.Some(sortedSet(keys)))}}
}

// tied returns the Ingresses that a migration is to free.
func (r *run) tied() (ingresses []*networkingv1.Ingress) {
	if r.goal != Migrate || r.cluster == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.objects.Ingresses), func(i *networkingv1.Ingress) bool { return !cluster.Tied(i) })
}
