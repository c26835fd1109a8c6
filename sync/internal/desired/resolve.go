package desired

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Needs is what must be read before claims can be resolved.
type Needs struct {
	Roles, Users bool
	Secrets      []types.NamespacedName
}

// Organisation is what Pangolin has for claims to name.
type Organisation struct {
	// APIHost is the host of the API itself.
	APIHost string
	Domains []pangolin.Domain
	Sites   []pangolin.Site
	Roles   []pangolin.Role
	Users   []pangolin.User
	// Has reports whether a resource with this identifier exists.
	Has func(identifier string) bool
	// Keys has the host or port of every live resource.
	Keys []string
}

// Result is the wanted side of a plan.
type Result struct {
	Wanted   []plan.Wanted
	Problems []plan.Problem
	// Credentials has the values of the secrets, by [plan.Secret.Ref].
	Credentials map[string]Credential
}

// Needs says what Resolve will look for.
func (t *Translation) Needs() Needs {
	var needs Needs
	for _, c := range t.claims {
		s := c.settings()
		if c.held() || s.access == "dashboard" {
			continue
		}
		needs.Roles = needs.Roles || s.sso && len(s.roles)+len(s.roleIDs) > 0
		needs.Users = needs.Users || s.sso && len(s.users)+len(s.userIDs) > 0
		for _, name := range []string{s.password, s.pincode, s.basicAuth} {
			if name != "" && c.isHost() {
				needs.Secrets = append(needs.Secrets, types.NamespacedName{Namespace: c.namespace(), Name: name})
			}
		}
	}
	slices.SortFunc(needs.Secrets, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	needs.Secrets = slices.Compact(needs.Secrets)
	return needs
}

func (c *claim) isHost() bool {
	protocol, _ := plan.SplitKey(c.key)
	return protocol == "http"
}

// resolver checks claims against the world outside the manifests.
type resolver struct {
	*Translation
	org         *Organisation
	secrets     Secrets
	credentials map[string]Credential
}

// Resolve returns the wanted resources. Call it once. With a nil organisation
// it checks only what can be checked without one.
func (t *Translation) Resolve(org *Organisation, secrets Secrets) Result {
	t.holdUndecided(org)
	r := resolver{t, org, secrets, map[string]Credential{}}
	wanted := make([]plan.Wanted, 0, len(t.claims))
	for _, c := range t.claims {
		wanted = append(wanted, r.wanted(c))
	}
	t.claims = nil
	return Result{Wanted: wanted, Problems: t.problems, Credentials: r.credentials}
}

func (r *resolver) wanted(c *claim) plan.Wanted {
	w := plan.Wanted{Namespace: c.namespace()}
	for _, request := range c.requests {
		w.Sources = append(w.Sources, request.source.ID())
		w.AdoptIDs = append(w.AdoptIDs, recordedIDs(request.source)...)
		if since := request.source.GetCreationTimestamp().Time; w.Since.IsZero() || !since.IsZero() && since.Before(w.Since) {
			w.Since = since
		}
	}
	slices.Sort(w.Sources)
	if !c.held() {
		w.Resource = r.resource(c)
	}
	if w.Held = c.held(); w.Held {
		w.Resource = plan.Resource{}
	}
	at := plan.ResourceAt(c.key)
	w.Kind, w.Protocol, w.Port = at.Kind, at.Protocol, at.Port
	w.Key, w.Identifier = c.key, plan.Identifier(r.config.Owner, c.namespace(), c.key)
	return w
}

func (r *resolver) resource(c *claim) plan.Resource {
	s := c.settings()
	resource := plan.Resource{Enabled: s.enabled, StickySession: s.sticky, Targets: c.targets}
	r.checkTargets(c)
	if !c.isHost() {
		if strings.HasPrefix(c.key, "tcp:") {
			resource.ProxyProtocol = s.proxyProtocol
		}
		resource.Name = c.name(strings.ReplaceAll(c.key, ":", "-"))
		return resource
	}
	resource.Name = c.name(r.subdomain(c))
	resource.SSL, resource.HostHeader, resource.TLSServerName, resource.Headers = s.ssl, s.hostHeader, s.tlsServerName, s.headers
	if s.via != "" && s.tlsServerName == "" && c.targets[0].Scheme == "https" && !strings.HasPrefix(c.key, "*") {
		resource.TLSServerName = c.key // the upstream picks its certificate by it
	}
	resource.Access = r.access(c)
	return resource
}

func (c *claim) name(suffix string) string {
	for _, r := range c.requests {
		if r.settings.name != "" {
			return r.settings.name
		}
	}
	name := strings.TrimSuffix(c.namespace()+"-"+c.requests[0].source.GetName()+"-"+suffix, "-")
	// Names in files have passed no API server's validation.
	name = strings.Map(func(r rune) rune {
		if r <= ' ' || r > 'z' || r == '`' {
			return '-'
		}
		return r
	}, name)
	return name[:min(len(name), 255)]
}

// subdomain checks that the organisation can and may serve the host.
func (r *resolver) subdomain(c *claim) string {
	if r.org == nil {
		return ""
	}
	reserved := []string{r.org.APIHost}
	var verified []string
	for _, d := range r.org.Domains {
		reserved = append(reserved, "pangolin."+strings.ToLower(d.Name))
		if d.Verified {
			verified = append(verified, d.Name)
		}
	}
	for _, host := range reserved {
		if (host == c.key || plan.Covers(c.key, host)) && !slices.Contains(r.config.AllowedHosts, host) {
			r.failAll(c, reason.HostNotAllowed, fmt.Errorf("%s is kept for Pangolin itself; use another host, or name it in --allowed-hosts if it is free", host))
			return ""
		}
	}
	_, subdomain, ok := pangolin.DomainFor(r.org.Domains, c.key)
	if !ok {
		slices.Sort(verified)
		r.failAll(c, reason.UnknownDomain, fmt.Errorf("the host is under none of the organisation's verified domains (%s); correct it, or add and verify the domain in Pangolin",
			cmp.Or(strings.Join(verified, ", "), "there are none")))
	}
	return subdomain
}

func (r *resolver) checkTargets(c *claim) {
	if r.org == nil {
		return
	}
	for i, target := range c.targets {
		at := slices.IndexFunc(r.org.Sites, func(s pangolin.Site) bool { return s.NiceID == target.Site })
		if at < 0 {
			names := make([]string, len(r.org.Sites))
			for i, site := range r.org.Sites {
				names[i] = site.NiceID
			}
			r.failAll(c, reason.UnknownSite, fmt.Errorf("the organisation has no site %q%s; use a site's identifier: %s",
				target.Site, text.Suggest(target.Site, names), text.Some(names)))
			return
		}
		site := r.org.Sites[at]
		if _, err := netip.ParseAddr(target.Host); site.Type == "wireguard" && err != nil {
			r.failAll(c, reason.InvalidBackend, errors.New("the WireGuard site "+site.NiceID+" takes only IP addresses; use a Newt site, or --target-address cluster-ip"))
			return
		}
		if target.Health != nil && site.Type != "newt" {
			c.targets[i].Health = nil
			r.warn(c.requests[0], reason.HealthCheckOff, "the health check is left off on site %s, as only Newt sites run them", site.NiceID)
		}
	}
}
