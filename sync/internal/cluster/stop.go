package cluster

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Stop keeps "cronjob/NAME" or "deployment/NAME", in the state namespace, from
// running again.
func (c *Cluster) Stop(ctx context.Context, kindAndName string) (err error) {
	options := metav1.PatchOptions{FieldManager: component}
	switch kind, name, _ := strings.Cut(kindAndName, "/"); kind {
	case "cronjob":
		_, err = c.Client.BatchV1().CronJobs(c.stateNamespace).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"suspend":true}}`), options)
	case "deployment":
		_, err = c.Client.AppsV1().Deployments(c.stateNamespace).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), options)
	default:
		return fmt.Errorf("--stop %q: use cronjob/NAME or deployment/NAME", kindAndName)
	}
	if err != nil {
		return fmt.Errorf("stopping %s: %w", kindAndName, err)
	}
	return nil
}
