package sync_test

import (
	"fmt"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin"
)

func portService(id, protocol string, port int, annotations ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: %s, spec: {type: LoadBalancer, "+
		"loadBalancerClass: pangolin.ingress.k8s.io/pangolin, ports: [{port: %d, protocol: %s}]}}", metadata(id, annotations...), port, protocol)
}

func TestSourcesWithErrorsAreClosedOnRequest(t *testing.T) {
	t.Parallel()
	inFiles(t, func(t *testing.T, w *world) {
		const route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: %s,
  spec: {hostnames: [granted.example.com], rules: [{backendRefs: [{name: store, namespace: data, port: 80}]}]}}`
		const grant = `{apiVersion: gateway.networking.k8s.io/v1, kind: ReferenceGrant, metadata: {name: g, namespace: data},
  spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{group: "", kind: Service}]}}`
		granted := fmt.Sprintf(route, metadata("shop/granted", "expose=true"))
		publish := func() {
			w.write(ingress("shop/a", "a.example.com"), ingress("shop/b", "b.example.com"),
				portService("shop/db", "TCP", 35432, "public=true"), granted, service("data/store"), grant)
			w.apply()
		}
		open := func() []bool {
			return []bool{!bool(w.observe("a.example.com").BlockAccess), bool(w.row("b.example.com").Enabled),
				bool(w.row("tcp:35432").Enabled), bool(w.row("granted.example.com").Enabled)}
		}
		publish()
		w.write(ingress("shop/a", "a.example.com", "block-access=true", "rolez=x"), ingress("shop/b", "b.example.com", "enabled=false", "rolez=x"),
			portService("shop/db", "TCP", 35432, "public=false"), granted, service("data/store"))
		w.apply("InvalidAnnotation", "NotPublic", "RefNotPermitted")
		expect(t, "open beside the errors", open(), []bool{false, false, false, false})
		publish()
		expect(t, "open after the repair", open(), []bool{true, true, true, true})
	})
}

func TestAMistypedProxyPortDeletesNothing(t *testing.T) {
	t.Parallel()
	inFiles(t, func(t *testing.T, w *world) {
		first := portService("shop/a", "TCP", 35432, "public=true")
		w.write(first, portService("shop/b", "TCP", 35432, "public=true", "proxy-port=35433"))
		w.apply()
		w.write(first, portService("shop/b", "TCP", 35432, "public=true", "proxy-prot=35433"))
		expect(t, "changes", changesOf(w.apply("DeleteWithheld", "InvalidAnnotation")), nil)
	})
}

func TestAStickyPortIsRepaired(t *testing.T) {
	t.Parallel()
	inFiles(t, func(t *testing.T, w *world) {
		w.options.Defaults = map[string]string{"sticky-session": "true"}
		w.write(portService("shop/a", "TCP", 35432, "public=true", "sticky-session=true"), portService("shop/b", "UDP", 35353, "public=true"))
		w.apply()
		keys := []string{"tcp:35432", "udp:35353"}
		for _, key := range keys {
			w.patch(key, pangolin.Patch{StickySession: new(true)})
		}
		expect(t, "changes", changesOf(w.apply()), []string{"update tcp:35432", "update udp:35353"})
		for _, key := range keys {
			expect(t, "sticky on "+key, must(w.api.Resource(t.Context(), w.id(key)))(t).StickySession, false)
		}

		w.patch(keys[0], pangolin.Patch{StickySession: new(true)})
		w.write(portService("shop/a", "TCP", 35432, "public=true", "rolez=x"), portService("shop/b", "UDP", 35353, "public=true"))
		w.apply("InvalidAnnotation")
		held := must(w.api.Resource(t.Context(), w.id(keys[0])))(t)
		expect(t, "a held port is sticky, and enabled", []pangolin.Flag{held.StickySession, held.Enabled}, []pangolin.Flag{false, true})
	})
}
