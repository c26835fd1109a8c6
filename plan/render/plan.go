package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

func planLines(p *plan.Plan) (lines []line) {
	width := keyWidth(p)
	for i := range p.Changes {
		change := &p.Changes[i]
		lines = append(lines, headline(change, width))
		for _, detail := range details(change) {
			detail.text = "  " + detail.text
			lines = append(lines, detail)
		}
	}
	for _, source := range p.Releases {
		lines = append(lines, line{"~", sourceName(source) + ": remove the Pangolin Ingress Controller's finalizer and hashes", yellow})
	}
	kept := map[[2]string]bool{}
	for _, host := range p.Hosts {
		if host.State == plan.Held && host.Live != nil {
			kept[[2]string{host.Key, host.Namespace}] = true
		}
	}
	return append(lines, problemLines(p.Problems, kept, width)...)
}

// keyWidth lines the keys up, unless one is so long that it would waste the page.
func keyWidth(p *plan.Plan) (width int) {
	for _, change := range p.Changes {
		width = max(width, len(change.Key))
	}
	for _, problem := range p.Problems {
		width = max(width, len(problem.Key))
	}
	return min(width, 40)
}

func headline(c *plan.Change, width int) line {
	var l line
	about := sourceNames(c.Sources)
	switch c.Action {
	case plan.Create:
		l = line{mark: "+", tone: green}
	case plan.Update:
		l = line{mark: "~", tone: yellow}
	case plan.Adopt:
		l, about = line{mark: "<", tone: yellow}, fmt.Sprintf("%s: adopts resource %d", about, c.ResourceID)
	case plan.Replace:
		l, about = line{mark: "±", tone: red}, about+": replaced ("+c.Why+")"
	case plan.Delete:
		l, about = line{mark: "-", tone: red}, c.Why
	}
	if c.Status == plan.Failed || c.Status == plan.NotAttempted {
		about += " (" + strings.ReplaceAll(string(c.Status), "-", " ") + ")"
	}
	l.text = fmt.Sprintf("%-*s   %s", width, c.Key, about)
	return l
}

// problemLines says of the kept hosts, by key and namespace, that they are.
func problemLines(problems []plan.Problem, kept map[[2]string]bool, width int) (lines []line) {
	for _, problem := range problems {
		l := line{mark: "!", text: problem.Message, tone: red}
		if problem.Severity == plan.Warning {
			l.text, l.tone = "warning: "+l.text, yellow
		} else if kept[[2]string{problem.Key, problem.Namespace}] {
			l.text += "; left as it is"
		}
		if problem.Source != "" {
			l.text = sourceName(problem.Source) + ": " + l.text
		}
		if problem.Key != "" {
			l.text = fmt.Sprintf("%-*s   %s", width, problem.Key, l.text)
		}
		lines = append(lines, l)
	}
	return lines
}

func sourceName(id string) string { return strings.Replace(id, "/", " ", 1) }

func sourceNames(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = sourceName(id)
	}
	return strings.Join(names, ", ")
}

func planSummary(p *plan.Plan) string {
	s := p.Summary
	var parts []string
	for _, count := range []struct {
		n    int
		what string
	}{
		{s.Create, "to create"}, {s.Adopt, "to adopt"}, {s.Update, "to update"}, {s.Replace, "to replace"}, {s.Delete, "to delete"},
		{len(p.Releases), "to free from a finalizer"},
	} {
		if count.n > 0 {
			parts = append(parts, fmt.Sprint(count.n, " ", count.what))
		}
	}
	summary := "Plan: " + strings.Join(append(parts, fmt.Sprint(s.Unchanged, " unchanged.")), ", ")
	if p.Empty() {
		summary = fmt.Sprintf("No changes. %d unchanged.", s.Unchanged)
	}
	if s.Unpruned > 0 {
		summary += fmt.Sprintf(" %d with no source kept, as --prune is off.", s.Unpruned)
	}
	return summary + problemCounts(p)
}

func problemCounts(p *plan.Plan) (counts string) {
	for _, severity := range []plan.Severity{plan.Error, plan.Warning} {
		if n := p.Count(severity); n > 0 {
			counts += " " + text.Count(n, string(severity)) + "."
		}
	}
	return counts
}

func becomingPublic(p *plan.Plan) (keys []string) {
	for i := range p.Changes {
		if p.Changes[i].BecomesPublic() {
			keys = append(keys, p.Changes[i].Key)
		}
	}
	return keys
}

func publicCount(n int) string {
	if n == 1 {
		return "1 host becomes public"
	}
	return fmt.Sprintf("%d hosts become public", n)
}

func outcomeLines(p *plan.Plan, planned []plan.Problem) (lines []line) {
	width := keyWidth(p)
	for i := range p.Changes {
		if p.Changes[i].Status != plan.Done {
			lines = append(lines, headline(&p.Changes[i], width))
		}
	}
	shown := make(map[plan.Problem]bool, len(planned))
	for _, problem := range planned {
		shown[problem] = true
	}
	news := slices.DeleteFunc(slices.Clone(p.Problems), func(problem plan.Problem) bool { return shown[problem] })
	return append(lines, problemLines(news, nil, width)...)
}

func outcomeSummary(p *plan.Plan) string {
	counts := map[plan.Status]int{}
	for _, change := range p.Changes {
		counts[change.Status]++
	}
	return fmt.Sprintf("Applied: %d done, %d failed, %d not attempted.", counts[plan.Done], counts[plan.Failed], counts[plan.NotAttempted]+counts[""])
}
