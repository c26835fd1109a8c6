package sync

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
)

// checkCluster reports whether there is a cluster that answers. If not, it
// leaves the run without one.
func (d *doctor) checkCluster(ctx context.Context, err error) bool {
	switch {
	case len(d.options.Files) > 0:
		d.find("cluster", Skipped, "-f never contacts one")
		return false
	case errors.Is(err, cluster.ErrNoCluster) && d.As == "" && !d.Watch:
		d.find("cluster", Skipped, "%v", err)
		return false
	case err == nil && d.As != "":
		d.cluster, err = d.cluster.As(d.As)
	}
	if err != nil {
		d.cluster = nil
		d.fail("cluster", err)
		return false
	}
	// Anyone may ask this, but only with credentials that are good.
	if _, err := d.cluster.Allows(ctx, []authorizationv1.ResourceAttributes{{Verb: "list", Resource: "services"}}); err != nil {
		d.cluster = nil
		d.find("cluster", Failed, "%v; check the kubeconfig, any --as, and that the cluster is up", err)
		return false
	}
	d.find("cluster", Passed, "%s answers", d.cluster.Config.Host)

	_, err = d.cluster.Client.CoreV1().Namespaces().Get(ctx, d.options.StateNamespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && !d.ReadOnly { // few may read namespaces, so only a clear no counts
		d.find("cluster", Failed, "there is no namespace %s for the Lease and the ledger; create it, or pass --state-namespace", d.options.StateNamespace)
	}
	return true
}

// permission is a request that runs make.
type permission struct {
	authorizationv1.ResourceAttributes
	// unless is the verdict if it is not allowed, and loss is what that costs.
	unless Verdict
	loss   string
}

type permissions []permission

// add takes a resource such as "ingresses/status", and verbs with spaces between.
func (p *permissions) add(verbs string, resource schema.GroupResource, namespace, name string, unless Verdict, loss string) {
	kind, part, _ := strings.Cut(resource.Resource, "/")
	for verb := range strings.FieldsSeq(verbs) {
		*p = append(*p, permission{authorizationv1.ResourceAttributes{
			Verb: verb, Group: resource.Group, Resource: kind, Subresource: part, Namespace: namespace, Name: name}, unless, loss})
	}
}

func (d *doctor) checkRBAC(ctx context.Context) {
	collections, err := d.collections(ctx)
	if err != nil {
		d.fail("rbac", err)
	}
	needed := append(d.sourcePermissions(collections), d.otherPermissions()...)
	requests := make([]authorizationv1.ResourceAttributes, len(needed))
	for i := range needed {
		requests[i] = needed[i].ResourceAttributes
	}
	allowed, err := d.cluster.Allows(ctx, requests)
	if err != nil {
		d.fail("rbac", err)
		return
	}

	// One finding for all the namespaces and names that lack the same thing.
	type lack struct {
		what, loss string
		verdict    Verdict
	}
	places := map[lack][]string{}
	for i, p := range needed {
		if !allowed[i] {
			resource := schema.GroupResource{Group: p.Group, Resource: strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/")}
			key := lack{p.Verb + " " + resource.Resource + " (" + cmp.Or(resource.Group, "core") + ")", p.loss, p.unless}
			places[key] = append(places[key], strings.TrimSuffix(p.Namespace+"/"+p.Name, "/"))
		}
	}
	failed := false
	for _, key := range slices.SortedFunc(maps.Keys(places), func(a, b lack) int { return cmp.Or(cmp.Compare(a.verdict, b.verdict), cmp.Compare(a.what, b.what)) }) {
		where := "across the cluster"
		if first := places[key][0]; strings.Contains(first, "/") {
			where = "named " + text.Some(places[key])
		} else if first != "" {
			where = "in " + text.Some(places[key])
		}
		d.find("rbac", key.verdict, "may not %s %s, so %s; grant it", key.what, where, key.loss)
		failed = failed || key.verdict == Failed
	}
	if !failed {
		d.find("rbac", Passed, "%s may do all that is needed", cmp.Or(d.As, "this user"))
	}
}

// sourcePermissions are for reading the collections, and reporting on them.
func (d *doctor) sourcePermissions(collections []cluster.Collection) (needed permissions) {
	for _, c := range collections {
		resource, status := c.GroupResource(), schema.GroupResource{Group: c.Group, Resource: c.Resource + "/status"}
		if c.Optional {
			if c.Resource != "namespaces" {
				needed.add("list", resource, "", "", Warned, "a class counts only if --ingress-class names it, and none is the default")
			}
			continue
		}
		needed.add("list", resource, c.Namespace, "", Failed, "no run can start")
		if d.Watch {
			needed.add("watch", resource, c.Namespace, "", Failed, "changes may wait for --interval")
		}
		isSource := c.Resource == "ingresses" || strings.HasSuffix(c.Resource, "routes") || c.Resource == "services" && d.options.LoadBalancers
		if !d.ReadOnly && (isSource || strings.HasPrefix(c.Resource, "gateway")) {
			needed.add("patch", status, c.Namespace, "", Failed, "their status is not written")
		}
		if !d.ReadOnly && isSource && d.options.WriteResourceID {
			needed.add("patch", resource, c.Namespace, "", Failed, "--write-resource-id fails")
		}
	}
	return needed
}

// otherPermissions are for Secrets, Events, the Leases and the ledger.
func (d *doctor) otherPermissions() (needed permissions) {
	for name := range d.secrets {
		needed.add("get", corev1.Resource("secrets"), name.Namespace, name.Name, Failed, "the hosts that use them are held")
	}
	state, name := d.options.StateNamespace, d.cluster.StateName()
	ledger, leases := corev1.Resource("configmaps"), coordinationv1.Resource("leases")
	const noLedger, noLease = "there is no ledger, and a changed Secret goes unseen", "two runs may write at once"
	if d.ReadOnly {
		needed.add("get", ledger, state, name, Warned, noLedger)
		return needed
	}
	for _, namespace := range d.view() {
		needed.add("create", corev1.Resource("events"), namespace, "", Failed, "sources get no Events")
		needed.add("list", corev1.Resource("events"), namespace, "", Warned, "each standing problem costs a request in every run")
	}
	// RBAC cannot limit create to a name.
	needed.add("create", ledger, state, "", Failed, noLedger)
	needed.add("create", leases, state, "", Failed, noLease)
	if d.options.Owner != "" {
		needed.add("get update", ledger, state, name, Failed, noLedger)
		needed.add("get update", leases, state, name, Failed, noLease)
		if d.LeaderElect {
			needed.add("get update", leases, state, d.cluster.LeaderName(), Failed, "--leader-elect cannot start")
		}
	}
	return needed
}
