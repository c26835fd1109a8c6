package source

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
)

// GatewayResources returns the Gateway API's resources that a run reads and
// the cluster has, each at its newest version. Without the CRDs that takes one
// request, and no permission.
func GatewayResources(ctx context.Context, client kube.Client) ([]schema.GroupVersionResource, error) {
	api := client.CoreV1().RESTClient()
	var group metav1.APIGroup
	if err := kube.DoJSON(ctx, api.Get().AbsPath("apis", gatewayv1.GroupName), &group); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, discoveryError(err)
	} else if group.Name != gatewayv1.GroupName {
		return nil, discoveryError(errNotKubernetes)
	}

	var found []schema.GroupVersionResource
	missing := []string{"gatewayclasses", "gateways", "httproutes", "grpcroutes", "tcproutes", "udproutes", "referencegrants"}
	// The older versions have the same fields as v1.
	for _, version := range []string{"v1", "v1beta1", "v1alpha2"} {
		served := slices.ContainsFunc(group.Versions, func(v metav1.GroupVersionForDiscovery) bool { return v.Version == version })
		if !served || len(missing) == 0 {
			continue
		}
		var resources metav1.APIResourceList
		if err := kube.DoJSON(ctx, api.Get().AbsPath("apis", gatewayv1.GroupName, version), &resources); err != nil {
			return nil, discoveryError(err)
		} else if resources.GroupVersion == "" {
			return nil, discoveryError(errNotKubernetes)
		}
		for _, resource := range resources.APIResources {
			if i := slices.Index(missing, resource.Name); i >= 0 {
				missing = slices.Delete(missing, i, i+1)
				found = append(found, schema.GroupVersionResource{Group: gatewayv1.GroupName, Version: version, Resource: resource.Name})
			}
		}
	}
	return found, nil
}

func discoveryError(err error) error {
	return fmt.Errorf("asking whether the Gateway API is installed: %w; check the kubeconfig, and that the cluster is up", err)
}

func readGatewayAPI(ctx context.Context, view View, objects *Objects) error {
	resources, err := GatewayResources(ctx, view.Client)
	if err != nil {
		return err
	}
	objects.Listed.GatewayClasses = true
	group, ctx := errgroup.WithContext(ctx)
	for _, resource := range resources {
		group.Go(func() error { return listGatewayKind(ctx, view, resource, objects) })
	}
	if err = group.Wait(); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; if nothing is published through the Gateway API, pass --gateway-api=false", err)
	}
	return err
}

func listGatewayKind(ctx context.Context, view View, resource schema.GroupVersionResource, objects *Objects) error {
	api, in := view.Client.CoreV1().RESTClient(), view.Namespaces
	switch resource.Resource {
	case "gatewayclasses":
		err := list(ctx, "GatewayClasses", &objects.GatewayClasses, jsonPages[gatewayv1.GatewayClassList](api, resource)(metav1.NamespaceAll))
		if view.hides(err) {
			objects.Listed.GatewayClasses = false
			return nil
		}
		return err
	case "gateways":
		if err := listIn(ctx, in, "Gateways", &objects.Gateways, jsonPages[gatewayv1.GatewayList](api, resource)); err != nil {
			return err
		}
		if !slices.ContainsFunc(objects.Gateways, selectsNamespaces) {
			return nil
		}
		if err := list(ctx, "Namespaces", &objects.Namespaces, pages(view.Client.CoreV1().Namespaces().List)); !view.hides(err) {
			return err
		}
		return nil
	case "httproutes":
		return listIn(ctx, in, "HTTPRoutes", &objects.HTTPRoutes, jsonPages[gatewayv1.HTTPRouteList](api, resource))
	case "grpcroutes":
		return listIn(ctx, in, "GRPCRoutes", &objects.GRPCRoutes, jsonPages[gatewayv1.GRPCRouteList](api, resource))
	case "tcproutes":
		return listIn(ctx, in, "TCPRoutes", &objects.TCPRoutes, jsonPages[gatewayv1.TCPRouteList](api, resource))
	case "udproutes":
		return listIn(ctx, in, "UDPRoutes", &objects.UDPRoutes, jsonPages[gatewayv1.UDPRouteList](api, resource))
	default:
		return listIn(ctx, in, "ReferenceGrants", &objects.ReferenceGrants, jsonPages[gatewayv1.ReferenceGrantList](api, resource))
	}
}

func selectsNamespaces(gateway *gatewayv1.Gateway) bool {
	return slices.ContainsFunc(gateway.Spec.Listeners, func(l gatewayv1.Listener) bool {
		return l.AllowedRoutes != nil && l.AllowedRoutes.Namespaces != nil && l.AllowedRoutes.Namespaces.Selector != nil
	})
}

// jsonPages decodes any version of a resource into L, which a generated client
// would refuse to do.
func jsonPages[L any, P interface {
	*L
	runtime.Object
}](api rest.Interface, resource schema.GroupVersionResource) func(namespace string) pager.ListPageFunc {
	return func(namespace string) pager.ListPageFunc {
		return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page := P(new(L))
			return page, kube.DoJSON(ctx, api.Get().AbsPath("apis", resource.Group, resource.Version).
				NamespaceIfScoped(namespace, namespace != metav1.NamespaceAll).Resource(resource.Resource).
				SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion), page)
		}
	}
}
