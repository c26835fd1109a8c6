package pangolintest_test

import (
	"strings"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestRoute(t *testing.T) {
	type target = pangolintest.Target
	on := func(ip, match, path string) target { return target{IP: ip, PathMatchType: match, Path: path} }
	ranked := func(t target, priority int) target { t.Priority = priority; return t }
	rewritten := func(t target, kind, to string) []target {
		t.RewritePathType, t.RewritePath = kind, to
		return []target{t}
	}
	long := "/" + strings.Repeat("a", 50)

	for _, tc := range []struct {
		name    string
		targets []target
		path    string
		want    string // the backends' names, and the path that they see
	}{
		{"no route", []target{on("a", "exact", "/a")}, "/a/", " "},
		{"prefix of the string", []target{on("a", "prefix", "/aaa"), {IP: "rest"}}, "/aaaccc", "a /aaaccc"},
		{"prefixes tie", []target{on("b", "prefix", "/aaa/bbb"), on("a", "prefix", "/aaa")}, "/aaa/bbb", "a /aaa/bbb"},
		{"priority", []target{ranked(on("b", "prefix", "/aaa/bbb"), 200), on("a", "prefix", "/aaa")}, "/aaa/bbb", "b /aaa/bbb"},
		{"low priority loses to no path", []target{ranked(on("a", "prefix", "/a"), 99), {IP: "rest"}}, "/a", "rest /a"},
		{"long paths collide", []target{on("a", "prefix", long+"/1"), on("b", "prefix", long+"/2")}, long + "/1", " "},
		{"unless they start apart", []target{on("a", "regex", "(?:1){0}"+long+"/1"), on("b", "regex", "(?:2){0}"+long+"/2")}, long + "/1", "a " + long + "/1"},
		{"shared load", []target{{IP: "b"}, {IP: "a"}, {IP: "sick", Health: "unhealthy"}, {IP: "far", Site: "down"}}, "/", "a,b /"},
		{"only offline sites", []target{{IP: "far", Site: "down"}}, "/", "far /"},
		{"prefix rewrite", rewritten(on("a", "prefix", "/a"), "prefix", "/v2"), "/a/b", "a /v2/b"},
		{"exact rewrite", rewritten(on("a", "prefix", "/a"), "exact", "/v2"), "/a/b", "a /a/b"},
		{"regex rewrite", rewritten(on("a", "regex", "^/a(/|$)(.*)"), "regex", "/$2"), "/a/b", "a /b"},
		{"strip a prefix", rewritten(on("a", "prefix", "/a"), "stripPrefix", "/"), "/a", "a /"},
		{"strip and add", rewritten(on("a", "prefix", "/a"), "stripPrefix", "/v2"), "/a", "a /v2"},
		{"strip a regex", rewritten(on("a", "regex", "^/a(/|$)"), "stripPrefix", "/"), "/a/b", "a /b"},
		{"strip with a null", rewritten(on("a", "prefix", "/a"), "stripPrefix", ""), "/a/b", "a /a/b"},
		{"rewrite with no type", rewritten(on("a", "prefix", "/a"), "", "/v2"), "/a", " "},
		{"rewrite with no path", rewritten(target{IP: "a"}, "prefix", "/v2"), "/a", " "},
	} {
		t.Run(tc.name, func(t *testing.T) {
			server := pangolintest.New(pangolintest.Options{Sites: []pangolintest.Site{{NiceID: "up"}, {NiceID: "down", Offline: true}}})
			server.Edit(func(s *pangolintest.State) {
				for i := range tc.targets {
					tc.targets[i].Enabled, tc.targets[i].Port = true, 80
				}
				s.Resources = []pangolintest.Resource{{FullDomain: "example.com", Enabled: true, Targets: tc.targets}}
			})
			routed := server.State().Route("example.com", tc.path)
			names := strings.NewReplacer("http://", "", ":80", "").Replace(strings.Join(routed.Backends, ","))
			if got := names + " " + routed.Path; got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
