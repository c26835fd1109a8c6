package sync_test

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

// BenchmarkPrivateAgainstTheFloor compares whole runs for private Services, from a
// real API server to a live Pangolin, with the bare calls that create the same resources.
func BenchmarkPrivateAgainstTheFloor(b *testing.B) {
	const services = 200
	env := &pangolintest.Env{
		URL: os.Getenv("PANGOLIN_TEST_URL"), Org: os.Getenv("PANGOLIN_TEST_ORG"), Key: os.Getenv("PANGOLIN_TEST_KEY"), Sites: []string{"bench-newt"},
	}
	if env.URL == "" {
		b.Skip("needs a live Pangolin; see docs/development.md")
	}
	if len(newWorld(b, env).privateLines()) > 0 {
		b.Fatalf("the organisation %s has private resources, and this deletes all that it finds; give it an empty one", env.Org)
	}
	site := env.AddNewtSite(b, env.Sites[0])
	defer env.Call(b, http.MethodDelete, fmt.Sprint("/site/", site), nil)

	binary, totals := buildBinary(b), map[string]float64{}
	for b.Loop() {
		w := clusterWorld(b, env)
		manifests := make([]string, services)
		for i := range manifests {
			manifests[i] = privateServiceOf(fmt.Sprint("fleet/db-", i), "clusterIP: None, ports: [{port: 5432}]")
		}
		w.create(manifests...)
		totals["floor-s"] += w.privateFloor(services, site).Seconds()
		w.emptyPrivate()
		for _, run := range [][]string{{"first", "--refresh=rolling"}, {"quiet", "--refresh=rolling"}, {"full"}} {
			cost := w.exec(b, binary, append([]string{"apply", "--auto-approve", "--log-level=debug"}, run[1:]...)...)
			totals[run[0]+"-s"] += cost.wall.Seconds()
			totals[run[0]+"-requests"] += float64(cost.requests)
		}
		w.emptyPrivate()
	}
	for unit, total := range totals {
		b.ReportMetric(total/float64(b.N), unit)
	}
	b.ReportMetric(totals["first-s"]/totals["floor-s"], "first/floor")
}

// privateFloor creates the resources with one call each, as many at once as a run does.
func (w *world) privateFloor(n, site int) time.Duration {
	start := time.Now()
	var group errgroup.Group
	group.SetLimit(w.options.Concurrency)
	for i := range n {
		group.Go(func() error {
			name := fmt.Sprint("floor-", i)
			_, err := w.api.CreatePrivateResource(w.t.Context(), pangolin.PrivateResource{
				NiceID: name, Name: name, Mode: "host", Destination: name + ".fleet.svc.cluster.local", Alias: name + ".internal",
				TCPPorts: "5432", DisableICMP: true, SiteIDs: []int{site},
			}, pangolin.Grants{})
			return err
		})
	}
	must(0, group.Wait())(w.t)
	return time.Since(start)
}

func (w *world) emptyPrivate() {
	for _, row := range must(w.api.PrivateResources(w.t.Context()))(w.t) {
		must(0, w.api.DeletePrivateResource(w.t.Context(), row.ID))(w.t)
	}
}
