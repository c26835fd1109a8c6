package pangolin

import (
	"context"
	"fmt"
	"net/http"
)

// Target is a backend of a resource. It is always written whole, because the
// server resets some fields that an update leaves out and keeps others.
type Target struct {
	ID              int    `json:"targetId"`
	SiteID          int    `json:"siteId"`
	IP              string `json:"ip"`
	Port            int    `json:"port"`
	Method          string `json:"method"`
	Enabled         Flag   `json:"enabled"`
	Path            string `json:"path"`
	PathMatchType   string `json:"pathMatchType"`
	RewritePath     string `json:"rewritePath"`
	RewritePathType string `json:"rewritePathType"`
	Priority        int    `json:"priority"`
	HealthCheck
}

// HealthCheck is how a site probes a target. Times are in seconds.
type HealthCheck struct {
	Checked           Flag    `json:"hcEnabled"`
	Mode              string  `json:"hcMode"`
	Scheme            string  `json:"hcScheme"`
	Hostname          string  `json:"hcHostname"`
	Port              int     `json:"hcPort"`
	Path              string  `json:"hcPath"`
	Method            string  `json:"hcMethod"`
	Interval          int     `json:"hcInterval"`
	UnhealthyInterval int     `json:"hcUnhealthyInterval"`
	Timeout           int     `json:"hcTimeout"`
	Status            int     `json:"hcStatus"`
	FollowRedirects   Flag    `json:"hcFollowRedirects"`
	TLSServerName     string  `json:"hcTlsServerName"`
	Headers           Headers `json:"hcHeaders"`
	// The thresholds are how many probes in a row change the target's health.
	// A write with 0 keeps the stored value.
	HealthyThreshold   int `json:"hcHealthyThreshold"`
	UnhealthyThreshold int `json:"hcUnhealthyThreshold"`
}

func (t Target) id() any { return t.ID }

func (t *Target) write(action, method, path string) call {
	body := map[string]any{
		"siteId": t.SiteID, "ip": t.IP, "port": t.Port, "method": Null(t.Method), "enabled": t.Enabled,
		"path": Null(t.Path), "pathMatchType": Null(t.PathMatchType),
		"rewritePath": Null(t.RewritePath), "rewritePathType": Null(t.RewritePathType),
		"hcEnabled": t.Checked, "hcHeaders": t.Headers,
	}
	if t.Priority != 0 {
		body["priority"] = t.Priority
	}
	h := t.HealthCheck
	if h.Checked {
		body["hcMode"], body["hcScheme"], body["hcHostname"], body["hcPort"] = h.Mode, h.Scheme, h.Hostname, h.Port
		body["hcPath"], body["hcMethod"], body["hcStatus"] = h.Path, h.Method, Null(h.Status)
		body["hcInterval"], body["hcUnhealthyInterval"], body["hcTimeout"] = h.Interval, h.UnhealthyInterval, h.Timeout
		body["hcFollowRedirects"], body["hcTlsServerName"] = h.FollowRedirects, Null(h.TLSServerName)
		if h.HealthyThreshold != 0 {
			body["hcHealthyThreshold"] = h.HealthyThreshold
		}
		if h.UnhealthyThreshold != 0 {
			body["hcUnhealthyThreshold"] = h.UnhealthyThreshold
		}
	}
	return call{action: action, method: method, path: path, body: body, secrets: t.Headers.values()}
}

// Targets lists a resource's targets.
func (c *Client) Targets(ctx context.Context, resourceID int) ([]Target, error) {
	return list[Target](ctx, c, listing{"listTargets", resourcePath(resourceID, "/targets"), "targets", true})
}

// CreateTarget adds a target. Calling it twice adds two.
func (c *Client) CreateTarget(ctx context.Context, resourceID int, target Target) error {
	return c.do(ctx, target.write("createTarget", http.MethodPut, resourcePath(resourceID, "/target")), nil)
}

// UpdateTarget overwrites the target that has the given one's ID.
func (c *Client) UpdateTarget(ctx context.Context, target Target) error {
	return c.do(ctx, target.write("updateTarget", http.MethodPost, fmt.Sprintf("/target/%d", target.ID)), nil)
}

// DeleteTarget deletes a target. One that is already gone is no error.
func (c *Client) DeleteTarget(ctx context.Context, id int) error {
	return c.delete(ctx, "deleteTarget", fmt.Sprintf("/target/%d", id))
}
