package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Enforce returns the wanted resources as the policy allows them. A host gets
// the deny rules, and a resource that breaks a limit is held with an error.
func (p *Policy) Enforce(wanted []plan.Wanted, live []*plan.Live) (allowed []plan.Wanted, problems []plan.Problem) {
	exists, shared := map[string]bool{}, map[string]bool{}
	for _, l := range live {
		exists[l.Identifier] = true
		shared[l.Key] = shared[l.Key] || len(l.SharedWith()) > 0
	}
	var outOfReach []string
	for _, w := range wanted {
		e := p.entryFor(w.Namespace)
		if v := e.checkKey(w.Namespace, &w.Resource); v != (violation{}) {
			problems = append(problems, v.errorsOn(&w)...)
			// Even a held claim would keep the key from a namespace that may have it.
			// It stays to close a host that has turned private.
			if exists[w.Identifier] || len(w.Replaces) > 0 {
				allowed = append(allowed, held(w))
			}
			continue
		}
		switch v := cmp.Or(e.checkAccess(&w.Resource), e.checkSharing(w.Join != "" || len(w.SharedWith()) > 0)); {
		case w.Held:
		case v != (violation{}):
			problems = append(problems, v.errorsOn(&w)...)
			w = held(w)
		case w.Kind == plan.KindPort, w.Access.Dashboard:
			outOfReach = append(outOfReach, w.Key)
		case w.Kind == plan.KindHost:
			w.Access = withRulesInFront(w.Access, p.deny)
		}
		allowed = append(allowed, w)
	}
	if len(p.deny) > 0 && len(outOfReach) > 0 {
		slices.Sort(outOfReach)
		problems = append(problems, plan.Problem{Severity: plan.Warning, Reason: reason.PolicyNotApplied, Message: fmt.Sprintf(
			"policy.deny does not protect %s: it cannot reach ports, or hosts with access: dashboard", text.Some(slices.Compact(outOfReach)))})
	}
	return allowed, append(problems, p.unreachableNames()...)
}

// held returns the claim as a held one. A request to close stays in force.
func held(w plan.Wanted) plan.Wanted {
	if !w.Held {
		w.Held, w.Close = true, plan.Closing{Block: w.Access.Blocked, Disable: !w.Enabled}
	}
	return w
}

func (v violation) errorsOn(w *plan.Wanted) (problems []plan.Problem) {
	for _, source := range w.Sources {
		problems = append(problems, plan.Problem{
			Severity: plan.Error, Reason: reason.PolicyViolation, Source: source, Key: w.Key, Namespace: w.Namespace,
			Message: fmt.Sprintf("%s; %s, or ask for a change of the policy", v.cause, v.fix),
		})
	}
	return problems
}
