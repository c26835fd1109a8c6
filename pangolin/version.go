package pangolin

import (
	"context"
	"encoding/json"
	"fmt"
)

// The minor numbers of the oldest and the newest version that this client knows.
const (
	oldestMinor = 18
	newestMinor = 27
)

// Version is the range of versions that a server may have, as minor numbers: 22
// means 1.22. AtMost is 0 if there is no upper limit.
type Version struct{ AtLeast, AtMost int }

func (v Version) String() string {
	switch v.AtMost {
	case 0:
		return fmt.Sprintf("1.%d or later", v.AtLeast)
	case v.AtLeast:
		return fmt.Sprintf("1.%d", v.AtLeast)
	default:
		return fmt.Sprintf("1.%d to 1.%d", v.AtLeast, v.AtMost)
	}
}

// keySet is a JSON object of which only the keys matter.
type keySet map[string]json.RawMessage

func (k keySet) has(key string) bool { return k[key] != nil }

// GuessVersion tells which version the server looks like, from the fields of one
// site and of the resource on, or of the first resource if that is nil. The API
// has no call for it. The range is wider for an organisation with no resources.
func (c *Client) GuessVersion(ctx context.Context, on *Row) (Version, error) {
	site, err := c.firstRow(ctx, "listSites", "sites")
	if err != nil {
		return Version{}, err
	}
	if on == nil {
		first, err := c.firstRow(ctx, "listResources", "resources")
		if err != nil {
			return Version{}, err
		}
		on = &Row{}
		_ = json.Unmarshal(first["resourceId"], &on.ID) // it stays 0 if there is no resource
	}
	if on.ID == 0 {
		return versionOf(site, nil), nil
	}
	resource, err := get[keySet](ctx, c, "getResource", resourcePath(on.ID, ""), "")
	if err != nil {
		return Version{}, err
	}
	return versionOf(site, resource), nil
}

// firstRow returns nil if the organisation's list is empty.
func (c *Client) firstRow(ctx context.Context, action, list string) (keySet, error) {
	rows, err := get[[]keySet](ctx, c, action, c.orgPath("/"+list+"?page=1&pageSize=1"), list)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

func versionOf(site, resource keySet) Version {
	switch {
	case resource.has("matchBaseDomain"):
		return Version{AtLeast: 26}
	case resource.has("loadBalancingStrategy"):
		return Version{25, 25}
	case resource.has("requestHeaders"):
		return Version{24, 24}
	case resource.has("http"):
		return Version{18, 18}
	case site.has("agent") && resource != nil:
		return Version{23, 23}
	case site.has("agent"):
		return Version{AtLeast: 23}
	case site.has("labels"):
		return Version{19, 22}
	case resource != nil:
		return Version{19, 23}
	case site != nil:
		return Version{18, 20} // 1.21 is the first that is known to list a site's labels
	default:
		return Version{AtLeast: oldestMinor}
	}
}
