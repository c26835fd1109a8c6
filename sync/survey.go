package sync

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/inspect"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// survey is what explain and status read: the organisation, and the sources if
// they can be read.
type survey struct {
	// proposal has only its remote and an empty plan if the sources were not read.
	proposal
	// withoutSources says why the sources were not read, if so.
	withoutSources error
}

var errSourcesNotConfigured = errors.New("they need --owner, --site, and a cluster or -f")

// startSurvey connects and surveys, then calls use. Unlike a plan it goes on with
// no cluster, because people ask these questions when things are broken.
func (s *Syncer) startSurvey(ctx context.Context, use func(context.Context, run, survey) error) error {
	// Like a destroy, a survey needs no site. It needs no owner either.
	anyOwner := s.options
	anyOwner.Owner = "any"
	if err := anyOwner.require(Destroy); err != nil {
		return err
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	side, kubeErr := s.connectKube()
	if kubeErr != nil && s.options.KeySecret != "" {
		return kubeErr
	}
	client, apiKey, err := s.connectPangolin(ctx, side.cluster)
	if err != nil {
		return err
	}
	defer client.Close()

	r := run{Syncer: s, kubeSide: side, goal: Publish, client: client, apiKey: apiKey}
	found, err := r.survey(ctx, kubeErr)
	if err == nil {
		err = use(ctx, r, found)
	}
	return withCause(ctx, err)
}

func (r run) survey(ctx context.Context, kubeErr error) (survey, error) {
	withoutSources := kubeErr
	if errors.Is(kubeErr, kube.ErrNoCluster) || r.options.require(Publish) != nil {
		withoutSources = errSourcesNotConfigured
	}
	if withoutSources == nil {
		proposed, err := r.proposeReadOnly(ctx)
		_, fromPangolin := errors.AsType[*pangolin.Error](err)
		if err == nil {
			return survey{proposal: proposed}, r.readAnyPrivate(ctx, proposed.remote)
		}
		if fromPangolin || len(r.options.Files) > 0 {
			return survey{proposal: proposed}, err
		}
		withoutSources = err
	}
	org, err := r.readPangolin(ctx, desired.Needs{})
	if err == nil {
		err = r.readAnyPrivate(ctx, org)
	}
	return survey{proposal: proposal{remote: org, plan: &plan.Plan{}}, withoutSources: withoutSources}, err
}

func (r run) proposeReadOnly(ctx context.Context) (proposal, error) {
	ledger, err := r.store.LoadLedger(ctx, r.options.Pangolin.Org)
	if err != nil && !errors.Is(err, state.ErrUnavailable) {
		return proposal{}, err
	}
	return r.propose(ctx, ledger)
}

// resources returns the plan's hosts, and the other live resources that keep
// accepts. They are sorted by key.
func (r run) resources(found survey, keep func(*plan.Live) bool) (resources []*inspect.Resource) {
	planned := map[plan.Ref]bool{}
	for _, host := range found.plan.Hosts {
		resource := &inspect.Resource{Host: host, Owner: cmp.Or(host.Holder, r.options.Owner)}
		if host.Live != nil {
			planned[host.Live.Ref()] = true
			// A plan skips the details of the others, or reads only some.
			resource.Detailed = host.State == plan.InSync && !host.Wanted.Access.Dashboard && !r.options.Rolling
		}
		resources = append(resources, resource)
	}
	for _, live := range found.remote.Live() {
		if !planned[live.Ref()] && keep(live) {
			owner, namespace := live.Owner()
			resources = append(resources, &inspect.Resource{Host: plan.Host{Key: live.Key, Namespace: namespace, Live: live}, Owner: owner})
		}
	}
	for _, resource := range resources {
		addRow(resource, found.remote)
	}
	slices.SortStableFunc(resources, func(a, b *inspect.Resource) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Namespace, b.Namespace), idOf(a)-idOf(b))
	})
	return resources
}

func idOf(resource *inspect.Resource) int {
	if resource.Live == nil {
		return 0
	}
	return resource.Live.ID
}

// rowOf returns the list row of a host or a port, and nil for anything else.
func rowOf(live *plan.Live, org *remote.Remote) *pangolin.Row {
	if live == nil || live.Kind != plan.KindHost && live.Kind != plan.KindPort {
		return nil
	}
	return org.Row(live.ID)
}

// addRow adds what Pangolin's list shows and the plan's model leaves out.
func addRow(resource *inspect.Resource, org *remote.Remote) {
	row := rowOf(resource.Live, org)
	if row == nil {
		return
	}
	resource.ClientCertificates = bool(row.MTLS.Value)
	if resource.Live.Unsupported {
		resource.Unknown = "pangolin-sync does not know resources of the mode " + row.Kind()
	}
	resource.Health = map[inspect.Backend]string{}
	for _, target := range row.Targets {
		backend := inspect.Backend{Site: target.SiteNiceID, Host: target.IP, Port: target.Port}
		if bool(target.Checked) && resource.Health[backend] != "healthy" {
			resource.Health[backend] = target.Health
		}
	}
}

// addDetails reads the details of the live resources that lack them.
func addDetails(ctx context.Context, org *remote.Remote, resources []*inspect.Resource) error {
	asListed := map[plan.Ref]*plan.Live{}
	for _, live := range org.Live() {
		asListed[live.Ref()] = live
	}
	var lacking []*inspect.Resource
	var pairs []plan.Pair
	for _, resource := range resources {
		isPrivate := resource.Live != nil && resource.Live.Kind == plan.KindPrivate
		if !resource.Detailed && (isPrivate || rowOf(resource.Live, org) != nil && !resource.Live.Unsupported) {
			lacking = append(lacking, resource)
			// With nothing wanted, only the lists that are switched on are read.
			pairs = append(pairs, plan.Pair{Wanted: &plan.Wanted{}, Live: new(*asListed[resource.Live.Ref()])})
		}
	}
	pairs, _, err := readDetails(ctx, org, pairs)
	if err != nil {
		return err
	}
	for i, resource := range lacking {
		resource.Live, resource.Detailed = pairs[i].Live, true
		if resource.Live.Locked != "" {
			resource.Unknown = "a shared policy decides its access"
		}
	}
	return nil
}

// onlineSites says of each site with a tunnel whether it is online.
func onlineSites(sites []pangolin.Site) map[string]bool {
	online := map[string]bool{}
	for _, site := range sites {
		if site.Online != nil {
			online[site.NiceID] = bool(*site.Online)
		}
	}
	return online
}
