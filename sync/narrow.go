package sync

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// checkHostGlobs checks the values of --host.
func checkHostGlobs(globs []string) error { return checkGlobs("--host", globs) }

// checkGlobs checks the values of a flag that selects hosts and ports.
func checkGlobs(flag string, globs []string) error {
	var faults []error
	for _, glob := range globs {
		_, err := path.Match(glob, "")
		if err != nil || glob == "" || strings.ContainsAny(glob, "/ ") {
			faults = append(faults, fmt.Errorf("%s %q is not a host or a pattern; use one like app.example.com, '*.example.com' or tcp:5432", flag, glob))
		}
	}
	return errors.Join(faults...)
}

// covers reports whether a host or port is within --host.
func (o *Options) covers(key string) bool { return len(o.Hosts) == 0 || plan.MatchesAny(o.Hosts, key) }

// dropOutsideHosts removes from a plan what it says about hosts outside --host.
func (o *Options) dropOutsideHosts(p *plan.Plan) {
	if len(o.Hosts) == 0 {
		return
	}
	p.Hosts = slices.DeleteFunc(p.Hosts, func(host plan.Host) bool { return !o.covers(host.Key) })
	p.Shared = slices.DeleteFunc(p.Shared, func(host plan.SharedHost) bool { return !o.covers(host.Key) })
	hasHost := map[string]bool{}
	for _, host := range p.Hosts {
		for _, id := range host.Sources {
			hasHost[id] = true
		}
	}
	p.Problems = slices.DeleteFunc(p.Problems, func(problem plan.Problem) bool {
		if problem.Key != "" {
			return !o.covers(problem.Key)
		}
		// If no host was found, the error of a whole source may be the cause.
		return problem.Source != "" && !hasHost[problem.Source] && len(p.Hosts) > 0
	})
}

// unmatchedGlobs warns of each --host that matches nothing which is wanted, and
// nothing which the owner has.
func (o *Options) unmatchedGlobs(policy plan.Policy, wanted []plan.Wanted, live []*plan.Live) []plan.Problem {
	if len(o.Hosts) == 0 {
		return nil
	}
	var keys []string
	for i := range wanted {
		keys = append(keys, wanted[i].Key)
	}
	for _, host := range hostsOf(policy, live) {
		keys = append(keys, host.Key)
	}
	return o.globsMatchingNoneOf(keys)
}

func (o *Options) globsMatchingNoneOf(keys []string) (problems []plan.Problem) {
	for _, glob := range o.Hosts {
		matches := func(key string) bool { return plan.MatchesAny([]string{glob}, key) }
		if !slices.ContainsFunc(keys, matches) {
			problems = append(problems, warning(reason.NoSuchHost,
				"--host %q matches no host of this run%s; check its spelling, --owner and --namespace", glob, text.Suggest(glob, sortedSet(keys))))
		}
	}
	return problems
}

// sourcesWithinHosts returns a translation with only the sources that have all
// their hosts within --host. A narrowed run knows too little to write the status
// of any other source, or of a Gateway.
func (o *Options) sourcesWithinHosts(all *desired.Translation) *desired.Translation {
	if len(o.Hosts) == 0 || all == nil {
		return all
	}
	inside, outside := map[string]bool{}, map[string]bool{}
	for _, wanted := range all.Resolve(nil, nil).Wanted {
		for _, id := range wanted.Sources {
			if o.covers(wanted.Key) {
				inside[id] = true
			} else {
				outside[id] = true
			}
		}
	}
	isLeftOut := func(source *desired.Source) bool { return !inside[source.ID()] || outside[source.ID()] }
	return &desired.Translation{
		Sources: slices.DeleteFunc(slices.Clone(all.Sources), isLeftOut),
		Routes:  slices.DeleteFunc(slices.Clone(all.Routes), func(route *desired.Route) bool { return isLeftOut(route.Source) }),
	}
}
