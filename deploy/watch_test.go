package deploy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fetch returns the body of a page on a named port, if it is served.
func (p *pod) fetch(port, path string) (string, bool) {
	response, err := http.Get("http://" + p.addresses[port] + path)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err == nil && response.StatusCode == http.StatusOK
}

func (p *pod) passes(probe *corev1.Probe) bool {
	_, ok := p.fetch(probe.HTTPGet.Port.StrVal, probe.HTTPGet.Path)
	return ok
}

// watch starts the Deployment's Pod, and waits for its probes. stop ends it as a kubelet would.
func (r *release) watch() (p *pod, stop func()) {
	t := r.t
	t.Helper()
	deployment, err := r.Client.AppsV1().Deployments(r.namespace).Get(t.Context(), r.name, metav1.GetOptions{})
	check(t, err)
	p = r.pod(r.namespace, &deployment.Spec.Template)
	finish := start(t, p.Cmd)
	eventually(t, "the probes", func() bool { return p.passes(p.container.LivenessProbe) && p.passes(p.container.ReadinessProbe) })
	return p, func() {
		t.Helper()
		check(t, p.Process.Signal(syscall.SIGTERM))
		wantNoWarning(t, finish().want(t, 0))
	}
}

func TestWatch(t *testing.T) {
	t.Parallel()
	// So long an interval that only a watch can start the later runs.
	for _, values := range []string{
		"{mode: watch, config: {interval: 24h}}",
		"{mode: watch, config: {interval: 24h}, namespaces: [shop]}",
		"{mode: watch, config: {interval: 24h}, gatewayAPI: {enabled: true}, loadBalancerServices: {enabled: true}}",
		"{mode: watch, config: {interval: 24h}, gatewayAPI: {enabled: true}, loadBalancerServices: {enabled: true}, namespaces: [shop]}",
	} {
		t.Run(values, func(t *testing.T) {
			w := newWorld(t)
			w.InstallGatewayAPI(t)
			w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
			r := w.install(values)
			_, stop := r.watch()
			eventually(t, "the first run", func() bool { return w.get("shop", "ingress/web", address) != "" })

			want := []string{"blog", "web"}
			if strings.Contains(values, "gatewayAPI") {
				w.Apply(t, w.gateway())
				eventually(t, "the routes", func() bool { return len(w.published()) == 5 })
				want = []string{":2222", ":5353", "blog", "grpc", "http", "web"}
			}
			w.Apply(t, w.ingress("shop", "blog", "pangolin", ""))
			eventually(t, "the new Ingress", func() bool { return w.get("shop", "ingress/blog", address) != "" })

			if w.get(r.namespace, "lease/pangolin-sync-prod.watch", ".spec.holderIdentity") == "" {
				t.Error("there is no leader")
			}
			stop()
			r.wantState()
			r.wantPermitted("--for=watch", "--leader-elect")
			r.wantSettled(want...)
		})
	}
}

func TestAlertsUseRealMetrics(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
	r := w.install("mode: watch")
	p, stop := r.watch()
	var page string
	eventually(t, "a run's metrics", func() bool {
		page, _ = p.fetch("metrics", "/metrics")
		return strings.Contains(page, `pangolin_sync_last_run_success{owner="prod"} 1`)
	})
	stop()

	dashboard := strings.NewReplacer(`owner=~\"$owner\",`, "", `owner=~\"$owner\"`, "", `\"`, `"`).Replace(readFile(t, "examples/prometheus/grafana-dashboard.json"))
	selectors := regexp.MustCompile(`(pangolin_sync_\w+)(?:\{(.*?)\})?`).FindAllStringSubmatch(readFile(t, "examples/prometheus/alerts.yaml")+dashboard, -1)
	// These need a health check and a tunnel. TestGaugesOfHostsAndSites checks them.
	selectors = slices.DeleteFunc(selectors, func(selector []string) bool {
		return selector[1] == "pangolin_sync_host_healthy" || selector[1] == "pangolin_sync_site_online"
	})
	if len(selectors) == 0 {
		t.Fatal("the alerts name no metric")
	}
	for _, selector := range selectors {
		if !slices.ContainsFunc(strings.Split(page, "\n"), func(line string) bool {
			return strings.HasPrefix(line, selector[1]+"{") && strings.Contains(line, selector[2]) && strings.Contains(line, `owner="prod"`)
		}) {
			t.Errorf("%s matches nothing in\n%s", selector[0], page)
		}
	}
	r.wantSettled("web")
}

func TestCronJobPushesMetrics(t *testing.T) {
	t.Parallel()
	pushes := make(chan string, 10)
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { pushes <- r.URL.Path }))
	t.Cleanup(gateway.Close)
	w := newWorld(t)
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
	r := w.install(fmt.Sprintf("config: {pushgateway-url: %q}", gateway.URL))

	r.sync()
	if len(pushes) == 0 || !strings.Contains(<-pushes, "/owner/prod") {
		t.Error("want a push that is grouped by owner")
	}
	r.wantSettled("web")
}
