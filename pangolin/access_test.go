package pangolin_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func connect(t *testing.T, env *pangolintest.Env) *pangolin.Client {
	t.Helper()
	c, err := pangolin.New(pangolin.Config{BaseURL: env.URL, Org: env.Org, Key: env.Key})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got)
	if diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// createHost creates the organisation's only resource, with one target on the site.
func createHost(t *testing.T, c *pangolin.Client, site string) pangolin.Row {
	t.Helper()
	check(t, c.ApplyBlueprint(t.Context(), map[string]pangolin.Entry{"web": {
		Name: "web", Protocol: "http", FullDomain: "client.example.com", Enabled: true,
		Targets: []pangolin.EntryTarget{{Site: site, Method: "http", Hostname: "app", Port: 80}},
	}}))
	rows, err := c.Resources(t.Context())
	check(t, err)
	return rows[0]
}

func TestRulesAreReplaced(t *testing.T) {
	pangolintest.Each(t, func(t *testing.T, env *pangolintest.Env) {
		c, ctx := connect(t, env), t.Context()
		id := createHost(t, c, env.Sites[0]).ID
		rules := func() []pangolin.Rule {
			rules, err := c.Rules(ctx, id)
			check(t, err)
			return rules
		}
		rule := pangolin.Rule{Action: "PASS", Match: "PATH", Value: "/a", Priority: -3}
		check(t, c.CreateRule(ctx, id, rule))
		rule.ID = rules()[0].ID
		equal(t, "created", rules(), []pangolin.Rule{rule})

		resource, err := c.Resource(ctx, id)
		check(t, err)
		equal(t, "no policy id", resource.PolicyID == 0, env.Manner == pangolintest.Manner118)
		if resource.PolicyID != 0 {
			check(t, c.ReplaceRules(ctx, resource.PolicyID, true, nil))
			equal(t, "replaced", rules(), nil)
		}
	})
}
