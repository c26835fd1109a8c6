package state

import "slices"

// HadCredentials reports whether this cluster once had a site's credentials.
// That tells a lost Secret from a run in the wrong cluster.
func (l *Ledger) HadCredentials(siteID int) bool { return slices.Contains(l.NewtSites, siteID) }

// SetCredentialsHeld records the sites whose credentials this cluster has or had, to be saved.
func (l *Ledger) SetCredentialsHeld(siteIDs []int) {
	l.NewtSites = slices.Sorted(slices.Values(siteIDs))
	l.exists = l.exists || len(siteIDs) > 0
}
