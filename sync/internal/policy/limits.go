package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// violation is how a resource breaks an entry, and what its source can do about it.
type violation struct{ cause, fix string }

// needsLogin reports whether the entry, which may be nil, says public: false.
func (e *entry) needsLogin() bool { return e != nil && e.Public != nil && !*e.Public }

// checkKey returns a violation if the namespace may not have the key at all.
func (e *entry) checkKey(namespace string, r *plan.Resource) violation {
	switch {
	case e == nil:
		return violation{}
	case r.Kind == plan.KindPort && e.needsLogin():
		return violation{e.name + " says public: false, and a port has no login", `use private: "true" instead`}
	case r.Kind == plan.KindPort, e.Hosts == nil:
		return violation{}
	}
	globs := make([]string, len(e.Hosts))
	for i, glob := range e.Hosts {
		globs[i] = strings.ReplaceAll(glob, namespaceVariable, namespace)
	}
	name, fix := r.Key, "use such a host"
	if r.Kind == plan.KindPrivate {
		name, fix = r.PrivateName(), "use such a name as the alias or host"
	}
	switch {
	case plan.MatchesAny(globs, name):
		return violation{}
	case len(globs) == 0:
		return violation{e.name + " allows no names", "use another namespace"}
	}
	return violation{fmt.Sprintf("%s allows only the names %s", e.name, strings.Join(globs, ", ")), fix}
}

// checkAccess returns a violation if a host admits a visitor with no login, and must not.
func (e *entry) checkAccess(r *plan.Resource) violation {
	if !e.needsLogin() || r.Kind != plan.KindHost {
		return violation{}
	}
	prefix := e.name + " says public: false, and "
	rules := r.Access.ActiveRules()
	allow := slices.IndexFunc(rules, func(rule plan.Rule) bool { return rule.Action == plan.Allow })
	switch {
	case r.Access.Dashboard:
		return violation{prefix + "access: dashboard lets the login be turned off", "remove that annotation"}
	case !r.Access.HasLogin():
		return violation{prefix + "the host has no login", `set sso: "true" or another login`}
	case allow >= 0:
		return violation{fmt.Sprintf("%sthe rule \"allow %s %s\" skips the login", prefix, rules[allow].Match, rules[allow].Value), "use pass instead of allow"}
	}
	return violation{}
}

// checkSharing returns a violation if a resource is shared, and must not be.
func (e *entry) checkSharing(shared bool) violation {
	if !shared || !e.forbidsSharing() {
		return violation{}
	}
	return violation{e.name + " does not allow sharing with other clusters", "remove share-with and join"}
}

func (e *entry) forbidsSharing() bool {
	if e == nil || e.Share == nil {
		return e.needsLogin()
	}
	return !*e.Share
}

// checkLive checks a resource as Pangolin has it.
func (e *entry) checkLive(namespace string, r *plan.Resource) violation {
	return cmp.Or(e.checkKey(namespace, r), e.checkAccess(r), e.checkSharing(len(r.SharedWith()) > 0))
}
