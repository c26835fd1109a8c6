//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestASignalledApplyIsFinishedByTheNext(t *testing.T) {
	const hosts = 200 // eight blueprints
	var manifests strings.Builder
	for i := range hosts {
		fmt.Fprintf(&manifests, `---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: app%d}, spec: {ingressClassName: pangolin,
  rules: [{host: app%[1]d.example.com}], defaultBackend: {service: {name: web, port: {number: 80}}}}}
`, i)
	}
	for signal, wantCode := range map[syscall.Signal]int{syscall.SIGTERM: exitFailed, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			env := pangolintest.Start(t, pangolintest.Options{})
			var out bytes.Buffer
			command := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), "pangolin-sync",
					append(args, "-f", "-", "--pangolin-base-url", env.URL, "--org", env.Org, "--site", env.Sites[0], "--owner", "test")...)
				cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PANGOLIN_API_KEY="+env.Key), strings.NewReader(manifests.String()), &out, &out
				return cmd
			}
			apply, started := command("apply", "--auto-approve"), make(chan struct{})
			var once sync.Once
			env.Server.Intercept(func(r pangolintest.Request) pangolintest.Fault {
				if <-started; r.Write() {
					once.Do(func() { _ = apply.Process.Signal(signal) })
					if signal == syscall.SIGKILL {
						return pangolintest.Hang
					}
					time.Sleep(200 * time.Millisecond) // a signal takes a while to arrive
				}
				return pangolintest.NoFault
			})
			err := apply.Start()
			if close(started); err != nil {
				t.Fatal(err)
			}
			if err := apply.Wait(); apply.ProcessState.ExitCode() != wantCode {
				t.Fatalf("got %v:\n%s", err, &out)
			}
			done := len(env.Server.State().Resources)
			if want := fmt.Sprintf("Applied: %d done, 0 failed, %d not attempted.", done, hosts-done); signal == syscall.SIGTERM &&
				(done == 0 || !strings.Contains(out.String(), want)) {
				t.Errorf("%q is not in:\n%s", want, &out)
			}

			env.Server.Intercept(nil)
			for _, next := range []*exec.Cmd{command("apply", "--auto-approve"), command("plan", "--detailed-exitcode")} {
				if err := next.Run(); err != nil {
					t.Fatalf("%s: %v\n%s", next.Args[1], err, &out)
				}
			}
			if got := len(env.Server.State().Resources); got != hosts {
				t.Errorf("got %d resources", got)
			}
		})
	}
}
