package desired

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Prefix starts the keys of our annotations.
const Prefix = "pangolin.ingress.k8s.io/"

// settings are a source's annotations, parsed, over their defaults. Copies
// share their lists, so those are replaced and never changed.
type settings struct {
	enabled, ssl, sticky            bool
	name, hostHeader, tlsServerName string
	headers                         []plan.Header
	expose                          *bool
	profile, via                    string

	sso, blocked                 bool
	roles, users, userIDs        []string
	roleIDs                      []int
	skipToIdP                    int //nolint:revive // an identity provider, not an ID
	postAuthPath                 string
	whitelist                    []string
	whitelistEnabled             *bool
	password, pincode, basicAuth string
	allowRanges, denyRanges      []string
	rules                        []plan.Rule
	applyRules                   *bool
	access                       string

	sites                   []string
	protocol, rewriteTarget string
	stripPrefix, useRegex   bool
	// rewriteWhole is set when rewriteTarget stands for the whole path.
	rewriteWhole bool

	checked bool
	health  plan.HealthCheck

	public                   bool
	proxyPort, proxyProtocol int

	// unhonoured has the keys of other controllers' protection.
	unhonoured []string
}

// exposure reads the expose annotation alone, to select a source. A value that
// is no boolean counts as given, so that the error is seen.
func exposure(annotations map[string]string) (expose, given bool) {
	value, given := annotations[Prefix+"expose"]
	expose, err := parseBool(strings.TrimSpace(value))
	return given && (expose || err != nil), given
}

// settingsOf parses a source's annotations. The settings are usable even with
// faults, so that one run finds all that is wrong.
func (c *Config) settingsOf(s *Source) (*settings, []error) {
	annotations := s.GetAnnotations()
	var faults []error
	profile := c.bases[""].profile
	if name, ok := annotations[Prefix+"profile"]; ok {
		profile = strings.TrimSpace(name)
	}
	result, ok := c.bases[profile]
	if !ok {
		result = c.bases[""]
		faults = append(faults, fmt.Errorf("the config file has no profile %q%s", profile, text.Suggest(profile, slices.Collect(maps.Keys(c.Profiles)))))
	}

	keys := slices.Sorted(maps.Keys(annotations))
	via := result.via
	if name, ok := annotations[Prefix+"via"]; ok {
		via = strings.TrimSpace(name)
	}
	faults = append(faults, c.table.foreign(&result, keys, annotations, via != "")...)
	var access []string
	for _, key := range keys {
		name, ours := strings.CutPrefix(key, Prefix)
		if !ours {
			continue
		}
		if err := c.table.set(&result, name, annotations[key]); err != nil {
			faults = append(faults, err)
		} else if c.table.byKey[name].decidesAccess() {
			access = append(access, name)
		}
	}
	if result.access == "dashboard" {
		if access = append(access, foreignRanges(annotations)...); len(access) > 0 {
			faults = append(faults, fmt.Errorf("access: dashboard leaves %s without effect; remove one or the other", strings.Join(access, ", ")))
		}
	} else {
		faults = append(faults, result.accessFaults()...)
	}
	return &result, append(faults, result.faults(s.GetNamespace())...)
}

// rewriteOf returns what strip-prefix or rewrite-target make of a path, as its
// source wrote it. An error reads on from the path's name.
func (s *settings) rewriteOf(match matchKind, path string) (rewrite, error) {
	regex := match == matchRegex || match == matchPattern
	whole := s.rewriteWhole || s.useRegex || regex
	switch {
	case s.stripPrefix:
		return rewrite{mode: rewritePrefix, to: "/"}, nil
	case s.rewriteTarget == "", whole && s.rewriteTarget == path: // ingress-nginx skips this too
		return rewrite{}, nil
	case regex:
		return rewrite{mode: rewriteWhole, to: s.rewriteTarget, groups: true}, nil
	case whole:
		return rewrite{mode: rewriteWhole, to: "/" + strings.TrimLeft(withoutGroups(s.rewriteTarget), "/")}, nil
	case withoutGroups(s.rewriteTarget) != s.rewriteTarget:
		return rewrite{}, errors.New(`has no groups for rewrite-target to use; set use-regex: "true"`)
	}
	return rewrite{mode: rewritePrefix, to: s.rewriteTarget}, nil
}

func isFalse(b *bool) bool { return b != nil && !*b }

// accessFaults finds access settings that cancel each other.
func (s *settings) accessFaults() (faults []error) {
	if len(s.allowRanges) > 0 && slices.ContainsFunc(s.rules, func(r plan.Rule) bool { return r.Action != plan.Deny }) {
		faults = append(faults, errors.New("an allow or pass rule would let addresses past allow-source-range; keep only deny rules, or write the ranges as rules"))
	}
	if len(s.allowRanges)+len(s.denyRanges) > 0 && isFalse(s.applyRules) {
		faults = append(faults, errors.New(`apply-rules: "false" would switch the source ranges off; remove one or the other`))
	}
	if len(s.whitelist) > 0 && isFalse(s.whitelistEnabled) {
		faults = append(faults, errors.New(`email-whitelist-enabled: "false" would switch email-whitelist off; remove one or the other`))
	}
	return faults
}

func (s *settings) faults(namespace string) (faults []error) {
	if s.stripPrefix && s.rewriteTarget != "" {
		faults = append(faults, errors.New("strip-prefix and rewrite-target both rewrite the path; remove one"))
	}
	for _, ref := range []*string{&s.password, &s.pincode, &s.basicAuth} {
		if other, name, ok := strings.Cut(*ref, "/"); ok && other == namespace {
			*ref = name
		} else if ok {
			faults = append(faults, fmt.Errorf("the Secret %s is in another namespace; copy it to %s", *ref, namespace))
		}
	}
	return faults
}
