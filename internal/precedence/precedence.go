// Package precedence says when one resource stands in the way of another on the
// same host. Pangolin routes to all of them that are enabled, and lets the
// oldest, enabled or not, decide who is admitted.
package precedence

// Update is a change to a resource that stays on its host.
type Update struct {
	ID                    int
	WasEnabled, IsEnabled bool
}

// WaitsFor reports whether the other resource must leave the host before the update.
func (u Update) WaitsFor(otherID int, otherEnabled bool) bool {
	if otherID < u.ID {
		// The older one would decide who reaches the targets that are being enabled.
		return !u.WasEnabled && u.IsEnabled
	}
	// A disabled resource may have any access, but it would decide for the newer one.
	return otherID > u.ID && otherEnabled && (!u.WasEnabled || !u.IsEnabled)
}
