package plan

import (
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// Narrow drops the pairs and changes of the keys that no glob matches. Call it
// before [Matching.Unread]. The other hosts and their problems stay, because
// the delete guards need them. With no globs it does nothing.
func (m *Matching) Narrow(globs []string) {
	if len(globs) == 0 {
		return
	}
	outside := func(key string) bool { return !MatchesAny(globs, key) }
	m.Pairs = slices.DeleteFunc(m.Pairs, func(pair *Pair) bool { return outside(pair.Wanted.Key) })
	m.changes = slices.DeleteFunc(m.changes, func(c Change) bool { return outside(c.Key) })

	// A host's resource may have been moved to another host in the dashboard.
	for key, duplicates := range m.duplicates {
		m.duplicates[key] = slices.DeleteFunc(duplicates, func(l *Live) bool { return outside(key) || outside(l.Key) })
	}
	m.withhold(reason.DeleteWithheld, func(c *Change) string {
		if c.Action != Replace || !outside(c.Before.Key) {
			return ""
		}
		return fmt.Sprintf("not replaced: that would delete the resource on %s; add it to --host", c.Before.Key)
	})

	m.withhold(reason.HostInUse, func(c *Change) string {
		if c.Kind != KindPrivate || c.Action != Create {
			return ""
		}
		replaces := m.winner(m.contests[c.Key]).Replaces
		if i := slices.IndexFunc(replaces, outside); i >= 0 {
			return fmt.Sprintf("not created: %s must stop being public first; add it to --host", replaces[i])
		}
		return ""
	})

	m.unpruned = 0
	for _, host := range m.hosts {
		if host.State == Unwanted && host.Namespace != "" && !m.policy.Prune && !outside(host.Key) {
			m.unpruned++
		}
	}
}
