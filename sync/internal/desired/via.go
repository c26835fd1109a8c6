package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// via sends all of a request's traffic to the upstream that it names.
func (t *Translation) via(r *request) {
	upstream, ok := t.config.Upstreams[r.settings.via]
	if !ok {
		t.fail(r, reason.UnknownUpstream, fmt.Errorf("via: the config file has no upstream %q%s",
			r.settings.via, text.Suggest(r.settings.via, slices.Collect(maps.Keys(t.config.Upstreams)))))
		return
	}
	if changesHost(r) {
		t.fail(r, reason.InvalidAnnotation, errors.New(
			"with via the upstream routes by Host and SNI, so changing them could reach any of its hosts; remove set-host-header, tls-server-name and any Host or forwarded-host header"))
	}
	if b, ok := t.upstream(r, upstream); ok {
		b.scheme = cmp.Or(strings.ToLower(upstream.Protocol), b.scheme)
		r.routes = []route{{match: matchPrefix, path: "/", backends: []backend{b}}}
	}
}

// changesHost trusts a server name from a profile or --default, which are the
// operator's: an upstream may have only one certificate.
func changesHost(r *request) bool {
	_, ownServerName := r.source.GetAnnotations()[Prefix+"tls-server-name"]
	return cmp.Or(r.settings.hostHeader, r.key) != r.key || ownServerName && cmp.Or(r.settings.tlsServerName, r.key) != r.key ||
		slices.ContainsFunc(r.settings.headers, func(h plan.Header) bool {
			return slices.Contains([]string{"host", "x-forwarded-host", "forwarded"}, strings.ToLower(h.Name))
		})
}

// upstream is [Translation.backend] for a Service that manifests and narrow
// views rarely include, and that is then not missing.
func (t *Translation) upstream(r *request, upstream Upstream) (backend, bool) {
	name, port := types.NamespacedName{Namespace: upstream.Namespace, Name: upstream.Service}, intstr.Parse(upstream.Port)
	if t.services[name] != nil || t.listed.Has(name.Namespace) || port.Type != intstr.Int || t.config.ClusterIP {
		return t.backend(r, name.Namespace, name.Name, port)
	}
	if upstream.Protocol == "" && r.settings.protocol == "" {
		t.warn(r, reason.ServiceNotFound, "the upstream's Service %s is out of view, so it is taken to speak plain HTTP; give the upstream a protocol", name)
	}
	return backend{scheme: cmp.Or(r.settings.protocol, "http"), host: t.serviceHost(name), port: port.IntValue()}, true
}

// noteNeighbour records the hosts of an object that we do not publish, and that
// an upstream may serve.
func (t *Translation) noteNeighbour(s *Source, hosts ...string) {
	if len(t.config.Upstreams) == 0 {
		return
	}
	for _, host := range hosts {
		t.neighbours[host] = append(t.neighbours[host], s)
	}
}

// checkNeighbours keeps via from publishing another namespace's host: the
// upstream would serve that namespace's paths too. As in any clash the oldest
// object decides, so that a newcomer can hold nothing up.
func (t *Translation) checkNeighbours(c *claim) {
	if c.settings().via == "" || !c.isHost() {
		return
	}
	neighbours := t.neighbours[c.key]
	if strings.HasPrefix(c.key, "*.") {
		for host, sources := range t.neighbours {
			if plan.Covers(c.key, host) {
				neighbours = slices.Concat(neighbours, sources)
			}
		}
	}
	first := slices.MinFunc(c.requests, func(a, b *request) int { return compareAge(a.source, b.source) })
	for _, neighbour := range neighbours {
		switch {
		case neighbour.GetNamespace() == c.namespace():
		case compareAge(first.source, neighbour) < 0:
			t.warn(first, reason.SharedHost, "%s has this host too, so via also publishes its paths", neighbour.ID())
		default:
			t.failAll(c, reason.HostTaken, fmt.Errorf("%s had this host first, and via would publish its paths; use another host, or expose that object instead", neighbour.ID()))
		}
	}
}
