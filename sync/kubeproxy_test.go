package sync_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
)

// throughProxy has the world's runs reach the cluster through a proxy, which
// answers a request itself when intercept returns true.
func (w *world) throughProxy(intercept func(http.ResponseWriter, *http.Request) bool) {
	w.t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(w.kube.Config.Host))(w.t))
	proxy.Transport, proxy.ErrorLog = must(rest.TransportFor(w.kube.Config))(w.t), log.New(io.Discard, "", 0)
	listener := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !intercept(rw, r) {
			proxy.ServeHTTP(rw, r)
		}
	}))
	w.t.Cleanup(listener.Close)
	w.options.Kubeconfig = filepath.Join(w.t.TempDir(), "kubeconfig")
	kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: proxy,
  contexts: [{name: proxy, context: {cluster: proxy}}], clusters: [{name: proxy, cluster: {server: %q}}]}`, listener.URL)
	if err := os.WriteFile(w.options.Kubeconfig, []byte("---\n"+kubeconfig), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// allowedOnly has the world's runs use an account with just these ClusterRole
// rules. Each set needs a name of its own, as the API server caches them.
func (w *world) allowedOnly(name, rules string) {
	w.t.Helper()
	w.create(
		fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}", name, rules),
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[1]s, apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]}`, name))
	w.options.Kubeconfig = w.kube.KubeconfigFor(w.t, "default", name)
}
