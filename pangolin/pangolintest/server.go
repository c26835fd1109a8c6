package pangolintest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	orgID     = "acme"
	keyID     = "standin"
	keySecret = "not-a-real-secret-0123456789"

	maxBody = 100 << 10
)

// Server is the stand-in: one organisation with one API key.
type Server struct {
	routes map[string]route

	// turn is held from a request's first write until OnWrite has seen its
	// last. It is separate from mu so that the callback may use the Server.
	turn sync.Mutex

	mu        sync.Mutex
	store     store
	replica   replica
	requests  []Request
	intercept func(Request) Fault
}

// Request is one request that reached the stand-in.
type Request struct {
	Method string
	Path   string // below /v1, without the query
	Query  string
	Body   []byte
}

// Write reports whether the request asks for a change.
func (r Request) Write() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && r.Path != newtLoginPath
}

// New returns a stand-in with no resources.
func New(opts Options) *Server {
	s := &Server{routes: routes(opts.Manner), store: store{Options: opts.withDefaults()}}
	s.store.reset()
	s.store.setSites(s.store.Sites)
	return s
}

// Org returns the organisation's id.
func (s *Server) Org() string { return orgID }

// Key returns the API key.
func (s *Server) Key() string { return keyID + "." + keySecret }

// Requests returns the requests so far in their order of arrival, refused ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ResetRequests forgets the requests so far.
func (s *Server) ResetRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Intercept calls choose to pick a fault for each request; nil ends that. No lock is
// held around choose: it may block or call Edit, and must be safe for concurrent use.
func (s *Server) Intercept(choose func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = choose
}

// OnWrite calls see with the state after every write, including each step inside
// one request; nil ends that. Calls come one at a time, in order, and before
// the request is answered, so see must not itself send one.
func (s *Server) OnWrite(see func(State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store.onWrite = see
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return // the client has gone
	}
	req := Request{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, "/v1"), Query: r.URL.RawQuery, Body: body}
	fault := s.record(req)
	if fault.preempt(w, r) {
		return
	}
	answer := s.answer(r, body, fault)
	switch {
	case fault == LostReply && req.Write():
		dropConnection(w)
	case fault == LandedError && req.Write():
		internalError().send(w)
	default:
		answer.send(w)
	}
}

func (s *Server) record(req Request) Fault {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	choose := s.intercept
	s.mu.Unlock()
	if choose == nil {
		return NoFault
	}
	return choose(req)
}

func (s *Server) answer(r *http.Request, body []byte, fault Fault) reply {
	s.turn.Lock()
	defer s.turn.Unlock()

	var see func(State)
	var states []State
	answer := func() reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		answer := s.dispatch(r, body, fault)
		see, states, s.store.written = s.store.onWrite, s.store.written, nil
		return answer
	}()
	for _, state := range states {
		see(state)
	}
	return answer
}
