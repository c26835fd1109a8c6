package pangolintest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestDeniedActions(t *testing.T) {
	for _, denied := range standIn(t, pangolintest.Options{}).probes() {
		if denied.action == "applyBlueprint" || denied.action == "listResources" || denied.action == "listTargets" {
			continue // the probes are set up with these
		}
		a := standIn(t, pangolintest.Options{DeniedActions: []string{denied.action}})
		for _, p := range a.probes() {
			if p.action == denied.action {
				p.status = 403
			}
			a.expect(p.status, "", p.method, p.path, p.body)
		}
	}
	a := standIn(t, pangolintest.Options{DeniedActions: []string{"applyBlueprint", "deleteResource"}})
	a.expect(403, "Key does not have permission perform this action", "PUT", a.org("/blueprint"), obj{})
	a.expect(404, "not found", "DELETE", "/resource/1", nil)
}

func TestOptions(t *testing.T) {
	t.Run("quota", func(t *testing.T) {
		a := standIn(t, pangolintest.Options{Quota: 1})
		a.applyFails("limit exceeded", obj{"a": a.entry("a"), "b": a.entry("b")})
		a.do("DELETE", a.create("a"), nil)
		a.create("b")
	})
	t.Run("no raw resources", func(t *testing.T) {
		a := standIn(t, pangolintest.Options{NoRawResources: true})
		a.apply(obj{"db": a.rawEntry(5432)})
		a.expect(400, "Cannot update proxyPort", "POST", a.path("db"), obj{"proxyPort": 5432})
	})
	t.Run("MaxMind", func(t *testing.T) {
		a := standIn(t, pangolintest.Options{MaxMind: true})
		rules := obj{"rules": []obj{{"action": "deny", "match": "country", "value": "US"}}}
		reply := a.expect(400, "Validation error", "PUT", a.org("/blueprint"), blueprint(obj{"probe": rules}))
		a.equal("the refusal names maxmind", strings.Contains(string(reply), "maxmind"), false)
		a.create("web", rules)
	})
	t.Run("paid", func(t *testing.T) {
		a := standIn(t, pangolintest.Options{Paid: true})
		r := a.create("wild", obj{"full-domain": "*.example.com"})
		a.admits("any", visitor{}, true)
		a.do("POST", r, obj{"resourcePolicyId": 7})
		a.do("POST", r+"/password", obj{"password": "override"})
		a.has("policy left out", a.do("POST", r, obj{"name": "n"}), obj{"resourcePolicyId": 7})
		a.has("override", a.row("wild"), obj{"passwordId": nil})
	})
	t.Run("domains and sites", func(t *testing.T) {
		a := standIn(t, pangolintest.Options{
			Domains: []pangolintest.Domain{{Name: "one.test", Type: "cname"}, {Name: "new.test", Unverified: true}},
			Sites:   []pangolintest.Site{{NiceID: "far", Type: "newt", Offline: true, Endpoint: "exit.test"}},
		})
		a.create("one", obj{"full-domain": "one.test"})
		a.applyFails("Domain not found", obj{"b": a.entry("b", obj{"full-domain": "b.one.test"})})
		a.applyFails("Domain not found", obj{"b": a.entry("b", obj{"full-domain": "new.test"})})
		a.has("site", a.list(a.org("/sites"), "sites")[0], obj{"type": "newt", "online": false, "exitNodeEndpoint": "exit.test"})
	})
}

func TestABatchExceedsCloudsQuota(t *testing.T) {
	a := standIn(t, pangolintest.Options{Cloud: true, Quota: 1})
	a.apply(obj{"a": a.entry("a"), "b": a.entry("b")})
	a.expect(402, "usage limits", "POST", a.path("a"), obj{"blockAccess": true})
	a.expect(402, "usage limits", "PUT", a.org("/blueprint"), blueprint(obj{"c": a.entry("c")}))
	a.do("DELETE", a.path("b"), nil)
	a.do("POST", a.path("a"), obj{"blockAccess": true})
	a.applyFails("limit exceeded", obj{"c": a.entry("c")})
}

func TestLagReads(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	r := a.create("web")
	a.Server.LagReads(2)
	a.do("POST", r, obj{"name": "first"})
	a.do("POST", r, obj{"name": "second"})
	a.equal("stored", a.Server.State().Resources[0].Name, "second")
	a.equal("names read", []any{a.get(r)["name"], a.row("web")["name"], a.get(r)["name"]}, []string{"web", "web", "second"})
}

func TestEdit(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	r := a.create("web", obj{"auth": obj{"password": "first"}})
	before := a.Server.State()
	a.Server.Edit(func(s *pangolintest.State) {
		web := &s.Resources[0]
		web.FullDomain, web.Password, web.Targets[0].Port = "a.dev.example.com", "second", 81
		s.Resources = append(s.Resources, pangolintest.Resource{
			NiceID: "made", FullDomain: "example.com", Roles: []string{"Ops"}, Targets: []pangolintest.Target{{IP: "app", Port: 80}},
		})
	})
	a.equal("an earlier copy's port", before.Resources[0].Targets[0].Port, 80)
	a.has("moved", a.get(r), obj{"domainId": a.domainID("dev.example.com"), "subdomain": "a"})
	a.has("password", a.row("web"), obj{"passwordId": before.Resources[0].PasswordID + 1})
	a.has("added", a.targets(a.path("made"))[0], obj{"targetId": 2, "siteId": 1, "method": "http", "priority": 100})
	a.equal("roles", column(a.list(a.path("made")+"/roles", "roles"), "roleId"), []any{a.roleID("Admin"), a.roleID("Ops")})

	a.Server.Edit(func(s *pangolintest.State) { s.Resources = nil })
	a.expect(404, "", "DELETE", "/target/2", nil)
	a.equal("the next resource", a.create("web"), "/resource/3")
}

func TestOnWriteSeesTheGapInASecret(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	r := a.create("web", obj{"auth": obj{"password": "first"}})
	var open []bool
	a.Server.OnWrite(func(s pangolintest.State) {
		a.Server.Requests() // the callback may use the server
		open = append(open, s.Admits(a.host("web"), visitor{}))
	})
	a.do("POST", r+"/password", obj{"password": "second"})
	a.equal("open after each write", open, []bool{true, false})

	open = nil
	a.create("web", obj{"auth": obj{"password": "third"}})
	a.equal("a blueprint opens it too", slices.Contains(open, true), true)
	a.equal("history in clear", strings.Contains(a.Server.State().Blueprints[1], "third"), true)
}

func TestRequests(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	a.create("web")
	a.Server.ResetRequests()
	a.get(a.org("/sites?page=1"))
	a.do("POST", "/resource/1", obj{"sso": true})
	var got []string
	for _, r := range a.Server.Requests() {
		got = append(got, fmt.Sprintf("%s %s ?%s %s %v", r.Method, r.Path, r.Query, bytes.TrimSpace(r.Body), r.Write()))
	}
	a.equal("requests", got, []string{"GET /org/acme/sites ?page=1  false", `POST /resource/1 ? {"sso":true} true`})
}

func (a *api) always(fault pangolintest.Fault) {
	a.Server.Intercept(func(pangolintest.Request) pangolintest.Fault { return fault })
}

// tryApply returns the status 0 and the error for a request that gets no answer.
func (a *api) tryApply(ctx context.Context, entries obj) (int, error) {
	body, err := json.Marshal(blueprint(entries))
	if err != nil {
		a.t.Fatal(err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, a.URL+"/v1"+a.org("/blueprint"), bytes.NewReader(body))
	if err != nil {
		a.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+a.Key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

func TestFaultsOnAWrite(t *testing.T) {
	for fault, want := range map[pangolintest.Fault]struct {
		status  int
		targets []int // of each resource left
	}{
		pangolintest.NoFault:         {201, []int{1, 1, 1}},
		pangolintest.ShortPage:       {201, []int{1, 1, 1}},
		pangolintest.TooManyRequests: {429, nil},
		pangolintest.InternalError:   {500, nil},
		pangolintest.BadGateway:      {502, nil},
		pangolintest.Reset:           {0, nil},
		pangolintest.LostReply:       {0, []int{1, 1, 1}},
		pangolintest.LandedError:     {500, []int{1, 1, 1}},
		pangolintest.HalfBatch:       {400, []int{1, 0}},
		pangolintest.QuotaRefusal:    {400, nil},
		pangolintest.DroppedWrite:    {201, nil},
	} {
		t.Run(fault.String(), func(t *testing.T) {
			a := standIn(t, pangolintest.Options{})
			a.always(fault)
			status, err := a.tryApply(t.Context(), obj{"a": a.entry("a"), "b": a.entry("b"), "c": a.entry("c")})
			a.equal(fmt.Sprintf("status (error %v)", err), status, want.status)
			var targets []int
			for _, r := range a.Server.State().Resources {
				targets = append(targets, len(r.Targets))
			}
			a.equal("targets", targets, want.targets)
		})
	}
}

func TestFaultsOnARead(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	a.apply(obj{"a": a.entry("a"), "b": a.entry("b"), "c": a.entry("c"), "d": a.entry("d")})
	for fault, want := range map[pangolintest.Fault][]string{
		pangolintest.ShortPage:    {"c"},
		pangolintest.ShiftedPage:  {"b", "c"},
		pangolintest.LostReply:    {"c", "d"},
		pangolintest.LandedError:  {"c", "d"},
		pangolintest.QuotaRefusal: {"c", "d"},
	} {
		a.always(fault)
		page := a.get(a.org("/resources?page=2&pageSize=2"))
		a.equal(fault.String(), column(objects(page["resources"]), "name"), want)
		a.has(fault.String(), page["pagination"].(obj), obj{"total": 4})
	}
}

func TestHangLastsUntilTheClientGivesUp(t *testing.T) {
	a := standIn(t, pangolintest.Options{})
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	a.Server.Intercept(func(pangolintest.Request) pangolintest.Fault {
		giveUp()
		return pangolintest.Hang
	})
	if _, err := a.tryApply(ctx, obj{"a": a.entry("a")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the client's own cancellation", err)
	}
	a.Server.Intercept(nil)
	a.equal("resources", a.resources(), []obj{})
}

func TestAdmitsByAnyOneLogin(t *testing.T) {
	web := pangolintest.Resource{
		FullDomain: "web.test", Enabled: true, Password: "word", Pincode: "123456",
		Roles: []string{"Ops"}, Users: []string{"u@a.test"}, Whitelist: []string{"g@a.test", "*@b.test"},
	}
	for _, tc := range []struct {
		visitor                 visitor
		switchesOff, switchesOn bool
	}{
		{visitor{}, false, false},
		{visitor{Password: "word"}, true, true},
		{visitor{Password: "123456"}, false, false},
		{visitor{Pincode: "123456"}, true, true},
		{visitor{Role: "Admin"}, false, true},
		{visitor{Role: "Ops"}, false, true},
		{visitor{Role: "Member"}, false, false},
		{visitor{User: "u@a.test"}, false, true},
		{visitor{Email: "G@a.test"}, false, true},
		{visitor{Email: "any@b.test"}, false, true},
		{visitor{Email: "u@a.test"}, false, false},
	} {
		for on, want := range map[bool]bool{false: tc.switchesOff, true: tc.switchesOn} {
			web.SSO, web.WhitelistEnabled = on, on
			if got := (pangolintest.State{Resources: []pangolintest.Resource{web}}).Admits("web.test", tc.visitor); got != want {
				t.Errorf("%+v, with SSO and whitelist %v: got %v, want %v", tc.visitor, on, got, want)
			}
		}
	}
}

func BenchmarkUpdateAmongTenThousand(b *testing.B) {
	env := pangolintest.Start(b, pangolintest.Options{})
	env.Server.Edit(func(s *pangolintest.State) { s.Resources = make([]pangolintest.Resource, 10_000) })
	for b.Loop() {
		if status, reply := env.Call(b, "POST", "/resource/5000", obj{"niceId": "renamed"}); status != 200 {
			b.Fatalf("%d %s", status, reply)
		}
	}
}
