package sync_test

import (
	"fmt"
	"strings"
	"testing"
)

func ingressWithPaths(host string, n, length int) string {
	paths := make([]string, n)
	for i := range paths {
		paths[i] = path("Prefix", fmt.Sprintf("/%03d-%s", i, strings.Repeat("x", length)), "web")
	}
	return ingressOf("shop/large", "rules: ["+rule(host, paths...)+"]", "sso=false")
}

func TestAHostHasUpTo500Paths(t *testing.T) {
	t.Parallel()
	inFiles(t, func(t *testing.T, w *world) {
		host, small := guarded("large"), ingress("shop/small", guarded("small"))
		w.write(ingressWithPaths(host, 501, 1), small)
		mentions(t, show(w.apply("Conflict")), "501 paths, over the limit of 500")
		expect(t, "resources", len(w.rows()), 1)

		// More than one blueprint holds.
		w.write(ingressWithPaths(host, 500, 20), small)
		w.apply()
		expect(t, "targets", len(w.targets(host)), 500)
		if row := w.row(host); !row.Enabled || row.SSO {
			t.Errorf("the host was not opened: enabled %t, SSO %t", row.Enabled, row.SSO)
		}
	})
}

func TestBlueprintsStayUnderTheBodyLimit(t *testing.T) {
	t.Parallel()
	inFiles(t, func(t *testing.T, w *world) {
		var manifests []string
		for i := range 6 {
			manifests = append(manifests, strings.Replace(ingressWithPaths(guarded(fmt.Sprint("long", i)), 6, 4000), "large", fmt.Sprint("long", i), 1))
		}
		w.write(manifests...)
		expect(t, "changes", len(w.apply().Changes), 6)
	})
}
