package sync

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// collections returns what a run lists. With an error it lacks the Gateway API.
func (r *run) collections(ctx context.Context) (collections []cluster.Collection, err error) {
	resources := []schema.GroupVersionResource{
		networkingv1.SchemeGroupVersion.WithResource("ingresses"),
		networkingv1.SchemeGroupVersion.WithResource("ingressclasses"),
		corev1.SchemeGroupVersion.WithResource("services"),
	}
	if r.options.GatewayAPI {
		var installed []schema.GroupVersionResource
		if installed, err = source.GatewayResources(ctx, r.cluster.Client); len(installed) > 0 {
			resources = append(append(resources, installed...), corev1.SchemeGroupVersion.WithResource("namespaces"))
		}
	}
	for _, resource := range resources {
		switch resource.Resource {
		case "ingressclasses", "gatewayclasses": // no Role can grant them
			collections = append(collections, cluster.Collection{GroupVersionResource: resource, Optional: len(r.options.Namespaces) > 0})
		case "namespaces": // only for listeners that select them by label
			collections = append(collections, cluster.Collection{GroupVersionResource: resource, Optional: true})
		default:
			for _, namespace := range r.view() {
				collections = append(collections, cluster.Collection{GroupVersionResource: resource, Namespace: namespace})
			}
		}
	}
	return collections, err
}

// view returns the namespaces to ask the API server about, one at a time.
func (r *run) view() []string {
	if len(r.options.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return r.options.Namespaces
}
