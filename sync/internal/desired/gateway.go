package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// OwnerLabel keeps a GatewayClass to one owner, where several share a cluster.
const OwnerLabel = Prefix + "owner"

// Refusal is why a condition is false, in the Gateway API's terms.
type Refusal struct{ Reason, Message string }

func refuse[R ~string](reason R, format string, args ...any) *Refusal {
	return &Refusal{string(reason), fmt.Sprintf(format, args...)}
}

// GatewayClass is a class of ours.
type GatewayClass struct {
	*gatewayv1.GatewayClass
	Refusal *Refusal
}

// Gateway is a Gateway of ours.
type Gateway struct {
	*gatewayv1.Gateway
	Refusal   *Refusal
	Listeners []*Listener
}

// Listener is one listener of a [Gateway].
type Listener struct {
	*gatewayv1.Listener
	Refusal *Refusal
	// Kinds are the kinds of route that it takes. BadKinds is set when it asks
	// for others too.
	Kinds    []string
	BadKinds *Refusal
	// Routes are those attached to it.
	Routes []*Route
}

// Standing says whose a route's parent is.
type Standing int

// The standings.
const (
	Ours        Standing = iota
	OtherOwners          // has our controller name, so its status entries look like ours
	Others
	Unknown // it or its class is out of view
	Missing // known not to exist
)

// gatewayIndex answers routes' questions about the objects that they name.
type gatewayIndex struct {
	*Translation
	classes  map[string]*gatewayv1.GatewayClass
	gateways map[types.NamespacedName]*gatewayv1.Gateway
	ours     map[types.NamespacedName]*Gateway
	labels   map[string]labels.Set
	grants   map[string][]*gatewayv1.ReferenceGrant
}

func (t *Translation) gatewayAPI(objects *source.Objects) {
	x := &gatewayIndex{
		Translation: t,
		classes:     map[string]*gatewayv1.GatewayClass{},
		gateways:    map[types.NamespacedName]*gatewayv1.Gateway{},
		ours:        map[types.NamespacedName]*Gateway{},
		labels:      map[string]labels.Set{},
		grants:      map[string][]*gatewayv1.ReferenceGrant{},
	}
	for _, namespace := range objects.Namespaces {
		x.labels[namespace.Name] = namespace.Labels
	}
	for _, grant := range objects.ReferenceGrants {
		x.grants[grant.Namespace] = append(x.grants[grant.Namespace], grant)
	}
	for _, class := range objects.GatewayClasses {
		if x.classes[class.Name] = class; x.classStanding(class.Name) == Ours {
			t.NoSign = false
			t.GatewayClasses = append(t.GatewayClasses, &GatewayClass{class, classRefusal(class)})
		}
	}
	for _, gateway := range objects.Gateways {
		if gateway.DeletionTimestamp != nil {
			continue
		}
		name := types.NamespacedName{Namespace: gateway.Namespace, Name: gateway.Name}
		if x.gateways[name] = gateway; x.classStanding(string(gateway.Spec.GatewayClassName)) == Ours {
			x.ours[name], t.NoSign = x.gateway(gateway), false
			t.Gateways = append(t.Gateways, x.ours[name])
		}
	}
	for _, route := range routesOf(objects) {
		x.route(route)
	}
}

// classStanding goes by the class's name where the class cannot be seen, as for
// an Ingress. One that is deleted while in use decides nothing: the
// specification would have a finalizer keep it.
func (x *gatewayIndex) classStanding(name string) Standing {
	class := x.classes[name]
	switch {
	case class == nil && !x.listed.GatewayClasses && slices.Contains(x.config.Classes, name):
		return Ours
	case class == nil:
		return Unknown
	case class.Spec.ControllerName != Controller:
		return Others
	case x.config.Owner != "" && cmp.Or(class.Labels[OwnerLabel], x.config.Owner) != x.config.Owner:
		return OtherOwners
	}
	return Ours
}

func classRefusal(class *gatewayv1.GatewayClass) *Refusal {
	if class == nil || class.Spec.ParametersRef == nil {
		return nil
	}
	return refuse(gatewayv1.GatewayClassReasonInvalidParameters, "the GatewayClass %s has a parametersRef, and there are no parameters; remove it", class.Name)
}

func (x *gatewayIndex) gateway(gateway *gatewayv1.Gateway) *Gateway {
	g := &Gateway{Gateway: gateway, Refusal: cmp.Or(classRefusal(x.classes[string(gateway.Spec.GatewayClassName)]), gatewayRefusal(gateway))}
	refusals := []*Refusal{g.Refusal}
	for i := range gateway.Spec.Listeners {
		l := newListener(&gateway.Spec.Listeners[i])
		g.Listeners, refusals = append(g.Listeners, l), append(refusals, l.Refusal, l.BadKinds)
	}
	if sets := gateway.Spec.AllowedListeners; sets != nil && sets.Namespaces != nil &&
		ptr.Deref(sets.Namespaces.From, gatewayv1.NamespacesFromNone) != gatewayv1.NamespacesFromNone {
		refusals = append(refusals, refuse(reason.NoEffect, "ListenerSets are not read; put their listeners in the Gateway"))
	}
	if gateway.Spec.DefaultScope == gatewayv1.GatewayDefaultScopeAll {
		refusals = append(refusals, refuse(reason.NoEffect, "defaultScope attaches nothing; name the Gateway in each route's parentRefs"))
	}
	for _, refusal := range refusals {
		if refusal != nil { // the routes that it costs get the errors
			x.report(plan.Warning, &Source{Object: gateway, Kind: "Gateway"}, "", refusal.Reason, refusal.Message)
		}
	}
	return g
}

// gatewayRefusal finds what a Gateway asks of all its routes and we cannot do.
// Each of these may be meant to keep somebody out.
func gatewayRefusal(gateway *gatewayv1.Gateway) *Refusal {
	keys := slices.Sorted(maps.Keys(gateway.Annotations))
	infrastructure := ptr.Deref(gateway.Spec.Infrastructure, gatewayv1.GatewayInfrastructure{})
	for _, key := range slices.Sorted(maps.Keys(infrastructure.Annotations)) {
		keys = append(keys, string(key))
	}
	keys = filter(keys, func(key string) bool { return strings.HasPrefix(key, Prefix) })
	tls := ptr.Deref(gateway.Spec.TLS, gatewayv1.GatewayTLSConfig{})
	switch {
	case len(keys) > 0:
		return refuse(gatewayv1.GatewayReasonInvalid, "routes do not inherit the annotation %q; put it on each of them, or in a profile", keys[0])
	case infrastructure.ParametersRef != nil:
		return refuse(gatewayv1.GatewayReasonInvalidParameters, "there are no parameters; remove infrastructure.parametersRef")
	case len(gateway.Spec.Addresses) > 0:
		return refuse(gatewayv1.GatewayReasonUnsupportedAddress, "routes are served at Pangolin's own address; remove spec.addresses")
	case tls.Frontend != nil || tls.Backend != nil && tls.Backend.ClientCertificateRef != nil:
		return refuse(gatewayv1.GatewayReasonInvalid, "Pangolin neither checks nor presents client certificates; remove spec.tls")
	}
	return nil
}

func newListener(spec *gatewayv1.Listener) *Listener {
	l := &Listener{Listener: spec}
	switch spec.Protocol {
	case gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType:
		l.Kinds = []string{kindHTTPRoute, kindGRPCRoute}
	case gatewayv1.TCPProtocolType:
		l.Kinds = []string{kindTCPRoute}
	case gatewayv1.UDPProtocolType:
		l.Kinds = []string{kindUDPRoute}
	default:
		l.Refusal = refuse(gatewayv1.ListenerReasonUnsupportedProtocol, "listener %q has the protocol %q; use HTTP, HTTPS, TCP or UDP", spec.Name, spec.Protocol)
		return l
	}
	if tls := spec.TLS; tls != nil && (spec.Protocol != gatewayv1.HTTPSProtocolType || ptr.Deref(tls.Mode, "") == gatewayv1.TLSModePassthrough) {
		l.Refusal = refuse(gatewayv1.ListenerReasonUnsupportedValue, "listener %q asks for TLS, which Pangolin only terminates for HTTPS; remove its tls", spec.Name)
	}
	if spec.AllowedRoutes == nil || len(spec.AllowedRoutes.Kinds) == 0 {
		return l
	}
	possible := l.Kinds
	l.Kinds = nil
	for _, kind := range spec.AllowedRoutes.Kinds {
		if ptr.Deref(kind.Group, gatewayv1.GroupName) != gatewayv1.GroupName || !slices.Contains(possible, string(kind.Kind)) {
			l.BadKinds = refuse(gatewayv1.ListenerReasonInvalidRouteKinds, "listener %q cannot take the kind %q; use %s", spec.Name, kind.Kind, strings.Join(possible, " or "))
		} else if !slices.Contains(l.Kinds, string(kind.Kind)) {
			l.Kinds = append(l.Kinds, string(kind.Kind))
		}
	}
	return l
}
