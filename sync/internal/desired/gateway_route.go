package desired

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

const (
	kindHTTPRoute = "HTTPRoute"
	kindGRPCRoute = "GRPCRoute"
	kindTCPRoute  = "TCPRoute"
	kindUDPRoute  = "UDPRoute"
)

// Route is a Gateway API route of any kind.
type Route struct {
	*Source
	Status  *gatewayv1.RouteStatus
	Parents []*Parent
	// Unresolved is the first backend that cannot be followed.
	Unresolved *Refusal

	// protocol is that of its keys: http, tcp or udp.
	protocol   string
	parentRefs []gatewayv1.ParentReference
	hostnames  []string
	// rules is called only for a route that is to be published.
	rules func() ([]routeRule, []error)
}

// routesOf returns all routes, in the order in which they take precedence.
func routesOf(objects *source.Objects) (routes []*Route) {
	add := func(object metav1.Object, kind, apiVersion string, hostnames []gatewayv1.Hostname, route Route) {
		route.Source = &Source{Object: object, Kind: kind, APIVersion: cmp.Or(apiVersion, gatewayv1.GroupVersion.String())}
		for _, host := range hostnames {
			route.hostnames = append(route.hostnames, hostKey(string(host)))
		}
		routes = append(routes, &route)
	}
	for _, r := range objects.HTTPRoutes {
		add(r, kindHTTPRoute, r.APIVersion, r.Spec.Hostnames, Route{protocol: "http", Status: &r.Status.RouteStatus, parentRefs: r.Spec.ParentRefs,
			rules: func() ([]routeRule, []error) { return eachRule(r.Spec.Rules, httpRule) }})
	}
	for _, r := range objects.GRPCRoutes {
		add(r, kindGRPCRoute, r.APIVersion, r.Spec.Hostnames, Route{protocol: "http", Status: &r.Status.RouteStatus, parentRefs: r.Spec.ParentRefs,
			rules: func() ([]routeRule, []error) { return eachRule(r.Spec.Rules, grpcRule) }})
	}
	for _, r := range objects.TCPRoutes {
		add(r, kindTCPRoute, r.APIVersion, nil, Route{protocol: "tcp", Status: &r.Status.RouteStatus, parentRefs: r.Spec.ParentRefs,
			rules: func() ([]routeRule, []error) {
				return portRules(r.Spec.Rules, func(rule gatewayv1.TCPRouteRule) []gatewayv1.BackendRef { return rule.BackendRefs })
			}})
	}
	for _, r := range objects.UDPRoutes {
		add(r, kindUDPRoute, r.APIVersion, nil, Route{protocol: "udp", Status: &r.Status.RouteStatus, parentRefs: r.Spec.ParentRefs,
			rules: func() ([]routeRule, []error) {
				return portRules(r.Spec.Rules, func(rule gatewayv1.UDPRouteRule) []gatewayv1.BackendRef { return rule.BackendRefs })
			}})
	}
	slices.SortStableFunc(routes, func(a, b *Route) int {
		return cmp.Or(compareAge(a.Source, b.Source), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return routes
}

// compareAge puts the older first. One that is yet to be made is the younger.
func compareAge(a, b *Source) int {
	madeA, madeB := a.GetCreationTimestamp().Time, b.GetCreationTimestamp().Time
	if madeA.IsZero() != madeB.IsZero() {
		return madeB.Compare(madeA)
	}
	return madeA.Compare(madeB)
}

func (r *Route) namespaceOf(namespace *gatewayv1.Namespace) string {
	return cmp.Or(string(ptr.Deref(namespace, "")), r.GetNamespace())
}

// ParentFor returns the parent that a status entry is about, or nil.
func (r *Route) ParentFor(ref gatewayv1.ParentReference) *Parent {
	normal := func(ref gatewayv1.ParentReference) any {
		return [...]any{ptr.Deref(ref.Group, gatewayv1.GroupName), ptr.Deref(ref.Kind, "Gateway"),
			r.namespaceOf(ref.Namespace), ref.Name, ptr.Deref(ref.SectionName, ""), ptr.Deref(ref.Port, 0)}
	}
	if i := slices.IndexFunc(r.Parents, func(p *Parent) bool { return normal(p.Ref) == normal(ref) }); i >= 0 {
		return r.Parents[i]
	}
	return nil
}

// reportedOn says who has written status for a parent.
func (r *Route) reportedOn(p *Parent) (byUs, byOthers bool) {
	for _, entry := range r.Status.Parents {
		if r.ParentFor(entry.ParentRef) == p {
			byUs, byOthers = byUs || entry.ControllerName == Controller, byOthers || entry.ControllerName != Controller
		}
	}
	return byUs, byOthers
}

func (x *gatewayIndex) route(route *Route) {
	for _, ref := range route.parentRefs {
		route.Parents = append(route.Parents, x.parent(route, ref))
	}
	ours := filter(route.Parents, func(p *Parent) bool { return p.Standing == Ours })
	expose, said := exposure(route.GetAnnotations())
	if route.Foreign = len(ours) == 0; !route.Foreign || expose {
		x.Sources = append(x.Sources, route.Source)
	} else {
		x.otherRoutes++
	}
	if route.GetDeletionTimestamp() != nil {
		return
	}
	x.Routes = append(x.Routes, route)
	if route.Foreign && !expose {
		x.noteNeighbour(route.Source, route.hostnames...)
	}
	if said && !expose {
		for _, p := range ours {
			p.Refusal = refuse(reason.NotExposed, `expose: "false" leaves it out`)
		}
		return
	}

	var keys []string
	if !route.Foreign || expose {
		settings, faults := x.config.settingsOf(route.Source)
		if route.Foreign {
			keys = x.exposedKeys(route, settings)
		} else {
			keys = x.attachedKeys(route, ours, settings)
		}
		x.publish(route, keys, settings, faults)
	}
	for _, p := range route.Parents {
		x.doubtParent(route, p, len(keys) > 0)
	}
}

// exposedKeys is for another controller's route, whose listeners are not ours
// to interpret.
func (x *gatewayIndex) exposedKeys(route *Route, settings *settings) []string {
	switch {
	case route.protocol != "http" && settings.proxyPort != 0:
		return []string{plan.PortKey(route.protocol, settings.proxyPort)}
	case route.protocol != "http":
		x.report(plan.Error, route.Source, "", reason.NoPort, "it is on no Gateway of ours, so nothing gives it a port; set proxy-port")
	case len(route.hostnames) == 0:
		x.report(plan.Error, route.Source, "", reason.NoHost, "it has no hostnames, and Pangolin publishes only hosts; add one")
	}
	return slices.Compact(slices.Sorted(slices.Values(route.hostnames)))
}

func (x *gatewayIndex) attachedKeys(route *Route, ours []*Parent, settings *settings) (keys []string) {
	for _, p := range ours {
		x.attach(route, p, settings)
		keys = append(keys, p.Keys...)
	}
	for _, host := range route.hostnames {
		// With another parent too, the host is likely meant for that one.
		if len(keys) > 0 && len(ours) == len(route.Parents) && !slices.ContainsFunc(keys, func(key string) bool { return includes(host, key) }) {
			x.report(plan.Warning, route.Source, host, string(gatewayv1.RouteReasonNoMatchingListenerHostname),
				"the host belongs to no listener that takes the route, so it is not published; correct one or the other")
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// doubtParent holds whatever a route may have had through a parent that now
// gives it nothing, unless that is plainly meant.
func (x *gatewayIndex) doubtParent(route *Route, p *Parent, published bool) {
	if p.Refusal == nil {
		return
	}
	switch byUs, byOthers := route.reportedOn(p); {
	case p.Standing != Ours && !byUs && !p.namedOurs && x.listed.GatewayClasses && len(x.GatewayClasses) == 0:
		return // nothing here is for us
	case p.Standing != Ours && byOthers && !byUs:
		return // another controller answers for it
	case p.Standing == Missing && byUs:
		return // it was there, so it was deleted and not mistyped
	}
	d := doubt{source: route.Source, keys: route.hostnames, reason: p.Refusal.Reason, message: p.Refusal.Message, ifHeld: plan.Error, ifNot: plan.Warning}
	d.mayHave = func(key string) bool {
		protocol, _ := plan.SplitKey(key)
		return protocol == route.protocol &&
			(len(route.hostnames) == 0 || slices.ContainsFunc(route.hostnames, func(host string) bool { return includes(host, key) }))
	}
	switch {
	case p.Standing == Ours && !published:
		d.ifNot = plan.Error
	case p.Standing != Ours && published:
		d.ifNot = "" // it has found us some other way
	}
	x.doubts = append(x.doubts, d)
}

// publish makes a route's requests.
func (x *gatewayIndex) publish(route *Route, keys []string, settings *settings, faults []error) {
	if len(keys) == 0 {
		return
	}
	var rules []routeRule
	var unsupported []error
	if route.protocol != "http" {
		faults = append(faults, x.config.portFaults(route.Source, settings)...)
	}
	viaUpstream := settings.via != "" && route.protocol == "http"
	if !viaUpstream {
		rules, unsupported = route.rules()
		if err := settings.takeHostWide(rules); err != nil && len(unsupported) == 0 {
			unsupported = append(unsupported, err)
		}
	}
	for _, key := range keys {
		var r *request
		if route.protocol == "http" {
			r = x.hostRequest(route.Source, key, settings, faults)
		} else {
			r = x.portRequest(route.Source, key, settings, faults)
		}
		if viaUpstream {
			x.via(r)
			continue
		}
		for _, err := range unsupported {
			x.fail(r, string(gatewayv1.RouteReasonUnsupportedValue), err)
		}
		for _, rule := range rules {
			x.addRule(route, r, rule)
		}
		x.yield(r)
	}
}

// yield settles a route's ties with those before it, and within itself: the
// older route and the earlier rule win.
func (x *gatewayIndex) yield(r *request) {
	taken := map[place]*request{}
	for _, older := range x.requests[claimKey{r.key, r.source.GetNamespace()}] {
		switch {
		case older == r:
		case older.source.Kind == r.source.Kind:
			for _, route := range older.routes {
				taken[route.place()] = older
			}
		case strings.HasSuffix(older.source.Kind, "Route"):
			x.fail(r, reason.Conflict, errors.New(older.source.ID()+" has this host, and an HTTPRoute and a GRPCRoute cannot share one; "+
				"use two hosts, or put the gRPC paths in the HTTPRoute with a backend whose appProtocol is kubernetes.io/h2c"))
		}
	}
	r.routes = slices.DeleteFunc(r.routes, func(route route) bool {
		winner := taken[route.place()]
		switch winner {
		case nil:
			taken[route.place()] = r
		case r:
			x.warn(r, "Shadowed", "%s is in two rules, and the first one has it; remove the other", describePath(r.key, route))
		default:
			x.warn(r, "Shadowed", "%s goes to %s, which is older; remove it from one of them", describePath(r.key, route), winner.source.ID())
		}
		return winner != nil
	})
}
