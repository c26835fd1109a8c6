package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAddDefaults(t *testing.T) {
	t.Parallel()
	type want = map[string]string
	for list, want := range map[string]want{
		`sso=true`:                               {"sso": "true"},
		`pangolin.ingress.k8s.io/sso=true`:       {"sso": "true"},
		`roles=a,b,users=c`:                      {"roles": "a,b", "users": "c"},
		`roles=["a"],users=["b"]`:                {"roles": `["a"]`, "users": `["b"]`},
		`roles=["a"], sso=true, users=["b","c"]`: {"roles": `["a"]`, "sso": "true", "users": `["b","c"]`},
		`roles=["a"],name=shop [prod]`:           {"roles": `["a"]`, "name": "shop [prod]"},
		`name=[prod] shop,sso=true`:              {"name": "[prod] shop", "sso": "true"},
		`name=[prod,sso=true`:                    {"name": "[prod", "sso": "true"},
		`roles=["a],sso=false"],users=["\"]"]`:   {"roles": `["a],sso=false"]`, "users": `["\"]"]`},
		`roles=['it''s],sso=false'],ssl=true`:    {"roles": `['it''s],sso=false']`, "ssl": "true"},
		`roles=[O'Brien],users=[O'Neil]`:         {"roles": "[O'Brien]", "users": "[O'Neil]"},
		`headers={"a":"b,c=d"},sso=true`:         {"headers": `{"a":"b,c=d"}`, "sso": "true"},
		"roles=[\n\"a\",\n\"b,c=d\"\n]\nsso=no":  {"roles": "[\n\"a\",\n\"b,c=d\"\n]", "sso": "no"},
		`rules=[{value: /a,b=c}],roles=["a"]`:    {"rules": "[{value: /a,b=c}]", "roles": `["a"]`},
	} {
		got := map[string]string{}
		err := addDefaults(got, list)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, -want +got:\n%s", list, err, diff)
		}
	}
}

func TestAddDefaultsDoesNotQuoteWhatItRefuses(t *testing.T) {
	t.Parallel()
	for _, list := range []string{"hunter2", "=hunter2", `[{"value":"hunter2=="}]`} {
		err := addDefaults(map[string]string{}, list)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got the error %v", list, err)
		}
	}
}
