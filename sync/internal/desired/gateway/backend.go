package gateway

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

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/routing"
)

// backends returns the backends that share a rule's traffic, in no order.
func (x *index) backends(from *Route, r *request.Request, rule routeRule) []routing.Backend {
	weights, used := map[routing.Backend]int{}, 0
	for _, ref := range rule.backends {
		weight := int(ptr.Deref(ref.Weight, 1))
		if weight <= 0 {
			continue
		}
		used++
		if backend, ok := x.backend(from, r, ref.BackendObjectReference); ok {
			weights[backend] += weight
		}
	}
	const code = string(gatewayv1.RouteReasonUnsupportedValue)
	if used == 0 {
		r.Fail(code, fmt.Errorf("rule %d has no backend with a weight, and Pangolin cannot answer requests itself; add one, or remove the rule", rule.number))
	} else if len(slices.Compact(slices.Sorted(maps.Values(weights)))) > 1 {
		r.Fail(code, fmt.Errorf("rule %d has unequal weights, and Pangolin shares load equally; "+
			"make them equal or 0, or publish through a gateway with via", rule.number))
	}
	return slices.Collect(maps.Keys(weights))
}

func (x *index) backend(from *Route, r *request.Request, ref gatewayv1.BackendObjectReference) (routing.Backend, bool) {
	name := from.resolveName(ref.Namespace, ref.Name)
	// The grant is checked first, so that no message describes a forbidden Service.
	if refusal := x.checkReference(from, ref, name); refusal != nil {
		from.Unresolved = cmp.Or(from.Unresolved, refusal)
		r.Fail(refusal.Reason, errors.New(refusal.Message))
		return routing.Backend{}, false
	}
	backend, ok := x.Backend(r, name, intstr.FromInt32(ptr.Deref(ref.Port, 0)))
	if !ok || x.Services[name] == nil {
		from.Unresolved = cmp.Or(from.Unresolved,
			refuse(gatewayv1.RouteReasonBackendNotFound, "the Service %q is not found, or cannot be used on that port", name))
	}
	if from.Kind == kindGRPCRoute && backend.Scheme == "http" {
		backend.Scheme = "h2c"
	}
	return backend, ok
}

func (x *index) checkReference(from *Route, ref gatewayv1.BackendObjectReference, name types.NamespacedName) *Refusal {
	switch {
	case ptr.Deref(ref.Group, "") != "" || ptr.Deref(ref.Kind, "Service") != "Service":
		return refuse(gatewayv1.RouteReasonInvalidKind, "the backend %q is not a Service, and Pangolin can reach only those; point it at one", name)
	case x.mayUse(from, name):
		return nil
	case x.Listed.Has(name.Namespace):
		return refuse(gatewayv1.RouteReasonRefNotPermitted,
			"no ReferenceGrant lets %ss of namespace %s use the Service %q; create one in its namespace, or remove the backend",
			from.Kind, from.GetNamespace(), name)
	}
	return refuse(gatewayv1.RouteReasonRefNotPermitted, "the Service %q needs a ReferenceGrant, and this run read none; %s", name, x.howToRead(name.Namespace))
}

// mayUse reports whether a Service is in the route's namespace, or granted to it.
func (x *index) mayUse(from *Route, name types.NamespacedName) bool {
	user := gatewayv1.ReferenceGrantFrom{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(from.Kind), Namespace: gatewayv1.Namespace(from.GetNamespace())}
	isService := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == "" && to.Kind == "Service" && (to.Name == nil || string(*to.Name) == name.Name)
	}
	return name.Namespace == from.GetNamespace() || slices.ContainsFunc(x.grants[name.Namespace], func(grant *gatewayv1.ReferenceGrant) bool {
		return grant.DeletionTimestamp == nil && slices.Contains(grant.Spec.From, user) && slices.ContainsFunc(grant.Spec.To, isService)
	})
}

// forbiddenAddresses returns the addresses of the backends that are known to
// have no grant. Manifests count as knowing that if they include the Service.
func (x *index) forbiddenAddresses(route *Route) (addresses []string) {
	for _, ref := range route.backendRefs {
		name := route.resolveName(ref.Namespace, ref.Name)
		if !x.mayUse(route, name) && (x.Listed.Has(name.Namespace) || x.Services[name] != nil) {
			addresses = append(addresses, x.AddressesOf(name)...)
		}
	}
	return addresses
}
