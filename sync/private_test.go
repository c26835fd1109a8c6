package sync_test

import (
	"fmt"
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin/pangolintest"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// privateService has the TCP port 5432.
func privateService(id string, annotations ...string) string {
	return privateServiceOf(id, "ports: [{port: 5432}]", annotations...)
}

func privateServiceOf(id, spec string, annotations ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: %s, spec: {%s}}", metadata(id, append(annotations, "private=true")...), spec)
}

func TestValidatePrivateSources(t *testing.T) {
	t.Parallel()
	w := filesWorld(t, pangolintest.Start(t, pangolintest.Options{}))
	w.write(
		privateService("shop/db", "alias=db.corp", "machines=backup"),
		privateService("blog/db", "alias=DB.corp"),
		privateService("shop/cache", "sso=false"),
	)
	p := must(w.syncer().Validate(t.Context()))(t)
	expect(t, "errors", reasonsOf(p, plan.Error), []string{"HostTaken", "InvalidAnnotation"})
	mentions(t, show(p), "private:cache.shop.test.internal", "cannot honour sso")
}
