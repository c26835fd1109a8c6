package source

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
)

// errNotKubernetes is for a reply, such as a proxy's, that would decode as "none".
var errNotKubernetes = errors.New("the reply is not the API server's")

// View says what to list in a cluster.
type View struct {
	Client kube.Client
	// Namespaces limits the view. Empty means all of them.
	Namespaces []string
	// GatewayAPI has the Gateway API's kinds listed, where they are installed.
	GatewayAPI bool
}

// ReadCluster lists the objects in view.
func ReadCluster(ctx context.Context, view View) (*Objects, error) {
	objects := Objects{Listed: Scope{AllNamespaces: len(view.Namespaces) == 0, Namespaces: view.Namespaces}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return listIn(ctx, view.Namespaces, "Ingresses", &objects.Ingresses, func(namespace string) pager.ListPageFunc {
			return pages(view.Client.NetworkingV1().Ingresses(namespace).List)
		})
	})
	group.Go(func() error {
		return listIn(ctx, view.Namespaces, "Services", &objects.Services, func(namespace string) pager.ListPageFunc {
			return pages(view.Client.CoreV1().Services(namespace).List)
		})
	})
	group.Go(func() error {
		err := list(ctx, "IngressClasses", &objects.IngressClasses, pages(view.Client.NetworkingV1().IngressClasses().List))
		if view.hides(err) {
			objects.IngressClassesHidden = true
			return nil
		}
		return err
	})
	if view.GatewayAPI {
		group.Go(func() error { return readGatewayAPI(ctx, view, &objects) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &objects, nil
}

// hides reports whether a cluster-scoped list failed only because the view is
// of some namespaces, whose Roles cannot grant it.
func (v View) hides(err error) bool { return apierrors.IsForbidden(err) && len(v.Namespaces) > 0 }

func pages[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) pager.ListPageFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	}
}

func listIn[T metav1.Object](ctx context.Context, namespaces []string, what string, into *[]T, in func(namespace string) pager.ListPageFunc) error {
	if len(namespaces) == 0 {
		return list(ctx, what, into, in(metav1.NamespaceAll))
	}
	for _, namespace := range namespaces {
		if err := list(ctx, what+" in namespace "+namespace, into, in(namespace)); err != nil {
			return err
		}
	}
	return nil
}

// list appends all of a kind, page by page, without the bulk that we never read.
func list[T metav1.Object](ctx context.Context, what string, into *[]T, page pager.ListPageFunc) error {
	lister := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		got, err := page(ctx, options)
		// Any JSON object decodes as an empty list, but only a real one has a version.
		if versioned, ok := got.(metav1.ListInterface); err == nil && ok && versioned.GetResourceVersion() == "" && meta.LenList(got) == 0 {
			return nil, errNotKubernetes
		}
		return got, err
	})
	lister.PageBufferSize = 1
	err := lister.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object, ok := item.(T)
		if !ok {
			return fmt.Errorf("got a %T", item)
		}
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
		*into = append(*into, object)
		return nil
	})
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("listing %s: %w; grant the verb list, or narrow the view with --namespace", what, err)
	default:
		return fmt.Errorf("listing %s: %w; check the kubeconfig, and that the cluster is up", what, err)
	}
}
