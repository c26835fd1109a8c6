package tunnel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// attempts limits the tries of a create. The client never repeats one, since
// only a read can tell whether a failed create took effect.
const attempts = 3

var errNotListed = errors.New("the server accepted it, but does not list it")

// repeatCreate calls try until it succeeds, or fails for a reason that will stay.
func (e *Executor) repeatCreate(ctx context.Context, try func() error) error {
	for attempt := 0; ; attempt++ {
		err := try()
		if !pangolin.Uncertain(err) || attempt == attempts-1 || e.Client.Wait(ctx, attempt, err) != nil {
			return err
		}
	}
}

func (e *Executor) createDomain(ctx context.Context, name string) error {
	return e.repeatCreate(ctx, func() error {
		_, createErr := e.Client.CreateDomain(ctx, name)
		domains, err := e.Client.Domains(ctx)
		if err != nil {
			return cmp.Or(createErr, err)
		}
		i := slices.IndexFunc(domains, func(domain pangolin.Domain) bool { return strings.EqualFold(domain.Name, name) })
		if i < 0 {
			return cmp.Or(createErr, errNotListed)
		}
		planned := slices.IndexFunc(e.Setup.Live.Domains, func(domain pangolin.Domain) bool { return domain.Name == name })
		e.Setup.Live.Domains[planned] = domains[i]
		return nil
	})
}

// store writes a replica's credentials, with the wanted endpoint.
func (e *Executor) store(ctx context.Context, replica int, credentials Credentials) error {
	credentials.Endpoint = e.Setup.Endpoint
	return e.Secret.put(ctx, replica, credentials)
}

// createSite never uses stored credentials again. A Newt whose site was deleted
// stays down until it restarts, and it is new credentials that make it restart.
func (e *Executor) createSite(ctx context.Context, replica int) error {
	name, credentials := e.Setup.SiteName(replica), newCredentials()
	refused := false
	err := e.repeatCreate(ctx, func() error {
		if err := e.store(ctx, replica, credentials); err != nil {
			return err
		}
		_, createErr := e.Client.CreateSite(ctx, name, name, credentials.ID, credentials.Secret)
		site, newtID, err := e.readSite(ctx, name)
		switch {
		case err != nil:
			return err
		case site.ID == 0:
			refused = !pangolin.Uncertain(createErr)
			return cmp.Or(createErr, errNotListed)
		case newtID == credentials.ID:
			planned := slices.IndexFunc(e.Setup.Live.Sites, func(site pangolin.Site) bool { return site.NiceID == name })
			e.Setup.Live.Sites[planned] = site
			e.Setup.Live.NewtIDs[site.ID], e.Setup.Live.Credentials[replica] = newtID, credentials
			return nil
		case newtID == "" && pangolin.Uncertain(createErr):
			// Pangolin stores the site before its Newt, and cannot add the Newt later.
			return cmp.Or(e.Client.DeleteSite(ctx, site.ID), createErr)
		default:
			return errors.New("something else has just created this site; check that no other cluster has the same --owner")
		}
	})
	if refused {
		return errors.Join(err, e.Secret.remove(ctx, replica))
	}
	return err
}

// readSite returns the zero Site if there is none of that name.
func (e *Executor) readSite(ctx context.Context, name string) (site pangolin.Site, newtID string, err error) {
	sites, err := e.Client.Sites(ctx)
	site, found := siteNamed(sites, name)
	if err != nil || !found {
		return pangolin.Site{}, "", err
	}
	newtID, err = e.Client.NewtID(ctx, site.ID)
	return site, newtID, err
}

// replaceSite replaces a site that has no Newt.
func (e *Executor) replaceSite(ctx context.Context, id, replica int) error {
	if err := e.checkUnused(ctx, id); err != nil {
		return err
	}
	if err := e.Client.DeleteSite(ctx, id); err != nil {
		return err
	}
	return e.createSite(ctx, replica)
}

func (e *Executor) renameSite(ctx context.Context, id int, name string) error {
	if err := e.Client.RenameSite(ctx, id, name); err != nil {
		return err
	}
	sites, err := e.Client.Sites(ctx)
	site, _ := siteNamed(sites, name)
	if err == nil && site.ID != id {
		return errNotListed
	}
	return err
}

// deleteSite removes the credentials first, so that the Secret never has any
// that a finished delete has made useless.
func (e *Executor) deleteSite(ctx context.Context, c *plan.Change) error {
	name := c.Before.Identifier
	if c.ResourceID != 0 {
		if err := e.checkUnused(ctx, c.ResourceID); err != nil {
			return err
		}
	}
	id, _ := e.Setup.identify(name)
	_, stored := e.Setup.Live.Credentials[id.replica]
	if stored && !id.retired {
		if err := e.Secret.remove(ctx, id.replica); err != nil {
			return err
		}
	}
	if c.ResourceID == 0 {
		return nil
	}
	if err := e.Client.DeleteSite(ctx, c.ResourceID); err != nil {
		return err
	}
	sites, err := e.Client.Sites(ctx)
	if slices.ContainsFunc(sites, func(site pangolin.Site) bool { return site.ID == c.ResourceID }) {
		return errors.New("the server accepted it, but still lists the site")
	}
	return err
}

// checkUnused lists again, because a change may have failed since the plan, or
// somebody may have added a target.
func (e *Executor) checkUnused(ctx context.Context, siteID int) error {
	rows, err := e.Client.Resources(ctx)
	if err != nil {
		return err
	}
	private, err := ReadPrivateUsers(ctx, e.Client)
	if err != nil {
		return err
	}
	names := namesOn(pangolin.Site{ID: siteID}, append(PublicUsers(rows), private...))
	if len(names) > 0 {
		return fmt.Errorf("it is still used by %s, which would lose its targets; the next run tries again", text.Some(names))
	}
	return nil
}
