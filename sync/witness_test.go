package sync_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	gosync "sync"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

// witness keeps every state that the stand-in passes through.
type witness struct {
	mu     gosync.Mutex
	states []pangolintest.State
}

func witnessOf(server *pangolintest.Server) *witness {
	w := &witness{}
	server.OnWrite(func(state pangolintest.State) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.states = append(w.states, state)
	})
	return w
}

// take returns the states since it was last called.
func (w *witness) take() []pangolintest.State {
	w.mu.Lock()
	defer w.mu.Unlock()
	states := w.states
	w.states = nil
	return states
}

// passersBy has a visitor for each way in that these tests configure, from
// inside and outside 192.0.2.0/24.
func passersBy() (visitors []pangolintest.Visitor) {
	for _, v := range []pangolintest.Visitor{
		{}, {Role: "Admin"}, {Role: "Member"}, {Email: "ann@example.com"}, {Password: "old-password"}, {Password: "new-password"},
	} {
		inside := v
		inside.IP = "192.0.2.7"
		visitors = append(visitors, v, inside)
	}
	return visitors
}

// intruder names someone whom state admits, and neither before nor after does.
func intruder(state, before, after pangolintest.State) string {
	visitors := passersBy()
	for _, r := range state.Resources {
		for _, v := range visitors {
			if state.Admits(r.FullDomain, v) && !before.Admits(r.FullDomain, v) && !after.Admits(r.FullDomain, v) {
				return fmt.Sprintf("%s admits %+v", r.FullDomain, v)
			}
		}
	}
	return ""
}

func resourceWithID(state pangolintest.State, id int) *pangolintest.Resource {
	if i := slices.IndexFunc(state.Resources, func(r pangolintest.Resource) bool { return r.ID == id }); i >= 0 {
		return &state.Resources[i]
	}
	return nil
}

func resourcesOn(state pangolintest.State, host string) (found []*pangolintest.Resource) {
	for i := range state.Resources {
		if state.Resources[i].FullDomain == host {
			found = append(found, &state.Resources[i])
		}
	}
	return found
}

// doubled names a host, target or rule that state has twice, and before had not.
func doubled(state, before pangolintest.State) string {
	for _, r := range essence(state) {
		if n := len(resourcesOn(state, r.FullDomain)); r.FullDomain != "" && n > max(1, len(resourcesOn(before, r.FullDomain))) {
			return fmt.Sprintf("%s has %d resources", r.FullDomain, n)
		}
		for i := 1; i < len(r.Targets); i++ {
			if a, b := r.Targets[i-1], r.Targets[i]; a.Path == b.Path && a.IP == b.IP && a.Site == b.Site && a.Port == b.Port {
				return fmt.Sprintf("%s has the target %s twice", r.NiceID, a.IP)
			}
		}
		if len(slices.Compact(slices.Clone(r.Rules))) != len(r.Rules) {
			return r.NiceID + " has a rule twice"
		}
	}
	return ""
}

// essence leaves out what depends on the road to a state: ids, order, and the
// labels that a half-applied batch never got.
func essence(state pangolintest.State) []pangolintest.Resource {
	resources := slices.Clone(state.Resources)
	for i := range resources {
		r := &resources[i]
		r.ID, r.PasswordID, r.PincodeID, r.BasicAuthID, r.Labels = 0, 0, 0, 0, nil
		r.Targets, r.Rules = slices.Clone(r.Targets), slices.Clone(r.Rules)
		for j := range r.Targets {
			t := &r.Targets[j]
			t.ID, t.HealthCheck, t.Health = 0, pangolintest.HealthCheck{Enabled: t.HealthCheck.Enabled}, ""
		}
		for j := range r.Rules {
			r.Rules[j].ID = 0
		}
		slices.SortFunc(r.Targets, func(a, b pangolintest.Target) int {
			return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.IP, b.IP), strings.Compare(a.Site, b.Site))
		})
		slices.SortFunc(r.Rules, func(a, b pangolintest.Rule) int {
			return cmp.Or(a.Priority-b.Priority, strings.Compare(a.Value, b.Value))
		})
	}
	slices.SortFunc(resources, func(a, b pangolintest.Resource) int { return strings.Compare(a.NiceID, b.NiceID) })
	return resources
}

func writesTo(server *pangolintest.Server) (writes []string) {
	for _, r := range server.Requests() {
		if r.Write() {
			writes = append(writes, r.Method+" "+r.Path)
		}
	}
	return writes
}

func bothManners() []pangolintest.Manner {
	return []pangolintest.Manner{pangolintest.Manner118, pangolintest.Manner122}
}
