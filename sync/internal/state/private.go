package state

// HasPrivate reports whether the owner may have private resources. Without a
// stored ledger that is not known.
func (l *Ledger) HasPrivate() (has, known bool) { return l.Private, l.exists }

// SetHasPrivate records whether the owner may have private resources, to be saved.
func (l *Ledger) SetHasPrivate(has bool) {
	l.unsaved = l.unsaved || has && !l.Private
	l.Private = has
}
