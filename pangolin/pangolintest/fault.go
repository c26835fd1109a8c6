package pangolintest

import (
	"net"
	"net/http"
	"strconv"
)

// Fault is a way for one request to go wrong. On a request that it does not fit,
// such as ShortPage on a write, it is NoFault.
type Fault int

const (
	// NoFault leaves the request alone.
	NoFault Fault = iota
	// TooManyRequests is a 429 with Retry-After: 0.
	TooManyRequests
	// InternalError is a 500, with nothing written.
	InternalError
	// BadGateway is a proxy's 502, in HTML.
	BadGateway
	// Reset drops the connection, with nothing written.
	Reset
	// Hang gives no answer until the client gives up, with nothing written.
	Hang
	// LostReply carries out a write and then drops the connection.
	LostReply
	// LandedError carries out a write and then answers 500.
	LandedError
	// ShortPage leaves out the last row of a page, and keeps the total.
	ShortPage
	// ShiftedPage repeats an earlier row in place of a page's last one.
	ShiftedPage
	// HalfBatch applies the first half of a blueprint, stops in the next entry
	// before its targets and labels, and answers 400. On a write of a site or
	// a private resource, it stores the row without its Newt or its grants, and
	// answers 500.
	HalfBatch
	// QuotaRefusal is the plan's limit: 400 from a blueprint that creates, 402
	// from any other PUT or POST.
	QuotaRefusal
	// DroppedWrite answers a write as usual, and stores nothing.
	DroppedWrite
)

func (f Fault) String() string {
	names := [...]string{
		"NoFault", "TooManyRequests", "InternalError", "BadGateway", "Reset", "Hang",
		"LostReply", "LandedError", "ShortPage", "ShiftedPage", "HalfBatch", "QuotaRefusal", "DroppedWrite",
	}
	if f < 0 || int(f) >= len(names) {
		return "Fault(" + strconv.Itoa(int(f)) + ")"
	}
	return names[f]
}

// preempt handles the faults that stop a request before it reaches the API, and reports whether f is one.
func (f Fault) preempt(w http.ResponseWriter, r *http.Request) bool {
	switch f {
	case TooManyRequests:
		w.Header().Set("Retry-After", "0")
		refuse(http.StatusTooManyRequests, "Too many requests").send(w)
	case InternalError:
		internalError().send(w)
	case BadGateway:
		htmlPage(http.StatusBadGateway, "502 Bad Gateway").send(w)
	case Reset:
		dropConnection(w)
	case Hang:
		<-r.Context().Done()
	default:
		return false
	}
	return true
}

func dropConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 resets the stream instead
	}
	tcp, isTCP := conn.(*net.TCPConn)
	if isTCP {
		_ = tcp.SetLinger(0) // if this fails, a normal close works too
	}
	_ = conn.Close()
}
