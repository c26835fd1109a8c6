package deploy_test

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// uninstall runs helm uninstall, and the hook's Pod as the Job controller would.
// It calls before when the hook has ended and Helm has yet to hear.
func (r *release) uninstall(before func(hook result)) result {
	t := r.t
	t.Helper()
	jobs := r.Client.BatchV1().Jobs(r.namespace)
	finish := start(t, r.helm("uninstall", r.name))
	var job *batchv1.Job
	eventually(t, "the hook's Job", func() bool {
		var err error
		job, err = jobs.Get(t.Context(), r.name+"-uninstall", metav1.GetOptions{})
		return err == nil && len(job.Status.Conditions) == 0
	})

	if suspended(job) {
		t.Fatal("the hook's Job is suspended")
	}
	hook := run(t, r.pod(r.namespace, &job.Spec.Template).Cmd)
	before(hook)

	now := metav1.Now()
	conditions := []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
	if hook.code != 0 {
		conditions = []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
		job.Status = batchv1.JobStatus{StartTime: &now, Failed: 1}
	}
	for _, condition := range conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: condition, Status: corev1.ConditionTrue})
	}
	_, err := jobs.UpdateStatus(t.Context(), job, metav1.UpdateOptions{})
	check(t, err)
	return finish()
}

func suspended(job *batchv1.Job) bool { return job.Spec.Suspend != nil && *job.Spec.Suspend }

// wantGone checks that nothing of the chart's is left, the hook included.
func (r *release) wantGone() {
	r.t.Helper()
	const kinds = "cronjobs,jobs,deployments,statefulsets,poddisruptionbudgets,serviceaccounts,configmaps,roles,rolebindings,clusterroles,clusterrolebindings,ingressclasses"
	left := r.kubectl("get", kinds, "--all-namespaces", "-l", "app.kubernetes.io/instance="+r.name, "-o", "name").want(r.t, 0)
	if left.stdout != "" {
		r.t.Errorf("left behind:\n%s", left.stdout)
	}
}

func TestUninstallRetains(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
	r := w.install("{}")
	r.sync()

	run(t, r.helm("uninstall", r.name)).want(t, 0)
	r.wantGone()
	w.install("{}").wantSettled("web")
}

func TestUninstallDeletes(t *testing.T) {
	t.Parallel()
	for values, stopped := range map[string]struct{ workload, field, value string }{
		"uninstallPolicy: Delete":                       {"cronjob", ".spec.suspend", "true"},
		"{uninstallPolicy: Delete, namespaces: [shop]}": {"cronjob", ".spec.suspend", "true"},
		"{uninstallPolicy: Delete, mode: watch}":        {"deployment", ".spec.replicas", "0"},
	} {
		t.Run(values, func(t *testing.T) {
			w := newWorld(t)
			// More than a run may delete at once.
			for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
				w.Apply(t, w.ingress("shop", name, "pangolin", ""))
			}
			w.Apply(t, w.ingress("shop", "other", "other", ""))
			other := w.release("team", "pangolin-sync-other", "other")
			other.upgrade("ingressClass: {name: other}").want(t, 0)
			other.sync()
			r := w.install(values)
			r.laptop("apply", "--auto-approve").want(t, 0)
			r.wantSettled("a", "b", "c", "d", "e", "f", "other")

			r.uninstall(func(hook result) {
				wantNoWarning(t, hook.want(t, 0))
				if got := w.get(r.namespace, stopped.workload+"/"+r.name, stopped.field); got != stopped.value {
					t.Errorf("%s is %q, want %q", stopped.field, got, stopped.value)
				}
			}).want(t, 0)
			r.wantGone()
			other.wantSettled("other")
		})
	}
}

func TestFailedHookKeepsTheRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Apply(t, w.ingress("shop", "web", "pangolin", ""))
	r := w.install("uninstallPolicy: Delete")
	r.sync()

	w.Apply(t, "{apiVersion: v1, kind: Secret, metadata: {namespace: pangolin-system, name: pangolin-api-key}, stringData: {api-key: revoked.key}}")
	r.uninstall(func(hook result) { hook.want(t, 1) }).want(t, 1)
	w.prepare(r.namespace)
	r.wantSettled("web")

	r.uninstall(func(hook result) { hook.want(t, 0) }).want(t, 0)
	r.wantGone()
	w.wantPublished()
}

// kubectl knows no hooks, and would run the Job as soon as it is applied.
func TestRenderedHookIsSuspended(t *testing.T) {
	t.Parallel()
	jobs := objects[batchv1.Job](t, template(t, "pangolin-sync", "uninstallPolicy: Delete").want(t, 0).stdout, "Job")
	if len(jobs) != 1 || !suspended(jobs[0]) {
		t.Errorf("the Jobs are %+v, want one that is suspended", jobs)
	}
}
