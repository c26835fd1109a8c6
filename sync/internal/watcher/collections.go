package watcher

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// Collection is the objects of one resource in one namespace, or in all.
type Collection struct {
	schema.GroupVersionResource
	Namespace string
	// Optional is set if a run can do without permission to list it.
	Optional bool
}

// Collections returns what a run lists. If there is an error, the result lacks
// only the Gateway API.
func Collections(ctx context.Context, view source.View) (collections []Collection, err error) {
	resources := []schema.GroupVersionResource{
		networkingv1.SchemeGroupVersion.WithResource("ingresses"),
		networkingv1.SchemeGroupVersion.WithResource("ingressclasses"),
		corev1.SchemeGroupVersion.WithResource("services"),
	}
	var gatewayAPI []schema.GroupVersionResource
	if view.GatewayAPI {
		gatewayAPI, err = source.GatewayResources(ctx, view.Client)
	}
	if len(gatewayAPI) > 0 {
		resources = append(resources, gatewayAPI...)
		resources = append(resources, corev1.SchemeGroupVersion.WithResource("namespaces"))
	}
	for _, resource := range resources {
		switch resource.Resource {
		case "ingressclasses", "gatewayclasses": // no Role can grant them
			collections = append(collections, Collection{GroupVersionResource: resource, Optional: len(view.Namespaces) > 0})
		case "namespaces": // only for listeners that select them by label
			collections = append(collections, Collection{GroupVersionResource: resource, Optional: true})
		default:
			for _, namespace := range kube.NamespacesOrAll(view.Namespaces) {
				collections = append(collections, Collection{GroupVersionResource: resource, Namespace: namespace})
			}
		}
	}
	return collections, err
}
