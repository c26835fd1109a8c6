package annotation

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// closingPriority is fixed, so that editing an allow-list never changes the
// deny rules at its end.
const (
	closingPriority = 10001
	maxRules        = 1000
)

// The regions and countries that Pangolin knows. They are checked here because
// Pangolin refuses others in the middle of an update, and 1.18 never matches them.
const (
	regions   = "002 005 009 011 013 014 015 017 018 019 021 029 030 034 035 039 053 054 057 061 142 143 145 150 151 154 155"
	countries = `ALL
		AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY
		BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK
		FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR
		IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK
		ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM
		PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF
		TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW`
)

// httpMethods has those of HTTP and of WebDAV. A mistyped one would never match.
const httpMethods = "GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE QUERY PROPFIND PROPPATCH MKCOL MKCALENDAR COPY MOVE LOCK UNLOCK REPORT SEARCH"

var (
	pathGlobPattern = regexp.MustCompile(`^(/|/?(([\w.~!$&'()*+,;#=@:-]|%[0-9A-Fa-f]{2})+(/|$))+)$`)
	asnPattern      = regexp.MustCompile(`^(AS\d+|ALL)$`)
)

func ruleList() format[[]plan.Rule] { return format[[]plan.Rule]{"YAML or JSON list", parseRules} }

func parseRules(text string) ([]plan.Rule, error) {
	const example = "write a list like [{action: deny, match: path, value: /admin/*}]"
	documents, err := yamldoc.Decode([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, example)
	}
	if len(documents) == 0 {
		return nil, nil
	}
	// yaml.Node.Decode is not used, because its time grows with the square of a map's size.
	var entries []map[string]string
	_, err = new(yamldoc.Filler).Fill(documents[0], &entries)
	if len(documents) > 1 || err != nil {
		return nil, errors.New("the value is not a list of rules; " + example)
	}
	var rules []plan.Rule
	for i, entry := range entries {
		if len(entry) != 3 || entry["action"] == "" || entry["match"] == "" || entry["value"] == "" {
			return nil, fmt.Errorf("rule %d must have action, match and value, and nothing else; %s", i+1, example)
		}
		rule, err := ParseRule(entry["action"], entry["match"], entry["value"])
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// ParseRule checks a rule, and returns it in normal form.
func ParseRule(action, match, value string) (rule plan.Rule, err error) {
	rule.Action, err = oneOf(plan.Allow, plan.Deny, plan.Pass)(action)
	if err != nil {
		return rule, err
	}
	rule.Match, err = oneOf("cidr", "ip", "path", "country", "asn", "region", "method")(match)
	if err != nil {
		return rule, err
	}
	rule.Value = strings.ToUpper(value)
	var ok bool
	var want string
	switch rule.Match {
	case "cidr":
		rule.Value, err = parseRange(value)
		return rule, err
	case "ip":
		address, _ := netip.ParseAddr(value)
		rule.Value, ok, want = address.Unmap().String(), address.IsValid() && address.Zone() == "", "an address like 192.0.2.1"
	case "path":
		rule.Value, ok, want = value, pathGlobPattern.MatchString(value), "a path pattern like /admin/*"
	case "country":
		ok, want = slices.Contains(strings.Fields(countries), rule.Value), "an ISO 3166 country code like DE or GB"
	case "asn":
		ok, want = asnPattern.MatchString(rule.Value), "a network number like AS64496"
	case "method":
		methods := strings.Split(strings.ReplaceAll(rule.Value, " ", ""), ",")
		isUnknown := func(method string) bool { return !slices.Contains(strings.Fields(httpMethods), method) }
		rule.Value = strings.Join(slices.Compact(slices.Sorted(slices.Values(methods))), ",")
		ok, want = !slices.ContainsFunc(methods, isUnknown), `a list of HTTP methods like "POST,PUT"`
	case "region":
		ok, want = slices.Contains(strings.Fields(regions), value), "one of the UN M.49 region codes "+regions
	}
	if !ok {
		return rule, fmt.Errorf("%q is not %s", value, want)
	}
	return rule, nil
}

// orderedRules returns all rules in the order in which Pangolin tries them:
// denied ranges, the rules as written, then the allow-list.
func (s *Settings) orderedRules() ([]plan.Rule, error) {
	var rules []plan.Rule
	for _, cidr := range s.denyRanges {
		rules = append(rules, plan.Rule{Action: plan.Deny, Match: "cidr", Value: cidr})
	}
	rules = append(rules, s.rules...)
	for _, cidr := range s.allowRanges {
		// Not allow, which would skip the login.
		rules = append(rules, plan.Rule{Action: plan.Pass, Match: "cidr", Value: cidr})
	}
	if len(rules) > maxRules {
		return nil, fmt.Errorf("%d rules and ranges are over the limit of %d; merge some", len(rules), maxRules)
	}
	for i := range rules {
		rules[i].Priority = i + 1
	}
	if len(s.allowRanges) == 0 {
		return rules, nil
	}
	// The path rule stops a request with no known address. It is not enough
	// alone, as no path rule matches a path of over 100 elements.
	return slices.Concat(rules, []plan.Rule{
		{Action: plan.Deny, Match: "cidr", Value: "0.0.0.0/0", Priority: closingPriority},
		{Action: plan.Deny, Match: "cidr", Value: "::/0", Priority: closingPriority + 1},
		{Action: plan.Deny, Match: "path", Value: "*", Priority: closingPriority + 2},
	}), nil
}
