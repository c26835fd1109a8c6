package cluster

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
)

// update writes a source's status, unless that is nil or another controller's,
// and then its id annotations.
func (f *feedback) update(ctx context.Context, source *desired.Source, status map[string]any) {
	if source.Foreign {
		status = nil
	}
	f.send(ctx, source, status, f.staleIDs(source))
}

// send patches an object in the background, with whichever part is not empty.
func (f *feedback) send(ctx context.Context, object *desired.Source, status, annotations map[string]any) {
	if len(status)+len(annotations) == 0 {
		return
	}
	f.write(func() {
		if len(status) > 0 {
			// With the version, we never write to one whose class has just changed,
			// or over an entry that another controller has just made.
			f.check(object.Kind+" status", f.patch(ctx, object, map[string]any{
				"metadata": map[string]any{"resourceVersion": object.GetResourceVersion()},
				"status":   status,
			}, "status"))
		}
		if len(annotations) > 0 {
			f.check("resource-id annotations", f.patch(ctx, object, map[string]any{"metadata": map[string]any{"annotations": annotations}}))
		}
	})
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

// patch merges into an object of any kind, and gives it its new resourceVersion.
func (c *Cluster) patch(ctx context.Context, object *desired.Source, patch any, subresource ...string) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	root := "apis"
	kind := schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)
	if kind.Group == "" {
		root = "api"
	}
	request := c.Client.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(root, object.APIVersion).
		NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").
		Resource(resourceOf(object.Kind)).Name(object.GetName()).SubResource(subresource...).
		Param("fieldManager", component).Body(data)
	var patched metav1.PartialObjectMetadata
	if err := kube.DoJSON(ctx, request, &patched); err != nil {
		return err
	}
	object.SetResourceVersion(patched.ResourceVersion)
	return nil
}

// resourceOf holds for all the kinds that we write to.
func resourceOf(kind string) string {
	if strings.HasSuffix(kind, "s") {
		kind += "e"
	}
	return strings.ToLower(kind) + "s"
}
