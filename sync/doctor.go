package sync

import (
	"context"
	"errors"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/doctor"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
	"github.com/pangolinsync/pangolin-sync/sync/internal/tunnel"
)

// Verdict is the result of a check.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "ok"
	Warned  Verdict = "warning"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped" // it could not be checked
)

// Finding is one result of [Syncer.Diagnose]. A check may have several.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	// Message has the fix, if one is needed.
	Message string `json:"message"`
}

// DiagnoseOptions say which command's needs are checked.
type DiagnoseOptions struct {
	// ReadOnly asks only for what [Syncer.Plan] needs.
	ReadOnly bool
	// Watch and LeaderElect add what [Syncer.Watch] needs.
	Watch, LeaderElect bool
	// As is a Kubernetes user to impersonate, once the API key has been read.
	As string
}

// Diagnose checks the settings, Pangolin and the cluster, as far as it can get.
// It changes nothing, anywhere.
func (s *Syncer) Diagnose(ctx context.Context, options DiagnoseOptions) []Finding {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	o, report := &s.options, &doctor.Report{}
	side, kubeErr := s.connectKube()

	api := doctor.Pangolin{Report: report, Org: o.Pangolin.Org, Owner: o.Owner, Sites: o.Sites, Tunnels: o.tunnelSettings(), ReadOnly: options.ReadOnly}
	api.Client = s.diagnoseSettings(ctx, report, side.cluster)
	apiWorks := false
	if api.Client != nil {
		defer api.Client.Close()
		apiWorks = api.Check(ctx)
	}

	if apiWorks {
		diagnoseTunnels(ctx, api, side.store)
	}

	if kubeErr == nil && side.cluster != nil && options.As != "" {
		side, kubeErr = s.impersonate(side.cluster, options.As)
	}
	cluster := doctor.Cluster{
		Report: report, Cluster: side.cluster, Store: side.store, User: options.As, Namespaces: o.Namespaces,
		GatewayAPI: o.GatewayAPI, LoadBalancers: o.LoadBalancers, WriteResourceID: o.WriteResourceID,
		Gateways: s.config.UpstreamGateways(),
		ReadOnly: options.ReadOnly, Watch: options.Watch, LeaderElect: options.LeaderElect,
	}
	if o.keepsSites() {
		cluster.NewtSecret = tunnel.Secret{Store: side.store}.Name()
	}
	switch {
	case len(o.Files) > 0:
		report.Add("cluster", doctor.Skipped, "-f never contacts one")
		s.diagnoseSources(ctx, side.reader, api, apiWorks)
	case errors.Is(kubeErr, kube.ErrNoCluster) && options.As == "" && !options.Watch:
		report.Add("cluster", doctor.Skipped, "%v", kubeErr)
	case kubeErr != nil:
		report.Fail("cluster", kubeErr)
	case cluster.Check(ctx):
		needs := s.diagnoseSources(ctx, side.reader, api, apiWorks)
		cluster.CheckRBAC(ctx, needs.Secrets)
	}

	findings := make([]Finding, len(report.Findings))
	for i, finding := range report.Findings {
		findings[i] = Finding{Check: finding.Check, Verdict: Verdict(finding.Verdict), Message: finding.Message}
	}
	return findings
}

func (s *Syncer) impersonate(cluster *kube.Cluster, user string) (kubeSide, error) {
	cluster, err := cluster.As(user)
	if err != nil {
		return kubeSide{}, err
	}
	return s.sideOf(cluster), nil
}

// diagnoseSettings returns a client for Pangolin, or nil if the settings allow none.
func (s *Syncer) diagnoseSettings(ctx context.Context, report *doctor.Report, cluster *kube.Cluster) *pangolin.Client {
	o := &s.options
	if err := o.require(Publish); err != nil {
		report.Fail("settings", err)
	}
	switch {
	case o.Pangolin.BaseURL == "" || o.Pangolin.Org == "" || o.Pangolin.Key+o.KeyFile+o.KeySecret == "":
	case o.KeySecret != "" && cluster == nil:
		if len(o.Files) == 0 {
			report.Add("settings", doctor.Failed, "--pangolin-api-key-secret needs a cluster; pass --kubeconfig, or set PANGOLIN_API_KEY instead")
		}
	default:
		client, _, err := s.connectPangolin(ctx, cluster)
		if err == nil {
			return client
		}
		report.Fail("settings", err)
	}
	report.Add("pangolin", doctor.Skipped, "it is checked once the settings above are fixed")
	return nil
}

func diagnoseTunnels(ctx context.Context, api doctor.Pangolin, store state.Store) {
	if len(api.Tunnels.Domains) > 0 {
		api.CheckDNS(ctx)
	}
	if api.Tunnels.Replicas > 0 {
		api.CheckNewt(ctx, tunnel.Secret{Store: store})
	}
}

// diagnoseSources sums up what a plan would say of the sources, and returns what
// they need. If the API works, it also checks them against the organisation.
func (s *Syncer) diagnoseSources(ctx context.Context, reader input.Reader, api doctor.Pangolin, apiWorks bool) desired.Needs {
	sources, err := input.Read(ctx, reader, s.config)
	if err != nil {
		api.Fail("sources", err)
		return sources.Needs
	}
	var organisation *desired.Organisation
	if apiWorks {
		r := run{Syncer: s, client: api.Client}
		org, err := r.readPangolin(ctx, sources.Needs)
		if err != nil {
			api.Fail("sources", err)
			return sources.Needs
		}
		api.CheckPrivate(ctx, sources.Needs)
		denied, err := r.readPrivate(ctx, org, sources.Needs, state.Ledger{})
		if err != nil {
			api.Fail("sources", err)
			return sources.Needs
		}
		org.SetSites(tunnel.WithMissing(api.Tunnels, org.Sites, org.Domains))
		organisation = r.organisation(org, org.Live(), denied)
	}
	want := s.resolve(sources, organisation)
	api.CheckDomainsOf(want)
	if apiWorks {
		api.CheckSitesOf(want.Wanted, organisation.Sites)
	}
	api.CheckSources(len(sources.Translation.Sources), want)
	return sources.Needs
}
