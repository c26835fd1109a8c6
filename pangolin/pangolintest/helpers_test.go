package pangolintest_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

type obj = map[string]any

// api speaks raw HTTP, so that the contract shares no assumption with the client.
type api struct {
	*pangolintest.Env
	t   *testing.T
	run string
}

// contract runs test in each manner, or against the live server.
func contract(t *testing.T, test func(a *api)) {
	t.Helper()
	pangolintest.Each(t, func(t *testing.T, env *pangolintest.Env) { test(newAPI(t, env)) })
}

func standIn(t *testing.T, opts pangolintest.Options) *api {
	t.Helper()
	return newAPI(t, pangolintest.Start(t, opts))
}

func newAPI(t *testing.T, env *pangolintest.Env) *api {
	return &api{Env: env, t: t, run: strings.ToLower(rand.Text()[:8])}
}

// byManner picks what is expected of 1.18, and of later versions.
func byManner[T any](a *api, on118, on122 T) T {
	if a.Manner == pangolintest.Manner118 {
		return on118
	}
	return on122
}

// only122 picks what is expected of a behaviour that 1.22 has, and 1.18 and 1.27 do not.
func only122[T any](a *api, on122, otherwise T) T {
	if a.Manner == pangolintest.Manner122 {
		return on122
	}
	return otherwise
}

// headersKey is what a reply calls a resource's request headers.
func (a *api) headersKey() string {
	if a.Manner == pangolintest.Manner127 {
		return "requestHeaders"
	}
	return "headers"
}

// host is unique to the test, since a live server's organisations share domains.
func (a *api) host(name string) string { return name + "-" + a.run + ".example.com" }

func (a *api) org(path string) string { return "/org/" + a.Org + path }

// expect makes a call that must have the status, and a reply that has the text.
func (a *api) expect(status int, text, method, path string, body any) json.RawMessage {
	a.t.Helper()
	got, reply := a.Call(a.t, method, path, body)
	if got != status || !strings.Contains(string(reply), text) {
		a.t.Errorf("%s %s %.200v:\n got %d %.400s\nwant %d with %q", method, path, body, got, reply, status, text)
	}
	return reply
}

// do makes a call that must succeed.
func (a *api) do(method, path string, body any) obj {
	a.t.Helper()
	status, reply := a.Call(a.t, method, path, body)
	var data obj
	if status >= http.StatusMultipleChoices || json.Unmarshal(reply, &data) != nil {
		a.t.Fatalf("%s %s %.200v: %d %s", method, path, body, status, reply)
	}
	return data
}

func (a *api) get(path string) obj {
	a.t.Helper()
	return a.do("GET", path, nil)
}

func (a *api) list(path, key string) []obj {
	a.t.Helper()
	return objects(a.get(path)[key])
}

func objects(list any) []obj {
	items, _ := list.([]any)
	found := []obj{}
	for _, item := range items {
		found = append(found, item.(obj))
	}
	return found
}

// column is one field of every row.
func column(rows []obj, key string) []any {
	values := []any{}
	for _, row := range rows {
		values = append(values, row[key])
	}
	return values
}

func merge(base obj, changes ...obj) obj {
	merged := maps.Clone(base)
	for _, change := range changes {
		maps.Copy(merged, change)
	}
	return merged
}

func (a *api) target(changes ...obj) obj {
	return merge(obj{"site": a.Sites[0], "hostname": "app", "port": 80, "method": "http"}, changes...)
}

// entry is a blueprint's public HTTP resource with one target.
func (a *api) entry(name string, changes ...obj) obj {
	return merge(obj{"name": name, "protocol": "http", "full-domain": a.host(name), "targets": []obj{a.target()}}, changes...)
}

func (a *api) rawEntry(port int, changes ...obj) obj {
	targets := []obj{{"site": a.Sites[0], "hostname": "db", "port": 5432}}
	return merge(obj{"name": "db", "protocol": "tcp", "proxy-port": port, "targets": targets}, changes...)
}

// blueprint has its entries in the order of their keys.
func blueprint(entries obj) obj {
	document, err := json.Marshal(obj{"proxy-resources": entries})
	if err != nil {
		panic(err)
	}
	return obj{"blueprint": base64.StdEncoding.EncodeToString(document)}
}

func (a *api) apply(entries obj) {
	a.t.Helper()
	a.do("PUT", a.org("/blueprint"), blueprint(entries))
}

func (a *api) applyFails(text string, entries obj) {
	a.t.Helper()
	a.expect(400, text, "PUT", a.org("/blueprint"), blueprint(entries))
}

// create applies one entry, and returns the resource's path.
func (a *api) create(name string, changes ...obj) string {
	a.t.Helper()
	a.apply(obj{name: a.entry(name, changes...)})
	return a.path(name)
}

func (a *api) resources() []obj {
	a.t.Helper()
	return a.list(a.org("/resources?pageSize=1000"), "resources")
}

func (a *api) row(niceID string) obj {
	a.t.Helper()
	for _, row := range a.resources() {
		if row["niceId"] == niceID {
			return row
		}
	}
	a.t.Fatalf("no resource %s", niceID)
	return nil
}

func (a *api) path(niceID string) string {
	a.t.Helper()
	return fmt.Sprint("/resource/", a.row(niceID)["resourceId"])
}

func (a *api) targets(resource string) []obj {
	a.t.Helper()
	return a.list(resource+"/targets", "targets")
}

// idOf finds a row of one of the organisation's lists.
func (a *api) idOf(list, idKey, nameKey, name string) any {
	a.t.Helper()
	for _, row := range a.list(a.org("/"+list), list) {
		if row[nameKey] == name {
			return row[idKey]
		}
	}
	a.t.Fatalf("no %s among the %s", name, list)
	return nil
}

func (a *api) siteID() any              { return a.idOf("sites", "siteId", "niceId", a.Sites[0]) }
func (a *api) roleID(name string) any   { return a.idOf("roles", "roleId", "name", name) }
func (a *api) domainID(name string) any { return a.idOf("domains", "domainId", "baseDomain", name) }
func (a *api) firstUser() (id, mail any) {
	u := a.list(a.org("/users"), "users")[0]
	return u["id"], u["email"]
}

// equal compares as JSON, so 1 is 1.0 and is not true.
func (a *api) equal(what string, got, want any) {
	a.t.Helper()
	plain := func(v any) (out any) {
		encoded, err := json.Marshal(v)
		if err == nil {
			err = json.Unmarshal(encoded, &out)
		}
		if err != nil {
			a.t.Fatal(err)
		}
		return out
	}
	if diff := cmp.Diff(plain(want), plain(got)); diff != "" {
		a.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// absent stands in a wanted object for a key that must not be there.
const absent = "(absent)"

// has compares the keys of want, and passes over the rest.
func (a *api) has(what string, got, want obj) {
	a.t.Helper()
	part := obj{}
	for key := range want {
		if value, found := got[key]; found {
			part[key] = value
		} else {
			part[key] = absent
		}
	}
	a.equal(what, part, want)
}

func (a *api) admits(name string, v pangolintest.Visitor, want bool) {
	a.t.Helper()
	if got := a.Admits(a.t, a.host(name), v); got != want {
		a.t.Errorf("%s admits %.60v: got %v, want %v", name, v, got, want)
	}
}
