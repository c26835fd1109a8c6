package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Kind says what sort of thing a [Resource] is.
type Kind string

// The kinds.
const (
	KindHost    Kind = "host"    // an HTTP host
	KindPort    Kind = "port"    // a TCP or UDP port
	KindPrivate Kind = "private" // reached only through Pangolin's client
)

// Ref identifies a live resource. An id alone does not, because Pangolin
// numbers some kinds separately.
type Ref struct {
	Kind Kind
	ID   int
}

// Ref returns the identity of the resource.
func (l *Live) Ref() Ref { return Ref{Kind: l.Kind, ID: l.ID} }

// Ref returns the identity of the resource that the change starts from. It is
// zero for a create.
func (c *Change) Ref() Ref {
	if c.Before == nil {
		return Ref{}
	}
	return Ref{Kind: c.Before.Kind, ID: c.ResourceID}
}

// PortKey returns the key of a port. The protocol is "tcp" or "udp".
func PortKey(protocol string, port int) string { return fmt.Sprintf("%s:%d", protocol, port) }

// ResourceAt returns a resource with only its Key, Kind, Protocol and Port set.
// It is for a key that arrives as text; other code reads those fields.
func ResourceAt(key string) Resource {
	if strings.HasPrefix(key, privatePrefix) {
		return Resource{Key: key, Kind: KindPrivate}
	}
	protocol, number, isPort := strings.Cut(key, ":")
	if !isPort {
		return Resource{Key: key, Kind: KindHost}
	}
	port, _ := strconv.Atoi(number) // text that is no number gives port 0, which matches nothing
	return Resource{Key: key, Kind: KindPort, Protocol: protocol, Port: port}
}

// SplitKey returns a port's protocol and number, or "http" and 0 for a host.
//
// Deprecated: read the Kind, Protocol and Port of the [Resource].
func SplitKey(key string) (protocol string, port int) {
	r := ResourceAt(key)
	return cmp.Or(r.Protocol, "http"), r.Port
}

// fillKind completes a resource from a caller that set only its Key.
func (r *Resource) fillKind() {
	if r.Kind == "" {
		at := ResourceAt(r.Key)
		r.Kind, r.Protocol, r.Port = at.Kind, at.Protocol, at.Port
	}
}
