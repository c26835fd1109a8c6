package pangolin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// MaxBlueprintSize is how many bytes of JSON fit the server's body limit of
// 100 KiB once they are in base64.
const MaxBlueprintSize = 74_000

// Entry is a resource in a blueprint. It has no field for a secret or a
// header, because the server keeps every blueprint in clear text.
type Entry struct {
	Name          string   `json:"name"`
	Protocol      string   `json:"protocol"`
	FullDomain    string   `json:"full-domain,omitempty"`
	ProxyPort     int      `json:"proxy-port,omitempty"`
	Enabled       bool     `json:"enabled"`
	SSL           *bool    `json:"ssl,omitempty"`
	HostHeader    string   `json:"host-header,omitempty"`
	TLSServerName string   `json:"tls-server-name,omitempty"`
	Labels        []string `json:"labels,omitempty"`
	// Auth must be nil for TCP and UDP. For HTTP, nil means public.
	Auth    *EntryAuth    `json:"auth,omitempty"`
	Targets []EntryTarget `json:"targets"`
}

// EntryAuth is the login of an [Entry].
type EntryAuth struct {
	SSO   bool     `json:"sso-enabled"`
	Roles []string `json:"sso-roles,omitempty"`
}

// EntryTarget is a target of an [Entry].
type EntryTarget struct {
	Site         string       `json:"site"`
	Method       string       `json:"method,omitempty"`
	Hostname     string       `json:"hostname"`
	Port         int          `json:"port"`
	Path         string       `json:"path,omitempty"`
	PathMatch    string       `json:"path-match,omitempty"`
	RewritePath  string       `json:"rewrite-path,omitempty"`
	RewriteMatch string       `json:"rewrite-match,omitempty"`
	Priority     int          `json:"priority,omitempty"`
	HealthCheck  *EntryHealth `json:"healthcheck,omitempty"`
}

// EntryHealth is the health check of an [EntryTarget].
type EntryHealth struct {
	Mode              string `json:"mode"`
	Scheme            string `json:"scheme"`
	Hostname          string `json:"hostname"`
	Port              int    `json:"port"`
	Path              string `json:"path"`
	Method            string `json:"method"`
	Interval          int    `json:"interval"`
	UnhealthyInterval int    `json:"unhealthy-interval"`
	Timeout           int    `json:"timeout"`
	Status            int    `json:"status,omitempty"`
	FollowRedirects   bool   `json:"follow-redirects"`
	// A threshold of 0 means the server's default, which is 1.
	HealthyThreshold   int `json:"healthy-threshold,omitempty"`
	UnhealthyThreshold int `json:"unhealthy-threshold,omitempty"`
}

// ApplyBlueprint creates resources, keyed by niceId. It is not atomic: after
// an error, any of them may exist and be incomplete. Never include a resource
// that exists, because the server then rewrites it and removes its secrets.
func (c *Client) ApplyBlueprint(ctx context.Context, entries map[string]Entry) error {
	return c.blueprint(ctx, entries)
}

func (c *Client) blueprint(ctx context.Context, entries any) error {
	document, err := json.Marshal(map[string]any{"proxy-resources": entries})
	if err != nil {
		return fmt.Errorf("encoding a blueprint: %w", err)
	}
	body := map[string][]byte{"blueprint": document} // bytes marshal as base64
	return c.do(ctx, call{action: "applyBlueprint", method: http.MethodPut, path: c.orgPath("/blueprint"), body: body}, nil)
}

// LacksGeoDatabase reports whether the server says that it has no MaxMind
// database for rules that match by "country" or by "asn". The call that
// creates a rule accepts such a rule, which then never matches. Only a blueprint
// is refused, so this sends a blueprint that is never valid and reads the error.
// On 1.18 the answer is always false.
func (c *Client) LacksGeoDatabase(ctx context.Context, match string) (bool, error) {
	rule := map[string]string{"action": "deny", "match": match, "value": "ALL"}
	err := c.blueprint(ctx, map[string]any{"pangolin-sync-probe": map[string]any{"rules": []any{rule}}})
	refusal, ok := errors.AsType[*Error](err)
	if ok && refusal.Status == http.StatusBadRequest {
		return strings.Contains(refusal.Message, "maxmind"), nil
	}
	return false, err
}
