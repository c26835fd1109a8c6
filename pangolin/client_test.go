package pangolin

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	testSecret = "the-keys-secret"
	testKey    = "id." + testSecret
	noSites    = `{"success": true, "data": {"sites": [], "pagination": {"total": 0}}}`
)

func clientOf(t *testing.T, config Config) *Client {
	t.Helper()
	config.Org, config.Key, config.RetryWait = "acme", testKey, time.Microsecond
	c, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func serving(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return clientOf(t, Config{BaseURL: server.URL})
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func refusing(status int, message string) http.HandlerFunc {
	return replying(status, fmt.Sprintf(`{"success": false, "message": %q}`, message))
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func expectRequests(t *testing.T, c *Client, want int) {
	t.Helper()
	if got, _ := c.Counts(); got != want {
		t.Errorf("got %d requests, want %d", got, want)
	}
}

func TestBaseURL(t *testing.T) {
	for text, want := range map[string]string{
		"https://api.example.com":        "https://api.example.com/v1",
		" https://api.example.com/v1/\n": "https://api.example.com/v1",
		"https://example.com:8443/api//": "https://example.com:8443/api/v1",
		"http://localhost:3003":          "http://localhost:3003/v1",
		"http://[::1]:3003":              "http://[::1]:3003/v1",
		"http://api.example.com":         "--allow-http",
		"http://localhost.example.com":   "--allow-http",
		"api.example.com":                "not an http or https URL",
		"https://":                       "not an http or https URL",
		"https://u:hush@example.com":     "has a user",
		"https://u:hush@exa mple.com":    "not an http or https URL",
		"https://example.com/?key=hush":  "a query",
	} {
		base, err := parseBaseURL(text, false)
		if got := fmt.Sprint(err); err == nil && base.String() != want || err != nil && (!strings.Contains(got, want) || strings.Contains(got, "hush")) {
			t.Errorf("%q: got %v and %v, want %s", text, base, err, want)
		}
	}
	if _, err := parseBaseURL("http://api.example.com", true); err != nil {
		t.Errorf("with plain HTTP allowed: %v", err)
	}
}

func TestKeyForms(t *testing.T) {
	for key, valid := range map[string]bool{
		testKey: true, "\ufeff" + testKey + "\r\n": true,
		"": false, testSecret: false, "id.": false, "Bearer " + testKey: false, testKey + "\nmore": false,
	} {
		c, err := New(Config{BaseURL: "https://example.com", Org: "acme", Key: key})
		if valid && (err != nil || c.config.Key != testKey) || !valid && (err == nil || strings.Contains(err.Error(), testSecret)) {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

func TestCertificatesAreVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(replying(200, noSites))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	c := clientOf(t, Config{BaseURL: server.URL})
	_, err := c.Sites(t.Context())
	expectError(t, err, "certificate", "--ca-file")
	expectRequests(t, c, 1)

	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	if _, err := clientOf(t, Config{BaseURL: server.URL, RootCAs: roots}).Sites(t.Context()); err != nil {
		t.Errorf("with its CA: %v", err)
	}
	_, err = clientOf(t, Config{BaseURL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), RootCAs: roots}).Sites(t.Context())
	expectError(t, err, "not localhost")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var followed atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Add(1) }))
	defer elsewhere.Close()
	for _, status := range []int{301, 302, 303, 307, 308} {
		c := serving(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+"/login?token=x", status)
		})
		_, err := c.Sites(t.Context())
		expectError(t, err, "a redirect to "+elsewhere.URL+", which is never followed")
		expectError(t, c.SetPassword(t.Context(), 1, "password"), "never followed")
		expectRequests(t, c, 2)
	}
	if followed.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func TestTheKeyIsInNoErrorOrLog(t *testing.T) {
	raw := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(conn, reply)
				conn.Close()
			}
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"a refusal":        refusing(401, "Bearer "+testKey+" is wrong"),
		"its secret alone": refusing(500, testSecret),
		"at the cut":       refusing(400, strings.Repeat("x", 985)+testKey),
		"a page":           replying(502, "<p>"+testKey),
		"a wrong type":     replying(200, `{"success": true, "data": "`+testKey+`"}`),
		"a redirect":       raw("HTTP/1.1 302 Found\r\nLocation: https://" + testKey + "/\r\n\r\n"),
		"a bad redirect":   raw("HTTP/1.1 302 Found\r\nLocation: ::" + testKey + "\r\n\r\n"),
		"not HTTP":         raw(testKey + "\r\n\r\n"),
	} {
		var logged bytes.Buffer
		c := serving(t, handler)
		c.config.Logger = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
		_, err := c.Sites(t.Context())
		if text := fmt.Sprintf("%+v %s", err, &logged); err == nil || logged.Len() == 0 || strings.Contains(text, testSecret[:8]) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestErrorsSayWhatHappened(t *testing.T) {
	kinds := map[string]func(error) bool{"not found": NotFound, "denied": Denied, "over quota": OverQuota, "uncertain": Uncertain}
	for _, c := range []struct {
		reply      http.HandlerFunc
		kind, text string
	}{
		{refusing(404, "Resource with ID 1 not found"), "not found", "not found"},
		{replying(404, "<html>"), "", "not the dashboard"},
		{replying(404, `{"message": "no route"}`), "", "not Pangolin's JSON"},
		{replying(200, ""), "", "not Pangolin's JSON"},
		{refusing(200, "it did not work"), "", "it did not work"},
		{refusing(401, "Invalid API key"), "", "check the API key"},
		{refusing(403, "Key does not have permission perform this action"), "denied", "the action updateResource"},
		{refusing(403, "Key does not have access to this organization"), "", `--org "acme"`},
		{refusing(402, "Pay"), "over quota", "402"},
		{refusing(400, "Public resource limit exceeded"), "over quota", "400"},
		{refusing(400, "Resource already exists: quota.example.com"), "", "400"},
		{refusing(429, "Rate limit exceeded"), "uncertain", "is healthy"},
		{replying(502, "<html>"), "uncertain", "is healthy"},
	} {
		err := serving(t, c.reply).UpdateResource(t.Context(), 1, Patch{})
		expectError(t, err, "POST ", "/v1/resource/1", c.text)
		for kind, is := range kinds {
			if is(err) != (kind == c.kind) {
				t.Errorf("%v: %s is %t", err, kind, is(err))
			}
		}
	}
}

func TestOnlyTheAPISaysThatADeleteIsDone(t *testing.T) {
	if err := serving(t, refusing(404, "Resource with ID 1 not found")).DeleteResource(t.Context(), 1); err != nil {
		t.Error(err)
	}
	expectError(t, serving(t, replying(404, "<html>")).DeleteResource(t.Context(), 1), "an HTML page")
}

func TestOnlyWhatIsSafeToRepeatIsRetried(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"429":   refusing(429, "later"),
		"500":   refusing(500, "oops"),
		"502":   replying(502, "<html>"),
		"reset": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, `{"success": true}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var failures, seen atomic.Int64
			c := serving(t, func(w http.ResponseWriter, r *http.Request) {
				if seen.Add(1); failures.Add(-1) >= 0 {
					fail(w, r)
				} else {
					fmt.Fprint(w, noSites)
				}
			})
			ctx := t.Context()
			for _, call := range []struct {
				do      func() error
				retries int64
			}{
				{func() error { _, err := c.Sites(ctx); return err }, maxRetries},
				{func() error { return c.UpdateResource(ctx, 1, Patch{}) }, maxRetries},
				{func() error { return c.DeleteResource(ctx, 1) }, maxRetries},
				{func() error { return c.ApplyBlueprint(ctx, nil) }, 0},
				{func() error { return c.CreateTarget(ctx, 1, Target{}) }, 0},
				{func() error { return c.CreateRule(ctx, 1, Rule{}) }, 0},
			} {
				failures.Store(100)
				seen.Store(0)
				if err := call.do(); !Uncertain(err) || seen.Load() != call.retries+1 {
					t.Errorf("got %v after %d requests, want %d retries", err, seen.Load(), call.retries)
				}
				failures.Store(call.retries)
				if err := call.do(); err != nil {
					t.Errorf("after %d failures: %v", call.retries, err)
				}
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	c := clientOf(t, Config{BaseURL: "https://example.com"})
	for value, want := range map[string]time.Duration{
		"": 0, "7": 7 * time.Second, "-1": 0, "soon": 0, "86400": maxRetryAfter,
		"Mon, 01 Jan 2001 00:00:00 GMT": 0, "Fri, 01 Jan 2100 00:00:00 GMT": maxRetryAfter,
	} {
		response := &http.Response{Header: http.Header{"Retry-After": {value}}}
		if got := c.backoff(0, 0, 0, response); got.Truncate(time.Second) != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func TestAPauseEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("told to stop")
	c := serving(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3600")
		refusing(429, "later")(w, r)
		time.AfterFunc(20*time.Millisecond, func() { cancel(cause) })
	})
	if _, err := c.Sites(ctx); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
	expectRequests(t, c, 1)
	expectError(t, c.Wait(ctx, 0, &Error{retryAfter: time.Hour}), cause.Error())
}

func TestRepliesAreLimitedTo64MiB(t *testing.T) {
	pad := func(w io.Writer, size int) {
		fmt.Fprint(w, noSites)
		spaces := bytes.Repeat([]byte(" "), 1<<16)
		for size -= len(noSites); size > 0; size -= len(spaces) {
			if _, err := w.Write(spaces[:min(size, len(spaces))]); err != nil {
				return
			}
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"endless": func(w http.ResponseWriter, _ *http.Request) { pad(w, 1<<30) },
		"compressed": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			pad(zipped, maxReply+1)
			zipped.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := serving(t, handler)
			var err error
			if allocated := allocatedBy(func() { _, err = c.Sites(t.Context()) }); allocated > maxReply*3 {
				t.Errorf("refusing it took %d MiB", allocated>>20)
			}
			expectError(t, err, "over the limit of 64 MiB")
			expectRequests(t, c, 1)
		})
	}
	if _, err := serving(t, func(w http.ResponseWriter, _ *http.Request) { pad(w, maxReply) }).Sites(t.Context()); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
