package sync

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// tell writes the outcome on the sources. A failure is only a warning.
func (r *run) tell(ctx context.Context) {
	if r.goal == Destroy {
		if err := r.readBereftSources(ctx); err != nil {
			r.plan.Report(plan.Problem{Severity: plan.Warning, Reason: reason.FeedbackFailed, Message: "could not clear the sources' status: " + err.Error()})
			return
		}
	}
	r.plan.Report(r.cluster.Tell(ctx, cluster.Outcome{
		Translation: r.translation, Plan: r.plan, Address: r.addressOf,
		Namespaces: r.view(), WriteIDs: r.options.WriteResourceID,
	})...)
}

// readBereftSources finds the sources whose last hosts have just been destroyed.
// Others of the same class may be another owner's.
func (r *run) readBereftSources(ctx context.Context) error {
	if err := r.readSources(ctx); err != nil {
		return err
	}
	outcomes := map[string]plan.Status{}
	for _, change := range r.plan.Changes {
		outcomes[change.Before.Identifier] = change.Status
	}
	lost, kept := map[string]bool{}, map[string]bool{}
	for _, wanted := range r.translation.Resolve(nil, nil).Wanted {
		status, ours := outcomes[wanted.Identifier]
		for _, id := range wanted.Sources {
			lost[id], kept[id] = lost[id] || status == plan.Done, kept[id] || ours && status != plan.Done
		}
	}
	r.translation.Sources = slices.DeleteFunc(r.translation.Sources, func(s *desired.Source) bool { return !lost[s.ID()] || kept[s.ID()] })
	return nil
}

// addressOf returns where visitors reach a resource. One with no targets is
// taken to be on the default sites.
func (r *run) addressOf(live *plan.Live) string {
	if r.options.PublishAddress != "" {
		return r.options.PublishAddress
	}
	var endpoints []string
	for _, site := range r.remote.Sites {
		used := slices.ContainsFunc(live.Targets, func(t plan.Target) bool { return t.Site == site.NiceID })
		if !used && (len(live.Targets) > 0 || !slices.Contains(r.options.Sites, site.NiceID)) {
			continue
		}
		endpoint := strings.ToLower(site.Endpoint)
		if host, _, err := net.SplitHostPort(endpoint); err == nil {
			endpoint = host
		}
		if isAddress(endpoint) {
			endpoints = append(endpoints, endpoint)
		}
	}
	if len(endpoints) == 0 {
		return r.client.Host()
	}
	return slices.Min(endpoints)
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || text != "" && len(validation.IsDNS1123Subdomain(text)) == 0
}
