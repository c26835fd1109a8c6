package plan

// Closing is a request to close a resource. It is carried out even when the
// host is held, because an error must never keep a host open.
type Closing struct {
	Block, Disable bool
}

// closing returns how the claim wants its resource closed. It is zero if the
// claim wants it open.
func (w *Wanted) closing() Closing {
	if w.Held {
		return w.Close
	}
	return Closing{Block: w.Access.Blocked, Disable: !w.Enabled}
}

// closeOnly returns the change that closes a resource and alters nothing else.
// It returns no change if there is nothing left to close.
func closeOnly(w *Wanted, live *Live) []Change {
	before, after := live.Resource, live.Resource
	switch closing := w.closing(); {
	case live.Kind != KindHost:
		// Only a host can be blocked.
		after.Enabled = before.Enabled && closing == Closing{}
	default:
		after.Enabled = before.Enabled && !closing.Disable
		after.Access.Blocked = before.Access.Blocked || closing.Block
	}
	if Equal(before, after) {
		return nil
	}
	return []Change{{
		Action: Update, Kind: live.Kind, Key: live.Key, Sources: w.Sources, Namespace: w.Namespace,
		Before: &before, After: &after, ResourceID: live.ID, CloseOnly: true,
	}}
}
