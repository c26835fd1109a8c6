package desired

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
)

// claimKey identifies a claim.
type claimKey struct {
	key       request.Key
	namespace string
}

// claim is everything that one namespace asks of one host or port.
type claim struct {
	key request.Key
	// requests are in the order of their sources' names. They agree on the
	// settings of the whole host, unless the claim has an error.
	requests []*request.Request
	targets  []plan.Target
	// problems includes those of the requests. An error holds the claim.
	problems []plan.Problem
}

func (c *claim) settings() *annotation.Settings { return c.requests[0].Settings() }
func (c *claim) namespace() string              { return c.requests[0].Source.GetNamespace() }
func (c *claim) held() bool                     { return hasError(c.problems) }

// fail adds an error for each of the claim's sources.
func (c *claim) fail(code string, err error) {
	for _, r := range c.requests {
		c.report(plan.Error, r.Source, code, err.Error())
	}
}

// warn adds a warning for the first of the claim's sources.
func (c *claim) warn(code, format string, args ...any) {
	c.report(plan.Warning, c.requests[0].Source, code, fmt.Sprintf(format, args...))
}

func (c *claim) report(severity plan.Severity, s *Source, code, message string) {
	c.problems = append(c.problems, s.Problem(severity, c.key.Name, code, message))
}

// claimsOf merges the requests into claims, sorted by key and namespace.
func claimsOf(set request.Set, config *Config) (claims []*claim) {
	groups := map[claimKey][]*request.Request{}
	for _, r := range set.Requests {
		at := claimKey{r.Key, r.Source.GetNamespace()}
		groups[at] = append(groups[at], r)
	}
	unpublished := map[string][]*Source{}
	for _, object := range set.Unpublished {
		for _, key := range object.Keys {
			unpublished[key.Name] = append(unpublished[key.Name], object.Source)
		}
	}
	for _, requests := range groups {
		c := merge(requests, config.Annotations)
		if !c.held() && c.key.Kind == plan.KindHost && c.settings().Via != "" {
			c.checkUpstreamSharing(unpublished)
		}
		claims = append(claims, c)
	}
	slices.SortFunc(claims, func(a, b *claim) int {
		return cmp.Or(cmp.Compare(a.key.Name, b.key.Name), cmp.Compare(a.namespace(), b.namespace()))
	})
	return claims
}

func merge(requests []*request.Request, parser *annotation.Parser) *claim {
	slices.SortFunc(requests, func(a, b *request.Request) int {
		return cmp.Or(cmp.Compare(a.Source.GetName(), b.Source.GetName()), cmp.Compare(a.Source.Kind, b.Source.Kind))
	})
	c := &claim{key: requests[0].Key, requests: requests}
	for _, r := range requests {
		c.problems = append(c.problems, r.Problems...)
	}
	c.problems = append(c.problems, faultsOf(requests)...)
	if c.held() {
		return c
	}
	if c.key.Kind == plan.KindPrivate {
		c.checkPrivateAgreement(parser)
		return c
	}
	targets, err := targetsOf(requests)
	err = cmp.Or(checkAgreement(requests, parser), err)
	switch {
	case err != nil:
		c.fail(reason.Conflict, err)
	case len(targets) == 0:
		c.fail(reason.NoBackend, errors.New("the host has no path and no default backend; add one"))
	}
	c.targets = targets
	return c
}

// checkAgreement returns an error if two requests differ in a setting of the whole host.
func checkAgreement(requests []*request.Request, parser *annotation.Parser) error {
	reference := requests[0]
	for _, r := range requests[1:] {
		if keys := parser.Disagreements(reference.Settings(), r.Settings()); len(keys) > 0 {
			return fmt.Errorf("%s and %s share this host but differ in %s, which Pangolin sets per host; make them agree, or use two hosts",
				reference.Source.ID(), r.Source.ID(), strings.Join(keys, ", "))
		}
		// Only some sources may give a name, so later ones are compared with one that does.
		if reference.Settings().Name == "" && r.Settings().Name != "" {
			reference = r
		}
	}
	return nil
}

// checkUpstreamSharing keeps via from publishing another namespace's host, whose
// paths the upstream would serve too. The older object wins, so that a new one
// cannot hold a host that works.
func (c *claim) checkUpstreamSharing(unpublished map[string][]*Source) {
	others := unpublished[c.key.Name]
	if c.key.IsWildcard() {
		others = slices.Clone(others)
		for host, sources := range unpublished {
			if plan.Covers(c.key.Name, host) {
				others = append(others, sources...)
			}
		}
	}
	oldest := slices.MinFunc(c.requests, func(a, b *request.Request) int { return request.CompareAge(a.Source, b.Source) }).Source
	for _, other := range others {
		switch {
		case other.GetNamespace() == c.namespace():
		case request.CompareAge(oldest, other) < 0:
			c.report(plan.Warning, oldest, reason.SharedHost, other.ID()+" has this host too, so via also publishes its paths")
		default:
			c.fail(reason.HostTaken, fmt.Errorf(
				"%s had this host first, and via would publish its paths; use another host, or expose that object instead", other.ID()))
		}
	}
}
