// Package request is the vocabulary that all kinds of source share.
//
// A [Source] makes one [Request] for each host or port. The package for a kind
// of source takes the objects and an [Env], and returns a [Set].
package request

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/routing"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/valid"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// Controller is the controller name in pangolin-sync's IngressClasses and GatewayClasses.
const Controller = source.Controller

// Source is an object that asks for hosts or ports.
type Source struct {
	metav1.Object
	Kind, APIVersion string
	// Foreign is set when the object belongs to another controller, which
	// writes its status.
	Foreign bool
	// Implied is set when an upstream's gateways or ingress-classes select the
	// object, and it has no expose annotation.
	Implied bool
	// Settings is nil if the object's annotations were not needed.
	Settings *annotation.Settings
}

// ID returns the source's name in plans, such as "Ingress/shop/web".
func (s *Source) ID() string {
	if s.Kind == KindNetwork {
		return s.Kind + "/" + s.GetName()
	}
	return s.Kind + "/" + s.GetNamespace() + "/" + s.GetName()
}

// Problem returns a problem of the source. The key is empty if the problem is
// not about one host or port.
func (s *Source) Problem(severity plan.Severity, key, code, message string) plan.Problem {
	return plan.Problem{Severity: severity, Reason: code, Source: s.ID(), Key: key, Message: message, Namespace: s.GetNamespace()}
}

// Skip records that a host of the source is not published. The key is empty if it has none.
func (s *Source) Skip(key, code string) plan.Skip {
	return plan.Skip{Reason: code, Source: s.ID(), Key: key, Namespace: s.GetNamespace()}
}

// IsSolver reports whether cert-manager made an object for an HTTP-01 challenge.
// Such an object is not a source, because Pangolin gets its own certificates.
func IsSolver(object metav1.Object) bool {
	return object.GetLabels()["acme.cert-manager.io/http01-solver"] == "true"
}

// CompareAge puts the older source first. One that is not created yet is the younger.
func CompareAge(a, b *Source) int {
	createdA, createdB := a.GetCreationTimestamp().Time, b.GetCreationTimestamp().Time
	if createdA.IsZero() != createdB.IsZero() {
		return createdB.Compare(createdA)
	}
	return createdA.Compare(createdB)
}

// Key identifies a host or a port.
type Key struct {
	Kind plan.Kind
	// Name is the host, or a text such as "tcp:5432". It is [plan.Resource.Key].
	Name string
	// Protocol and Port are set for a port.
	Protocol string
	Port     int
}

// HostKey returns the key of a host. It escapes colons, so that even an invalid
// host cannot have the name of a port.
func HostKey(host string) Key {
	name := valid.LowerASCII(strings.TrimSuffix(host, "."))
	return Key{Kind: plan.KindHost, Name: strings.ReplaceAll(name, ":", "%3a")}
}

// PortKey returns the key of a port. The protocol is "tcp" or "udp".
func PortKey(protocol string, port int) Key {
	return Key{Kind: plan.KindPort, Name: plan.PortKey(protocol, port), Protocol: protocol, Port: port}
}

// KeyOf returns the key of a resource.
func KeyOf(r *plan.Resource) Key {
	return Key{Kind: r.Kind, Name: r.Key, Protocol: r.Protocol, Port: r.Port}
}

// Distinct returns the keys sorted, and without repeats.
func Distinct(keys []Key) []Key {
	return slices.Compact(slices.SortedFunc(slices.Values(keys), func(a, b Key) int { return cmp.Compare(a.Name, b.Name) }))
}

// IsWildcard reports whether the key is a host such as *.example.com.
func (k Key) IsWildcard() bool { return strings.HasPrefix(k.Name, "*.") }

// Request is what one source asks of one host or port.
type Request struct {
	Source   *Source
	Key      Key
	Routes   []routing.Route
	Problems []plan.Problem
	// Forbidden has the addresses of backends that the source has no permission
	// to use. A held resource that still sends traffic to one is closed.
	Forbidden []string
	// Private is what a private resource leads to, without its sites.
	Private *plan.Private
}

// Settings returns the settings of the request's source.
func (r *Request) Settings() *annotation.Settings { return r.Source.Settings }

// Fail adds an error, which holds the host or port.
func (r *Request) Fail(code string, err error) {
	r.Problems = append(r.Problems, r.Source.Problem(plan.Error, r.Key.Name, code, err.Error()))
}

// Warn adds a warning.
func (r *Request) Warn(code, format string, args ...any) {
	r.Problems = append(r.Problems, r.Source.Problem(plan.Warning, r.Key.Name, code, fmt.Sprintf(format, args...)))
}

// Undecided is a source that may have live resources, but cannot be translated.
// Those resources are held. Unlike a request with an error, it claims no new
// host, because the source may belong to another controller.
type Undecided struct {
	Source *Source
	// Keys are the hosts or ports that the source names.
	Keys []Key
	// MayHave, if set, matches other keys that it could get from an unknown listener.
	MayHave         func(Key) bool
	Reason, Message string
	// IfLive is the problem's severity when a resource is held, and IfNotLive
	// when none is. An empty IfNotLive reports nothing.
	IfLive, IfNotLive plan.Severity
}

// Unpublished is another controller's object, whose hosts an upstream may serve.
type Unpublished struct {
	Source *Source
	Keys   []Key
	// LeftOutOf names the upstream that would publish it, but for expose: "false".
	LeftOutOf string
}

// Set is what some objects ask for.
type Set struct {
	// Sources has the selected objects, even those that ask for nothing.
	Sources     []*Source
	Requests    []*Request
	Undecided   []Undecided
	Unpublished []Unpublished
	Skipped     []plan.Skip
	// Problems has those that belong to no request.
	Problems []plan.Problem
}

// Add adds everything in another set.
func (s *Set) Add(other Set) {
	s.Sources = append(s.Sources, other.Sources...)
	s.Requests = append(s.Requests, other.Requests...)
	s.Undecided = append(s.Undecided, other.Undecided...)
	s.Unpublished = append(s.Unpublished, other.Unpublished...)
	s.Skipped = append(s.Skipped, other.Skipped...)
	s.Problems = append(s.Problems, other.Problems...)
}

// Fail adds an error that is about a whole source.
func (s *Set) Fail(from *Source, code, message string) {
	s.Problems = append(s.Problems, from.Problem(plan.Error, "", code, message))
}
