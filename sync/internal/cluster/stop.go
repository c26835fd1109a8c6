package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	stopInterval = 500 * time.Millisecond
	// stopQuietLooks is how many looks in a row must find nothing running.
	// Controllers work from caches, so one may start something just after it was
	// told not to, and a CronJob's never confirms that it has heard.
	stopQuietLooks = 5
)

// Stop suspends cronjob/NAME or scales deployment/NAME to zero, in the state
// namespace, and waits until none of its Pods can run. The Lease alone would not
// do: a run that waits for it would put back all that a destroy had deleted.
//
// A workload that is missing is an error, since the name may be mistyped.
func (c *Cluster) Stop(ctx context.Context, kindAndName string) error {
	kind, name, _ := strings.Cut(kindAndName, "/")
	stop := map[string]func(context.Context, string) (string, error){
		"cronjob":    c.stopCronJob,
		"deployment": c.stopDeployment,
	}[strings.ToLower(kind)]
	if stop == nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("--stop %q names no workload; use cronjob/NAME or deployment/NAME", kindAndName)
	}
	err := untilQuiet(ctx, func() (string, error) { return stop(ctx, name) })
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		err = fmt.Errorf("%w; check --stop and --state-namespace", err)
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("%w; grant that, or stop it yourself and leave out --stop", err)
	}
	return fmt.Errorf("stopping %s in namespace %s: %w", kindAndName, c.stateNamespace, err)
}

// untilQuiet repeats stop, which returns the name of something still running.
func untilQuiet(ctx context.Context, stop func() (running string, err error)) error {
	last := "the controllers"
	for quiet := 0; ctx.Err() == nil; {
		running, err := stop()
		switch {
		case err != nil && ctx.Err() == nil:
			return err
		case err != nil:
		case running != "":
			quiet, last = 0, running
		default:
			if quiet++; quiet == stopQuietLooks {
				return nil
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(stopInterval):
		}
	}
	return fmt.Errorf("still waiting for %s to stop: %w", last, context.Cause(ctx))
}

// stopCronJob suspends the CronJob, and deletes the Jobs which that leaves
// running. Suspended instead, they would block its next run if it were resumed.
func (c *Cluster) stopCronJob(ctx context.Context, name string) (running string, err error) {
	cronJob, err := c.Client.BatchV1().CronJobs(c.stateNamespace).
		Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"suspend":true}}`), metav1.PatchOptions{FieldManager: component})
	if err != nil {
		return "", err
	}
	client := c.Client.BatchV1().Jobs(c.stateNamespace)
	jobs, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	ours := map[types.UID]bool{}
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if !slices.ContainsFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == cronJob.UID }) {
			continue
		}
		ours[job.UID] = true
		if job.DeletionTimestamp != nil || slices.ContainsFunc(job.Status.Conditions, endsJob) {
			continue
		}
		// In the foreground, so that the Job is there to tell us its Pods until they are gone.
		err := client.Delete(ctx, job.Name, metav1.DeleteOptions{
			PropagationPolicy: new(metav1.DeletePropagationForeground), Preconditions: metav1.NewUIDPreconditions(string(job.UID)),
		})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return "", err
		}
		running = "Job " + job.Name
	}
	if running != "" {
		return running, nil
	}
	return c.runningPod(ctx, batchv1.ControllerUidLabel, func(pod *corev1.Pod) bool {
		return ours[types.UID(pod.Labels[batchv1.ControllerUidLabel])]
	})
}

func endsJob(condition batchv1.JobCondition) bool {
	return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
}

// stopDeployment goes by the scale subresource, which needs no right to change
// what the Deployment runs.
func (c *Cluster) stopDeployment(ctx context.Context, name string) (running string, err error) {
	err = c.Client.AppsV1().RESTClient().Patch(types.MergePatchType).
		Namespace(c.stateNamespace).Resource("deployments").Name(name).SubResource("scale").
		Param("fieldManager", component).Body([]byte(`{"spec":{"replicas":0}}`)).Do(ctx).Error()
	if err != nil {
		return "", err
	}
	deployment, err := c.Client.AppsV1().Deployments(c.stateNamespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	// One that no controller has ever seen has started nothing.
	if seen := deployment.Status.ObservedGeneration; seen != 0 && seen < deployment.Generation || deployment.Status.Replicas > 0 {
		return "Deployment " + name, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return "", err
	}
	return c.runningPod(ctx, selector.String(), func(*corev1.Pod) bool { return true })
}

// runningPod names a Pod that has not ended. One that is being deleted counts,
// as it has its grace period to write in.
func (c *Cluster) runningPod(ctx context.Context, selector string, ours func(*corev1.Pod) bool) (string, error) {
	pods, err := c.Client.CoreV1().Pods(c.stateNamespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return "", err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; ours(pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			return "Pod " + pod.Name, nil
		}
	}
	return "", nil
}
