package feedback

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

func (w *writer) routes(ctx context.Context) {
	errorsOf := map[string][]plan.Problem{}
	for _, problem := range w.Plan.Problems {
		if problem.Severity == plan.Error {
			errorsOf[problem.Source] = append(errorsOf[problem.Source], problem)
		}
	}
	isSource := map[*desired.Source]bool{}
	for _, source := range w.Translation.Sources {
		isSource[source] = true
	}
	for _, route := range w.Translation.Routes {
		if !route.Foreign && !isSource[route.Source] {
			continue // the caller has left it out
		}
		var status, ids map[string]any
		if parents := w.routeParents(route, errorsOf[route.ID()]); !equality.Semantic.DeepEqual(parents, route.Status.Parents) {
			status = map[string]any{"parents": parents}
		}
		if isSource[route.Source] {
			ids = w.staleIDs(route.Source)
		}
		w.send(ctx, route.Source, status, ids)
	}
}

// routeParents returns a route's status entries. Those of other controllers and
// owners, and for parents that the run has not read, stay as they are.
func (w *writer) routeParents(route *desired.Route, problems []plan.Problem) []gatewayv1.RouteParentStatus {
	entries := []gatewayv1.RouteParentStatus{}
	written := map[*desired.Parent]bool{}
	write := func(entry gatewayv1.RouteParentStatus, parent *desired.Parent) {
		setCondition(&entry.Conditions, route, accepted, cmp.Or(parent.Refusal, w.unpublished(route, parent, problems)))
		setCondition(&entry.Conditions, route, resolvedRefs, route.Unresolved)
		entries, written[parent] = append(entries, entry), true
	}
	for _, entry := range route.Status.DeepCopy().Parents {
		switch parent := route.ParentFor(entry.ParentRef); {
		case entry.ControllerName != desired.Controller:
			entries = append(entries, entry)
		case parent == nil || parent.Standing == desired.Others:
		case parent.Standing == desired.Ours || parent.Standing == desired.Missing:
			// The entry shows later runs that a missing parent was deleted, not mistyped.
			write(entry, parent)
		default:
			entries = append(entries, entry)
		}
	}
	for _, parent := range route.Parents {
		if parent.Standing == desired.Ours && !written[route.ParentFor(parent.Ref)] {
			write(gatewayv1.RouteParentStatus{ParentRef: parent.Ref, ControllerName: desired.Controller}, parent)
		}
	}
	return entries
}

// unpublished says why Pangolin does not serve a parent's hosts as the route
// has them, if it does not.
func (w *writer) unpublished(route *desired.Route, parent *desired.Parent, problems []plan.Problem) *desired.Refusal {
	keys := slices.Clone(parent.Keys)
	for i, key := range keys {
		if route.IsPrivate() && plan.ResourceAt(key).Kind == plan.KindHost {
			keys[i] = plan.PrivateKey(key)
		}
	}
	for _, problem := range problems {
		if slices.Contains(keys, problem.Key) {
			return &desired.Refusal{Reason: problem.Reason, Message: problem.Key + ": " + problem.Message}
		}
	}
	hosts := w.hosts[route.ID()]
	for _, key := range keys {
		switch i := slices.IndexFunc(hosts, func(host *plan.Host) bool { return host.Key == key }); {
		case i >= 0 && hosts[i].State == plan.InSync:
		case i >= 0 && hosts[i].State == plan.Held:
			return &desired.Refusal{Reason: string(gatewayv1.RouteReasonPending), Message: key + ": left as it is, because another source of it has an error"}
		default:
			return &desired.Refusal{Reason: string(gatewayv1.RouteReasonPending), Message: key + ": not in Pangolin as it is written here"}
		}
	}
	return nil
}
