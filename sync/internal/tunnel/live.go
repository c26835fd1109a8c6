package tunnel

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Live is what Pangolin and the Secret have.
type Live struct {
	Sites   []pangolin.Site
	Domains []pangolin.Domain
	// Users are the resources that go through sites.
	Users []User
	// Credentials are by replica. They are nil if the run does not keep sites.
	Credentials map[int]Credentials
	// NewtIDs has the Newt id of each wanted site, by site id.
	NewtIDs map[int]string
}

// User is a public or private resource that goes through some sites.
type User struct {
	Ref     plan.Ref
	Name    string
	SiteIDs []int
}

// PublicUsers returns the users among the listed public resources.
func PublicUsers(rows []pangolin.Row) []User {
	users := make([]User, len(rows))
	for i, row := range rows {
		users[i] = User{Ref: plan.Ref{Kind: plan.KindHost, ID: row.ID}, Name: cmp.Or(row.FullDomain, row.Name)}
		if kind := row.Kind(); kind == "tcp" || kind == "udp" {
			users[i].Ref.Kind, users[i].Name = plan.KindPort, plan.PortKey(kind, row.ProxyPort)
		}
		for _, target := range row.Targets {
			users[i].SiteIDs = append(users[i].SiteIDs, target.SiteID)
		}
	}
	return users
}

// ReadPrivateUsers lists the private resources. Only the delete of a site needs them.
func ReadPrivateUsers(ctx context.Context, client *pangolin.Client) ([]User, error) {
	resources, err := client.PrivateResources(ctx)
	if err != nil {
		return nil, fmt.Errorf("checking that no private resource uses it: %w", err)
	}
	users := make([]User, len(resources))
	for i, resource := range resources {
		users[i] = User{Ref: plan.Ref{Kind: plan.KindPrivate, ID: resource.ID}, Name: "private:" + resource.Name, SiteIDs: resource.SiteIDs}
	}
	return users, nil
}

// ReadNewtIDs makes one request for each wanted site that exists.
func ReadNewtIDs(ctx context.Context, client *pangolin.Client, settings Settings, sites []pangolin.Site) (map[int]string, error) {
	ids := map[int]string{}
	for _, name := range settings.SiteNames() {
		site, found := siteNamed(sites, name)
		if !found {
			continue
		}
		id, err := client.NewtID(ctx, site.ID)
		if err != nil {
			return nil, err
		}
		ids[site.ID] = id
	}
	return ids, nil
}

func siteNamed(sites []pangolin.Site, name string) (pangolin.Site, bool) {
	i := slices.IndexFunc(sites, func(site pangolin.Site) bool { return site.NiceID == name })
	if i < 0 {
		return pangolin.Site{}, false
	}
	return sites[i], true
}

// IsOnline reports whether a Newt is connected to the site.
func IsOnline(site pangolin.Site) bool { return site.Online != nil && bool(*site.Online) }

// namesOn returns the sorted names of a site's users.
func namesOn(site pangolin.Site, users []User) (names []string) {
	for _, user := range users {
		if slices.Contains(user.SiteIDs, site.ID) {
			names = append(names, user.Name)
		}
	}
	slices.Sort(names)
	return names
}
