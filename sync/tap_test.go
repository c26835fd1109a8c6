package sync_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	gosync "sync"

	"k8s.io/client-go/rest"
)

// tapCluster sends the world's runs through a proxy, and returns a way to see
// their requests to Kubernetes, as "GET /path?query".
func (w *world) tapCluster() (requests func() []string) {
	w.t.Helper()
	var mu gosync.Mutex
	var seen []string
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(w.kube.Config.Host))(w.t))
	proxy.Transport = must(rest.TransportFor(w.kube.Config))(w.t)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Method+" "+r.URL.RequestURI())
		mu.Unlock()
		proxy.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(server.Close)

	w.options.Kubeconfig = filepath.Join(w.t.TempDir(), "kubeconfig")
	config := fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)
	if err := os.WriteFile(w.options.Kubeconfig, []byte("---\n"+config), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}
