package cluster

import (
	"context"
	"encoding/json"
	"net/netip"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

func (f *feedback) ingresses(ctx context.Context) {
	for _, source := range f.Translation.Sources {
		ingress, ok := source.Object.(*networkingv1.Ingress)
		if !ok || ingress.DeletionTimestamp != nil {
			continue
		}
		var want []networkingv1.IngressLoadBalancerIngress
		for _, address := range f.addresses(source) {
			if _, err := netip.ParseAddr(address); err == nil {
				want = append(want, networkingv1.IngressLoadBalancerIngress{IP: address})
			} else {
				want = append(want, networkingv1.IngressLoadBalancerIngress{Hostname: address})
			}
		}
		staleStatus := !source.Foreign && !plan.Equal(want, ingress.Status.LoadBalancer.Ingress)
		ids := f.staleIDs(source)
		if !staleStatus && len(ids) == 0 {
			continue
		}
		f.write(func() {
			if staleStatus {
				// With the version, we never write to one whose class has just changed.
				f.check("Ingress status", f.patchIngress(ctx, ingress, map[string]any{
					"metadata": map[string]any{"resourceVersion": ingress.ResourceVersion},
					"status":   map[string]any{"loadBalancer": map[string]any{"ingress": want}},
				}, "status"))
			}
			if len(ids) > 0 {
				f.check("resource-id annotations", f.patchIngress(ctx, ingress, map[string]any{"metadata": map[string]any{"annotations": ids}}))
			}
		})
	}
}

// staleIDs returns the id annotations to set, and with nil those to remove.
func (f *feedback) staleIDs(source *desired.Source) map[string]any {
	if !f.WriteIDs {
		return nil
	}
	ids, only := map[string]string{}, ""
	for _, host := range f.hosts[source.ID()] {
		if host.Live == nil && host.State != plan.InSync && source.GetAnnotations()[desired.ResourceIDKey]+source.GetAnnotations()[desired.ResourceIDsKey] != "" {
			return nil // they may name a resource that migrate is yet to adopt
		}
		if host.Live != nil {
			only = strconv.Itoa(host.Live.ID)
			ids[host.Key] = only
		}
	}
	want := map[string]string{desired.ResourceIDKey: "", desired.ResourceIDsKey: ""}
	if len(ids) == 1 {
		want[desired.ResourceIDKey] = only
	}
	if len(ids) > 0 {
		encoded, _ := json.Marshal(ids) // strings always marshal
		want[desired.ResourceIDsKey] = string(encoded)
	}
	stale := map[string]any{}
	for key, value := range want {
		if have, ok := source.GetAnnotations()[key]; value == "" && ok {
			stale[key] = nil
		} else if have != value {
			stale[key] = value
		}
	}
	return stale
}

func (c *Cluster) patchIngress(ctx context.Context, ingress *networkingv1.Ingress, patch any, subresource ...string) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	patched, err := c.Client.NetworkingV1().Ingresses(ingress.Namespace).
		Patch(ctx, ingress.Name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: component}, subresource...)
	if err == nil {
		ingress.ResourceVersion = patched.ResourceVersion
	}
	return err
}
