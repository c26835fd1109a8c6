package source

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
)

// A goType has the functions that depend on the Go type of a kind.
type goType struct {
	newObject func() metav1.Object
	add       func(*Objects, metav1.Object)
	// getPage sends a list request, and decodes the reply.
	getPage func(context.Context, *rest.Request) (page, error)
	// isCustom is set if the kind needs a CRD, which a cluster may lack.
	isCustom bool
}

// A page is one reply to a list request.
type page struct {
	items    []metav1.Object
	metadata metav1.ListInterface
}

type objectPointer[T any] interface {
	*T
	metav1.Object
}

type listPointer[L any] interface {
	*L
	runtime.Object
	metav1.ListInterface
}

// builtIn describes a kind of Kubernetes itself, whose list type is L. Its lists
// are read as protobuf, which is faster than JSON.
func builtIn[L, T any, LP listPointer[L], P objectPointer[T]](field func(*Objects) *[]P) goType {
	t := custom(field)
	t.isCustom = false
	t.getPage = func(ctx context.Context, request *rest.Request) (page, error) {
		list := LP(new(L))
		err := request.UseProtobufAsDefault().Do(ctx).Into(list)
		if err != nil {
			return page{}, err
		}
		result := page{metadata: list}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			result.items = append(result.items, item.(metav1.Object))
			return nil
		})
		return result, err
	}
	return t
}

// custom describes a kind that a CRD defines. T can be any struct that embeds
// metav1.ObjectMeta and has JSON tags, so it may hold only the fields that matter.
func custom[T any, P objectPointer[T]](field func(*Objects) *[]P) goType {
	return goType{
		isCustom:  true,
		newObject: func() metav1.Object { return P(new(T)) },
		add: func(objects *Objects, object metav1.Object) {
			list := field(objects)
			*list = append(*list, object.(P))
		},
		getPage: func(ctx context.Context, request *rest.Request) (page, error) {
			var list struct {
				Metadata metav1.ListMeta `json:"metadata"`
				Items    []T             `json:"items"`
			}
			err := kube.DoJSON(ctx, request, &list)
			result := page{metadata: &list.Metadata}
			for i := range list.Items {
				result.items = append(result.items, P(&list.Items[i]))
			}
			return result, err
		},
	}
}
