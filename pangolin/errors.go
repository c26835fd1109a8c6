package pangolin

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Error is a failed call. Its text says what to check.
type Error struct {
	Method, URL string
	// Action is the key action that the call needs.
	Action string
	// Status is 0 if no whole reply came.
	Status  int
	Message string
	// Foreign is set when the reply did not come from the API: an unknown
	// route, the dashboard, or a proxy.
	Foreign bool

	org        string
	retryAfter time.Duration
	cause      error
	canceled   bool // the caller stopped the call, so Pangolin is not at fault
}

func (c *Client) errorFor(call call) *Error {
	path, _, _ := strings.Cut(call.path, "?")
	return &Error{Method: call.method, URL: c.base.String() + path, Action: call.action, org: c.config.Org}
}

// scrub removes secrets from a text that came from outside, and limits its length.
func (c *Client) scrub(call call, text string) string {
	_, secret, _ := strings.Cut(c.config.Key, ".")
	var hidden []string
	for _, value := range append([]string{c.config.Key, secret}, call.secrets...) {
		if len(value) >= 4 { // shorter ones would only garble the text
			sent, _ := json.Marshal(value) // a string always encodes
			quoted := strconv.Quote(value)
			hidden = append(hidden, value, string(sent[1:len(sent)-1]), quoted[1:len(quoted)-1])
		}
	}
	// The longest first, as one may be a part of another.
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	for _, value := range hidden {
		text = strings.ReplaceAll(text, value, "(hidden)")
	}
	const limit = 1000
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s %s: ", e.Method, e.URL)
	if e.Status != 0 {
		text += fmt.Sprintf("%d: ", e.Status)
	}
	text += e.Message
	fix := e.fix()
	if fix != "" {
		text += "; " + fix
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) fix() string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](e.cause)
	switch {
	case untrusted:
		return "if the certificate is from your own CA, pass that with --ca-file"
	case e.canceled:
		return ""
	case e.Status == 0:
		return "check --pangolin-base-url, and that the Integration API is enabled and reachable from here"
	case e.transient():
		return "check that Pangolin, and any proxy in front of it, is healthy"
	case e.Foreign:
		return "check that --pangolin-base-url is the Integration API (flags.enable_integration_api, port 3003), not the dashboard"
	case e.Status == http.StatusUnauthorized && strings.Contains(e.URL, "/api/v1/"):
		return "check the API key, and that --pangolin-base-url is the Integration API (port 3003): /api/v1 is usually the dashboard's own"
	case e.Status == http.StatusUnauthorized:
		return "check the API key: it is wrong or was deleted"
	case e.Status == http.StatusForbidden && strings.Contains(e.Message, "organization"):
		return fmt.Sprintf("check that --org %q is the id of the key's organisation", e.org)
	case Denied(e):
		return "allow the API key the action " + e.Action
	}
	return ""
}

func (e *Error) transient() bool {
	return e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError
}

func is(err error, test func(*Error) bool) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && test(failure)
}

// NotFound reports whether the API said that the object does not exist.
func NotFound(err error) bool {
	return is(err, func(e *Error) bool { return e.Status == http.StatusNotFound && !e.Foreign })
}

// Denied reports whether the key lacks the call's action.
func Denied(err error) bool {
	return is(err, func(e *Error) bool {
		return e.Status == http.StatusForbidden && !e.Foreign && strings.Contains(e.Message, "does not have permission")
	})
}

// OverQuota reports whether the organisation's plan allows no more objects.
func OverQuota(err error) bool {
	return is(err, func(e *Error) bool {
		// Match whole phrases: the message may quote a host name, which can contain any word.
		message := strings.ToLower(e.Message)
		return e.Status == http.StatusPaymentRequired || !e.Foreign && !e.transient() && e.Status != 0 &&
			(strings.Contains(message, "limit exceeded") || strings.Contains(message, "usage limits"))
	})
}

// Uncertain reports whether a call failed for a temporary reason, such as a
// network error. It is then not known whether the call took effect.
func Uncertain(err error) bool {
	return is(err, func(e *Error) bool { return e.Status == 0 || e.transient() })
}

// NeedsLicense reports whether the server refused a feature that only paid
// editions have.
func NeedsLicense(err error) bool { return messageHas(err, "your current plan") }

func messageHas(err error, text string) bool {
	return is(err, func(e *Error) bool { return !e.Foreign && strings.Contains(e.Message, text) })
}
