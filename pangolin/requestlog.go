package pangolin

import (
	"context"
	"net/url"
	"strconv"
	"strings"
)

// Refusal is a visitor's request that Pangolin did not let through.
type Refusal struct {
	// Timestamp is in seconds since 1970.
	Timestamp int64  `json:"timestamp"`
	IP        string `json:"ip"`
	Method    string `json:"method"`
	// Path never has the query string, which may hold a secret.
	Path string `json:"path"`
	// Code is Pangolin's number for the reason. See [Refusal.Reason].
	Code int `json:"reason"`
}

// Reason says in words why the request was refused.
func (r Refusal) Reason() string {
	switch r.Code {
	case 201:
		return "no such resource"
	case 202:
		return "the host is blocked"
	case 203:
		return "a rule denies it"
	case 204, 205, 299:
		return "a login is needed"
	default:
		return "reason " + strconv.Itoa(r.Code)
	}
}

// Refusals returns up to limit of a host's refused requests of the last 7 days,
// newest first. A request appears after about 5 seconds. The visitor chose the
// texts, so escape them before they are shown.
func (c *Client) Refusals(ctx context.Context, host string, limit int) ([]Refusal, error) {
	query := url.Values{"host": {host}, "action": {"false"}, "limit": {strconv.Itoa(limit)}}
	refusals, err := get[[]Refusal](ctx, c, "viewLogs", c.orgPath("/logs/request?"+query.Encode()), "log")
	for i := range refusals {
		refusals[i].Path, _, _ = strings.Cut(refusals[i].Path, "?")
	}
	return refusals, err
}
