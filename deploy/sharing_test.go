package deploy_test

import (
	"strings"
	"testing"
)

func TestReleasesShareACluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
	w.Apply(t, w.ingress("shop", "preview", "staging", ""))
	prod := w.install("{}")
	// Its name is also that of its ledger, which no ConfigMap of the chart's may take.
	staging := w.release("pangolin-system", "pangolin-sync-staging", "staging")
	staging.upgrade("ingressClass: {name: staging}").want(t, 0)

	prod.sync()
	w.wantPublished("web")
	staging.sync()
	prod.sync()
	for _, r := range []*release{prod, staging} {
		r.wantState()
		r.wantSettled("preview", "web")
	}
}

func TestIngressClassStaysWithItsRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.install("{}")
	before := w.get("", "ingressclass/pangolin", ".metadata")

	team := w.release("team", "pangolin-sync", "team")
	team.upgrade("namespaces: [team]").want(t, 1, "IngressClass", "ownership")
	team.upgrade("{namespaces: [team], ingressClass: {create: false}}").want(t, 0)
	team.upgrade("namespaces: [team]").want(t, 1, "IngressClass", "ownership")
	run(t, team.helm("uninstall", team.name)).want(t, 0)

	if after := w.get("", "ingressclass/pangolin", ".metadata"); after != before {
		t.Errorf("the IngressClass was\n%s\nand is\n%s", before, after)
	}
}

func TestInstallWithRightsInOneNamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(t, w.ingress("team", "web", "pangolin", "")+`---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: team, name: admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: team, name: admin}]
`)
	r := w.release("team", "pangolin-sync", "team")
	r.installer = w.KubeconfigFor(t, "team", "admin")
	r.upgrade("{namespaces: [team], ingressClass: {create: false}}").want(t, 0)
	r.sync()
	r.wantSettled("web")
}

func TestOwnerIsNotUsedTwice(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.install("{}")
	w.release("team", "pangolin-sync", "prod").upgrade("ingressClass: {name: team}").want(t, 1, "pangolin-sync:prod", "ownership")
}

func TestLongReleaseNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, owner := range []string{"a", "b"} {
		r := w.release("pangolin-system", strings.Repeat("x", 52)+owner, owner)
		r.upgrade("{uninstallPolicy: Delete, ingressClass: {create: false}}").want(t, 0)
		hooks := run(t, r.helm("get", "hooks", r.name)).want(t, 0, "kind: Job").stdout
		w.Apply(t, hooks)
	}
}
