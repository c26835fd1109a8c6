package source

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// makeManifestTree enters a new folder with a Service in each file, named after
// the file, and with the given links.
func makeManifestTree(t *testing.T, files []string, links map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, path := range files {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.Replace(serviceHead, "web", name, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for path, target := range links {
		if err := os.Symlink(target, path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadFilesPaths(t *testing.T) {
	tests := map[string]struct {
		files   []string
		links   map[string]string
		paths   []string
		want    string // the Services, in order
		wantErr string
	}{
		"folder": {
			files: []string{"c.YAML", "a.yml", "b/b.json", "notes.md", ".git/x.yaml", ".ci.yml"},
			paths: []string{"."}, want: "a b c",
		},
		"named paths": {
			files: []string{"z.txt", ".hidden/a.yaml"},
			paths: []string{"z.txt", "-", ".hidden", "z.txt", "-"}, want: "z web a",
		},
		"mounted ConfigMap": {
			files: []string{"..2/a.yaml", "..2/sub/b.yaml", "..1/old.yaml"},
			links: map[string]string{"..data": "..2", "a.yaml": "..data/a.yaml", "sub": "..data/sub"},
			paths: []string{"."}, want: "a b",
		},
		"link loop": {
			files: []string{"sub/a.yaml"}, links: map[string]string{"sub/up": "..", "result": "gone"},
			paths: []string{"."}, want: "a",
		},
		"dangling manifest": {
			files: []string{"a.yaml"}, links: map[string]string{"b.yaml": "gone"},
			paths: []string{"."}, wantErr: "b.yaml: no such file",
		},
		"missing path": {paths: []string{"a\n.yaml"}, wantErr: `"a\n.yaml": no such file`},
		"no manifests": {files: []string{"notes.md"}, paths: []string{"."}, wantErr: "no Kubernetes object in ."},
		"bad file":     {files: []string{"sub/A.yaml"}, paths: []string{"."}, wantErr: "sub/A.yaml:3: invalid Service name"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			makeManifestTree(t, test.files, test.links)
			objects, err := ReadFiles(test.paths, strings.NewReader(serviceHead), "shop")
			if err != nil {
				if test.wantErr == "" || !strings.Contains(err.Error(), test.wantErr) {
					t.Fatalf("got the error %q, want %q", err, test.wantErr)
				}
				return
			}
			var names []string
			for _, service := range objects.Services {
				names = append(names, service.Name)
			}
			if got := strings.Join(names, " "); got != test.want || test.wantErr != "" {
				t.Errorf("got %q, want %q and the error %q", got, test.want, test.wantErr)
			}
		})
	}
}

func TestReadFilesSizeLimit(t *testing.T) {
	makeManifestTree(t, []string{"a.yaml"}, nil)
	full := serviceHead + "---" + strings.Repeat(" ", maxManifestBytes-len(serviceHead)-len("---"))
	if err := os.WriteFile("full.yaml", []byte(full), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFiles([]string{"full.yaml"}, nil, "shop"); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, path := range []string{".", "-"} {
		endless := rand.Reader
		if _, err := ReadFiles([]string{path}, endless, "shop"); err == nil || !strings.Contains(err.Error(), "over 64 MiB") {
			t.Errorf("%s, over the limit: got %v", path, err)
		}
	}
}
