package source

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
)

// ReadFiles reads objects from manifests. A path is a file, a folder, or "-"
// for stdin. Objects that need a namespace and have none get defaultNamespace;
// the API server's other defaults are not applied.
//
// Errors name the file and the line, and never quote a Secret's value.
func ReadFiles(paths []string, stdin io.Reader, defaultNamespace string) (*Objects, error) {
	files, err := loadManifests(paths, stdin)
	if err != nil {
		return nil, err
	}
	r := manifestReader{
		defaultNamespace: defaultNamespace,
		kinds:            manifestKinds(),
		objects:          &Objects{},
		seen:             map[manifestID]manifestOrigin{},
	}
	var documents yamldoc.Decoder
	for _, file := range files {
		r.file = file.name
		if err := documents.Each(file.data, r.readDocument); err != nil {
			if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
				return nil, fmt.Errorf("%s:%d: %s", file.name, fault.Line, fault.Message)
			}
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
	}
	// A renderer that failed upstream leaves an empty pipe, which must not
	// read as a wish for no hosts.
	if !r.foundObject {
		return nil, fmt.Errorf("no Kubernetes object in %s; check the path, or the command that wrote the manifests",
			displayPaths(paths))
	}
	return r.objects, nil
}

// A manifestReader collects the objects of one ReadFiles.
type manifestReader struct {
	defaultNamespace string
	kinds            manifestKindTable
	fields           fieldCache

	file        string
	objects     *Objects
	seen        map[manifestID]manifestOrigin
	foundObject bool // of any kind, used or not
}

type manifestID struct{ kind, namespace, name string }

func (id manifestID) String() string {
	if id.namespace == "" {
		return id.kind + " " + id.name
	}
	return id.kind + " " + id.namespace + "/" + id.name
}

type manifestOrigin struct {
	object metav1.Object
	file   string
	line   int
}

func (r *manifestReader) readDocument(root *yaml.Node) error {
	if root.Kind == yaml.SequenceNode {
		return r.readItems(root, metav1.TypeMeta{})
	}
	return r.read(root, metav1.TypeMeta{})
}

// read takes one object or list. The items of a typed list leave their type
// to be implied.
func (r *manifestReader) read(n *yaml.Node, implied metav1.TypeMeta) error {
	typ, err := manifestType(n, implied)
	if err != nil {
		return err
	}
	if itemKind, ok := strings.CutSuffix(typ.Kind, "List"); ok {
		return r.readList(n, metav1.TypeMeta{APIVersion: typ.APIVersion, Kind: itemKind})
	}
	r.foundObject = true
	kind, err := r.kinds.find(typ, n.Line)
	if kind == nil || isEncryptedSecret(n, typ) {
		return err
	}
	return r.readObject(n, kind, typ.APIVersion)
}

func manifestType(n *yaml.Node, implied metav1.TypeMeta) (metav1.TypeMeta, error) {
	const fix = "pass only Kubernetes manifests, and render Helm charts and kustomizations first"
	if n.Kind != yaml.MappingNode {
		return implied, yamldoc.Errorf(n.Line, "this is not a Kubernetes object; %s", fix)
	}
	// Without the --- between them, an Ingress would hide in a kind that is skipped.
	if err := yamldoc.CheckOwnKeys(n); err != nil {
		return implied, err
	}
	typ := implied
	if kind := scalarAt(n, "kind"); kind != "" {
		typ.Kind = kind
	}
	if version := scalarAt(n, "apiVersion"); version != "" {
		typ.APIVersion = version
	}
	if typ.Kind == "" {
		return typ, yamldoc.Errorf(n.Line, "the object has no kind; add one, or %s", fix)
	}
	return typ, nil
}

func (r *manifestReader) readList(list *yaml.Node, itemType metav1.TypeMeta) error {
	if itemType.Kind == "" {
		itemType.APIVersion = "" // a plain List's version says nothing of its items
	} else if kind, err := r.kinds.find(itemType, list.Line); kind == nil {
		r.foundObject = true
		return err
	}
	if scalarAt(yamldoc.Lookup(list, "metadata"), "continue") != "" {
		return yamldoc.Errorf(list.Line, "the list is one page of a longer one; export it whole, with kubectl get")
	}
	items := yamldoc.Lookup(list, "items")
	if items == nil || items.Kind != yaml.SequenceNode && !yamldoc.IsNull(items) {
		return yamldoc.Errorf(list.Line, "the list has no items; put its objects in a list under \"items\"")
	}
	return r.readItems(items, itemType)
}

func (r *manifestReader) readItems(items *yaml.Node, implied metav1.TypeMeta) error {
	for _, item := range items.Content {
		if yamldoc.IsNull(item) {
			continue
		}
		if err := r.read(item, implied); err != nil {
			return err
		}
	}
	return nil
}

func (r *manifestReader) readObject(n *yaml.Node, kind *manifestKind, apiVersion string) error {
	if err := yamldoc.CheckKeys(n); err != nil {
		return err
	}
	id, err := r.identify(n, kind)
	if err != nil {
		return err
	}
	object, err := kind.decode(&fieldDecoder{id: id, cache: &r.fields}, n, apiVersion)
	if err != nil {
		return err
	}
	object.SetNamespace(id.namespace)

	if first, ok := r.seen[id]; ok {
		if equality.Semantic.DeepEqual(first.object, object) {
			return nil
		}
		return yamldoc.Errorf(n.Line, "%s is also at %s:%d, with different content; keep one of the two",
			id, first.file, first.line)
	}
	r.seen[id] = manifestOrigin{object, r.file, n.Line}
	kind.add(r.objects, object)
	return nil
}

// scalarAt returns the text under a key of a mapping, or "".
func scalarAt(mapping *yaml.Node, key string) string {
	if n := yamldoc.Lookup(mapping, key); !yamldoc.IsNull(n) {
		return n.Value
	}
	return ""
}
