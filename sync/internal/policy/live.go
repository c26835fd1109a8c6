package policy

import (
	"cmp"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// Covers reports whether the policy says anything about a resource that a plan
// leaves as it is. Such a resource must obey it too, or a team could escape the
// policy by keeping an error in its source.
//
// The host is dashboardManaged if its access may be the dashboard's to manage.
func (p *Policy) Covers(host plan.Host, dashboardManaged bool) bool {
	e, r := p.entryFor(host.Namespace), &host.Live.Resource
	switch {
	case r.Closed():
		return false
	case e.checkKey(host.Namespace, r) != (violation{}), e.checkSharing(len(r.SharedWith()) > 0) != (violation{}):
		return true
	}
	return r.Kind == plan.KindHost && (e.needsLogin() || len(p.deny) > 0 && !dashboardManaged)
}

// Correct returns the change that makes such a resource obey, or no change. The
// live resource must have its details. A correction never admits anyone new.
func (p *Policy) Correct(owner string, host plan.Host, live *plan.Live) []plan.Change {
	before, after := live.Resource, live.Resource
	change := plan.Change{
		Action: plan.Update, Kind: live.Kind, Key: live.Key, Sources: append([]string{}, host.Sources...), Namespace: host.Namespace,
		Before: &before, After: &after, ResourceID: live.ID,
	}
	e := p.entryFor(host.Namespace)
	cause, missing := e.checkLive(host.Namespace, &before).cause, p.missingDenyRules(&before.Access)
	if cause == "" && live.Locked != "" && e.needsLogin() {
		cause = e.name + " says public: false, and the host's access cannot be checked"
	}
	switch {
	case host.Holder != "" && (cause != "" || len(missing) > 0 && e.needsLogin()):
		// The resource is another owner's, so only this owner's targets can go.
		after.Targets = slices.DeleteFunc(slices.Clone(before.Targets), func(t plan.Target) bool { return t.JoinerOwner() == owner })
		change.Joiner, change.CloseOnly = owner, true
		change.Why = "leaves the host of owner " + host.Holder + ", because " + cmp.Or(cause, "it lacks rules of policy.deny")
	case host.Holder != "":
		return nil
	case cause != "":
		after.Enabled, change.CloseOnly, change.Why = false, true, "closed, because "+cause
		if after.Private != nil {
			after.ClosePrivate()
		}
	case len(missing) > 0 && live.Locked == "":
		after.Access, change.Why = withRulesInFront(before.Access, missing), "only the rules of policy.deny are added"
	default:
		return nil
	}
	return []plan.Change{change}
}
