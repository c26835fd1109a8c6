package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// addRule gives a request a rule's paths, with their backends.
func (x *gatewayIndex) addRule(from *Route, r *request, rule routeRule) {
	backends := x.backends(from, r, rule)
	for _, route := range rule.routes {
		var err error
		written := route.path
		if route.match != matchRest {
			if route.rewrite.mode == rewriteNone {
				route.rewrite, err = r.settings.rewriteOf(route.match, written)
			}
			if err == nil {
				route, err = route.normal()
			}
		}
		if err != nil {
			x.fail(r, reason.InvalidPath, fmt.Errorf("path %q %w", written, err))
			continue
		}
		route.backends = backends
		r.routes = append(r.routes, route)
	}
}

// backends returns those that share a rule's traffic.
func (x *gatewayIndex) backends(from *Route, r *request, rule routeRule) []backend {
	weights, used := map[backend]int{}, 0
	for _, ref := range rule.backends {
		weight := int(ptr.Deref(ref.Weight, 1))
		if weight <= 0 {
			continue
		}
		used++
		if b, ok := x.backendRef(from, r, ref.BackendObjectReference); ok {
			weights[b] += weight
		}
	}
	const unsupported = string(gatewayv1.RouteReasonUnsupportedValue)
	if used == 0 {
		x.fail(r, unsupported, fmt.Errorf("rule %d has no backend with a weight, and Pangolin cannot answer for one; add one, or remove the rule", rule.number))
	} else if len(slices.Compact(slices.Sorted(maps.Values(weights)))) > 1 {
		x.fail(r, unsupported, fmt.Errorf("rule %d has unequal weights, and Pangolin shares load equally; make them equal or 0, or publish through a gateway with via", rule.number))
	}
	return slices.Collect(maps.Keys(weights)) // their targets get sorted
}

func (x *gatewayIndex) backendRef(from *Route, r *request, ref gatewayv1.BackendObjectReference) (backend, bool) {
	name := types.NamespacedName{Namespace: from.namespaceOf(ref.Namespace), Name: string(ref.Name)}
	// The grant is checked first, so that nothing is told of a Service without one.
	if refusal := x.permit(from, ref, name); refusal != nil {
		from.Unresolved = cmp.Or(from.Unresolved, refusal)
		x.fail(r, refusal.Reason, errors.New(refusal.Message))
		return backend{}, false
	}
	b, ok := x.backend(r, name.Namespace, name.Name, intstr.FromInt32(ptr.Deref(ref.Port, 0)))
	if !ok || x.services[name] == nil {
		from.Unresolved = cmp.Or(from.Unresolved,
			refuse(gatewayv1.RouteReasonBackendNotFound, "the Service %q is not found, or cannot be used on that port", name))
	}
	if from.Kind == kindGRPCRoute && b.scheme == "http" {
		b.scheme = "h2c"
	}
	return b, ok
}

func (x *gatewayIndex) permit(from *Route, ref gatewayv1.BackendObjectReference, name types.NamespacedName) *Refusal {
	if ptr.Deref(ref.Group, "") != "" || ptr.Deref(ref.Kind, "Service") != "Service" {
		return refuse(gatewayv1.RouteReasonInvalidKind, "the backend %q is not a Service, and Pangolin can reach only those; point it at one", name)
	}
	grants := func(grant *gatewayv1.ReferenceGrant) bool {
		return grant.DeletionTimestamp == nil &&
			slices.Contains(grant.Spec.From, gatewayv1.ReferenceGrantFrom{
				Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(from.Kind), Namespace: gatewayv1.Namespace(from.GetNamespace())}) &&
			slices.ContainsFunc(grant.Spec.To, func(to gatewayv1.ReferenceGrantTo) bool {
				return to.Group == "" && to.Kind == "Service" && ptr.Deref(to.Name, ref.Name) == ref.Name
			})
	}
	switch {
	case name.Namespace == from.GetNamespace() || slices.ContainsFunc(x.grants[name.Namespace], grants):
		return nil
	case x.listed.Has(name.Namespace):
		return refuse(gatewayv1.RouteReasonRefNotPermitted, "no ReferenceGrant lets %ss of namespace %s use the Service %q; create one in its namespace, or remove the backend",
			from.Kind, from.GetNamespace(), name)
	}
	return refuse(gatewayv1.RouteReasonRefNotPermitted, "the Service %q needs a ReferenceGrant, and none is in view; %s", name, x.bringIntoView(name.Namespace))
}
