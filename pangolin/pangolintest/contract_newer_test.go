package pangolintest_test

import (
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
)

func TestContractMaintenanceIsDroppedWithoutALicense(t *testing.T) {
	maintenance := obj{"name": "n", "maintenanceModeEnabled": true, "maintenanceTitle": "Soon"}
	contract(t, func(a *api) {
		r := a.create("web")
		a.do("POST", r, maintenance)
		a.has("resource", a.get(r), obj{"maintenanceModeEnabled": false, "maintenanceModeType": "forced", "maintenanceTitle": nil})
		a.expect(400, "maintenanceModeType", "POST", r, obj{"maintenanceModeType": "bogus"})
		if a.Manner == pangolintest.Manner118 {
			a.expect(500, "An error occurred", "POST", r, obj{"maintenanceModeEnabled": true})
		}
	})
	paid := standIn(t, pangolintest.Options{Paid: true})
	paid.has("with a license", paid.do("POST", paid.create("web"), maintenance), maintenance)
}

func TestContractNewerFieldsAreRefusedBefore124(t *testing.T) {
	contract(t, func(a *api) {
		r := a.create("web")
		status := func(on127 int) int {
			if a.Manner == pangolintest.Manner127 {
				return on127
			}
			return 400
		}
		a.expect(status(200), "", "POST", r, obj{"responseHeaders": nil})
		a.expect(status(200), "", "POST", r, obj{"loadBalancingStrategy": "p2c"})
		a.expect(status(201), "", "PUT", r+"/rule", obj{"action": "DROP", "match": "METHOD", "value": "POST", "priority": 1})
	})
}

// TestManner127 is not a contract: no 1.27 server was run.
func TestManner127(t *testing.T) {
	a := standIn(t, pangolintest.Options{Manner: pangolintest.Manner127})
	r := a.create("web")
	a.applyFails("already exists", obj{"twin": a.entry("web")})
	a.applyFails("Invalid full-domain", obj{"dot": a.entry("dot", obj{"full-domain": "a.example.com."})})
	a.applyFails("Invalid path", obj{"odd": a.entry("odd", obj{"targets": []obj{a.target(obj{"path": "/a`b"})}})})

	header := obj{"name": "X-A", "value": "b"}
	a.do("POST", r, obj{"headers": []obj{header}, "requestHeaders": []obj{header}, "applyRules": true})
	a.has("both names", a.get(r), obj{"headers": absent, "requestHeaders": []obj{header, header}})

	a.do("PUT", r+"/rule", obj{"action": "DROP", "match": "METHOD", "value": "post,PUT", "priority": 1})
	a.admits("web", visitor{}, true)
	a.admits("web", visitor{Method: "POST"}, false)

	a.Server.Edit(func(s *pangolintest.State) {
		s.Resources[0].MTLS = true
		s.Redirects = []pangolintest.Redirect{{ResourceID: s.Resources[0].ID}}
	})
	a.admits("web", visitor{}, false)
	a.admits("web", visitor{HasClientCertificate: true}, true)
	a.expect(400, "mTLS", "POST", r, obj{"ssl": false})
	a.do("DELETE", r, nil)
	a.equal("redirects of a deleted resource", a.list(a.org("/redirects"), "redirects"), []obj{})
}
