package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestServesWithTheSettingsThatItPrints(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, stdout := io.Pipe()
	var stderr strings.Builder
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, []string{"--manner", "1.18"}, stdout, &stderr)
		_ = stdout.Close()
	}()

	settings := map[string]string{}
	for lines := bufio.NewScanner(output); len(settings) < 4 && lines.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "export "), "=")
		settings[name] = strings.Trim(value, "'")
	}
	env := pangolintest.Env{URL: settings["PANGOLIN_SYNC_PANGOLIN_BASE_URL"], Key: settings["PANGOLIN_API_KEY"]}
	// Only 1.18 passes over the limit.
	status, sites := env.Call(t, http.MethodGet, "/org/"+settings["PANGOLIN_SYNC_ORG"]+"/sites?limit=1", nil)
	if status != http.StatusOK || !strings.Contains(string(sites), `"niceId":"`+settings["PANGOLIN_SYNC_SITE"]+`"`) {
		t.Errorf("with %v, the sites are %d %s", settings, status, sites)
	}

	stop()
	if err := <-done; err != nil {
		t.Errorf("after a stop: %v", err)
	}
	if !strings.Contains(stderr.String(), "stand-in") {
		t.Errorf("it does not say what it is: %q", &stderr)
	}
}

func TestWritesTheEnvFile(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	file := filepath.Join(t.TempDir(), "env")
	if err := run(ctx, []string{"--env-file", file}, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(file); err != nil || strings.Count(string(content), "export PANGOLIN_") != 4 {
		t.Errorf("got %q, %v; want four settings", content, err)
	}
}

func TestRefusesBadArguments(t *testing.T) {
	for arg, want := range map[string]string{"--manner=1.5": "use 1.18, 1.22 or 1.27", "--listen=8080": "missing port", "serve": "unexpected argument"} {
		if err := run(t.Context(), []string{arg}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arg, err, want)
		}
	}
}

func TestCheckLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:0": true, "localhost:0": true, ":0": false, "0.0.0.0:0": false, "example.com:0": false,
	} {
		if err := checkLoopback(address); (err == nil) != want {
			t.Errorf("%s: got %v, want it accepted: %v", address, err, want)
		}
	}
}
