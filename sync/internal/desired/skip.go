package desired

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
)

// implied reports whether only an upstream's gateways or ingress-classes ask for the claim.
func (c *claim) implied() bool {
	return !slices.ContainsFunc(c.requests, func(r *request.Request) bool { return !r.Source.Implied })
}

// withoutLeftOut drops the implied requests for a host on which the same
// namespace has an object with expose: "false". The upstream would serve that
// object's paths too.
func withoutLeftOut(set request.Set) request.Set {
	type host struct {
		claimKey
		upstream string
	}
	leftOut := map[host]*Source{}
	for _, object := range set.Unpublished {
		for _, key := range object.Keys {
			if object.LeftOutOf != "" {
				leftOut[host{claimKey{key, object.Source.GetNamespace()}, object.LeftOutOf}] = object.Source
			}
		}
	}
	set.Requests = slices.DeleteFunc(set.Requests, func(r *request.Request) bool {
		other := leftOut[host{claimKey{r.Key, r.Source.GetNamespace()}, r.Settings().Via}]
		if other == nil {
			return false
		}
		message := fmt.Sprintf(`%s has this host and says expose: "false", but an upstream serves all of a host's paths; `, other.ID())
		if r.Source.Implied {
			message += `the host is not published. Give both objects the same expose, or use two hosts`
		} else {
			message += "its paths are published too. Protect them with a deny rule, or use two hosts"
		}
		set.Problems = append(set.Problems, r.Source.Problem(plan.Warning, r.Key.Name, reason.SharedHost, message))
		return r.Source.Implied
	})
	return set
}

// withoutForeignDomains skips the implied claims whose hosts the organisation
// cannot serve. A live host stays, and is held by its error: a domain that has
// lost its verification is broken, not unwanted.
func (t *Translation) withoutForeignDomains(org *Organisation, live map[string]*plan.Live) (claims []*claim, skipped []plan.Skip) {
	if org == nil {
		return t.claims, nil
	}
	for _, c := range t.claims {
		code := ""
		if c.implied() && live[plan.Identifier(t.env.Owner, c.namespace(), c.key.Name)] == nil {
			code, _ = org.checkDomain(c.key.Name, t.env.AllowedHosts) // a skip has only a code
		}
		if code == "" {
			claims = append(claims, c)
			continue
		}
		for _, r := range c.requests {
			skipped = append(skipped, r.Source.Skip(c.key.Name, code))
		}
	}
	return claims, skipped
}

func sortedSkips(lists ...[]plan.Skip) []plan.Skip {
	skips := slices.Concat(lists...)
	slices.SortFunc(skips, func(a, b plan.Skip) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Key, b.Key)) })
	return skips
}
