package desired

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// routeRule is what Pangolin can do of a rule of any kind of route.
type routeRule struct {
	number int
	// routes have no backends yet.
	routes   []route
	backends []gatewayv1.BackendRef
	// Pangolin sets these two for a whole host.
	hostHeader string
	headers    []plan.Header
}

// eachRule translates rules. Leaving out one that fails would hand its requests
// to a broader one, so any error must hold the host.
func eachRule[R any](specs []R, translate func(R) (routeRule, error)) (rules []routeRule, faults []error) {
	if len(specs) == 0 {
		return nil, []error{errors.New("it has no rules; add one with a backend")}
	}
	for i, spec := range specs {
		rule, err := translate(spec)
		if rule.number = i + 1; err != nil {
			faults = append(faults, fmt.Errorf("rule %d %w", rule.number, err))
		} else {
			rules = append(rules, rule)
		}
	}
	return rules, faults
}

func cannot(what string) error {
	return fmt.Errorf("%s, which Pangolin cannot do; remove that, or publish through a gateway that can, with via", what)
}

func portRules[R any](specs []R, backends func(R) []gatewayv1.BackendRef) ([]routeRule, []error) {
	if len(specs) > 1 {
		return nil, []error{errors.New("it has several rules, and a port has nothing to choose one by; put the backends in one")}
	}
	return eachRule(specs, func(spec R) (routeRule, error) {
		return routeRule{routes: []route{{match: matchRest}}, backends: backends(spec)}, nil
	})
}

func httpRule(spec gatewayv1.HTTPRouteRule) (rule routeRule, err error) {
	timeouts := ptr.Deref(spec.Timeouts, gatewayv1.HTTPRouteTimeouts{})
	switch {
	case limits(timeouts.Request) || limits(timeouts.BackendRequest):
		return rule, cannot("has a timeout")
	case spec.Retry != nil:
		return rule, cannot("retries")
	case spec.SessionPersistence != nil:
		return rule, errors.New(`has sessionPersistence, which Pangolin sets per host; use the annotation sticky-session: "true"`)
	}
	for _, ref := range spec.BackendRefs {
		if len(ref.Filters) > 0 {
			return rule, cannot("has a filter on one backend")
		}
		rule.backends = append(rule.backends, ref.BackendRef)
	}
	var rewrite rewrite
	for _, f := range spec.Filters {
		switch {
		case f.Type == gatewayv1.HTTPRouteFilterRequestHeaderModifier && f.RequestHeaderModifier != nil:
			err = rule.modifyHeaders(f.RequestHeaderModifier)
		case f.Type == gatewayv1.HTTPRouteFilterURLRewrite && f.URLRewrite != nil:
			rewrite, err = rule.rewriteURL(f.URLRewrite)
		case f.Type == gatewayv1.HTTPRouteFilterRequestRedirect:
			err = cannot("redirects (HTTP to HTTPS needs no rule)")
		default:
			err = cannot(fmt.Sprintf("has the filter %q", f.Type))
		}
		if err != nil {
			return rule, err
		}
	}
	matches := spec.Matches
	if len(matches) == 0 {
		matches = []gatewayv1.HTTPRouteMatch{{}}
	}
	for _, match := range matches {
		r, err := httpMatch(match)
		if err != nil {
			return rule, err
		}
		if r.rewrite = rewrite; rewrite.mode == rewritePrefix && r.match != matchPrefix {
			return rule, errors.New("has ReplacePrefixMatch, and a match that is no PathPrefix; use ReplaceFullPath")
		}
		rule.routes = append(rule.routes, r)
	}
	return rule, nil
}

// limits reports whether a timeout is set. Zero asks for none, as Pangolin has.
func limits(timeout *gatewayv1.Duration) bool {
	return strings.ContainsAny(string(ptr.Deref(timeout, "")), "123456789")
}

func httpMatch(match gatewayv1.HTTPRouteMatch) (route, error) {
	switch {
	case len(match.Headers) > 0:
		return route{}, cannot("matches on a header")
	case len(match.QueryParams) > 0:
		return route{}, cannot("matches on the query")
	case match.Method != nil:
		return route{}, cannot("matches on the method")
	}
	path := ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{})
	value := ptr.Deref(path.Value, "/")
	switch kind := ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix); kind {
	case gatewayv1.PathMatchExact:
		return route{match: matchExact, path: value}, nil
	case gatewayv1.PathMatchPathPrefix:
		return route{match: matchPrefix, path: value}, nil
	case gatewayv1.PathMatchRegularExpression:
		return route{match: matchPattern, path: value, rank: len(value)}, nil
	default:
		return route{}, fmt.Errorf("has the path type %q; use PathPrefix, Exact or RegularExpression", kind)
	}
}

func (rule *routeRule) modifyHeaders(f *gatewayv1.HTTPHeaderFilter) error {
	if len(f.Add) > 0 {
		return errors.New("adds to a header, and Pangolin can only replace one; use set")
	}
	for _, h := range f.Set {
		rule.headers = append(rule.headers, plan.Header{Name: string(h.Name), Value: h.Value})
	}
	for _, name := range f.Remove {
		rule.headers = append(rule.headers, plan.Header{Name: name}) // Traefik drops a header that is set to nothing
	}
	var err error
	if rule.headers, err = normalHeaders(rule.headers); err != nil {
		return fmt.Errorf("has a bad header: %w", err)
	}
	return nil
}

func (rule *routeRule) rewriteURL(f *gatewayv1.HTTPURLRewriteFilter) (r rewrite, err error) {
	if rule.hostHeader, err = parseHostName(string(ptr.Deref(f.Hostname, ""))); err != nil {
		return r, fmt.Errorf("rewrites the host: %w", err)
	}
	switch p := f.Path; {
	case p == nil:
		return r, nil
	case p.Type == gatewayv1.FullPathHTTPPathModifier && p.ReplaceFullPath != nil:
		r = rewrite{mode: rewriteWhole, to: cmp.Or(*p.ReplaceFullPath, "/")}
	case p.Type == gatewayv1.PrefixMatchHTTPPathModifier && p.ReplacePrefixMatch != nil:
		r = rewrite{mode: rewritePrefix, to: cmp.Or(*p.ReplacePrefixMatch, "/")}
	default:
		return r, errors.New("has an incomplete path rewrite; give ReplaceFullPath or ReplacePrefixMatch with its value")
	}
	if strings.Contains(r.to, "?") {
		return r, cannot("rewrites the query")
	}
	if _, err := parseURLPath(r.to); err != nil {
		return r, fmt.Errorf("rewrites the path: %w", err)
	}
	return r, nil
}

func grpcRule(spec gatewayv1.GRPCRouteRule) (rule routeRule, err error) {
	// But for its matches, it is a part of what an HTTP rule can be.
	asHTTP := gatewayv1.HTTPRouteRule{SessionPersistence: spec.SessionPersistence}
	for _, f := range spec.Filters {
		asHTTP.Filters = append(asHTTP.Filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterType(f.Type), RequestHeaderModifier: f.RequestHeaderModifier})
	}
	for _, ref := range spec.BackendRefs {
		asHTTP.BackendRefs = append(asHTTP.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref.BackendRef, Filters: make([]gatewayv1.HTTPRouteFilter, len(ref.Filters))})
	}
	if rule, err = httpRule(asHTTP); err != nil || len(spec.Matches) == 0 {
		return rule, err
	}
	rule.routes = nil
	for _, match := range spec.Matches {
		if len(match.Headers) > 0 {
			return rule, cannot("matches on a header")
		}
		r, err := grpcMatch(ptr.Deref(match.Method, gatewayv1.GRPCMethodMatch{}))
		if err != nil {
			return rule, err
		}
		rule.routes = append(rule.routes, r)
	}
	return rule, nil
}

// grpcMatch relies on a call's path being /service/method.
func grpcMatch(match gatewayv1.GRPCMethodMatch) (route, error) {
	service, method := ptr.Deref(match.Service, ""), ptr.Deref(match.Method, "")
	kind := ptr.Deref(match.Type, gatewayv1.GRPCMethodMatchExact)
	exact := kind == gatewayv1.GRPCMethodMatchExact
	switch {
	case !exact && kind != gatewayv1.GRPCMethodMatchRegularExpression:
		return route{}, fmt.Errorf("has the match type %q; use Exact or RegularExpression", kind)
	case service == "" && method == "":
		return route{match: matchPrefix, path: "/"}, nil
	case exact && service != "" && method != "":
		return route{match: matchExact, path: "/" + service + "/" + method}, nil
	}
	// The longer service wins, and then the longer method.
	r := route{match: matchPattern, rank: len(service)*maxPathLength + len(method)}
	for _, name := range []string{service, method} {
		switch _, err := regexp.Compile(name); {
		case name == "":
			r.path += "/[^/]+"
		case exact:
			r.path += "/" + regexp.QuoteMeta(name)
		case err != nil:
			return r, fmt.Errorf("has a match that is not an RE2 regular expression (%w); correct it", err)
		default:
			r.path += "/(?:" + withoutAnchors(name) + ")"
		}
	}
	return r, nil
}

// takeHostWide adds to the settings what the rules' filters ask of the host.
func (s *settings) takeHostWide(rules []routeRule) error {
	if len(rules) == 0 {
		return nil
	}
	first := rules[0]
	for _, rule := range rules[1:] {
		if rule.hostHeader != first.hostHeader || !slices.Equal(rule.headers, first.headers) {
			return fmt.Errorf("rules %d and %d differ in their request headers or rewritten hostname, which Pangolin sets per host; make them agree, or use two hosts",
				first.number, rule.number)
		}
	}
	s.hostHeader = cmp.Or(first.hostHeader, s.hostHeader)
	// A filter says more about this route than an annotation or a default does.
	kept := filter(s.headers, func(h plan.Header) bool {
		return !slices.ContainsFunc(first.headers, func(other plan.Header) bool { return strings.EqualFold(h.Name, other.Name) })
	})
	var err error
	s.headers, err = normalHeaders(append(kept, first.headers...))
	return err
}
