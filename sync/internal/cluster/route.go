package cluster

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

func (f *feedback) routes(ctx context.Context) {
	errorsOf := map[string][]plan.Problem{}
	for _, problem := range f.Plan.Problems {
		if problem.Severity == plan.Error {
			errorsOf[problem.Source] = append(errorsOf[problem.Source], problem)
		}
	}
	for _, route := range f.Translation.Routes {
		var status, ids map[string]any
		if parents := f.routeParents(route, errorsOf[route.ID()]); !equality.Semantic.DeepEqual(parents, route.Status.Parents) {
			status = map[string]any{"parents": parents}
		}
		// Its annotations may be another owner's.
		if !route.Foreign || len(f.hosts[route.ID()]) > 0 {
			ids = f.staleIDs(route.Source)
		}
		f.send(ctx, route.Source, status, ids)
	}
}

// routeParents returns a route's status entries. Those of other controllers and
// owners, and for parents out of view, stay as they are.
func (f *feedback) routeParents(route *desired.Route, problems []plan.Problem) []gatewayv1.RouteParentStatus {
	entries := []gatewayv1.RouteParentStatus{}
	written := map[*desired.Parent]bool{}
	write := func(entry gatewayv1.RouteParentStatus, parent *desired.Parent) {
		setCondition(&entry.Conditions, route, accepted, cmp.Or(parent.Refusal, f.unpublished(route, parent, problems)))
		setCondition(&entry.Conditions, route, resolvedRefs, route.Unresolved)
		entries, written[parent] = append(entries, entry), true
	}
	for _, entry := range route.Status.DeepCopy().Parents {
		switch parent := route.ParentFor(entry.ParentRef); {
		case entry.ControllerName != desired.Controller:
			entries = append(entries, entry)
		case parent == nil || parent.Standing == desired.Others:
		case parent.Standing == desired.Ours || parent.Standing == desired.Missing:
			// For a missing one, the entry is what tells deleted from mistyped.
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
func (f *feedback) unpublished(route *desired.Route, parent *desired.Parent, problems []plan.Problem) *desired.Refusal {
	for _, problem := range problems {
		if slices.Contains(parent.Keys, problem.Key) {
			return &desired.Refusal{Reason: problem.Reason, Message: problem.Key + ": " + problem.Message}
		}
	}
	for _, host := range f.hosts[route.ID()] {
		if host.State != plan.InSync && slices.Contains(parent.Keys, host.Key) {
			message := ": the change has yet to be made"
			if host.State == plan.Held {
				message = ": left as it is, because another source of this host has an error"
			}
			return &desired.Refusal{Reason: string(gatewayv1.RouteReasonPending), Message: host.Key + message}
		}
	}
	return nil
}
