// Package source reads the Kubernetes objects that a run works from, out of a
// cluster or out of manifests. A read is whole or it fails: within the view,
// callers may take an object's absence to mean that it does not exist.
package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Objects is one view of everything that can ask for a host or back one.
// Older API versions are converted to the types named here.
type Objects struct {
	Ingresses      []*networkingv1.Ingress
	IngressClasses []*networkingv1.IngressClass
	Services       []*corev1.Service

	// Secrets is filled from manifests only, with stringData folded into
	// Data. A cluster's Secrets are never listed.
	Secrets []*corev1.Secret

	// Namespaces is for listeners' selectors. It may lack any of them.
	Namespaces []*corev1.Namespace

	GatewayClasses  []*gatewayv1.GatewayClass
	Gateways        []*gatewayv1.Gateway
	HTTPRoutes      []*gatewayv1.HTTPRoute
	GRPCRoutes      []*gatewayv1.GRPCRoute
	TCPRoutes       []*gatewayv1.TCPRoute
	UDPRoutes       []*gatewayv1.UDPRoute
	ReferenceGrants []*gatewayv1.ReferenceGrant

	// IngressClassesHidden is set when a view of some namespaces may not list
	// IngressClasses, so that nobody can tell which class is the default.
	IngressClassesHidden bool

	// Listed says where a cluster was listed. Manifests leave it zero, since
	// they may be only a part of any namespace.
	Listed Scope
}

// Scope is where a missing object is known not to exist.
type Scope struct {
	AllNamespaces  bool
	Namespaces     []string
	GatewayClasses bool
}

// Has reports whether all of a namespace was listed.
func (s Scope) Has(namespace string) bool {
	return s.AllNamespaces || slices.Contains(s.Namespaces, namespace)
}
