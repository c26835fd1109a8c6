// Package kubetest runs a real kube-apiserver and etcd on loopback, for tests.
//
// Validation, defaulting, RBAC and Pod Security admission are the real ones.
// No controller runs: Pods never start, nothing is garbage collected, and a
// deleted namespace stays Terminating.
//
// A package that uses [Shared] needs
//
//	func TestMain(m *testing.M) { os.Exit(kubetest.Main(m)) }
package kubetest

import (
	"sync"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// Cluster is a running API server, with clients that may do anything.
type Cluster struct {
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Kubeconfig is the path of a kubeconfig with the same rights.
	Kubeconfig string

	dir       string
	processes []*process
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	builtIn   map[objectRef]bool // what the API server made for itself
}

// shared is package state because TestMain has no other way to reach the tests.
var shared struct { //nolint:gochecknoglobals // see above
	once    sync.Once
	inMain  bool
	cluster *Cluster
	err     error
}

// Main runs the tests, then stops the shared cluster if one was started.
func Main(m *testing.M) int {
	shared.inMain = true
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.stop()
	}
	return code
}

// Shared returns the test binary's one cluster, starting it on first use.
// Tests that share it call [Cluster.Reset] first, or keep to a namespace each.
func Shared(tb testing.TB) *Cluster {
	tb.Helper()
	if !shared.inMain {
		tb.Fatal("kubetest.Shared needs a TestMain that calls kubetest.Main")
	}
	etcd, apiServer := Binary(tb, "etcd"), Binary(tb, "kube-apiserver")
	shared.once.Do(func() { shared.cluster, shared.err = start(etcd, apiServer) })
	check(tb, "start the shared cluster", shared.err)
	return shared.cluster
}

// Start returns a cluster of the test's own, which stops when the test ends.
// It takes a few seconds, so prefer [Shared].
func Start(tb testing.TB) *Cluster {
	tb.Helper()
	c, err := start(Binary(tb, "etcd"), Binary(tb, "kube-apiserver"))
	check(tb, "start a cluster", err)
	tb.Cleanup(c.stop)
	return c
}

func check(tb testing.TB, action string, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatalf("kubetest: %s: %v", action, err)
	}
}
