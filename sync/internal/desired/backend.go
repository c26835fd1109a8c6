package desired

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// backend is a Service port as a site dials it. A raw one has no scheme.
type backend struct {
	scheme, host string
	port         int
}

// backend resolves a Service port for a request, and reports what is wrong.
func (t *Translation) backend(r *request, namespace, name string, port intstr.IntOrString) (backend, bool) {
	protocol, _ := plan.SplitKey(r.key)
	b, appProtocol, err := t.dial(r, types.NamespacedName{Namespace: namespace, Name: name}, port, protocol)
	if err != nil {
		t.fail(r, reason.InvalidBackend, err)
		return backend{}, false
	}
	if protocol == "http" {
		b.scheme = cmp.Or(r.settings.protocol, schemeOf(appProtocol))
	}
	return b, true
}

func schemeOf(appProtocol string) string {
	switch strings.ToLower(appProtocol) {
	case "https", "kubernetes.io/wss":
		return "https"
	case "kubernetes.io/h2c":
		return "h2c"
	}
	return "http"
}

func (t *Translation) dial(r *request, name types.NamespacedName, port intstr.IntOrString, protocol string) (b backend, appProtocol string, err error) {
	if len(validation.IsDNS1123Label(name.Name)) > 0 || checkNamespace(name.Namespace) != nil {
		return b, "", fmt.Errorf("%q is not the name of a Service; correct the backend", name)
	}
	if port.Type == intstr.Int && len(validation.IsValidPortNum(port.IntValue())) > 0 {
		return b, "", fmt.Errorf("the backend %s has no valid port; give it a number or a name", name)
	}
	b = backend{host: t.serviceHost(name), port: int(port.IntVal)}
	service := t.services[name]
	switch {
	case service == nil && port.Type == intstr.String:
		return b, "", fmt.Errorf("the Service %s is not found, so its port %q has no number; create it, or give the number", name, port.StrVal)
	case service == nil && t.config.ClusterIP:
		return b, "", fmt.Errorf("the Service %s is not found, so it has no cluster IP; create it", name)
	case service == nil:
		t.warn(r, reason.ServiceNotFound, "the Service %s is not found; requests will fail until it is created", name)
		return b, "", nil
	}
	external, headless := service.Spec.Type == corev1.ServiceTypeExternalName, service.Spec.ClusterIP == corev1.ClusterIPNone
	if external && !t.config.AllowExternalName {
		return b, "", fmt.Errorf("the Service %s is an ExternalName, which can point anywhere; use another, or pass --allow-external-name", name)
	}
	if t.config.ClusterIP {
		if b.host, err = clusterAddress(service); err != nil {
			return b, "", err
		}
	}

	found := findPort(service, port, protocol)
	switch {
	case found == nil && port.Type == intstr.Int && (external || headless && len(service.Spec.Ports) == 0):
		return b, "", nil // nothing maps the port
	case found == nil:
		return b, "", fmt.Errorf("the Service %s has no port %s; it has %s", name, port.String(), portsOf(service))
	case headless && found.TargetPort.Type == intstr.String && found.TargetPort.StrVal != "":
		return b, "", fmt.Errorf("the headless Service %s has the named targetPort %q, and is dialled there; give it a number", name, found.TargetPort.StrVal)
	case headless && found.TargetPort.IntVal != 0:
		b.port = int(found.TargetPort.IntVal) // its name leads straight to the pods
	default:
		b.port = int(found.Port)
	}
	if found.AppProtocol != nil {
		appProtocol = *found.AppProtocol
	}
	return b, appProtocol, nil
}

func clusterAddress(service *corev1.Service) (string, error) {
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return parseHostName(strings.TrimSuffix(service.Spec.ExternalName, "."))
	}
	address, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil || address.Zone() != "" {
		return "", fmt.Errorf("the Service %s/%s has no cluster IP; give it one, or use --target-address dns", service.Namespace, service.Name)
	}
	return address.String(), nil
}

func findPort(service *corev1.Service, port intstr.IntOrString, protocol string) *corev1.ServicePort {
	want := corev1.ProtocolTCP
	if protocol == "udp" {
		want = corev1.ProtocolUDP
	}
	for i, p := range service.Spec.Ports {
		if cmp.Or(p.Protocol, corev1.ProtocolTCP) == want &&
			(port.Type == intstr.Int && p.Port == port.IntVal || port.Type == intstr.String && p.Name == port.StrVal) {
			return &service.Spec.Ports[i]
		}
	}
	return nil
}

func portsOf(service *corev1.Service) string {
	var ports []string
	for _, p := range service.Spec.Ports {
		port := strconv.Itoa(int(p.Port)) + "/" + string(cmp.Or(p.Protocol, corev1.ProtocolTCP))
		if p.Name != "" {
			port += fmt.Sprintf(" (%s)", p.Name)
		}
		ports = append(ports, port)
	}
	return cmp.Or(strings.Join(ports, ", "), "none")
}

func (t *Translation) serviceHost(name types.NamespacedName) string {
	return name.Name + "." + name.Namespace + ".svc." + t.config.ClusterDomain
}
