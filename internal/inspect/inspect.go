// Package inspect answers questions about what is live: what happens to one
// request ([Explain]), and who gets in with no login ([Resource.WithoutLogin]).
//
// It does no I/O. It repeats what Traefik and Pangolin decide, and where it
// cannot know, it says what it has assumed.
package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Resource is what is known about one host or port.
type Resource struct {
	// Host.State is empty if no source was compared with the resource.
	plan.Host
	// Owner is empty for a resource that was made by hand.
	Owner string
	// DecidesFor is set on a disabled resource that still decides who reaches an
	// enabled one. It is the id of that one.
	DecidesFor int
	// ClientCertificates is set if visitors need one, on top of any login.
	ClientCertificates bool
	// Redirects has the names of the enabled redirects on the host.
	Redirects []string
	// Unknown, if set, says why the resource's access cannot be read.
	Unknown string
	// Health has the result of each checked target's health check.
	Health map[Backend]string
}

// Backend is an address behind a site.
type Backend struct {
	Site, Host string
	Port       int
}

// Current returns the best knowledge of the live resource, or nil if there is none.
func (r *Resource) Current() *plan.Resource {
	switch {
	case r.Live == nil:
		return nil
	case !r.Detailed && r.State == plan.InSync && !r.Wanted.Access.Dashboard && !mark.BlockedByHand(r.Live.Name):
		return r.Wanted // it is the same, and has the details
	}
	return &r.Live.Resource
}

// WithoutLogin returns each way in which a visitor gets in with no login. It
// errs towards too many, because it ignores deny rules that cover only some visitors.
func (r *Resource) WithoutLogin() (ways []string) {
	current := r.Current()
	if r.DecidesFor != 0 && !current.Enabled {
		asEnabled := *r
		asEnabled.Live = new(*r.Live)
		asEnabled.Live.Enabled, asEnabled.Detailed = true, true
		for _, way := range asEnabled.WithoutLogin() {
			ways = append(ways, fmt.Sprintf("%s (it is disabled, but decides who reaches resource %d)", way, r.DecidesFor))
		}
		return ways
	}
	switch {
	case current == nil || current.Closed() || r.ClientCertificates:
		return nil
	case r.Unknown != "":
		return []string{"not known: " + r.Unknown}
	case current.Kind == plan.KindPort:
		return []string{"a port has no login"}
	case current.Kind != plan.KindHost:
		return nil
	}

	access := &current.Access
	rules, restDenied := reachableRules(access.ActiveRules())
	if !access.HasLogin() && !restDenied {
		return []string{"no login is set"}
	}
	var passed []string
	for _, rule := range rules {
		switch {
		case rule.Action == plan.Deny:
		case !access.HasLogin():
			passed = append(passed, rule.Match+" "+rule.Value)
		case rule.Action == plan.Allow:
			ways = append(ways, fmt.Sprintf("rule %d skips the login for %s %s", rule.Priority, rule.Match, rule.Value))
		}
	}
	if len(passed) > 0 {
		return []string{"no login is set, and the rules admit only " + strings.Join(passed, ", ")}
	}
	return ways
}

// reachableRules cuts the rules off where every address has been denied.
func reachableRules(rules []plan.Rule) (reachable []plan.Rule, restDenied bool) {
	denied := map[string]bool{}
	for i, rule := range rules {
		if rule.Action == plan.Deny && rule.Match == "cidr" {
			denied[rule.Value] = true
		}
		if denied["0.0.0.0/0"] && denied["::/0"] {
			return rules[:i], true
		}
	}
	return rules, false
}

// DisabledDeciders finds the disabled resources that still decide who gets in,
// and the enabled resource that each decides for. Pangolin takes a host's access
// from its oldest resource, also if the route is a newer one's or a wildcard's.
func DisabledDeciders(live []*plan.Live) map[plan.Ref]*plan.Live {
	oldest, enabled := map[string]*plan.Live{}, map[string]*plan.Live{}
	for _, resource := range slices.SortedFunc(slices.Values(live), func(a, b *plan.Live) int { return b.ID - a.ID }) {
		if resource.Kind != plan.KindHost {
			continue
		}
		oldest[resource.Key] = resource
		if resource.Enabled {
			enabled[resource.Key] = resource
		}
	}
	deciders := map[plan.Ref]*plan.Live{}
	for key, resource := range oldest {
		_, parent, _ := strings.Cut(key, ".")
		served := cmp.Or(enabled[key], enabled["*."+parent])
		if !resource.Enabled && served != nil {
			deciders[resource.Ref()] = served
		}
	}
	return deciders
}
