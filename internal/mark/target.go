package mark

// A target has no name, so its marks are health check headers. Pangolin stores
// those even while the check is off.
const (
	// HeaderPrefix starts the name of each such header.
	HeaderPrefix = "X-Pangolin-Sync-"
	// JoinerHeader has the "owner/namespace" that added a target to a shared host.
	JoinerHeader = HeaderPrefix + "Joiner"
	// LeavingHeader is on a target that its owner is about to disable or delete.
	LeavingHeader = HeaderPrefix + "Leaving"
)
