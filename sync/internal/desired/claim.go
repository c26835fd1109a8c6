package desired

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

const maxPaths = 500

// claim is all that one namespace asks of one host or port.
type claim struct {
	key string
	// requests are in order of their sources' names. They agree on all that is
	// host-wide, so the first speaks for the rest.
	requests []*request
	targets  []plan.Target
}

func (c *claim) settings() *settings { return c.requests[0].settings }
func (c *claim) namespace() string   { return c.requests[0].source.GetNamespace() }

func (c *claim) held() bool {
	return slices.ContainsFunc(c.requests, func(r *request) bool { return r.broken })
}

// failAll reports an error on each of the claim's sources.
func (t *Translation) failAll(c *claim, reason string, err error) {
	for _, r := range c.requests {
		t.fail(r, reason, err)
	}
}

func (t *Translation) merge(requests []*request) *claim {
	slices.SortFunc(requests, func(a, b *request) int {
		return cmp.Or(cmp.Compare(a.source.GetName(), b.source.GetName()), cmp.Compare(a.source.Kind, b.source.Kind))
	})
	c := &claim{key: requests[0].key, requests: requests}
	if c.held() {
		return c
	}
	for i, r := range requests {
		for _, earlier := range requests[:i] {
			if keys := t.config.table.disagreements(earlier.settings, r.settings); len(keys) > 0 {
				t.failAll(c, reason.Conflict, fmt.Errorf("%s and %s share this host but differ in %s, which Pangolin sets per host; make them agree, or use two hosts",
					earlier.source.ID(), r.source.ID(), strings.Join(keys, ", ")))
				return c
			}
			if earlier.settings.name != "" || r.settings.name == "" {
				break // agreement is transitive, but for a name that only some give
			}
		}
	}
	var err error
	if c.targets, err = t.targetsOf(requests); err != nil {
		t.failAll(c, reason.Conflict, err)
	} else if len(c.targets) == 0 {
		t.failAll(c, reason.NoBackend, errors.New("the host has no path and no default backend; add one"))
	}
	for _, r := range requests {
		r.routes = nil
		t.checkSites(r)
	}
	t.checkNeighbours(c)
	return c
}

func (t *Translation) checkSites(r *request) {
	allowed := slices.Concat(t.config.Sites, t.config.AllowedSites)
	for _, site := range r.settings.sites {
		if len(allowed) > 0 && !slices.Contains(allowed, site) && !plan.MatchesAny(t.config.AllowedSites, site) {
			t.fail(r, reason.SiteNotAllowed, fmt.Errorf("site %q is not among the allowed ones (%s); use one of those, or add it to --allowed-sites",
				site, strings.Join(allowed, ", ")))
		}
	}
}

// targetsOf merges the requests' routes, and gives each a target for every
// backend and site.
func (t *Translation) targetsOf(requests []*request) ([]plan.Target, error) {
	var routes []route
	var from []*request
	seen := map[place]int{}
	hasRoot := slices.ContainsFunc(requests, func(r *request) bool {
		return slices.ContainsFunc(r.routes, func(r route) bool { return r.match == matchPrefix && r.path == "/" })
	})
	for _, r := range requests {
		for _, route := range r.routes {
			if route.match == matchRest && hasRoot {
				continue // nothing is left for it
			}
			i, repeated := seen[route.place()]
			if !repeated {
				seen[route.place()] = len(routes)
				routes, from = append(routes, route), append(from, r)
			} else if route.rewrite != routes[i].rewrite || !plan.Equal(r.targets(route, plan.Route{}), from[i].targets(routes[i], plan.Route{})) {
				return nil, fmt.Errorf("%s has two different backends, in %s; keep one", describePath(r.key, route), sourcesOf(from[i], r))
			}
		}
	}
	if len(routes) > maxPaths {
		return nil, fmt.Errorf("the host has %d paths, over the limit of %d; merge some, or publish through an ingress controller with via", len(routes), maxPaths)
	}
	var targets []plan.Target
	for i, route := range inPangolin(routes) {
		targets = append(targets, from[i].targets(routes[i], route)...)
	}
	plan.SortTargets(targets)
	return targets, nil
}

func describePath(key string, r route) string {
	if protocol, _ := plan.SplitKey(key); protocol != "http" {
		return "the port"
	}
	if r.match == matchRest {
		return "the default route"
	}
	return fmt.Sprintf("path %q", r.path)
}

func sourcesOf(a, b *request) string {
	if a == b {
		return a.source.ID()
	}
	return a.source.ID() + " and " + b.source.ID()
}

func (r *request) targets(route route, as plan.Route) (targets []plan.Target) {
	protocol, _ := plan.SplitKey(r.key)
	if protocol != "http" {
		as = plan.Route{}
	}
	sites := r.settings.sites
	if len(sites) == 0 {
		sites = []string{""} // validation needs no site
	}
	for _, b := range route.backends {
		for _, site := range sites {
			target := plan.Target{Route: as, Site: site, Scheme: b.scheme, Host: b.host, Port: b.port}
			if r.settings.checked && protocol != "udp" {
				target.Health = healthCheck(r.settings.health, b)
			}
			targets = append(targets, target)
		}
	}
	plan.SortTargets(targets)
	return slices.CompactFunc(targets, plan.Equal)
}

// healthCheck fills in what the annotations leave to the target.
func healthCheck(h plan.HealthCheck, b backend) *plan.HealthCheck {
	mode, scheme := "http", "http"
	switch b.scheme {
	case "":
		mode = "tcp"
	case "https":
		scheme = "https"
	}
	h.Mode, h.Scheme, h.Path = cmp.Or(h.Mode, mode), cmp.Or(h.Scheme, scheme), cmp.Or(h.Path, "/")
	h.Host, h.Port = cmp.Or(h.Host, b.host), cmp.Or(h.Port, b.port)
	return &h
}
