// Package doctor checks that Pangolin and the cluster allow what runs need. It
// changes nothing in either.
package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// The verdicts.
const (
	Passed  = "ok"
	Warned  = "warning"
	Failed  = "failed"
	Skipped = "skipped"
)

// Finding is one result of a check.
type Finding struct{ Check, Verdict, Message string }

// Report collects findings, in the order of the checks.
type Report struct {
	Findings []Finding
	// probingFailed stops further probes, since the server may have accepted one.
	probingFailed bool
}

// Add adds a finding.
func (r *Report) Add(check, verdict, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{check, verdict, fmt.Sprintf(format, args...)})
}

// Fail adds a failure for each of the errors that err joins.
func (r *Report) Fail(check string, err error) {
	for _, line := range text.ErrorLines(err) {
		r.Add(check, Failed, "%s", line)
	}
}

// CheckDomainsOf reports the wanted hosts that are under no verified domain.
func (r *Report) CheckDomainsOf(want desired.Result) {
	var hosts []string
	for _, problem := range want.Problems {
		if problem.Reason == reason.UnknownDomain {
			hosts = append(hosts, problem.Key)
		}
	}
	if len(hosts) > 0 {
		r.Add("domains", Failed, "no verified domain serves %s; add one in the dashboard, or correct the sources", text.Some(sortedSet(hosts)))
	}
}

// CheckSources sums up the sources' other problems.
func (r *Report) CheckSources(sources int, want desired.Result) {
	counts := text.Count(sources, "source") + ", " + text.Count(len(want.Wanted), "host")
	var sorted plan.Plan
	sorted.Report(want.Problems...) // it puts the errors first
	problems := slices.DeleteFunc(sorted.Problems, func(p plan.Problem) bool { return p.Reason == reason.UnknownDomain })
	if len(problems) == 0 {
		r.Add("sources", Passed, "%s", counts)
		return
	}
	first := strings.TrimPrefix(problems[0].Source+": "+problems[0].Message, ": ")
	r.Add("sources", Warned, "%s, %s, which `pangolin-sync plan` lists. The first: %s", counts, text.Count(len(problems), "problem"), first)
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
