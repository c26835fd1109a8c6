package deploy_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const manifestsHeader = `# Rendered from deploy/chart by "make generate". Before applying it, replace
# CHANGE_OWNER, CHANGE_URL, CHANGE_ORG, CHANGE_SITE and example.invalid/pangolin-sync.
`

func TestGeneratedManifests(t *testing.T) {
	t.Parallel()
	const path = "manifests/pangolin-sync.yaml"
	rendered := template(t, "pangolin-sync", "{owner: change-owner, pangolin: {baseURL: https://change.url, org: CHANGE_ORG, site: CHANGE_SITE}}").want(t, 0).stdout
	// Helm's own marks go, and the blank lines in which its versions differ.
	rendered = regexp.MustCompile(`(?m)^(# Source: .*| +helm\.sh/chart: .*| +app\.kubernetes\.io/managed-by: .*|)\n`).ReplaceAllString(rendered, "")
	// The schema would refuse these placeholders, as the program does if one is left.
	want := manifestsHeader + strings.NewReplacer(
		"pangolin-sync:change-owner", "pangolin-sync", "change-owner", "CHANGE_OWNER", "https://change.url", "CHANGE_URL",
	).Replace(rendered)

	if os.Getenv("UPDATE") == "1" {
		check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if diff := cmp.Diff(want, readFile(t, path)); diff != "" {
		t.Errorf("%s is stale; run make generate (-want +got):\n%s", path, diff)
	}
}

func TestPlainManifests(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.release("pangolin-system", "pangolin-sync", "prod")
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))

	w.kubectl("apply", "-f", "manifests/pangolin-sync.yaml").want(t, 0)
	r.tick().want(t, 1, "CHANGE_")

	filled := strings.NewReplacer("CHANGE_OWNER", r.owner, "CHANGE_URL", w.pangolin.URL, "CHANGE_ORG", w.pangolin.Org, "CHANGE_SITE", "edge").
		Replace(readFile(t, "manifests/pangolin-sync.yaml"))
	w.kubectl("apply", "-f", writeFile(t, filepath.Join(t.TempDir(), "filled.yaml"), filled)).want(t, 0)
	r.sync()
	r.wantState()
	r.wantSettled("web")
}

func TestKustomizeExample(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.release("pangolin-system", "pangolin-sync", "prod")
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))

	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(".")))
	config := filepath.Join(dir, "examples/kustomize/config.yaml")
	writeFile(t, config, strings.NewReplacer("https://api.example.com", w.pangolin.URL, "acme", w.pangolin.Org).Replace(readFile(t, config)))
	if built := w.kubectl("kustomize", filepath.Dir(config)).want(t, 0).stdout; strings.Contains(built, "CHANGE_") || strings.Contains(built, ".invalid") {
		t.Fatalf("a placeholder is left:\n%s", built)
	}
	w.kubectl("apply", "-k", filepath.Dir(config)).want(t, 0)
	r.sync()
	r.wantState()
	r.wantSettled("web")
}
