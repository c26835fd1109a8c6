package plan

import (
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
)

// targetsBeside returns all the targets that a host should have: those of the
// other sides as they are, and this side's wanted ones. It drains and removes
// this side's targets only where another side keeps the route working.
func (m *Matching) targetsBeside(w *Wanted, wanted, own, others []Target) []Target {
	all := slices.Clone(others)
	var undrained, kept []Target
	for _, t := range wanted {
		if w.Drain && m.takenOver(t.Route, own, m.online(others)) {
			t.Disabled = true
		} else if w.Drain {
			undrained = append(undrained, t)
		}
		all = append(all, t)
	}
	for _, t := range own {
		// A target of another side shows that a source there wants the route.
		stillWanted := len(inPool(others, t.Route)) > 0
		if !t.Disabled && len(inPool(wanted, t.Route)) == 0 && stillWanted && !m.takenOver(t.Route, own, others) {
			t.Leaving = false
			all, kept = append(all, t), append(kept, t)
		}
	}
	if len(undrained) > 0 {
		m.report(w, Error, reason.DrainRefused, fmt.Sprintf(
			"not drained: no other cluster serves %s from an online site; make one serve it first, or stop draining", routeNames(w, undrained)))
	}
	if len(kept) > 0 {
		m.report(w, Error, reason.DeleteWithheld, fmt.Sprintf(
			"targets not removed: the other clusters that want %s are drained; stop draining there, or remove the source there first", routeNames(w, kept)))
	}
	SortTargets(all)
	return all
}

// takenOver reports whether one of the others can serve a route alone. One that
// is leaving does not count while this side serves too, so that two sides never
// leave together. Once this side has left, that one will find out and stay.
func (m *Matching) takenOver(route Route, own, others []Target) bool {
	serving := slices.ContainsFunc(inPool(own, route), func(t Target) bool { return !t.Disabled })
	return slices.ContainsFunc(inPool(others, route), func(t Target) bool { return !t.Disabled && (!t.Leaving || !serving) })
}

func (m *Matching) online(targets []Target) []Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return slices.Contains(m.policy.OfflineSites, t.Site) })
}

// routeNames names the targets' routes for a message.
func routeNames(w *Wanted, targets []Target) string {
	if w.Kind == KindPort {
		return "the port"
	}
	paths := make([]string, len(targets))
	for i, t := range targets {
		paths[i] = t.SourcePath()
	}
	slices.Sort(paths)
	if paths = slices.Compact(paths); len(paths) > 1 {
		return "the paths " + text.Some(paths)
	}
	return "the path " + paths[0]
}

// report adds a problem that does not hold the host.
func (m *Matching) report(w *Wanted, severity Severity, code, message string) {
	host := hostOf(w, Held, nil)
	if len(host.Sources) == 0 {
		host.Sources = []string{""}
	}
	for _, problem := range errorsOn(host, code, message) {
		problem.Severity = severity
		m.problems = append(m.problems, problem)
	}
}
