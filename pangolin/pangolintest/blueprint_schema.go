package pangolintest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// entry is one resource of a blueprint.
type entry struct {
	niceID string
	object
}

// targetsOnly entries may leave out the name and the protocol.
func (e entry) targetsOnly() bool {
	return len(e.object) == 0 || len(e.object) == 1 && e.has("targets")
}

func (e entry) mode() string { return cmp.Or(e.text("mode"), e.text("protocol")) }
func (e entry) raw() bool    { return e.mode() == "tcp" || e.mode() == "udp" }

// parseBlueprint returns the entries in the document's order, with unknown keys dropped.
func (s *store) parseBlueprint(document []byte) ([]entry, error) {
	var sections map[string]json.RawMessage
	err := json.Unmarshal(document, &sections)
	if err != nil {
		return nil, err
	}
	entries, err := entriesInOrder(sections["proxy-resources"])
	if err != nil {
		return nil, err
	}
	more, err := entriesInOrder(sections["public-resources"])
	if err != nil {
		return nil, err
	}
	entries = append(entries, more...)

	known := s.entryFields()
	one := where(loose(known), func(o map[string]any) string { return entryComplaint(entry{object: o}) })
	for _, e := range entries {
		for key := range e.object {
			if known[key] == nil {
				delete(e.object, key)
			}
		}
	}
	all := schema(func(any, string) (issues []issue) {
		for _, e := range entries {
			issues = append(issues, one(map[string]any(e.object), "proxy-resources."+e.niceID)...)
		}
		return append(issues, duplicates(entries)...)
	})
	return entries, all.check(nil)
}

func entriesInOrder(section json.RawMessage) ([]entry, error) {
	if section == nil {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(section))
	open, err := decoder.Token()
	if err != nil || open != json.Delim('{') {
		return nil, failure("Validation error: Invalid input: expected record")
	}
	var entries []entry
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		e := entry{niceID: fmt.Sprint(key)}
		err = decoder.Decode(&e.object)
		if err != nil || e.object == nil {
			return nil, failure("Validation error: Invalid input: expected object at %q", e.niceID)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (s *store) entryFields() fields {
	filled := text(1, unbounded)
	f := fields{
		"name": anyText(), "protocol": oneOf("http", "tcp", "udp"), "enabled": boolean(), "ssl": boolean(),
		"full-domain": textThat(isBlueprintHost, "Invalid wildcard full-domain"), "proxy-port": port(),
		"host-header": anyText(), "tls-server-name": anyText(),
		"headers": listOf(loose(fields{"name!": filled, "value!": filled})),
		"targets": listOf(blueprintTarget().orNull()),
		"rules":   where(listOf(s.blueprintRule()), priorityComplaint),
		"auth": loose(fields{
			"password": filled, "pincode": integer(100000, 999999), "auto-login-idp": positive(),
			"basic-auth":  loose(fields{"user!": filled, "password!": filled, "extendedCompatibility": boolean()}),
			"sso-enabled": boolean(), "sso-users": listOf(anyText()),
			"sso-roles": listOf(textThat(func(role string) bool { return role != adminRole },
				"Admin role cannot be included in sso-roles")),
			"whitelist-users": listOf(textThat(isEmail, "Invalid email address")),
		}),
	}
	if s.Manner != Manner118 {
		f["mode"] = oneOf("http", "tcp", "udp", "ssh", "rdp", "vnc", "inference")
		f["labels"], f["policy"] = listOf(filled), anyText()
		f["proxy-protocol"], f["proxy-protocol-version"] = boolean(), positive()
	}
	return f
}

// isBlueprintHost checks only wildcards: any other text is accepted as a host.
func isBlueprintHost(host string) bool {
	rest, wildcard := strings.CutPrefix(host, "*.")
	return !strings.Contains(host, "*") || wildcard && isHostName(rest) && strings.Contains(rest, ".")
}

func blueprintTarget() schema {
	return loose(fields{
		"site": anyText(), "hostname!": anyText(), "port!": port(), "method": oneOf("http", "https", "h2c"),
		"enabled": boolean(), "priority": integer(1, 1000),
		"path": anyText(), "path-match": pathMatchType(), "rewrite-path": anyText(), "rewrite-match": rewritePathType(),
		"healthcheck": loose(fields{
			"hostname!": anyText(), "port!": port(), "enabled": boolean(), "follow-redirects": boolean(),
			"path": anyText(), "scheme": anyText(), "mode": anyText(), "method": anyText(), "status": anyInteger(),
			"interval": anyInteger(), "unhealthy-interval": anyInteger(), "timeout": anyInteger(),
			"healthy-threshold": positive(), "unhealthy-threshold": positive(),
			"headers": listOf(loose(fields{"name!": anyText(), "value!": anyText()})).orNull(),
		}),
	})
}

// blueprintRule leaves a path's value unchecked until the rule is written.
func (s *store) blueprintRule() schema {
	return where(loose(fields{
		"action!": oneOf("allow", "deny", "pass"), "match!": oneOf("cidr", "path", "ip", "country", "asn", "region"),
		"value!": anyText(), "priority": anyInteger(),
	}), func(o map[string]any) string {
		match, value := strings.ToUpper(object(o).text("match")), object(o).text("value")
		valid := match == "COUNTRY" && isCountry(value) || match == "ASN" && isASN(value)
		switch {
		case match == "PATH":
			return ""
		case match != "COUNTRY" && match != "ASN":
			return s.ruleComplaint(match, value)
		case s.Manner == Manner118:
			return unless(valid, "Invalid "+match+" value")
		default:
			return unless(valid && s.MaxMind, match+" rules require a valid existing server.maxmind_db_path and a valid value")
		}
	})
}

func rulePriority(rule object, index int) int {
	if rule.has("priority") {
		return rule.number("priority")
	}
	return index + 1
}

func priorityComplaint(rules []any) string {
	seen := map[int]bool{}
	for i, rule := range rules {
		seen[rulePriority(asObject(rule), i)] = true
	}
	return unless(len(seen) == len(rules), "Rules have conflicting priorities")
}

func entryComplaint(e entry) string {
	anyTarget := func(withMethod bool) bool {
		return slices.ContainsFunc(e.list("targets"), func(t any) bool { return t != nil && asObject(t).has("method") == withMethod })
	}
	switch {
	case e.targetsOnly():
		return ""
	case !e.has("name") || e.mode() == "":
		return "Resource must be targets-only or have both 'name' and 'protocol'"
	case e.mode() == "http" && anyTarget(false):
		return "An http target needs a 'method'"
	case e.raw() && anyTarget(true):
		return "A tcp or udp target takes no 'method'"
	case !e.raw() && e.text("full-domain") == "":
		return "A 'full-domain' must be provided"
	case e.raw() && !e.has("proxy-port"):
		return "A 'proxy-port' must be provided"
	case e.raw() && e.has("auth"):
		return "A tcp or udp resource takes no 'auth'"
	case e.mode() != "tcp" && (e.has("proxy-protocol") || e.has("proxy-protocol-version")):
		return "Only a tcp resource takes 'proxy-protocol'"
	}
	return ""
}

// duplicates looks only inside the document, and is case-sensitive.
func duplicates(entries []entry) []issue {
	var issues []issue
	seen := map[string]bool{}
	claim := func(key, value string) {
		if seen[key+value] {
			issues = append(issues, issue{text: fmt.Sprintf("Duplicate '%s' values found: '%s'", key, value), at: "proxy-resources"})
		}
		seen[key+value] = true
	}
	for _, e := range entries {
		host := e.text("full-domain")
		if host != "" {
			claim("full-domain", host)
		}
		if e.has("proxy-port") && e.has("protocol") {
			claim("proxy-port", fmt.Sprintf("%s:%d", e.text("protocol"), e.number("proxy-port")))
		}
	}
	return issues
}
