package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// CheckPrivate checks the key actions of private resources, if a source or a
// network asks for one.
func (d Pangolin) CheckPrivate(ctx context.Context, needs desired.Needs) {
	if !needs.Private || d.probingFailed {
		return
	}
	missing, unchecked, err := d.Client.ProbeFeature(ctx, pangolin.FeaturePrivate, nil)
	if err != nil {
		d.Fail("private", err)
		return
	}
	unneeded := func(action string) bool {
		return action == "listClients" && !needs.Machines || d.ReadOnly && !strings.HasPrefix(action, "list")
	}
	missing, unchecked = slices.DeleteFunc(missing, unneeded), slices.DeleteFunc(unchecked, unneeded)
	if len(missing) > 0 {
		d.Add("private", Failed, "private resources need %s, which the key lacks; allow that in the dashboard, under the organisation's API keys",
			strings.Join(missing, ", "))
	} else {
		d.Add("private", Passed, "the key has the actions for private resources that could be checked")
	}
	if len(unchecked) > 0 {
		d.Add("private", Skipped, "no harmless request shows whether the key has %s; look in the dashboard", strings.Join(unchecked, ", "))
	}
}
