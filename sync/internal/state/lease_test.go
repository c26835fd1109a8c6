package state

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// leaseStore keeps one Lease in memory. A real API server cannot run on the
// fake clock that these tests need; the sync package tests against one.
type leaseStore struct {
	mu    sync.Mutex
	lease []byte
}

// leaseLink is one run's way to the store.
type leaseLink struct {
	store *leaseStore
	// After cutAt the next write is answered this late, and nothing after it at all.
	cutAt time.Time
	delay time.Duration
	cut   bool
}

func (l *leaseLink) RoundTrip(r *http.Request) (*http.Response, error) {
	if l.cut {
		return nil, errors.New("no route to the API server")
	}
	status := http.StatusOK
	l.store.mu.Lock()
	if r.Method != http.MethodGet {
		l.store.lease, _ = io.ReadAll(r.Body)
	} else if l.store.lease == nil {
		status = http.StatusNotFound
	}
	body := l.store.lease
	l.store.mu.Unlock()
	if l.cut = !l.cutAt.IsZero() && time.Now().After(l.cutAt); l.cut {
		time.Sleep(l.delay)
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func (l *leaseLink) lock(t *testing.T, wait time.Duration) (Lease, error) {
	t.Helper()
	client, err := kubernetes.NewForConfig(&rest.Config{Host: "http://in-memory", Transport: l, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	lease, err := Store{Client: client, Owner: "test", Namespace: "state"}.Lock(ctx)
	if err == nil {
		t.Cleanup(lease.Release)
	}
	return lease, err
}

func TestARenewedLeaseOutlastsItsTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &leaseStore{}
		first, err := (&leaseLink{store: store}).lock(t, 0)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := (&leaseLink{store: store}).lock(t, 3*leaseDuration); err == nil || !strings.Contains(err.Error(), "is held by") {
			t.Errorf("the second run got the error %v", err)
		}
		if err := first.Check(); err != nil {
			t.Error(err)
		}
	})
}

func TestAHolderThatIsCutOffStopsBeforeTheNextStarts(t *testing.T) {
	for _, delay := range []time.Duration{0, 29 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			store := &leaseStore{}
			first, err := (&leaseLink{store: store, cutAt: time.Now().Add(5 * time.Second), delay: delay}).lock(t, 0)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := (&leaseLink{store: store}).lock(t, 90*time.Second); err != nil {
				t.Fatalf("the default --lock-timeout does not outlast a dead holder: %v", err)
			}
			if err := context.Cause(first.Held); err == nil || !strings.Contains(err.Error(), "could not be renewed") {
				t.Errorf("with its last reply %s late, the first run has the error %v", delay, err)
			}
		})
	}
}
