package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A kind says how to read one kind of object, from manifests and from a cluster.
type kind struct {
	name, plural string
	// apiVersions has the current version first.
	apiVersions   []string
	clusterScoped bool
	goType

	// isStrict reports whether an unknown field in a manifest is an error. It is,
	// where a misspelled field could change what is published. If this is nil, the
	// field is ignored, since a newer cluster may have exported it.
	isStrict func(metav1.Object) bool

	// manifestsOnly keeps a kind from being listed in a cluster.
	manifestsOnly bool
	// gatewayAPI is set for a kind that is listed only if the Gateway API is turned on and installed.
	gatewayAPI bool
	// isNeeded decides from the other kinds whether this one is listed. Nil means always.
	isNeeded func(*Objects) bool
	// optional is set for a kind that a run can do without. Manifests may have it
	// in an unknown version, and a run may lack the permission to list it.
	optional bool
	// unwatched is set for a kind that changes too often to start a run each time.
	unwatched bool
	// onHidden is called if a run goes on without the permission to list the kind. It may be nil.
	onHidden func(*Objects)
}

// kinds lists all that a run reads. To read one more kind, add an entry here, and
// the field of [Objects] that it fills. Several kinds may fill one field.
func kinds() []kind {
	core := []string{"v1"}
	networking := []string{"networking.k8s.io/v1", "networking.k8s.io/v1beta1"}
	// The older versions of the Gateway API have the same fields as v1.
	gateway := []string{gatewayv1.GroupName + "/v1", gatewayv1.GroupName + "/v1beta1", gatewayv1.GroupName + "/v1alpha2"}
	always := func(metav1.Object) bool { return true }

	return append([]kind{{
		name: "Ingress", plural: "Ingresses", apiVersions: append(slices.Clone(networking), "extensions/v1beta1"), isStrict: always,
		goType: builtIn[networkingv1.IngressList](func(o *Objects) *[]*networkingv1.Ingress { return &o.Ingresses }),
	}, {
		name: "IngressClass", plural: "IngressClasses", apiVersions: networking, clusterScoped: true,
		goType:   builtIn[networkingv1.IngressClassList](func(o *Objects) *[]*networkingv1.IngressClass { return &o.IngressClasses }),
		onHidden: func(o *Objects) { o.IngressClassesHidden = true },
	}, {
		name: "Service", plural: "Services", apiVersions: core, isStrict: mayBeSource,
		goType: builtIn[corev1.ServiceList](func(o *Objects) *[]*corev1.Service { return &o.Services }),
	}, {
		name: "Secret", plural: "Secrets", apiVersions: core, manifestsOnly: true,
		goType: builtIn[corev1.SecretList](func(o *Objects) *[]*corev1.Secret { return &o.Secrets }),
	}, {
		name: "GatewayClass", plural: "GatewayClasses", apiVersions: gateway, gatewayAPI: true, clusterScoped: true,
		goType:   custom(func(o *Objects) *[]*gatewayv1.GatewayClass { return &o.GatewayClasses }),
		onHidden: func(o *Objects) { o.Listed.GatewayClasses = false },
	}, {
		name: "Gateway", plural: "Gateways", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.Gateway { return &o.Gateways }),
	}, {
		name: "HTTPRoute", plural: "HTTPRoutes", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.HTTPRoute { return &o.HTTPRoutes }),
	}, {
		name: "GRPCRoute", plural: "GRPCRoutes", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.GRPCRoute { return &o.GRPCRoutes }),
	}, {
		name: "TCPRoute", plural: "TCPRoutes", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.TCPRoute { return &o.TCPRoutes }),
	}, {
		name: "UDPRoute", plural: "UDPRoutes", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.UDPRoute { return &o.UDPRoutes }),
	}, {
		name: "ReferenceGrant", plural: "ReferenceGrants", apiVersions: gateway, gatewayAPI: true, isStrict: always,
		goType: custom(func(o *Objects) *[]*gatewayv1.ReferenceGrant { return &o.ReferenceGrants }),
	}, {
		name: "Namespace", plural: "Namespaces", apiVersions: core, gatewayAPI: true, clusterScoped: true,
		goType:   builtIn[corev1.NamespaceList](func(o *Objects) *[]*corev1.Namespace { return &o.Namespaces }),
		isNeeded: func(o *Objects) bool { return slices.ContainsFunc(o.Gateways, selectsNamespaces) },
	}, {
		name: "EndpointSlice", plural: "EndpointSlices", apiVersions: []string{"discovery.k8s.io/v1"}, optional: true, unwatched: true,
		goType:   builtIn[discoveryv1.EndpointSliceList](func(o *Objects) *[]*discoveryv1.EndpointSlice { return &o.EndpointSlices }),
		isNeeded: needsEndpointSlices,
	}, asPolicy(kind{
		name: "BackendTLSPolicy", apiVersions: []string{gatewayv1.GroupName + "/v1", gatewayv1.GroupName + "/v1alpha3"},
		goType: custom(func(o *Objects) *[]*gatewayv1.BackendTLSPolicy { return &o.BackendTLSPolicies }),
	})}, policyKinds()...)
}

// mayBeSource reports whether a Service may ask for a host or a public port.
func mayBeSource(object metav1.Object) bool {
	spec := object.(*corev1.Service).Spec
	return hasAnnotation(object, "host") || spec.Type == corev1.ServiceTypeLoadBalancer || spec.LoadBalancerClass != nil
}

func hasAnnotation(object metav1.Object, key string) bool {
	_, ok := object.GetAnnotations()[Prefix+key]
	return ok
}

func selectsNamespaces(gateway *gatewayv1.Gateway) bool {
	return slices.ContainsFunc(gateway.Spec.Listeners, func(l gatewayv1.Listener) bool {
		return l.AllowedRoutes != nil && l.AllowedRoutes.Namespaces != nil && l.AllowedRoutes.Namespaces.Selector != nil
	})
}
