package sync

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// offlineSites warns of the hosts that nobody can reach, because all their sites
// are offline. Each host that the plan takes offline gets a warning of its own.
// The others share one, since a site may have thousands.
func offlineSites(p *plan.Plan, sites []pangolin.Site) (problems []plan.Problem) {
	offline := offlineSiteNames(sites)
	isOnline := func(site string) bool { return !slices.Contains(offline, site) }

	keysBySites := map[string][]string{}
	for _, host := range p.Hosts {
		var before []string
		if host.Live != nil {
			before = sitesInUse(&host.Live.Resource)
		}
		after := before
		if host.Wanted != nil {
			after = sitesInUse(host.Wanted)
		}
		if len(after) == 0 || slices.ContainsFunc(after, isOnline) || host.State == plan.Unwanted {
			continue
		}
		names := text.Some(after)
		if !slices.ContainsFunc(before, isOnline) {
			keysBySites[names] = append(keysBySites[names], host.Key)
			continue
		}
		problem := warning(reason.SiteOffline,
			"this change takes it offline: it moves from %s to %s, where no site is online; start Newt there first, or check --site", text.Some(before), names)
		problem.Key, problem.Namespace = host.Key, host.Namespace
		for _, source := range host.Sources {
			problem.Source = source
			problems = append(problems, problem)
		}
	}
	for names, keys := range keysBySites {
		problems = append(problems, warning(reason.SiteOffline,
			"offline site: %s. Nobody can reach %s; check that Newt runs and can reach Pangolin", names, text.Some(keys)))
	}
	return problems
}

func offlineSiteNames(sites []pangolin.Site) (names []string) {
	for _, site := range sites {
		if site.Online != nil && !bool(*site.Online) {
			names = append(names, site.NiceID)
		}
	}
	return names
}

// sitesInUse returns the sites that a resource sends visitors through.
func sitesInUse(resource *plan.Resource) (sites []string) {
	if resource.Private != nil && resource.Enabled {
		return resource.Private.Sites
	}
	for _, target := range resource.Targets {
		if resource.Enabled && !target.Disabled {
			sites = append(sites, target.Site)
		}
	}
	return sortedSet(sites)
}
