package pangolintest_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestContractUpdateResource(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{"auth": obj{"sso-enabled": true}})
		a.create("other")
		settings := obj{
			"niceId": "renamed", "stickySession": true, "setHostHeader": "inner.svc", "tlsServerName": "inner", "postAuthPath": "/home",
			"blockAccess": true, a.headersKey(): []obj{{"name": "X-A", "value": "b"}},
		}
		a.has("reply", a.do("POST", r, settings), obj{a.headersKey(): `[{"name":"X-A","value":"b"}]`})
		a.has("resource", a.get(r), merge(settings, obj{"name": "web", "sso": true}))
		cleared := obj{"setHostHeader": nil, "tlsServerName": nil, "postAuthPath": nil, a.headersKey(): nil}
		a.do("POST", r, cleared)
		a.has("cleared", a.get(r), cleared)

		for _, bad := range []obj{
			{}, {"bogus": 1}, {"proxyPort": 80}, {"sso": 1}, {"name": ""}, {"name": strings.Repeat("n", 256)},
			{"niceId": "a_b"}, {"subdomain": "a_b"}, {"setHostHeader": "inner:8080"}, {"tlsServerName": "*.a"}, {"skipToIdpId": 0},
			{"headers": []obj{{"name": "X Y", "value": "b"}}},
			{"headers": []obj{{"name": "X", "value": "a\nb"}}},
			{"headers": []obj{{"name": "X", "value": "é"}}},
			{"headers": []obj{{"name": "X", "value": "{{a}}"}}},
		} {
			a.expect(400, "Validation error", "POST", r, bad)
		}
		a.expect(500, "An error occurred", "POST", r, obj{"skipToIdpId": 99999999})
		a.expect(409, "already exists", "POST", r, obj{"niceId": "other"})
		a.expect(byManner(a, 400, 200), "", "POST", r, obj{"resourcePolicyId": nil})
		a.expect(byManner(a, 400, 403), "", "POST", r, obj{"resourcePolicyId": 1})
	})
}

func TestContractMoveHost(t *testing.T) {
	contract(t, func(a *api) {
		r, domain := a.create("web"), a.domainID("example.com")
		a.create("other")
		a.has("subdomain alone", a.do("POST", r, obj{"subdomain": "x"}), obj{"fullDomain": a.host("web"), "subdomain": "x"})
		a.has("moved", a.do("POST", r, obj{"domainId": domain, "subdomain": "New-" + a.run}), obj{"fullDomain": a.host("new")})
		a.has("domain alone", a.do("POST", r, obj{"domainId": a.domainID("example.co.uk")}), obj{"fullDomain": "example.co.uk", "subdomain": nil})
		a.expect(400, "", "POST", r, obj{"domainId": domain, "subdomain": ""})
		a.expect(400, "not found", "POST", r, obj{"domainId": "nosuch"})
		a.expect(409, "dashboard", "POST", r, obj{"domainId": domain, "subdomain": "pangolin"})
		a.expect(only122(a, 200, 409), "", "POST", r, obj{"domainId": domain, "subdomain": "other-" + a.run})
	})
}

func TestContractRawResources(t *testing.T) {
	contract(t, func(a *api) {
		a.apply(obj{"db": a.rawEntry(5432)})
		r := a.path("db")
		settings := obj{"proxyPort": 5433, "proxyProtocol": true, "proxyProtocolVersion": 2, "stickySession": true}
		a.do("POST", r, settings)
		a.has("resource", a.get(r), merge(settings, obj{"sso": false}))
		a.has("target", a.targets(r)[0], obj{"method": nil})
		a.expect(400, "Unrecognized key", "POST", r, obj{"sso": false})
		a.expect(400, "Unrecognized key", "POST", r, obj{"ssl": false})
		a.expect(400, "non-http", "PUT", r+"/rule", obj{"action": "DROP", "match": "IP", "value": "10.0.0.1", "priority": 1})
	})
}

func TestContractTargets(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{"targets": []obj{}})
		base := obj{"siteId": a.siteID(), "ip": "app", "port": 80, "method": "http"}
		a.do("PUT", r+"/target", base)
		a.do("PUT", r+"/target", base)
		a.equal("targets made twice", len(a.targets(r)), 2)
		a.has("no defaults", a.targets(r)[0], obj{"priority": 100, "hcMode": nil, "hcInterval": nil, "hcFollowRedirects": nil})

		for _, bad := range []obj{{"bogus": 1}, {"ip": "a b"}, {"port": 0}, {"priority": 1001}, {"pathMatchType": "glob"}, {"hcPath": ""}} {
			a.expect(400, "Validation error", "PUT", r+"/target", merge(base, bad))
		}
		a.expect(byManner(a, 201, 400), byManner(a, "", "hcHostname"), "PUT", r+"/target", merge(base, obj{"hcEnabled": true}))

		path := obj{"path": "/a", "pathMatchType": "prefix", "rewritePath": "/b", "rewritePathType": "prefix", "priority": 7}
		check := obj{"hcEnabled": true, "hcHostname": "app", "hcPath": "/up", "hcHeaders": []obj{{"name": "X", "value": "y"}}}
		target := fmt.Sprint("/target/", a.do("PUT", r+"/target", merge(base, path, check))["targetId"])
		last := func() obj { all := a.targets(r); return all[len(all)-1] }
		a.has("created", last(), merge(path, check, obj{"hcHealth": "unhealthy"}))

		required := obj{"siteId": a.siteID(), "ip": "moved"}
		a.expect(400, "siteId", "POST", target, obj{"port": 81})
		a.expect(400, "Validation error", "POST", target, merge(required, obj{"priority": nil}))
		a.do("POST", target, required)
		a.has("updated", last(), merge(path, obj{
			"ip": "moved", "port": 80, "hcEnabled": false, "hcHeaders": nil, "hcPath": "/up", "hcHealth": "unknown",
		}))
		a.do("POST", target, merge(required, obj{"rewritePath": ""}))
		a.has("empty rewrite", last(), obj{"rewritePath": ""})
		a.do("POST", target, merge(required, obj{"pathMatchType": nil}))
		a.has("no match type", last(), obj{"path": "/a", "pathMatchType": nil, "rewritePath": nil, "rewritePathType": nil})

		a.expect(200, "", "DELETE", target, nil)
		a.expect(404, "not found", "POST", target, required)
	})
}

func TestContractHealthHeadersAreKeptWhileTheCheckIsOff(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{"targets": []obj{}})
		marked := obj{"siteId": a.siteID(), "ip": "app", "port": 80, "hcEnabled": false, "hcHeaders": []obj{{"name": "X", "value": "y"}}}
		target := fmt.Sprint("/target/", a.do("PUT", r+"/target", marked)["targetId"])
		a.has("created", a.targets(r)[0], obj{"hcHeaders": marked["hcHeaders"]})
		a.do("POST", target, merge(marked, obj{"enabled": false}))
		a.has("updated", a.targets(r)[0], obj{"hcHeaders": marked["hcHeaders"], "enabled": false})
	})
}

func TestContractRules(t *testing.T) {
	contract(t, func(a *api) {
		r, other := a.create("web"), a.create("other")
		rule := obj{"action": "DROP", "match": "CIDR", "value": "10.0.0.0/8", "priority": 5}
		first := fmt.Sprint("/rule/", a.do("PUT", r+"/rule", rule)["ruleId"])
		a.do("PUT", r+"/rule", rule)
		a.do("PUT", r+"/rule", obj{"action": "PASS", "match": "PATH", "value": "*", "priority": 0})
		a.equal("by priority, twins kept", column(a.list(r+"/rules", "rules"), "priority"), []int{0, 5, 5})
		a.has("switch", a.get(r), obj{"applyRules": false})

		for _, bad := range []obj{
			{"value": "10.0.0.1"}, {"match": "IP"}, {"action": "deny"}, {"priority": nil}, {"bogus": 1},
			{"match": "PATH", "value": "/a b"}, {"match": "PATH", "value": "/a//b"}, {"match": "PATH", "value": "/a?"},
		} {
			a.expect(400, "", "PUT", r+"/rule", merge(rule, bad))
		}
		a.expect(byManner(a, 201, 400), "", "PUT", other+"/rule", merge(rule, obj{"match": "COUNTRY", "value": "us"}))

		a.expect(400, "priority", "POST", r+first, obj{"enabled": false})
		a.expect(403, "does not belong", "POST", other+first, obj{"priority": 1})
		a.has("updated", a.do("POST", r+first, obj{"priority": 9, "enabled": false}), merge(rule, obj{"priority": 9, "enabled": false}))
		a.expect(200, "", "DELETE", r+first, nil)
		a.expect(404, "not found", "DELETE", r+first, nil)
		a.expect(404, "not found", "POST", r+first, obj{"priority": 1})
	})
}

func TestContractRolesAndUsers(t *testing.T) {
	contract(t, func(a *api) {
		r, member := a.create("web"), a.roleID("Member")
		user, _ := a.firstUser()
		a.expect(201, "", "POST", r+"/roles", obj{"roleIds": []any{member}})
		a.expect(400, "Admin role", "POST", r+"/roles", obj{"roleIds": []any{a.roleID("Admin")}})
		a.expect(404, "roles not found", "POST", r+"/roles", obj{"roleIds": []any{99999999}})
		a.expect(404, "roles not found", "POST", r+"/roles", obj{"roleIds": []any{member, member}})
		a.equal("roles", column(a.list(r+"/roles", "roles"), "name"), []string{"Admin", "Member"})

		a.expect(201, "", "POST", r+"/users", obj{"userIds": []any{user}})
		a.expect(403, "specified users", "POST", r+"/users", obj{"userIds": []any{"nosuch"}})
		a.equal("users", column(a.list(r+"/users", "users"), "userId"), only122(a, []any{}, []any{user}))
		if byManner(a, false, true) {
			policies := a.get(r + "/policies")
			policy := policies["defaultPolicy"].(obj)
			a.has("policies", policies, obj{"sharedPolicy": nil})
			a.has("policy", policy, obj{"headerAuth": nil, "roles": []obj{{"roleId": member, "name": "Member"}}})
			a.equal("policy's users", column(objects(policy["users"]), "userId"), []any{user})
		}

		a.do("POST", r+"/roles", obj{"roleIds": []any{}})
		a.equal("Admin stays", column(a.list(r+"/roles", "roles"), "name"), []string{"Admin"})
	})
}

func TestContractWhitelist(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web")
		emails := obj{"emails": []string{"*@example.org", "Guest@Example.org"}}
		a.expect(400, "not enabled", "POST", r+"/whitelist", emails)
		a.expect(400, "not enabled", "POST", r+"/whitelist", obj{"emails": []string{}})
		a.do("POST", r, obj{"emailWhitelistEnabled": true})
		a.expect(201, "", "POST", r+"/whitelist", emails)
		a.expect(400, "Validation error", "POST", r+"/whitelist", obj{"emails": []string{"a*@example.org"}})
		a.do("POST", r, obj{"emailWhitelistEnabled": false})
		a.equal("entries outlive the switch", column(a.list(r+"/whitelist", "whitelist"), "email"), []string{"*@example.org", "guest@example.org"})

		var many []string
		for i := range 51 {
			many = append(many, fmt.Sprintf("u%d@example.org", i))
		}
		a.do("POST", r, obj{"emailWhitelistEnabled": true})
		a.expect(byManner(a, 400, 201), "", "POST", r+"/whitelist", obj{"emails": many})
	})
}

func TestContractSecrets(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web")
		basic := obj{"user": "user", "password": "word", "extendedCompatibility": true}
		for _, tc := range []struct {
			path, id        string
			set, bad, clear obj
		}{
			{"/password", "passwordId", obj{"password": "word"}, obj{"password": "abc"}, obj{"password": nil}},
			{"/pincode", "pincodeId", obj{"pincode": "012345"}, obj{"pincode": 123456}, obj{"pincode": nil}},
			{"/header-auth", "headerAuthId", basic, obj{"user": "user", "password": "word"}, merge(basic, obj{"extendedCompatibility": nil})},
		} {
			a.expect(400, "Validation error", "POST", r+tc.path, tc.bad)
			a.expect(201, "", "POST", r+tc.path, tc.set)
			first := a.row("web")[tc.id]
			a.expect(201, "", "POST", r+tc.path, tc.set)
			if second := a.row("web")[tc.id]; first == nil || second == nil || first == second {
				a.t.Errorf("%s was %v and then %v, want two ids", tc.id, first, second)
			}
			a.expect(201, "", "POST", r+tc.path, tc.clear)
			a.has("cleared", a.row("web"), obj{tc.id: nil})
		}
	})
}
