package sync

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// checkPangolin reports whether the lists that every run reads could be read.
func (d *doctor) checkPangolin(ctx context.Context) bool {
	rows, err := d.client.Resources(ctx)
	// The server checks these in this order, so one reply speaks for them all.
	fault := faultOf(err)
	for _, step := range [][2]string{
		{"url", d.client.BaseURL() + " is Pangolin's Integration API"},
		{"key", "it is accepted"},
		{"org", "the key belongs to " + d.options.Pangolin.Org},
	} {
		if step[0] == fault {
			d.fail(fault, err)
			d.find("pangolin", Skipped, "its other checks need that fixed first")
			return false
		}
		d.find(step[0], Passed, "%s", step[1])
	}
	if fault == "version" {
		d.fail(fault, err)
		return false
	}
	d.checkActions(ctx, rows)
	sites, domains := d.checkSites(ctx), d.checkDomains(ctx)
	return err == nil && sites && domains
}

// faultOf returns the check that a failure to list resources belongs to.
func faultOf(err error) string {
	failure, ok := errors.AsType[*pangolin.Error](err)
	switch {
	case err == nil || pangolin.Denied(err):
		return ""
	case errors.Is(err, pangolin.ErrTooOld):
		return "version"
	case !ok || failure.Foreign:
		return "url"
	case failure.Status == http.StatusUnauthorized && !strings.Contains(failure.URL, "/api/v1/"): // which is the dashboard's
		return "key"
	case failure.Status == http.StatusForbidden || failure.Status == http.StatusNotFound:
		return "org"
	}
	return "url"
}

func (d *doctor) checkActions(ctx context.Context, rows []pangolin.Row) {
	on := d.rowToProbe(rows)
	missing, unchecked, err := d.client.ProbeActions(ctx, on)
	if err != nil {
		d.fail("actions", err)
		return
	}
	unneeded := func(action string) bool {
		return d.ReadOnly && !strings.HasPrefix(action, "list") && !strings.HasPrefix(action, "get")
	}
	missing, unchecked = slices.DeleteFunc(missing, unneeded), slices.DeleteFunc(unchecked, unneeded)

	// A run does without this one, and 1.19 cannot grant it.
	if i := slices.Index(missing, "getResourcePolicy"); i >= 0 {
		missing = slices.Delete(missing, i, i+1)
		d.find("actions", Warned, "the key lacks getResourcePolicy, so a host's users cannot be read or set; allow it (from Pangolin 1.20 on)")
	}
	if len(missing) > 0 {
		d.find("actions", Failed, "the key lacks %s; allow that in the dashboard, under the organisation's API keys", strings.Join(missing, ", "))
	} else {
		d.find("actions", Passed, "the key has the needed actions that could be checked")
	}
	if len(unchecked) > 0 {
		why := "no harmless request shows whether the key has"
		if on == nil {
			why = "with no resource to ask about, " + why
		}
		d.find("actions", Skipped, "%s %s; look in the dashboard", why, strings.Join(unchecked, ", "))
	}
}

// rowToProbe prefers the owner's resources, and then those with most to ask about.
func (d *doctor) rowToProbe(rows []pangolin.Row) (best *pangolin.Row) {
	most := -1
	for i := range rows {
		row, score := &rows[i], 0
		for _, merit := range []bool{strings.HasPrefix(row.NiceID, "k8s-"+d.options.Owner+"--"), len(row.Targets) > 0, row.Kind() == "http"} {
			if score *= 2; merit {
				score++
			}
		}
		if score > most && slices.Contains([]string{"http", "tcp", "udp"}, row.Kind()) {
			best, most = row, score
		}
	}
	return best
}

// listed reports a list that could not be read, unless checkActions has.
func (d *doctor) listed(check string, err error) bool {
	if pangolin.Denied(err) {
		d.find(check, Skipped, "the key may not list them")
	} else if err != nil {
		d.fail(check, err)
	}
	return err == nil
}

func (d *doctor) checkSites(ctx context.Context) bool {
	sites, err := d.client.Sites(ctx)
	if !d.listed("sites", err) {
		return false
	}
	for _, name := range sortedSet(d.options.Sites) {
		d.checkSite(sites, name)
	}
	return true
}

// checkAnnotatedSites checks those that sources use besides the default ones.
func (d *doctor) checkAnnotatedSites(wanted []plan.Wanted) {
	var names []string
	for i := range wanted {
		for _, target := range wanted[i].Targets {
			if !slices.Contains(d.options.Sites, target.Site) {
				names = append(names, target.Site)
			}
		}
	}
	for _, name := range sortedSet(names) {
		d.checkSite(d.remote.Sites, name)
	}
}

func (d *doctor) checkSite(sites []pangolin.Site, name string) {
	names := make([]string, len(sites))
	for i := range sites {
		names[i] = sites[i].NiceID
	}
	switch i := slices.Index(names, name); {
	case i < 0:
		d.find("sites", Failed, "there is no site %q%s; give --site one of the identifiers %s", name, text.Suggest(name, names), text.Some(names))
	case sites[i].Type == "local":
		d.find("sites", Passed, "%s is a local site, so Pangolin's own server must be able to reach the Services", name)
	case sites[i].Online != nil && !bool(*sites[i].Online):
		d.find("sites", Failed, "%s is offline, so no request gets through it; check that its %s client runs and can reach Pangolin", name, sites[i].Type)
	default:
		d.find("sites", Passed, "%s is online", name)
	}
}

func (d *doctor) checkDomains(ctx context.Context) bool {
	domains, err := d.client.Domains(ctx)
	if !d.listed("domains", err) {
		return false
	}
	var verified, unverified []string
	for _, domain := range domains {
		if domain.Verified {
			verified = append(verified, domain.Name)
		} else {
			unverified = append(unverified, domain.Name)
		}
	}
	if len(verified) > 0 {
		d.find("domains", Passed, "%s", text.Some(verified))
	} else {
		d.find("domains", Failed, "the organisation has no verified domain, so no host can be published; add one in the dashboard")
	}
	if len(unverified) > 0 {
		d.find("domains", Warned, "not verified, and so not used: %s; set the DNS records that the dashboard shows", text.Some(unverified))
	}
	return true
}
