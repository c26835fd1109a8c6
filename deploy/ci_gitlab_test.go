package deploy_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestGitLabExample(t *testing.T) {
	t.Parallel()
	g := &gitlab{repository: newRepository(t)}
	g.replies.Store("/repository/commits/pushed/merge_requests", `[]`)
	g.replies.Store("/repository/commits/merged/merge_requests", `[{"iid": 6, "state": "opened"}, {"iid": 7, "state": "merged"}]`)
	g.replies.Store("/merge_requests/7", `{"head_pipeline": {"id": 30}}`)
	server := httptest.NewServer(http.StripPrefix("/api/v4/projects/1", g))
	t.Cleanup(server.Close)
	g.url = server.URL + "/api/v4"
	testStory(t, g.repository, g)
}

// gitlab runs the pipeline's jobs, and serves the part of the API that they use.
type gitlab struct {
	*repository
	url string
	// replies has each path's body.
	replies sync.Map
}

func (g *gitlab) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, found := g.replies.Load(r.URL.Path)
	switch {
	case r.Header.Get("Private-Token") != "token":
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodPost:
		g.replies.Store(r.URL.Path, r.PostFormValue("body"))
	case found:
		_, _ = io.WriteString(w, reply.(string))
	default:
		http.NotFound(w, r)
	}
}

func (g *gitlab) merge() result   { return g.job("pangolin-apply", "merged") }
func (g *gitlab) push() result    { return g.job("pangolin-apply", "pushed") }
func (g *gitlab) byHand() result  { return g.job("pangolin-apply-as-is", "merged") }
func (g *gitlab) nightly() result { return g.job("pangolin-drift", "merged") }

func (g *gitlab) propose() (result, string) {
	job, succeeded := g.job("pangolin-plan", "head"), `[{"id": 41, "name": "other"}]`
	if job.code == 0 {
		succeeded = `[{"id": 41, "name": "other"}, {"id": 42, "name": "pangolin-plan"}]`
	}
	g.replies.Store("/pipelines/30/jobs", succeeded)
	note, _ := g.replies.LoadAndDelete("/merge_requests/7/notes")
	comment, _ := note.(string)
	return job, comment
}

type gitlabJob struct {
	Extends, Environment string
	Variables            map[string]string
	BeforeScript         []string `json:"before_script"`
	Script               []string
	Artifacts            struct{ Paths []string }
}

func (g *gitlab) job(name, sha string) result {
	t := g.t
	t.Helper()
	var jobs map[string]gitlabJob
	check(t, yaml.Unmarshal([]byte(readFile(t, "examples/ci/gitlab-ci.yaml")), &jobs))

	machine := g.runner()
	machine.checkout(g.files)
	maps.Copy(machine.env, g.settings)
	maps.Copy(machine.env, map[string]string{
		"GITLAB_TOKEN": "token", "CI_API_V4_URL": g.url, "CI_PROJECT_ID": "1", "CI_COMMIT_SHA": sha, "CI_MERGE_REQUEST_IID": "7",
		"PANGOLIN_WRITE_KEY": "",
	})
	script := jobs[name].Script
	for at := name; at != ""; at = jobs[at].Extends {
		script = append(jobs[at].BeforeScript, script...)
		for variable, value := range jobs[at].Variables {
			machine.env[variable] = os.Expand(value, func(name string) string { return machine.env[name] })
		}
		if jobs[at].Environment == "pangolin" {
			machine.env["PANGOLIN_WRITE_KEY"] = g.settings["PANGOLIN_WRITE_KEY"]
		}
	}
	outcome := machine.bash(strings.Join(script, "\n"))
	machine.wantInstalled()
	for _, path := range jobs[name].Artifacts.Paths {
		if outcome.code == 0 {
			g.replies.Store("/jobs/42/artifacts/"+path, readFile(t, filepath.Join(machine.dir, path)))
		}
	}
	return outcome
}
