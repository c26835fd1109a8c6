package source

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
)

// A manifestKind says how to read one of the kinds in [Objects].
type manifestKind struct {
	name          string
	apiVersions   []string // the current one first
	clusterScoped bool
	decode        func(d *fieldDecoder, n *yaml.Node, apiVersion string) (metav1.Object, error)
	add           func(*Objects, metav1.Object)
}

type manifestKindTable []manifestKind

func manifestKinds() manifestKindTable {
	core := []string{"v1"}
	networking := []string{"networking.k8s.io/v1", "networking.k8s.io/v1beta1"}
	ingress := append(slices.Clone(networking), "extensions/v1beta1")
	// The older Gateway API versions have the same fields as v1.
	gateway := []string{gatewayv1.GroupName + "/v1", gatewayv1.GroupName + "/v1beta1", gatewayv1.GroupName + "/v1alpha2"}

	return manifestKindTable{
		{"Ingress", ingress, false, decodeIngress,
			appendTo(func(o *Objects) *[]*networkingv1.Ingress { return &o.Ingresses })},
		{"IngressClass", networking, true, decodeLeniently[networkingv1.IngressClass],
			appendTo(func(o *Objects) *[]*networkingv1.IngressClass { return &o.IngressClasses })},
		{"Service", core, false, decodeService,
			appendTo(func(o *Objects) *[]*corev1.Service { return &o.Services })},
		{"Secret", core, false, decodeSecret,
			appendTo(func(o *Objects) *[]*corev1.Secret { return &o.Secrets })},
		{"Namespace", core, true, decodeLeniently[corev1.Namespace],
			appendTo(func(o *Objects) *[]*corev1.Namespace { return &o.Namespaces })},
		{"GatewayClass", gateway, true, decodeLeniently[gatewayv1.GatewayClass],
			appendTo(func(o *Objects) *[]*gatewayv1.GatewayClass { return &o.GatewayClasses })},
		{"Gateway", gateway, false, decodeStrictly[gatewayv1.Gateway],
			appendTo(func(o *Objects) *[]*gatewayv1.Gateway { return &o.Gateways })},
		{"HTTPRoute", gateway, false, decodeStrictly[gatewayv1.HTTPRoute],
			appendTo(func(o *Objects) *[]*gatewayv1.HTTPRoute { return &o.HTTPRoutes })},
		{"GRPCRoute", gateway, false, decodeStrictly[gatewayv1.GRPCRoute],
			appendTo(func(o *Objects) *[]*gatewayv1.GRPCRoute { return &o.GRPCRoutes })},
		{"TCPRoute", gateway, false, decodeStrictly[gatewayv1.TCPRoute],
			appendTo(func(o *Objects) *[]*gatewayv1.TCPRoute { return &o.TCPRoutes })},
		{"UDPRoute", gateway, false, decodeStrictly[gatewayv1.UDPRoute],
			appendTo(func(o *Objects) *[]*gatewayv1.UDPRoute { return &o.UDPRoutes })},
		{"ReferenceGrant", gateway, false, decodeStrictly[gatewayv1.ReferenceGrant],
			appendTo(func(o *Objects) *[]*gatewayv1.ReferenceGrant { return &o.ReferenceGrants })},
	}
}

func appendTo[T metav1.Object](field func(*Objects) *[]T) func(*Objects, metav1.Object) {
	return func(objects *Objects, object metav1.Object) {
		list := field(objects)
		*list = append(*list, object.(T))
	}
}

// find returns the kind for typ, or nil for one that is not used. A near miss
// is an error, since skipping a mistyped Ingress would unpublish its hosts.
func (t manifestKindTable) find(typ metav1.TypeMeta, line int) (*manifestKind, error) {
	for i := range t {
		kind := &t[i]
		knownVersion := slices.Contains(kind.apiVersions, typ.APIVersion)
		switch {
		case typ.Kind == kind.name && knownVersion:
			return kind, nil
		case typ.Kind == kind.name && !kind.isNamesake(typ.APIVersion):
			return nil, yamldoc.Errorf(line, "%s cannot have apiVersion %s; use %s",
				kind.name, yamldoc.Quote(typ.APIVersion), kind.apiVersions[0])
		case knownVersion && withinEdits(typ.Kind, kind.name, 1):
			return nil, yamldoc.Errorf(line, "unknown kind %s; did you mean %q?", yamldoc.Quote(typ.Kind), kind.name)
		}
	}
	return nil, nil
}

// isNamesake reports whether apiVersion belongs to another project that has a
// kind of this name, as Istio has a Gateway and Knative a Service.
func (k *manifestKind) isNamesake(apiVersion string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	ownGroup, _, _ := strings.Cut(k.apiVersions[0], "/")
	return strings.Contains(group, ".") && group != networkingv1.GroupName && !withinEdits(group, ownGroup, 2)
}

// withinEdits reports whether a few edits turn a into b, whatever their case.
func withinEdits(a, b string, edits int) bool {
	return max(len(a)-len(b), len(b)-len(a)) <= edits &&
		levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b)) <= edits
}
