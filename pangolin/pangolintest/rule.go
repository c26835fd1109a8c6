package pangolintest

import (
	"cmp"
	"net/http"
	"slices"
)

// policyIDOffset keeps the id of a resource's policy apart from the resource's
// own, so that a client which confuses the two fails.
const policyIDOffset = 1_000_000

func (r *Resource) policyID() int { return r.ID + policyIDOffset }

// ruleFields makes action, match and value required if required is "!". Priority always is.
func (s *store) ruleFields(required string) fields {
	matches := []string{"CIDR", "IP", "PATH", "COUNTRY", "ASN", "REGION"}
	if s.Manner != Manner118 {
		matches = append(matches, "COUNTRY_IS_NOT")
	}
	if s.Manner == Manner127 {
		matches = append(matches, "METHOD")
	}
	return fields{
		"action" + required: oneOf("ACCEPT", "DROP", "PASS"),
		"match" + required:  oneOf(matches...),
		"value" + required:  text(1, unbounded),
		"priority!":         anyInteger(),
		"enabled":           boolean(),
	}
}

// ruleComplaint does not ask for a MaxMind database: only a blueprint does.
func (s *store) ruleComplaint(match, value string) string {
	switch match {
	case "CIDR":
		return unless(isCIDR(value), "Invalid CIDR")
	case "IP":
		return unless(isIP(value), "Invalid IP")
	case "PATH":
		return unless(isPathGlob(value), "Invalid URL glob pattern")
	case "METHOD":
		return unless(madeOf(value, letters+", "), "Invalid HTTP method")
	case "REGION":
		return unless(isRegion(value), "Invalid region ID")
	case "ASN":
		return unless(s.Manner == Manner118 || isASN(value), "Invalid ASN")
	default:
		return unless(s.Manner == Manner118 || isCountry(value), "Invalid country code")
	}
}

func (s *store) listRules(c *call) reply {
	owner := c.resource.ID
	if s.Manner != Manner118 {
		owner = 0 // there a rule belongs to a policy
	}
	return byOffset(s, c, "rules", byPriority(c.resource.Rules), func(rule Rule) object {
		return ruleView(rule).with(object{"resourceId": orNull(owner)})
	})
}

func (s *store) createRule(c *call) reply {
	err := strict(s.ruleFields("!")).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	r, rule := c.resource, Rule{Enabled: true}
	answer := s.patchRule(&rule, c)
	if answer.refused() {
		return answer
	}
	rule.ID = s.last.rule.next()
	s.write(r, func() { r.Rules = append(r.Rules, rule) })
	return created(ruleView(rule))
}

func (s *store) updateRule(c *call) reply {
	err := strict(s.ruleFields("")).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	r := s.byRule[c.id]
	if r == nil {
		return notFound("Resource rule", c.id)
	}
	if r != c.resource {
		return refuse(http.StatusForbidden, "Resource rule %d does not belong to resource %d", c.id, c.resource.ID)
	}
	stored := &r.Rules[slices.IndexFunc(r.Rules, func(rule Rule) bool { return rule.ID == c.id })]
	rule := *stored
	answer := s.patchRule(&rule, c)
	if answer.refused() {
		return answer
	}
	s.write(r, func() { *stored = rule })
	return ok(ruleView(rule))
}

// replaceRules is one write for OnWrite: no visitor was seen to meet a list that
// was half replaced. A rule with a ruleId that the resource lacks is lost.
func (s *store) replaceRules(c *call) reply {
	one := s.ruleFields("!")
	one["ruleId"] = positive()
	err := strict(fields{"applyRules!": boolean(), "rules!": listOf(strict(one))}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	var rules []Rule
	for _, item := range c.body.list("rules") {
		given := asObject(item)
		rule := Rule{
			ID: given.number("ruleId"), Action: given.text("action"), Match: given.text("match"),
			Value: given.text("value"), Priority: given.number("priority"), Enabled: given.notOff("enabled"),
		}
		complaint := s.ruleComplaint(rule.Match, rule.Value)
		if complaint != "" {
			return badRequest("%s provided", complaint)
		}
		if rule.ID == 0 {
			rule.ID = s.last.rule.next()
		} else if s.byRule[rule.ID] != c.resource {
			continue
		}
		rules = append(rules, rule)
	}
	s.write(c.resource, func() { c.resource.ApplyRules, c.resource.Rules = c.body.flag("applyRules"), rules })
	return ok(object{})
}

// deleteRule uses only the rule's id, whichever resource the path names.
func (s *store) deleteRule(c *call) reply {
	if c.id <= 0 {
		return badRequest(`Validation error: Invalid input at "ruleId"`)
	}
	r := s.byRule[c.id]
	if r == nil {
		return notFound("Resource rule", c.id)
	}
	s.write(r, func() { r.Rules = slices.DeleteFunc(r.Rules, func(rule Rule) bool { return rule.ID == c.id }) })
	return ok(nil)
}

func (s *store) patchRule(rule *Rule, c *call) reply {
	if c.resource.raw() {
		return badRequest("A non-http resource has no rules")
	}
	c.body.patch(map[string]any{
		"action": &rule.Action, "match": &rule.Match, "value": &rule.Value, "priority": &rule.Priority, "enabled": &rule.Enabled,
	})
	complaint := s.ruleComplaint(rule.Match, rule.Value)
	if complaint != "" && c.body.has("value") {
		return badRequest("%s provided", complaint)
	}
	return reply{}
}

func ruleView(rule Rule) object {
	return object{
		"ruleId": rule.ID, "action": rule.Action, "match": rule.Match, "value": rule.Value,
		"priority": rule.Priority, "enabled": rule.Enabled,
	}
}

func byPriority(rules []Rule) []Rule {
	return slices.SortedStableFunc(slices.Values(rules), func(a, b Rule) int { return cmp.Compare(a.Priority, b.Priority) })
}
