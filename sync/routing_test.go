package sync_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

type routingCase struct {
	Rules          []routingRule
	DefaultBackend string
	Requests       []routingRequest
	annotations    []string
}

type routingRule struct{ Path, PathType, Service string }

// routingRequest expects a Service, or none, and Seen if the path is rewritten.
type routingRequest struct{ Path, Expect, Seen string }

func routingCases(t *testing.T) []routingCase {
	var file struct{ Cases []routingCase }
	if err := json.Unmarshal(must(os.ReadFile("../testdata/routing-cases.json"))(t), &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	long := "/" + strings.Repeat("a-long-start/", 6)
	return append(file.Cases,
		routingCase{
			Rules: []routingRule{
				{long + "one", "Prefix", "one"}, {long + "two", "Prefix", "two"}, {long + "one/deeper", "Prefix", "deeper"},
				{long + "three", "Exact", "three"}, {long + "four", "Exact", "four"}, {long + "one", "Exact", "exact"},
			},
			Requests: []routingRequest{
				{long + "one/x", "one", ""}, {long + "two", "two", ""}, {long + "one/deeper/x", "deeper", ""}, {long + "three", "three", ""},
				{long + "four", "four", ""}, {long + "one", "exact", ""}, {long + "four/", "", ""}, {long + "ones", "", ""},
			},
		},
		routingCase{
			Rules:    []routingRule{{"/v1.0", "Prefix", "dot"}, {"/a+b", "Prefix", "plus"}, {"/static/*", "ImplementationSpecific", "star"}},
			Requests: []routingRequest{{"/v1.0/x", "dot", ""}, {"/v1x0", "", ""}, {"/a+b", "plus", ""}, {"/aab", "", ""}, {"/static/x", "star", ""}, {"/statics", "", ""}},
		},
		routingCase{
			annotations: []string{"strip-prefix=true"},
			Rules:       []routingRule{{"/api", "Prefix", "api"}, {"/", "Prefix", "root"}},
			Requests:    []routingRequest{{"/api/users", "api", "/users"}, {"/api", "api", "/"}, {"/apis", "root", ""}},
		},
		routingCase{
			annotations: []string{"rewrite-target=/v2"},
			Rules:       []routingRule{{"/api", "Prefix", "api"}},
			Requests:    []routingRequest{{"/api/users", "api", "/v2/users"}, {"/api", "api", "/v2"}},
		},
		routingCase{
			annotations: []string{"nginx.ingress.kubernetes.io/rewrite-target=/$2"},
			Rules:       []routingRule{{"/app(/|$)(.*)", "ImplementationSpecific", "app"}},
			Requests:    []routingRequest{{"/app/a/b", "app", "/a/b"}, {"/app", "app", "/"}, {"/apps", "", ""}},
		})
}

func (c routingCase) ingress(name, host string) string {
	var paths []string
	for _, r := range c.Rules {
		paths = append(paths, path(r.PathType, r.Path, r.Service))
	}
	spec := "rules: [" + rule(host, paths...) + "]"
	if c.DefaultBackend != "" {
		spec += ", defaultBackend: {service: {name: " + c.DefaultBackend + ", port: {number: 80}}}"
	}
	return ingressOf("routing/"+name, spec, append(c.annotations, "ssl=false")...)
}

// TestPathsRouteAsKubernetesSpecifies asks the stand-in, or with a live server a
// real Traefik. Each host then gets the next one's paths, by an update.
func TestPathsRouteAsKubernetesSpecifies(t *testing.T) {
	t.Parallel()
	cases := routingCases(t)
	host := func(i int) string { return fmt.Sprintf("route-%d.example.com", i) }
	inFiles(t, func(t *testing.T, w *world) {
		for shift := range 2 {
			var manifests []string
			for i := range cases {
				manifests = append(manifests, cases[(i+shift)%len(cases)].ingress(fmt.Sprint("case-", i), host(i)))
			}
			w.write(manifests...)
			w.apply()
			route := routerOf(t, w.env)
			for i := range cases {
				for _, request := range cases[(i+shift)%len(cases)].Requests {
					var want pangolintest.Routed
					if request.Expect != "" {
						want = pangolintest.Routed{Backends: []string{"http://" + request.Expect + ".routing.svc.cluster.local:80"}, Path: request.Path}
					}
					if request.Seen != "" {
						want.Path = request.Seen
					}
					expect(t, host(i)+request.Path, route(host(i), request.Path), want)
				}
			}
		}
	})
}
