package plan

import (
	"fmt"
	"slices"
	"strings"
)

func isWildcard(key string) bool { return strings.HasPrefix(key, "*.") }

// overlap says why w may not have its key, if a wildcard makes that a way to
// take somebody else's requests. What a namespace already has, it keeps:
// otherwise any other could freeze its access.
func (m *Matching) overlap(c *contest, w *Wanted, keeper *Live) string {
	if keeper != nil {
		return ""
	}
	if clash := m.nameClash(w); clash != "" || w.Kind == KindPrivate {
		return clash
	}
	if isWildcard(w.Key) {
		if covered := m.coveredBy(w); len(covered) > 0 {
			return fmt.Sprintf("this wildcard would take requests for %s, which is not namespace %s's; list the hosts one by one",
				slices.Min(covered), w.Namespace)
		}
		return ""
	}
	_, parent, _ := strings.Cut(w.Key, ".")
	if len(c.own)+len(c.others) == 0 && slices.ContainsFunc(m.onKey["*."+parent], func(l *Live) bool { return m.servesAnother(l, w) }) {
		return fmt.Sprintf("the wildcard *.%s serves this host, and is not namespace %s's; use another host", parent, w.Namespace)
	}
	return ""
}

// coveredBy returns the hosts of others that w would serve as a wildcard.
func (m *Matching) coveredBy(w *Wanted) (covered []string) {
	for key, c := range m.contests {
		if Covers(w.Key, key) && slices.ContainsFunc(c.claims, func(other *Wanted) bool { return other.Namespace != w.Namespace }) {
			covered = append(covered, key)
		}
	}
	for l := range m.marks {
		if Covers(w.Key, l.Key) && m.servesAnother(l, w) {
			covered = append(covered, l.Key)
		}
	}
	return covered
}

func (m *Matching) servesAnother(l *Live, w *Wanted) bool {
	return !m.owns(l) || m.marks[l].namespace != w.Namespace
}
