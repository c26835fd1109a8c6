package pangolintest

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// maxGlobSteps is where Pangolin gives up on a path rule, and calls it no match.
const maxGlobSteps = 100

// Visitor is someone asking for a page, with all that they could prove at the login.
type Visitor struct {
	IP                   string // default 203.0.113.1
	Path                 string // default /
	Role                 string // signed in with this role
	User                 string // signed in as this user
	Email                string // can read this mailbox
	Password             string
	Pincode              string
	BasicAuth            string // user:password
	Method               string // default GET
	HasClientCertificate bool
}

func (v Visitor) withDefaults() Visitor {
	v.IP, v.Path = cmp.Or(v.IP, "203.0.113.1"), cmp.Or(v.Path, "/")
	v.Method = cmp.Or(v.Method, "GET")
	return v
}

// Admits tells whether the visitor gets past Pangolin to the host. A host with no
// enabled resource admits nobody. Otherwise its first resource decides, even if
// that one is disabled. Targets play no part: see Route.
func (s State) Admits(host string, v Visitor) bool {
	var first *Resource
	served := false
	for i := range s.Resources {
		r := &s.Resources[i]
		if !r.serves(host) {
			continue
		}
		served = served || r.Enabled
		// Traefik ignores letter case, but Pangolin's lookup does not.
		if exact := r.FullDomain == host; exact && (first == nil || first.FullDomain != host) || first == nil && r.wildcard() {
			first = r
		}
	}
	return served && first != nil && first.admits(v.withDefaults())
}

func (r *Resource) wildcard() bool { return strings.HasPrefix(r.FullDomain, "*.") }

func (r *Resource) serves(host string) bool {
	if r.wildcard() {
		_, parent, _ := strings.Cut(host, ".")
		return strings.EqualFold(r.FullDomain[2:], parent)
	}
	return r.FullDomain != "" && strings.EqualFold(r.FullDomain, host)
}

func (r *Resource) admits(v Visitor) bool {
	if r.BlockAccess || r.MTLS && !v.HasClientCertificate {
		return false
	}
	if r.ApplyRules {
		rules := byPriority(r.Rules)
		if i := slices.IndexFunc(rules, v.matches); i >= 0 && rules[i].Action != "PASS" {
			return rules[i].Action == "ACCEPT"
		}
	}
	if !r.SSO && !r.WhitelistEnabled && r.Password == "" && r.Pincode == "" && r.BasicAuth == "" {
		return true
	}
	knows := func(given, secret string) bool { return secret != "" && given == secret }
	return knows(v.Password, r.Password) || knows(v.Pincode, r.Pincode) || knows(v.BasicAuth, r.BasicAuth) ||
		r.SSO && (v.Role == adminRole || slices.Contains(r.Roles, v.Role) || slices.Contains(r.Users, v.User)) ||
		r.WhitelistEnabled && whitelisted(r.Whitelist, v.Email)
}

func whitelisted(list []string, email string) bool {
	email = strings.ToLower(email)
	_, domain, found := strings.Cut(email, "@")
	return found && (slices.Contains(list, email) || slices.Contains(list, "*@"+domain))
}

// matches treats the visitor as of no known country or network.
func (v Visitor) matches(rule Rule) bool {
	if !rule.Enabled {
		return false
	}
	addr, _ := netip.ParseAddr(v.IP) // a bad address is in no range
	switch rule.Match {
	case "IP":
		return v.IP == rule.Value
	case "CIDR":
		prefix, err := netip.ParsePrefix(rule.Value)
		return err == nil && prefix.Contains(addr)
	case "PATH":
		decoded, err := url.PathUnescape(v.Path)
		if err != nil {
			decoded = v.Path
		}
		return globMatches(elements(rule.Value), elements(path.Clean("/"+decoded)), maxGlobSteps)
	case "METHOD":
		methods := strings.Split(rule.Value, ",")
		return slices.ContainsFunc(methods, func(m string) bool { return strings.EqualFold(strings.TrimSpace(m), v.Method) })
	case "COUNTRY", "ASN":
		return rule.Value == "ALL" && addr.IsGlobalUnicast() && !addr.IsPrivate()
	case "COUNTRY_IS_NOT":
		return rule.Value != "ALL"
	}
	return false
}

func elements(p string) []string {
	return strings.FieldsFunc(p, func(r rune) bool { return r == '/' })
}

// globMatches takes a lone * for any number of elements, and any other * for a part of one.
func globMatches(glob, elems []string, steps int) bool {
	switch {
	case steps < 0:
		return false
	case len(elems) == 0:
		return !slices.ContainsFunc(glob, func(g string) bool { return g != "*" })
	case len(glob) == 0:
		return false
	case glob[0] == "*":
		return globMatches(glob[1:], elems, steps-1) || globMatches(glob, elems[1:], steps-1)
	}
	matched, _ := path.Match(glob[0], elems[0]) // a valid rule has no special character but *
	return matched && globMatches(glob[1:], elems[1:], steps-1)
}
