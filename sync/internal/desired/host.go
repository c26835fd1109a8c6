package desired

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// hostKey returns a host in normal form. A colon is what marks the key of a
// port, so no host, however wrong, gets to have one.
func hostKey(host string) string {
	return strings.ReplaceAll(lowerASCII(strings.TrimSuffix(host, ".")), ":", "%3a")
}

// hostRequest is [Translation.request] for a host, which it checks.
func (t *Translation) hostRequest(s *Source, host string, settings *settings, faults []error) *request {
	key := hostKey(host)
	r := t.request(s, key, settings, faults)
	name := strings.TrimPrefix(key, "*.")
	_, invalid := parseHostName(name)
	if _, err := netip.ParseAddr(name); err == nil || invalid != nil || name == "" {
		t.fail(r, reason.InvalidHost, fmt.Errorf("%q is not a host name; use one like app.example.com, in ASCII and with no port", host))
	} else if len(t.config.AllowedHosts) > 0 && !plan.MatchesAny(t.config.AllowedHosts, key) {
		t.fail(r, reason.HostNotAllowed, fmt.Errorf("the host is outside --allowed-hosts (%s); use another", strings.Join(t.config.AllowedHosts, ",")))
	} else if excluded := exclusion(t.config.ExcludedHosts, key); excluded != "" {
		t.fail(r, reason.HostNotAllowed, fmt.Errorf("--excluded-hosts has %s; use another host", excluded))
	}
	if keys := idleHealthKeys(s.GetAnnotations()); !settings.checked && len(keys) > 0 {
		t.warn(r, reason.HealthCheckOff, `%s has no effect without healthcheck-enabled: "true"`, strings.Join(keys, ", "))
	}
	if keys := lostFeatures(s.GetAnnotations()); settings.via == "" && len(keys) > 0 {
		t.warn(r, reason.NoEffect, "%s has no effect here; remove it, or publish through ingress-nginx with via", strings.Join(keys, ", "))
	}
	return r
}

// idleHealthKeys returns a source's health check keys, if it lacks the switch.
func idleHealthKeys(annotations map[string]string) (keys []string) {
	if _, decided := annotations[Prefix+"healthcheck-enabled"]; decided {
		return nil
	}
	for key := range annotations {
		if strings.HasPrefix(key, Prefix+"healthcheck-") {
			keys = append(keys, strings.TrimPrefix(key, Prefix))
		}
	}
	slices.Sort(keys)
	return keys
}

// exclusion returns the glob that excludes a host, or any host that it would
// serve as a wildcard.
func exclusion(globs []string, host string) string {
	for _, glob := range globs {
		if plan.MatchesAny([]string{glob}, host) || plan.Covers(host, lowerASCII(glob)) {
			return glob
		}
	}
	return ""
}
