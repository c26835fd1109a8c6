package pangolin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Row is what the list shows of a resource.
type Row struct {
	ID         int    `json:"resourceId"`
	NiceID     string `json:"niceId"`
	Name       string `json:"name"`
	FullDomain string `json:"fullDomain"`
	ProxyPort  int    `json:"proxyPort"`
	// Mode is empty on 1.18, which has HTTP and Protocol. See [Row.Kind].
	Mode      string `json:"mode" reply:"without=http"`
	HTTP      Flag   `json:"http" reply:"without=mode"`
	Protocol  string `json:"protocol" reply:"without=mode"`
	Enabled   Flag   `json:"enabled"`
	SSL       Flag   `json:"ssl"`
	SSO       Flag   `json:"sso"`
	Whitelist Flag   `json:"whitelist"`
	// The ids of the secrets change each time that they are set; 0 is none.
	PasswordID   int         `json:"passwordId"`
	PincodeID    int         `json:"pincodeId"`
	HeaderAuthID int         `json:"headerAuthId"`
	Health       string      `json:"health"`
	Labels       []Label     `json:"labels" reply:"with=mode"`
	Targets      []RowTarget `json:"targets"`
	// MTLS is whether visitors need a client certificate (1.25 and later).
	MTLS Optional[Flag] `json:"mtls,omitzero" reply:"optional"`
}

// Label is a label on a resource.
type Label struct {
	Name string `json:"name"`
}

// RowTarget is what the list shows of a target.
type RowTarget struct {
	ID      int    `json:"targetId"`
	SiteID  int    `json:"siteId"`
	IP      string `json:"ip"`
	Port    int    `json:"port"`
	Enabled Flag   `json:"enabled"`
	Checked Flag   `json:"hcEnabled"`
	// Health is "healthy", "unhealthy" or "unknown".
	Health     string `json:"healthStatus"`
	SiteNiceID string `json:"siteNiceId"`
	SiteType   string `json:"siteType"`
	// SiteOnline has a meaning only for a site with a tunnel.
	SiteOnline Flag `json:"siteOnline"`
}

// MarshalJSON writes only the target's own settings. Callers store digests of
// rows, and those must not change when a site goes offline or a probe fails.
func (t RowTarget) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		ID      int    `json:"targetId"`
		SiteID  int    `json:"siteId"`
		IP      string `json:"ip"`
		Port    int    `json:"port"`
		Enabled Flag   `json:"enabled"`
		Checked Flag   `json:"hcEnabled"`
	}{t.ID, t.SiteID, t.IP, t.Port, t.Enabled, t.Checked})
}

func (r Row) id() any { return r.ID }

// Kind returns "http", "tcp", "udp", or another mode such as "ssh".
func (r *Row) Kind() string {
	switch {
	case r.Mode != "":
		return r.Mode
	case bool(r.HTTP):
		return "http"
	default:
		return r.Protocol
	}
}

// Resource is a resource's own settings.
type Resource struct {
	ID                   int     `json:"resourceId"`
	NiceID               string  `json:"niceId"`
	Name                 string  `json:"name"`
	Enabled              Flag    `json:"enabled"`
	SSL                  Flag    `json:"ssl"`
	StickySession        Flag    `json:"stickySession"`
	SetHostHeader        string  `json:"setHostHeader"`
	TLSServerName        string  `json:"tlsServerName"`
	Headers              Headers `json:"headers" reply:"without=requestHeaders"`
	ProxyProtocol        Flag    `json:"proxyProtocol"`
	ProxyProtocolVersion int     `json:"proxyProtocolVersion"`
	BlockAccess          Flag    `json:"blockAccess"`
	SSO                  Flag    `json:"sso"`
	WhitelistEnabled     Flag    `json:"emailWhitelistEnabled"`
	ApplyRules           Flag    `json:"applyRules"`
	SkipToIdPID          int     `json:"skipToIdpId"` //nolint:revive // IdP is the usual spelling
	PostAuthPath         string  `json:"postAuthPath"`
	// SharedPolicyID is 0 unless a shared policy decides the access.
	SharedPolicyID int `json:"resourcePolicyId" reply:"with=mode"`
	// PolicyID is the id of the resource's own policy. It is 0 on 1.18.
	PolicyID int `json:"defaultResourcePolicyId" reply:"with=mode"`

	// Maintenance shows a page instead of the targets. It is a paid feature:
	// other servers accept these fields in a [Patch] and do not store them.
	Maintenance Flag `json:"maintenanceModeEnabled"`
	// MaintenanceType is "forced", or "automatic" for only while no target is healthy.
	MaintenanceType    string `json:"maintenanceModeType"`
	MaintenanceTitle   string `json:"maintenanceTitle"`
	MaintenanceMessage string `json:"maintenanceMessage"`

	// ResponseHeaders are added to what visitors get (1.24 and later).
	ResponseHeaders Optional[Headers] `json:"responseHeaders,omitzero" reply:"with=requestHeaders"`
	// LoadBalancing is "wrr", "p2c", "hrw" or "leasttime" (1.25 and later).
	LoadBalancing Optional[string] `json:"loadBalancingStrategy,omitzero" reply:"with=matchBaseDomain"`
	// MTLS is whether visitors need a client certificate (1.25 and later).
	MTLS Optional[Flag] `json:"mtlsEnabled,omitzero" reply:"with=matchBaseDomain"`
}

// Patch changes the fields that are not nil.
type Patch struct {
	NiceID               *string           `json:"niceId,omitempty"`
	Name                 *string           `json:"name,omitempty"`
	DomainID             *string           `json:"domainId,omitempty"`
	Subdomain            *Nullable[string] `json:"subdomain,omitempty"`
	ProxyPort            *int              `json:"proxyPort,omitempty"`
	Enabled              *bool             `json:"enabled,omitempty"`
	SSL                  *bool             `json:"ssl,omitempty"`
	StickySession        *bool             `json:"stickySession,omitempty"`
	SetHostHeader        *Nullable[string] `json:"setHostHeader,omitempty"`
	TLSServerName        *Nullable[string] `json:"tlsServerName,omitempty"`
	Headers              *Headers          `json:"headers,omitempty"`
	ProxyProtocol        *bool             `json:"proxyProtocol,omitempty"`
	ProxyProtocolVersion *int              `json:"proxyProtocolVersion,omitempty"`
	BlockAccess          *bool             `json:"blockAccess,omitempty"`
	SSO                  *bool             `json:"sso,omitempty"`
	WhitelistEnabled     *bool             `json:"emailWhitelistEnabled,omitempty"`
	ApplyRules           *bool             `json:"applyRules,omitempty"`
	SkipToIdPID          *Nullable[int]    `json:"skipToIdpId,omitempty"` //nolint:revive // IdP is the usual spelling
	PostAuthPath         *Nullable[string] `json:"postAuthPath,omitempty"`
	Maintenance          *bool             `json:"maintenanceModeEnabled,omitempty"`
	MaintenanceType      *string           `json:"maintenanceModeType,omitempty"`
	MaintenanceTitle     *Nullable[string] `json:"maintenanceTitle,omitempty"`
	MaintenanceMessage   *Nullable[string] `json:"maintenanceMessage,omitempty"`
	// A server whose [Resource] does not support one of these two refuses the whole patch.
	ResponseHeaders *Headers `json:"responseHeaders,omitempty"`
	LoadBalancing   *string  `json:"loadBalancingStrategy,omitempty"`
	// SharedPolicyID must be repeated in every patch of a resource that has
	// one, or the server erases the resource's overrides.
	SharedPolicyID int `json:"resourcePolicyId,omitempty"`
}

func resourcePath(id int, rest string) string { return fmt.Sprintf("/resource/%d%s", id, rest) }

// Resources lists all of the organisation's resources.
func (c *Client) Resources(ctx context.Context) ([]Row, error) {
	return list[Row](ctx, c, listing{"listResources", c.orgPath("/resources"), "resources", false})
}

// Resource reads one resource's settings.
func (c *Client) Resource(ctx context.Context, id int) (*Resource, error) {
	type reply struct {
		Resource
		// From 1.24 on, replies use this name. Every version accepts "headers" in a patch.
		RequestHeaders Optional[Headers] `json:"requestHeaders" reply:"optional"`
	}
	got, err := get[reply](ctx, c, "getResource", resourcePath(id, ""), "")
	if err != nil {
		return nil, err
	}
	resource := got.Resource
	if got.RequestHeaders.Supported {
		resource.Headers = got.RequestHeaders.Value
	}
	if resource.ID != id {
		return nil, fmt.Errorf("asked for resource %d and got resource %d; check any cache in front of Pangolin", id, resource.ID)
	}
	return &resource, nil
}

// UpdateResource applies a patch.
func (c *Client) UpdateResource(ctx context.Context, id int, patch Patch) error {
	update := call{action: "updateResource", method: http.MethodPost, path: resourcePath(id, ""), body: patch}
	if patch.Headers != nil {
		update.secrets = patch.Headers.values()
	}
	if patch.ResponseHeaders != nil {
		update.secrets = append(update.secrets, patch.ResponseHeaders.values()...)
	}
	return c.do(ctx, update, nil)
}

// DeleteResource deletes a resource. One that is already gone is no error.
func (c *Client) DeleteResource(ctx context.Context, id int) error {
	return c.delete(ctx, "deleteResource", resourcePath(id, ""))
}

func (c *Client) delete(ctx context.Context, action, path string) error {
	err := c.do(ctx, call{action: action, method: http.MethodDelete, path: path}, nil)
	if NotFound(err) {
		return nil
	}
	return err
}
