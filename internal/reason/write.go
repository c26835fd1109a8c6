package reason

// A host or a port is closed, or may not be.
const (
	// PortMayStayOpen means that a UDP port was deleted, but Traefik may keep its last route.
	PortMayStayOpen = "PortMayStayOpen"
)
