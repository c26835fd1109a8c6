// Package policy enforces the limits that no source can override.
//
// It checks finished resources, and not annotations, so every kind of source
// and every default is covered. It does no I/O.
package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
)

// Config is the policy as the config file has it.
type Config struct {
	// Deny comes before the rules of every host.
	Deny []DenyRule `json:"deny"`
	// Namespaces are tried in order, and the first entry that matches decides.
	Namespaces []NamespaceLimits `json:"namespaces"`
}

// DenyRule refuses the visitors that it matches.
type DenyRule struct {
	Match string `json:"match"`
	Value string `json:"value"`
}

// NamespaceLimits says what some namespaces may publish.
type NamespaceLimits struct {
	// Names has globs of namespaces.
	Names []string `json:"names"`
	// Hosts has globs of hosts, in which {namespace} stands for the namespace.
	// Nil allows every host, and an empty list allows none.
	Hosts []string `json:"hosts"`
	// Public, if false, forbids all that admits a visitor with no login.
	Public *bool `json:"public"`
	// Share, if false, forbids share-with and join. Nil means the same as Public.
	Share *bool `json:"share"`
}

const (
	namespaceVariable = "{namespace}"
	maxDenyRules      = 1000
)

// Policy is a checked [Config]. The zero value has no limits.
type Policy struct {
	deny    []plan.Rule
	entries []entry
}

// entry is one item of [Config.Namespaces].
type entry struct {
	NamespaceLimits
	// name tells a reader of an error where to find the entry.
	name string
}

// New checks a config, and returns all its faults.
func New(config Config) (*Policy, error) {
	var p Policy
	var faults []error
	if len(config.Deny) > maxDenyRules {
		return nil, fmt.Errorf("policy.deny has %d entries, and the limit is %d; merge some ranges", len(config.Deny), maxDenyRules)
	}
	for i, deny := range config.Deny {
		rule, err := annotation.ParseRule(plan.Deny, deny.Match, deny.Value)
		if rule.Match == "method" {
			err = errors.New("a method cannot be denied here, because servers before 1.24 would refuse it for every host")
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("policy.deny[%d]: %w; write an entry like {match: cidr, value: 198.51.100.0/24}", i, err))
		} else if !slices.Contains(p.deny, rule) {
			p.deny = append(p.deny, rule)
		}
	}
	for i, limits := range config.Namespaces {
		e := entry{limits, fmt.Sprintf("policy.namespaces[%d] (%s)", i, strings.Join(limits.Names, ", "))}
		if err := limits.checkGlobs(); err != nil {
			faults = append(faults, fmt.Errorf("policy.namespaces[%d]: %w", i, err))
		}
		p.entries = append(p.entries, e)
	}
	return &p, errors.Join(faults...)
}

func (e NamespaceLimits) checkGlobs() error {
	if len(e.Names) == 0 {
		return errors.New(`names is empty; list namespaces or globs, such as ["team-*"]`)
	}
	for _, name := range e.Names {
		if !isGlob(name, "") {
			return fmt.Errorf(`%q in names is not a namespace or a glob; write it like "team-*"`, name)
		}
	}
	for _, host := range e.Hosts {
		if !isGlob(strings.ReplaceAll(host, namespaceVariable, "x"), ".") {
			return fmt.Errorf(`%q in hosts is not a host or a glob; write it like "*.%s.example.com"`, host, namespaceVariable)
		}
	}
	return nil
}

// unreachableNames warns of the names that an earlier entry always matches first.
func (p *Policy) unreachableNames() (warnings []plan.Problem) {
	for i := range p.entries {
		for _, name := range p.entries[i].Names {
			// If stars are the only wildcards, a glob that matches the text of
			// another also matches all that the other does.
			first := p.entryFor(name)
			if first != nil && first != &p.entries[i] && !strings.ContainsAny(name+strings.Join(first.Names, ""), "?[") {
				warnings = append(warnings, plan.Problem{Severity: plan.Warning, Reason: reason.NoEffect, Message: fmt.Sprintf(
					"%q in policy.namespaces[%d] has no effect, because %s matches first; change the order of the entries", name, i, first.name)})
			}
		}
	}
	return warnings
}

// isGlob reports whether a glob is well formed, and has only the characters of
// a DNS label and the extra ones.
func isGlob(glob, extra string) bool {
	_, err := path.Match(glob, "")
	return err == nil && glob != "" && strings.Trim(strings.ToLower(glob), "abcdefghijklmnopqrstuvwxyz0123456789-*?[]^"+extra) == ""
}

// entryFor returns the entry that decides for a namespace, or nil.
func (p *Policy) entryFor(namespace string) *entry {
	i := slices.IndexFunc(p.entries, func(e entry) bool { return plan.MatchesAny(e.Names, namespace) })
	if i < 0 || namespace == "" || namespace == plan.ConfigNamespace {
		return nil
	}
	return &p.entries[i]
}
