package source

import (
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
)

// identify holds names to the API server's rules. They end up in target
// addresses and in the plan, and here no server has checked them.
func (r *manifestReader) identify(n *yaml.Node, kind *manifestKind) (manifestID, error) {
	metadata := yamldoc.Lookup(n, "metadata")
	id := manifestID{kind: kind.name, name: scalarAt(metadata, "name")}
	if id.name == "" {
		return id, yamldoc.Errorf(n.Line, "the %s has no name; set metadata.name", kind.name)
	}
	if len(validation.IsDNS1123Subdomain(id.name)) > 0 {
		return id, yamldoc.Errorf(yamldoc.Lookup(metadata, "name").Line,
			"invalid %s name %s; use up to 253 lower-case letters, digits, hyphens and dots", kind.name, yamldoc.Quote(id.name))
	}
	if kind.clusterScoped {
		return id, nil
	}
	if id.namespace = scalarAt(metadata, "namespace"); id.namespace == "" {
		id.namespace = r.defaultNamespace
	} else if len(validation.IsDNS1123Label(id.namespace)) > 0 {
		return id, yamldoc.Errorf(yamldoc.Lookup(metadata, "namespace").Line,
			"invalid namespace %s; use up to 63 lower-case letters, digits and hyphens", yamldoc.Quote(id.namespace))
	}
	return id, nil
}

type objectPointer[T any] interface {
	*T
	metav1.Object
}

// decodeStrictly is for the kinds that ask for hosts or grant them, where a
// misspelled field could change what is published.
func decodeStrictly[T any, P objectPointer[T]](d *fieldDecoder, n *yaml.Node, _ string) (metav1.Object, error) {
	object := P(new(T))
	if err := d.decodeObject(n, object); err != nil {
		return nil, err
	}
	return object, d.unknownField
}

// decodeLeniently ignores unknown fields, which a newer cluster may export.
func decodeLeniently[T any, P objectPointer[T]](d *fieldDecoder, n *yaml.Node, _ string) (metav1.Object, error) {
	object := P(new(T))
	return object, d.decodeObject(n, object)
}

// decodeService is strict only with a Service that may ask for a public port.
func decodeService(d *fieldDecoder, n *yaml.Node, _ string) (metav1.Object, error) {
	service := &corev1.Service{}
	if err := d.decodeObject(n, service); err != nil {
		return nil, err
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil {
		return service, d.unknownField
	}
	return service, nil
}

func decodeSecret(d *fieldDecoder, n *yaml.Node, _ string) (metav1.Object, error) {
	secret := &corev1.Secret{}
	d.hideKeys = true
	if err := d.decodeObject(n, secret); err != nil {
		return nil, err
	}
	if secret.Data == nil && len(secret.StringData) > 0 {
		secret.Data = make(map[string][]byte, len(secret.StringData))
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
	return secret, nil
}

// isEncryptedSecret spots a Secret that SOPS has yet to decrypt. Its
// ciphertext must not become a password, so it counts as missing.
func isEncryptedSecret(n *yaml.Node, typ metav1.TypeMeta) bool {
	return typ.Kind == "Secret" && yamldoc.Lookup(n, "sops") != nil
}
