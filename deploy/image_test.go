package deploy_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The official image fetches no newer toolchain than its own.
func TestGoImagesMatchTheModule(t *testing.T) {
	t.Parallel()
	version := regexp.MustCompile(`(?m)^go (\S+)`).FindStringSubmatch(readFile(t, "../go.mod"))[1]
	for _, path := range []string{"Dockerfile", "examples/ci/gitlab-ci.yaml"} {
		if !strings.Contains(readFile(t, path), "golang:"+version+"\n") {
			t.Errorf("%s does not use golang:%s", path, version)
		}
	}
}

func TestBuildContextHasEveryPackage(t *testing.T) {
	t.Parallel()
	dependOn(t, "../cmd", "../sync")
	const format = "{{if and .Module .Module.Main}}{{slice .ImportPath (len .Module.Path)}}{{end}}"
	packages := strings.Fields(run(t, exec.Command("go", "list", "-deps", "-f", format, "../cmd/pangolin-sync")).want(t, 0, "/plan").stdout)
	lines := strings.Split(readFile(t, "../.dockerignore"), "\n")
	for _, path := range packages {
		dir := strings.TrimPrefix(path, "/")
		for dir != "." && !slices.Contains(lines, "!"+dir) {
			dir = filepath.Dir(dir)
		}
		if dir == "." {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}
