package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/inspect"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// Pangolin 1.25 added redirects and client certificates. No source can ask for
// them, and no plan shows them, but both change what a host's visitors get.

// unmanagedFeatures warns of the plan's hosts that have one of the two. A failure
// to list the redirects is a warning too, because no change depends on them.
func (r run) unmanagedFeatures(ctx context.Context, org *remote.Remote, p *plan.Plan) (problems []plan.Problem) {
	resources := r.resources(survey{proposal: proposal{plan: p, remote: org}}, func(*plan.Live) bool { return false })
	if err := r.addRedirects(ctx, org, resources); err != nil {
		problems = append(problems, warning(reason.Unmanaged, "could not check the hosts for redirects: %v", err))
	}
	for _, resource := range resources {
		var messages []string
		for _, name := range resource.Redirects {
			messages = append(messages, fmt.Sprintf(
				"the redirect %q answers before this host's block, rules and login; if that is not meant, delete it in the dashboard", name))
		}
		if resource.ClientCertificates {
			messages = append(messages,
				"visitors need a client certificate, which pangolin-sync does not manage; if the resource is replaced or deleted, set that up again in the dashboard")
		}
		for _, message := range messages {
			problems = append(problems, warningOn(resource, reason.Unmanaged, message))
		}
	}
	return problems
}

// addRedirects makes one request, and none on a Pangolin that has no redirects.
// A key that may not list them is no error, since older keys lack that action.
func (r run) addRedirects(ctx context.Context, org *remote.Remote, resources []*inspect.Resource) error {
	mayHaveRedirects := func(resource *inspect.Resource) bool {
		row := rowOf(resource.Live, org)
		return row != nil && row.MTLS.Supported && resource.Live.Kind == plan.KindHost
	}
	hosts := slices.DeleteFunc(slices.Clone(resources), func(resource *inspect.Resource) bool { return !mayHaveRedirects(resource) })
	if len(hosts) == 0 {
		return nil
	}
	redirects, err := r.client.Redirects(ctx)
	if pangolin.Denied(err) {
		return nil
	}
	for _, host := range hosts {
		for _, redirect := range redirects {
			if bool(redirect.Enabled) && redirect.AppliesTo(rowOf(host.Live, org)) {
				host.Redirects = append(host.Redirects, redirect.Name)
			}
		}
	}
	return err
}
