// Package desired turns Kubernetes objects into wanted resources and problems.
//
// Each kind of source is translated into requests, one per host. The requests
// of one namespace for one host merge into a claim. [Translate] gets that far
// from the objects alone; [Translation.Resolve] then checks the claims against
// the organisation and the Secrets. Nothing here does I/O.
package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// Controller is the controller name of our IngressClasses and GatewayClasses.
const Controller = Prefix + "pangolin-sync"

// Source is an object that asks for hosts.
type Source struct {
	metav1.Object
	Kind, APIVersion string
	// Foreign is set when the object is another controller's, and only exposed
	// through us. Its status is not ours to write.
	Foreign bool
}

// ID returns the source's name in plans, such as "Ingress/shop/web".
func (s *Source) ID() string { return s.Kind + "/" + s.GetNamespace() + "/" + s.GetName() }

// Translation is what the objects ask for.
type Translation struct {
	// Sources has the objects that are ours, even if they ask for nothing.
	Sources []*Source
	// NoSign is set when there is neither a source nor a class of ours.
	NoSign bool
	// GatewayClasses and Gateways are those of ours. Routes has others' too, as
	// one that has left us may still carry our status.
	GatewayClasses []*GatewayClass
	Gateways       []*Gateway
	Routes         []*Route

	config   *Config
	listed   source.Scope
	services map[types.NamespacedName]*corev1.Service
	requests map[claimKey][]*request
	claims   []*claim
	problems []plan.Problem
	doubts   []doubt
	// neighbours has the objects that we do not publish, by host.
	neighbours map[string][]*Source
	// otherClasses counts the Ingresses that are not ours, by class.
	otherClasses map[string]int
	otherRoutes  int
}

// SourcesByID indexes the sources by [Source.ID].
func (t *Translation) SourcesByID() map[string]*Source {
	sources := make(map[string]*Source, len(t.Sources))
	for _, s := range t.Sources {
		sources[s.ID()] = s
	}
	return sources
}

type claimKey struct{ key, namespace string }

// request is what one source asks of one host or port.
type request struct {
	source   *Source
	key      string
	settings *settings
	routes   []route
	// broken is set once an error is reported; it holds the host.
	broken bool
}

// Translate reads all sources. The configuration must have passed its Check.
func Translate(objects *source.Objects, config *Config) *Translation {
	t := &Translation{
		config:       config,
		services:     make(map[types.NamespacedName]*corev1.Service, len(objects.Services)),
		requests:     map[claimKey][]*request{},
		listed:       objects.Listed,
		neighbours:   map[string][]*Source{},
		otherClasses: map[string]int{},
		NoSign:       true,
	}
	for _, service := range objects.Services {
		t.services[types.NamespacedName{Namespace: service.Namespace, Name: service.Name}] = service
	}

	t.ingresses(objects)
	if config.GatewayAPI {
		t.gatewayAPI(objects)
	}
	if config.LoadBalancers {
		t.loadBalancers(objects.Services)
	}

	if len(t.Sources) > 0 {
		t.NoSign = false
	} else {
		t.reportNothingSelected()
	}
	for _, key := range slices.SortedFunc(maps.Keys(t.requests), func(a, b claimKey) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.namespace, b.namespace))
	}) {
		t.claims = append(t.claims, t.merge(t.requests[key]))
	}
	t.requests, t.services, t.neighbours = nil, nil, nil
	return t
}

// request returns the source's request for a key, starting it if need be.
// Faults are the source's own, which hold every host that it asks for.
func (t *Translation) request(s *Source, key string, settings *settings, faults []error) *request {
	at := claimKey{key, s.GetNamespace()}
	if i := slices.IndexFunc(t.requests[at], func(r *request) bool { return r.source == s }); i >= 0 {
		return t.requests[at][i]
	}
	r := &request{source: s, key: key, settings: settings}
	t.requests[at] = append(t.requests[at], r)
	for _, fault := range faults {
		t.fail(r, reason.InvalidAnnotation, fault)
	}
	if err := checkNamespace(s.GetNamespace()); err != nil {
		t.fail(r, reason.InvalidSource, err)
	}
	return r
}

// fail reports an error, and holds the request's host.
func (t *Translation) fail(r *request, reason string, err error) {
	r.broken = true
	t.report(plan.Error, r.source, r.key, reason, err.Error())
}

func (t *Translation) warn(r *request, reason, format string, args ...any) {
	t.report(plan.Warning, r.source, r.key, reason, fmt.Sprintf(format, args...))
}

func (t *Translation) report(severity plan.Severity, s *Source, key, reason, message string) {
	t.problems = append(t.problems, plan.Problem{
		Severity: severity, Reason: reason, Source: s.ID(), Key: key, Message: message, Namespace: s.GetNamespace()})
}
