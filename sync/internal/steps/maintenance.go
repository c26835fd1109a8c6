package steps

import "github.com/pangolinsync/pangolin-sync/plan"

func maintenanceOf(r *plan.Resource) [3]string {
	return [3]string{r.Maintenance, r.MaintenanceTitle, r.MaintenanceMessage}
}

// checkMaintenance returns the last steps of a change to the maintenance page.
// The open-source server drops those settings in silence. Finding that out
// earlier would leave the rest of the change undone, and perhaps the host closed.
func checkMaintenance(before, after *plan.Resource) []Step {
	if maintenanceOf(before) == maintenanceOf(after) {
		return nil
	}
	return []Step{IfFails{}, ReadBack{Parts: Parts{Settings: true}, Want: *after, OnlyMaintenance: true}}
}
