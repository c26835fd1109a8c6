package pangolintest_test

import (
	"strings"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestContractBlueprintSchemaErrorWritesNothing(t *testing.T) {
	contract(t, func(a *api) {
		for _, bad := range []obj{
			a.entry("b", obj{"targets": []obj{a.target(obj{"port": 0})}}),
			a.entry("b", obj{"targets": []obj{a.target(obj{"path": nil})}}),
			a.entry("b", obj{"targets": []obj{a.target(obj{"priority": 1001})}}),
			a.entry("b", obj{"targets": []obj{{"site": a.Sites[0], "hostname": "app", "port": 80}}}),
			a.entry("b", obj{"full-domain": a.host("a")}),
			a.entry("b", obj{"full-domain": "a.*.example.com"}),
			a.entry("b", obj{"auth": obj{"sso-roles": []string{"Admin"}}}),
			a.entry("b", obj{"auth": obj{"pincode": "123456"}}),
			a.entry("b", obj{"auth": obj{"whitelist-users": []string{"*@example.com"}}}),
			a.entry("b", obj{"headers": []obj{{"name": "X", "value": ""}}}),
			a.entry("b", obj{"rules": []obj{{"action": "deny", "match": "cidr", "value": "10.0.0.1"}}}),
			a.rawEntry(5432, obj{"auth": obj{}}),
			a.rawEntry(5432, obj{"targets": []obj{a.target()}}),
			{"name": "b", "protocol": "tcp"},
			{"name": "b"},
		} {
			a.applyFails("Validation error", obj{"a": a.entry("a"), "b": bad})
		}
		a.applyFails("Duplicate 'proxy-port'", obj{"a": a.rawEntry(5432), "b": a.rawEntry(5432)})
		a.expect(413, "too large", "PUT", a.org("/blueprint"), obj{"blueprint": strings.Repeat("x", 100<<10)})
		a.equal("resources", a.resources(), []obj{})
	})
}

func TestContractBlueprintIsNotAtomic(t *testing.T) {
	contract(t, func(a *api) {
		a.applyFails("Site not found: nosuch", obj{
			"a": a.entry("a"),
			"b": a.entry("b", obj{"labels": []string{"ours"}, "targets": []obj{a.target(obj{"site": "nosuch"})}}),
			"c": a.entry("c"),
		})
		a.equal("left behind", column(a.resources(), "niceId"), []string{"a", "b"})
		a.has("the failing entry", a.row("b"), obj{"targets": []obj{}, "labels": byManner[any](a, absent, []obj{})})

		a.applyFails("Domain not found", obj{"d": a.entry("d", obj{"full-domain": "a.example.org"})})
		a.applyFails("Role not found: Nosuch", obj{"e": a.entry("e", obj{"auth": obj{"sso-roles": []string{"Nosuch"}}})})
		a.applyFails("User not found: nobody", obj{"f": a.entry("f", obj{"auth": obj{"sso-users": []string{"nobody"}}})})
		a.equal("left behind", column(a.resources(), "niceId"), []string{"a", "b", "e", "f"})

		a.applyFails("Invalid URL glob pattern", obj{"g": a.entry("g", obj{"rules": []obj{{"action": "deny", "match": "path", "value": "/a b"}}})})
		a.equal("targets serving without their rules", len(a.targets(a.path("g"))), byManner(a, 1, 0))
	})
}

func TestContractBlueprintAcceptsTooMuch(t *testing.T) {
	contract(t, func(a *api) {
		if a.Manner == pangolintest.Manner127 {
			a.t.Skip("1.27 refuses more: see TestManner127")
		}
		headers := []obj{{"name": "X Y", "value": "{{a}}\n"}}
		r := a.create("odd", obj{
			"bogus": 1, "name": strings.Repeat("n", 300), "headers": headers,
			"targets": []obj{a.target(obj{"bogus": 1, "path": "/a`b", "path-match": "prefix"})},
		})
		a.has("resource", a.get(r), obj{"headers": headers, "sso": false})
		a.has("target", a.targets(r)[0], obj{"path": "/a`b"})

		a.create("upper", obj{"full-domain": "ODD-" + a.run + ".example.com"})
		a.apply(obj{"db1": a.rawEntry(5432)})
		a.apply(obj{"db2": a.rawEntry(5432)})
		a.expect(byManner(a, 400, 201), byManner(a, "Resource already exists", ""),
			"PUT", a.org("/blueprint"), blueprint(obj{"twin": a.entry("odd")}))
	})
}

func TestContractBlueprintDomains(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("nested", obj{"full-domain": "a." + a.run + ".dev.example.com"})
		a.has("longest suffix", a.get(r), obj{"domainId": a.domainID("dev.example.com"), "subdomain": "a." + a.run})
		a.expect(byManner(a, 201, 400), byManner(a, "", "Wildcard subdomains are not supported"),
			"PUT", a.org("/blueprint"), blueprint(obj{"wild": a.entry("wild", obj{"full-domain": "*." + a.host("wild")})}))
		a.expect(403, "Wildcard subdomains are not supported", "POST", r, obj{"domainId": a.domainID("example.com"), "subdomain": "*." + a.run})
	})
}

func TestContractBlueprintAsAnUpdate(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{
			"labels": []string{"one"}, "host-header": "inner",
			"auth":  obj{"sso-enabled": true, "sso-roles": []string{"Member"}},
			"rules": []obj{{"action": "deny", "match": "path", "value": "/admin"}},
			"targets": []obj{
				a.target(obj{"path": "/api", "path-match": "prefix", "rewrite-path": "/v2", "rewrite-match": "prefix"}),
				a.target(obj{"port": 81}),
			},
		})
		a.do("POST", r+"/password", obj{"password": "set-in-between"})
		before := a.targets(r)

		a.create("web", obj{"labels": []string{"ONE", "two"}, "targets": []obj{a.target(obj{"port": 81})}})
		after := a.targets(r)
		a.equal("target ids", column(after, "targetId"), column(before[:1], "targetId"))
		a.has("target by position", after[0], obj{"port": 81, "path": "/api", "rewritePath": "/v2", "rewritePathType": "prefix"})
		a.has("no auth block", a.get(r), obj{"sso": false, "applyRules": byManner(a, true, false), "setHostHeader": nil})
		a.has("row", a.row("web"), obj{"passwordId": nil})
		a.equal("labels", column(objects(a.row("web")["labels"]), "name"), byManner(a, []string{}, []string{"one", "two"}))
		a.equal("roles", column(a.list(r+"/roles", "roles"), "name"), []string{"Admin", "Member"})
		a.equal("rules", a.list(r+"/rules", "rules"), []obj{})

		a.create("web", obj{"targets": []obj{a.target(obj{"rewrite-path": "", "rewrite-match": nil})}})
		a.has("half-cleared rewrite", a.targets(r)[0], obj{"rewritePath": "/v2", "rewritePathType": nil})
		a.equal("labels left out", objects(a.row("web")["labels"]), []obj{})

		a.apply(obj{"web": obj{"targets": []obj{a.target()}}})
		a.has("after a targets-only entry", a.targets(r)[0], obj{"method": nil})
	})
}

func TestContractBlueprintWhitelist(t *testing.T) {
	contract(t, func(a *api) {
		_, email := a.firstUser()
		r := a.create("listed", obj{"auth": obj{"whitelist-users": []any{email}}})
		a.has("switch", a.get(r), obj{"emailWhitelistEnabled": byManner(a, false, true)})
		a.expect(byManner(a, 400, 201), byManner(a, "User not found", ""), "PUT", a.org("/blueprint"),
			blueprint(obj{"guest": a.entry("guest", obj{"auth": obj{"whitelist-users": []string{"guest@example.org"}}})}))
	})
}

func TestContractBlueprintTargets(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{"targets": []obj{a.target(obj{
			"path": "/a", "path-match": "prefix", "rewrite-match": "stripPrefix",
			"healthcheck": obj{"hostname": "app", "port": 8080, "timeout": 2, "follow-redirects": false},
		})}})
		a.has("target", a.targets(r)[0], obj{
			"rewritePath": "/", "hcEnabled": true, "hcHealth": "unknown", "hcPath": byManner[any](a, nil, "/"), "hcPort": 8080,
			"hcScheme": nil, "hcMethod": "GET", "hcTimeout": 2, "hcFollowRedirects": false,
		})
		a.apply(obj{"db": a.rawEntry(5432, obj{"proxy-protocol": true, "proxy-protocol-version": 2})})
		a.has("raw", a.get(a.path("db")), byManner(a,
			obj{"proxyProtocol": false, "proxyProtocolVersion": 1}, obj{"proxyProtocol": true, "proxyProtocolVersion": 2}))
	})
}

// The server must have no MaxMind database.
func TestContractGeoRules(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web")
		for match, value := range map[string]string{"country": "US", "asn": "AS13335"} {
			rules := obj{"rules": []obj{{"action": "deny", "match": match, "value": value}}}
			reply := a.expect(400, "Validation error", "PUT", a.org("/blueprint"), blueprint(obj{"probe": rules}))
			a.equal("the refusal names maxmind", strings.Contains(string(reply), "maxmind"), byManner(a, false, true))
			a.expect(byManner(a, 201, 400), "", "PUT", a.org("/blueprint"), blueprint(obj{"web": a.entry("web", rules)}))
			a.expect(201, "", "PUT", r+"/rule", obj{"action": "DROP", "match": strings.ToUpper(match), "value": value, "priority": 9})
		}
		a.equal("resources", column(a.resources(), "niceId"), []string{"web"})
	})
}
