package plan

// Skip is a host, or a whole source, that an upstream's gateways or
// ingress-classes select and that is not published. It is not a problem.
type Skip struct {
	// Reason is a stable code for programs, in CamelCase.
	Reason string `json:"reason"`
	Source string `json:"source"`
	// Key is empty if the source has no host.
	Key       string `json:"key"`
	Namespace string `json:"namespace,omitempty"`
}
