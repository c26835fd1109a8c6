package sync_test

import (
	"fmt"
	"strings"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// asRoles has the runs use an account with just the documented permissions on
// Gateway kinds and Services, in those namespaces alone.
func (w *world) asRoles(namespaces ...string) {
	w.t.Helper()
	const routes = "httproutes, grpcroutes, tcproutes, udproutes"
	for _, namespace := range namespaces {
		w.create(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: routes, namespace: %s}, rules: [
  {apiGroups: ["*"], verbs: [list], resources: [ingresses, services, gateways, referencegrants, %s]},
  {apiGroups: ["*"], verbs: [patch], resources: [services/status, gateways/status, %s/status]},
  {apiGroups: [""], verbs: [create, list], resources: [events]}]}`, namespace, routes, strings.ReplaceAll(routes, ",", "/status,")),
			fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: routes, namespace: %s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: routes}, subjects: [{kind: ServiceAccount, name: routes, namespace: shop}]}`, namespace))
	}
	w.options.Kubeconfig, w.options.Namespaces = w.kube.KubeconfigFor(w.t, "shop", "routes"), namespaces
}

func TestAGatewayOutOfViewCostsNothing(t *testing.T) {
	t.Parallel()
	withGateway(t, func(t *testing.T, w *world) {
		// Only the listeners say which host and port these routes have.
		listeners := []string{strings.Replace(webListener, "*", "routed", 1), "{name: pg, protocol: TCP, port: 45432, allowedRoutes: {namespaces: {from: All}}}"}
		routes := []string{gatewayKind("HTTPRoute", "shop/web", onEdgeGateway+"rules: [{"+toWebService+"}]"),
			gatewayKind("TCPRoute", "shop/pg", onEdgeGateway+"rules: [{"+toWebService+"}]", "public=true")}
		w.create(append(routes, edgeGateway("public", listeners...))...)
		expect(t, "changes", changesOf(w.apply()), []string{"create " + routedHost, "create tcp:45432"})
		w.options.MaxDeletes = must(plan.ParseLimit("100%"))(t)

		files := filesWorld(t, w.env)
		files.write(routes...)
		expect(t, "changes from a part of the files", changesOf(files.apply("GatewayUnknown")), nil)
		files.write(append(routes, service("shop/web"), gatewayClass("public", ourController), edgeGateway("public", listeners...))...)
		expect(t, "changes from all of them", changesOf(files.apply()), nil)

		w.options.Namespaces = []string{"shop"}
		expect(t, "changes in one namespace", changesOf(w.apply("GatewayUnknown")), nil)
		expect(t, "status", w.routeStatus("tcproutes", "shop/pg"), []string{"edge: Accepted ResolvedRefs"})

		w.asRoles("shop", "infra")
		expect(t, "changes with Roles alone", changesOf(w.apply("ClassUnknown")), nil)
		w.options.IngressClasses, w.options.PublishAddress = []string{"public"}, "edge.example.com"
		expect(t, "changes once the class is named", changesOf(w.apply()), nil)
		expect(t, "address", getGatewayKind[gatewayv1.Gateway](w, "gateways", "infra/edge").Status.Addresses[0].Value, "edge.example.com")
	})
}
