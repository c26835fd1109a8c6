package reason

// The run has found something that the user asked about, or should know.
const (
	// NoSuchHost means that a `--host` matches no host or port.
	NoSuchHost = "NoSuchHost"
)
