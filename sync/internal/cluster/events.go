package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// problemLabel marks the Events of problems, so that one list finds them.
const problemLabel = desired.Prefix + "problem"

// events records each change and problem on its sources. A problem's Event is
// named after the problem, so there is one for as long as Kubernetes keeps it.
func (f *feedback) events(ctx context.Context) {
	sources := f.Translation.SourcesByID()
	now := metav1.Now()
	for _, change := range f.Plan.Changes {
		for _, id := range change.Sources {
			if source := sources[id]; source != nil && change.Status == plan.Done {
				reason := map[plan.Action]string{plan.Create: "Created", plan.Update: "Updated", plan.Replace: "Replaced", plan.Adopt: "Adopted"}[change.Action]
				message := reason + " the Pangolin resource for " + change.Key
				if change.BecomesPublic() {
					message += ", which is now public"
				}
				f.record(ctx, f.event(source, corev1.EventTypeNormal, reason, message, now, fmt.Sprint(message, now.UnixNano())))
			}
		}
	}

	var recorded map[string]bool
	for _, problem := range f.Plan.Problems {
		source := sources[problem.Source]
		if source == nil {
			continue
		}
		if recorded == nil {
			recorded = f.recordedProblems(ctx)
		}
		message := strings.TrimPrefix(problem.Key+": "+problem.Message, ": ")
		if event := f.event(source, corev1.EventTypeWarning, problem.Reason, message, now, gist(problem)); !recorded[event.Name] {
			event.Labels[problemLabel] = string(problem.Severity)
			f.record(ctx, event)
		}
	}
}

// gist is what stays the same for as long as a problem does.
func gist(problem plan.Problem) string {
	if problem.Reason != reason.WriteFailed {
		return problem.Key + "\n" + problem.Message
	}
	// A network error has ports in it, which differ each time.
	return problem.Key + "\n" + strings.Join(strings.FieldsFunc(problem.Message, unicode.IsDigit), "")
}

// recordedProblems saves a request for each standing problem. Where it may not
// list, the create finds the Event already there.
func (f *feedback) recordedProblems(ctx context.Context) map[string]bool {
	recorded := map[string]bool{}
	for _, namespace := range f.Namespaces {
		events, err := f.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{LabelSelector: problemLabel + "," + ownerLabel + "=" + f.owner})
		if err != nil {
			break
		}
		for i := range events.Items {
			recorded[events.Items[i].Name] = true
		}
	}
	return recorded
}

// event names an Event after its source, its reason and its identity.
func (f *feedback) event(source *desired.Source, kind, reason, message string, now metav1.Time, identity string) *corev1.Event {
	message = text.Printable(message)
	if limit := 1000; len(message) > limit {
		message = strings.ToValidUTF8(message[:limit], "") + "..."
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{f.owner, string(source.GetUID()), reason, identity}, "\n")))
	name := source.GetName()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Name:      fmt.Sprintf("%s.%x", strings.TrimRight(name[:min(len(name), 200)], ".-"), sum[:8]),
			Namespace: source.GetNamespace(),
			Labels:    f.labels(),
		},
		InvolvedObject: corev1.ObjectReference{
			Kind: source.Kind, APIVersion: source.APIVersion, Namespace: source.GetNamespace(), Name: name, UID: source.GetUID(),
		},
		Type: kind, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: component}, ReportingController: desired.Controller,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}

func (f *feedback) record(ctx context.Context, event *corev1.Event) {
	f.write(func() {
		_, err := f.Client.CoreV1().Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{FieldManager: component})
		if !apierrors.IsAlreadyExists(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			f.check("Events", err)
		}
	})
}
