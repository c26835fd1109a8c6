package desired

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// share adds to a draft what its sources say about other clusters.
func (r *resolver) share(d *draft) {
	s := r.settings()
	switch owner := r.env.Owner; {
	case s.Join != "" && len(s.ShareWith) > 0:
		r.fail(reason.InvalidAnnotation, errors.New("share-with is for the cluster that holds the host, and join is for the others; keep one"))
	case owner != "" && (s.Join == owner || slices.Contains(s.ShareWith, owner)):
		r.fail(reason.InvalidAnnotation, fmt.Errorf("%s is this cluster's own --owner; in share-with or join, name the other cluster's", owner))
	}
	for _, header := range s.Health.Headers {
		if strings.HasPrefix(strings.ToLower(header.Name), strings.ToLower(mark.HeaderPrefix)) {
			r.fail(reason.InvalidAnnotation, fmt.Errorf("the health check header %s is reserved for pangolin-sync; use another name", header.Name))
		}
	}
	d.join, d.drain = s.Join, s.Drain
	name := mark.Parse(d.resource.Name)
	name.SharedWith = s.ShareWith
	d.resource.Name = name.String()
	if len(s.ShareWith) > 0 && !mark.HasRoomForBlocks(d.resource.Name) {
		r.fail(reason.InvalidAnnotation, errors.New("the owners in share-with do not fit into the resource's name beside its other marks; name fewer"))
	}
}
