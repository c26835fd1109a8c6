package pangolintest_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestContractKeys(t *testing.T) {
	contract(t, func(a *api) {
		id, _, _ := strings.Cut(a.Key, ".")
		key := a.Key
		defer func() { a.Key = key }()
		for _, tc := range []struct {
			key, text string
			status    int
		}{
			{"", "API key required", 401},
			{"nosuch.secret", "Invalid API key", 401},
			{"nosuch", "Invalid API key", 401},
			{id + ".wrong", "Invalid API key", 401},
			{id, "An error occurred checking API key", 500},
		} {
			a.Key = tc.key
			a.expect(tc.status, tc.text, "GET", a.org("/resources"), nil)
		}
		a.Key = ""
		a.expect(200, "", "GET", "/", nil)
		a.expect(401, "API key required", "GET", "/nosuch", nil)

		a.Key = key
		a.expect(403, "Key does not have access to this organization", "GET", "/org/nosuch/resources", nil)
		a.expect(403, "root access", "GET", "/orgs", nil)
	})
}

func TestContractNotFound(t *testing.T) {
	contract(t, func(a *api) {
		for _, path := range []string{"/resources", "/targets", a.org("/nosuch"), a.org("/blueprint")} {
			a.expect(404, "<!DOCTYPE html>", "GET", path, nil)
		}
		base := a.URL
		a.URL += "/api"
		a.expect(404, `"message":"The requests url is not found`, "GET", a.org("/resources"), nil)
		a.URL = base

		r := a.create("gone")
		target := fmt.Sprint("/target/", a.targets(r)[0]["targetId"])
		a.expect(404, "<!DOCTYPE html>", "PUT", r, obj{})
		a.expect(byManner(a, 404, 200), byManner(a, "<!DOCTYPE html>", "defaultPolicy"), "GET", r+"/policies", nil)
		a.expect(404, "Site with ID 99999999 not found", "POST", target, obj{"siteId": 99999999, "ip": "app"})
		a.expect(404, "Site with ID 99999999 not found", "PUT", r+"/target", obj{"siteId": 99999999, "ip": "app", "port": 80})

		a.expect(200, "", "DELETE", r, nil)
		a.expect(404, `"message":"Resource with ID`, "DELETE", r, nil)
		a.expect(404, `"message":"Resource with ID`, "GET", r+"/targets", nil)
		a.expect(404, `"message":"Target with ID`, "DELETE", target, nil)
		if again := a.create("gone"); again == r {
			a.t.Errorf("%s was given out twice", r)
		}
	})
}

func TestContractPaging(t *testing.T) {
	contract(t, func(a *api) {
		entries, names := obj{}, []string{}
		for i := range 23 {
			names = append(names, fmt.Sprintf("n%02d", i))
			entries[fmt.Sprintf("k%02d", 30-i)] = a.entry(names[i]) // ids run against names
		}
		a.apply(entries)

		first := a.get(a.org("/resources"))
		a.equal("default page", column(objects(first["resources"]), "name"), names[:20])
		a.equal("pagination", first["pagination"], obj{"total": 23, "page": 1, "pageSize": 20})
		a.equal("last page", column(a.list(a.org("/resources?page=3&pageSize=10"), "resources"), "name"), names[20:])
		a.equal("past the end", a.get(a.org("/resources?page=9"))["resources"], []any{})
		a.equal("a bad size", len(a.list(a.org("/resources?pageSize=0"), "resources")), 20)

		for _, list := range []string{"/resources", "/sites", "/roles"} {
			a.expect(byManner(a, 200, 400), byManner(a, `"pageSize":20`, "Unrecognized key"), "GET", a.org(list+"?limit=1000"), nil)
		}
		a.expect(400, "Unrecognized key", "GET", a.org("/domains?pageSize=1"), nil)
		a.expect(400, "Unrecognized key", "GET", a.org("/users?limit=1"), nil)
		for _, list := range []string{"/targets", "/rules"} {
			a.expect(byManner(a, 200, 400), "", "GET", a.path("k30")+list+"?pageSize=1", nil)
		}
		domains := a.get(a.org("/domains?limit=1&offset=1"))
		a.equal("domains on a page", len(objects(domains["domains"])), 1)
		a.has("domain paging", domains["pagination"].(obj), obj{"limit": 1, "offset": 1})
	})
}

func TestContractOrganisation(t *testing.T) {
	contract(t, func(a *api) {
		a.has("domain", a.list(a.org("/domains"), "domains")[0], obj{"verified": true, "type": "wildcard"})
		a.has("local site", a.list(a.org("/sites"), "sites")[0], obj{"type": "local", "online": absent, "exitNodeEndpoint": nil})
		roles := a.list(a.org("/roles"), "roles")
		a.equal("roles", column(roles, "name"), []string{"Admin", "Member"})
		a.equal("isAdmin", column(roles, "isAdmin"), []any{true, nil})
		user := a.list(a.org("/users"), "users")[0]
		a.has("user", user, obj{"userId": absent, "username": user["email"]})
	})
}

func TestContractShapes(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web", obj{"labels": []string{"team=a"}, "auth": obj{"sso-enabled": true}})
		a.apply(obj{"db": a.rawEntry(5432)})
		row := a.row("web")
		a.has("row", row, obj{
			"name": "web", "fullDomain": a.host("web"), "enabled": true, "ssl": true, "proxyPort": nil, "health": "unknown",
			"passwordId": nil, "pincodeId": nil, "headerAuthId": nil, "blockAccess": absent, "applyRules": absent,
		})
		a.has("row", row, byManner(a,
			obj{"sso": true, "whitelist": false, "http": true, "protocol": "tcp", "mode": absent, "labels": absent},
			obj{"sso": 1, "whitelist": 0, "http": absent, "protocol": absent, "mode": "http"}))
		a.equal("labels", column(objects(row["labels"]), "name"), byManner(a, []string{}, []string{"team=a"}))
		a.has("row's target", objects(row["targets"])[0], obj{
			"ip": "app", "port": 80, "enabled": true, "siteNiceId": a.Sites[0], "healthStatus": "unknown", "path": absent, "method": absent,
		})
		a.has("raw row", a.row("db"), merge(obj{"fullDomain": nil, "proxyPort": 5432},
			byManner(a, obj{"http": false, "protocol": "tcp"}, obj{"mode": "tcp"})))
		a.has("resource", a.get(r), obj{
			"sso": true, "emailWhitelistEnabled": false, "applyRules": false, "blockAccess": false, a.headersKey(): nil,
			"subdomain": "web-" + a.run, "resourcePolicyId": byManner[any](a, absent, nil), "labels": absent, "passwordId": absent,
		})
		a.has("target", a.targets(r)[0], obj{
			"method": "http", "priority": 100, "path": nil, "siteNiceId": absent,
			"hcEnabled": false, "hcMode": "http", "hcMethod": "GET", "hcInterval": 30, "hcTimeout": 5, "hcFollowRedirects": true,
		})
	})
}

// probe is a request that changes nothing, and the status that a key with the action gets.
type probe struct {
	action, method, path string
	body                 any
	status               int
}

// probes has none for deleteResource and deleteTarget: on what exists they delete,
// and on what does not they answer 404 before the action is looked at.
func (a *api) probes() []probe {
	r := a.create("probed")
	target := fmt.Sprint("/target/", a.targets(r)[0]["targetId"])
	return []probe{
		{"listOrgDomains", "GET", a.org("/domains"), nil, 200},
		{"listSites", "GET", a.org("/sites"), nil, 200},
		{"listRoles", "GET", a.org("/roles"), nil, 200},
		{"listUsers", "GET", a.org("/users"), nil, 200},
		{"listResources", "GET", a.org("/resources"), nil, 200},
		{"applyBlueprint", "PUT", a.org("/blueprint"), obj{}, 400},
		{"getResource", "GET", r, nil, 200},
		{"updateResource", "POST", r, obj{}, 400},
		{"listTargets", "GET", r + "/targets", nil, 200},
		{"createTarget", "PUT", r + "/target", obj{}, 400},
		{"updateTarget", "POST", target, obj{}, 400},
		{"listResourceRules", "GET", r + "/rules", nil, 200},
		{"createResourceRule", "PUT", r + "/rule", obj{}, 400},
		{"updateResourceRule", "POST", r + "/rule/0", obj{}, 400},
		{"deleteResourceRule", "DELETE", r + "/rule/0", nil, 400},
		{"listResourceRoles", "GET", r + "/roles", nil, 200},
		{"setResourceRoles", "POST", r + "/roles", obj{}, 400},
		{"listResourceUsers", "GET", r + "/users", nil, 200},
		{"setResourceUsers", "POST", r + "/users", obj{}, 400},
		{"getResourceWhitelist", "GET", r + "/whitelist", nil, 200},
		{"setResourceWhitelist", "POST", r + "/whitelist", obj{}, 400},
		{"setResourcePassword", "POST", r + "/password", obj{}, 400},
		{"setResourcePincode", "POST", r + "/pincode", obj{}, 400},
		{"setResourceHeaderAuth", "POST", r + "/header-auth", obj{}, 400},
	}
}

func TestContractProbesChangeNothing(t *testing.T) {
	contract(t, func(a *api) {
		probes := a.probes()
		before := a.resources()
		for _, p := range probes {
			a.expect(p.status, "", p.method, p.path, p.body)
		}
		a.equal("resources", a.resources(), before)
	})
}
