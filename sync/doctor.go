package sync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// Verdict is how a check came out.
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

// DiagnoseOptions say what the settings must be good for.
type DiagnoseOptions struct {
	// ReadOnly asks only for what [Syncer.Plan] needs.
	ReadOnly bool
	// Watch and LeaderElect add what [Syncer.Watch] needs.
	Watch, LeaderElect bool
	// As is a Kubernetes user to impersonate, once the API key has been read.
	As string
}

// doctor is one diagnosis. A check that fails leaves its part of the run empty,
// and those that need that part are skipped.
type doctor struct {
	*run
	DiagnoseOptions
	findings []Finding
}

// Diagnose checks the settings, Pangolin and the cluster, as far as it can get.
// It changes nothing, anywhere.
func (s *Syncer) Diagnose(ctx context.Context, options DiagnoseOptions) []Finding {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	d := &doctor{run: &run{Syncer: s}, DiagnoseOptions: options}
	noCluster := d.connectCluster()

	listed := d.checkSettings(ctx) && d.checkPangolin(ctx)
	if d.client != nil {
		defer d.client.Close()
	}
	if d.checkCluster(ctx, noCluster) || len(s.options.Files) > 0 {
		d.checkSources(ctx, listed)
	}
	if d.cluster != nil {
		d.checkRBAC(ctx)
	}
	return d.findings
}

func (d *doctor) find(check string, verdict Verdict, format string, args ...any) {
	d.findings = append(d.findings, Finding{check, verdict, fmt.Sprintf(format, args...)})
}

// fail reports each of the errors that err joins.
func (d *doctor) fail(check string, err error) {
	for _, line := range text.ErrorLines(err) {
		d.find(check, Failed, "%s", line)
	}
}

// checkSettings reports whether there is a client for Pangolin.
func (d *doctor) checkSettings(ctx context.Context) bool {
	o := d.options
	if err := o.require(Publish); err != nil {
		d.fail("settings", err)
	}
	var err error
	switch {
	case o.Pangolin.BaseURL == "" || o.Pangolin.Org == "" || o.Pangolin.Key+o.KeyFile+o.KeySecret == "":
	case o.KeySecret != "" && d.cluster == nil:
		if len(o.Files) == 0 {
			d.find("settings", Failed, "--pangolin-api-key-secret needs a cluster; pass --kubeconfig, or set PANGOLIN_API_KEY instead")
		}
	default:
		if err = d.connectPangolin(ctx); err == nil {
			return true
		}
		d.fail("settings", err)
	}
	d.find("pangolin", Skipped, "it cannot be asked without the settings above")
	return false
}

// checkSources sums up what a plan would say of them. With listed set it holds
// them against the organisation too.
func (d *doctor) checkSources(ctx context.Context, listed bool) {
	if err := d.readSources(ctx); err != nil {
		d.fail("sources", err)
		return
	}
	needs := d.translation.Needs()
	if err := d.readSecrets(ctx, needs.Secrets, false); err != nil {
		d.fail("sources", err)
		return
	}
	var org *desired.Organisation
	if listed {
		var err error
		if d.remote, err = remote.Read(ctx, d.client, remote.Options{Roles: needs.Roles, Users: needs.Users, Concurrency: 1}); err != nil {
			d.fail("sources", err)
			return
		}
		org = d.organisation(d.remote.Live())
	}

	want := d.resolve(org)
	var homeless []string
	others := slices.DeleteFunc(slices.Clone(want.Problems), func(p plan.Problem) bool {
		if p.Reason == reason.UnknownDomain {
			homeless = append(homeless, p.Key)
		}
		return p.Reason == reason.UnknownDomain
	})
	if len(homeless) > 0 {
		d.find("domains", Failed, "no verified domain serves %s; add one in the dashboard, or correct the sources", text.Some(sortedSet(homeless)))
	}
	if listed {
		d.checkAnnotatedSites(want.Wanted)
	}
	asked := fmt.Sprintf("%s, %s", text.Count(len(d.translation.Sources), "source"), text.Count(len(want.Wanted), "host"))
	if len(others) == 0 {
		d.find("sources", Passed, "%s", asked)
		return
	}
	var all plan.Plan
	all.Report(others...) // the errors come first
	first := all.Problems[0]
	d.find("sources", Warned, "%s, %s, which `pangolin-sync plan` lists. The first: %s",
		asked, text.Count(len(all.Problems), "problem"), strings.TrimPrefix(first.Source+": "+first.Message, ": "))
}
