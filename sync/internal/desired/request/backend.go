package request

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
	"k8s.io/utils/ptr"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/routing"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/valid"
)

// Backend resolves a port of a Service to the address that a site connects to.
// It adds what is wrong to the request, and returns false after an error.
func (e *Env) Backend(r *Request, name types.NamespacedName, port intstr.IntOrString) (routing.Backend, bool) {
	backend, err := e.resolve(name, port, r.Key.Protocol)
	if err != nil {
		r.Fail(reason.InvalidBackend, err)
		return routing.Backend{}, false
	}
	if e.Services[name] == nil {
		r.Warn(reason.ServiceNotFound, "the Service %s is not found; requests will fail until it is created", name)
	}
	if r.Key.Kind == plan.KindPort {
		backend.Scheme = ""
	} else {
		backend.Scheme = cmp.Or(r.Settings().BackendProtocol, backend.Scheme)
	}
	return backend, true
}

func (e *Env) resolve(name types.NamespacedName, port intstr.IntOrString, protocol string) (routing.Backend, error) {
	b := routing.Backend{Scheme: "http", Host: e.ServiceHost(name), Port: int(port.IntVal)}
	service := e.Services[name]
	switch {
	case len(validation.IsDNS1123Label(name.Name)) > 0 || valid.Namespace(name.Namespace) != nil:
		return b, fmt.Errorf("%q is not the name of a Service; correct the backend", name)
	case port.Type == intstr.Int && len(validation.IsValidPortNum(port.IntValue())) > 0:
		return b, fmt.Errorf("the backend %s has no valid port; give it a number or a name", name)
	case service == nil && port.Type == intstr.String:
		return b, fmt.Errorf("the Service %s is not found, so its port %q has no number; create it, or give the number", name, port.StrVal)
	case service == nil && e.ClusterIP:
		return b, fmt.Errorf("the Service %s is not found, so it has no cluster IP; create it", name)
	case service == nil:
		return b, nil
	}
	external, headless := service.Spec.Type == corev1.ServiceTypeExternalName, service.Spec.ClusterIP == corev1.ClusterIPNone
	if external && !e.AllowExternalName {
		return b, fmt.Errorf("the Service %s is an ExternalName, which can point anywhere; use another, or pass --allow-external-name", name)
	}
	if e.ClusterIP {
		address, err := clusterAddress(service)
		if err != nil {
			return b, err
		}
		b.Host = address
	}

	found := findPort(service, port, protocol)
	switch {
	case found == nil && port.Type == intstr.Int && (external || headless && len(service.Spec.Ports) == 0):
		return b, nil // such a Service does not map ports
	case found == nil:
		return b, fmt.Errorf("the Service %s has no port %s; it has %s", name, port.String(), PortsOf(service))
	case headless && found.TargetPort.Type == intstr.String && found.TargetPort.StrVal != "":
		return b, fmt.Errorf("the headless Service %s has the named targetPort %q, and sites connect straight to its pods; give it a number",
			name, found.TargetPort.StrVal)
	case headless && found.TargetPort.IntVal != 0:
		b.Port = int(found.TargetPort.IntVal) // the Service's name resolves to its pods
	default:
		b.Port = int(found.Port)
	}
	b.Scheme = schemeOf(ptr.Deref(found.AppProtocol, ""))
	return b, nil
}

// ServiceHost returns the DNS name of a Service.
func (e *Env) ServiceHost(name types.NamespacedName) string {
	return name.Name + "." + name.Namespace + ".svc." + e.ClusterDomain
}

// AddressesOf returns every address that a target may have for a Service.
func (e *Env) AddressesOf(name types.NamespacedName) []string {
	addresses := []string{e.ServiceHost(name)}
	if service := e.Services[name]; service != nil {
		addresses = append(addresses, service.Spec.ClusterIP, strings.TrimSuffix(service.Spec.ExternalName, "."))
		addresses = append(addresses, service.Spec.ClusterIPs...)
	}
	return addresses
}

// IPv4For returns the IPv4 address of the dual-stack Service that has this
// cluster IP, or "" if there is none.
func (e *Env) IPv4For(clusterIP netip.Addr) string {
	if service := e.byClusterIP[clusterIP]; service != nil {
		for _, other := range service.Spec.ClusterIPs {
			if address, _ := netip.ParseAddr(other); address.Is4() {
				return other
			}
		}
	}
	return ""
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

func clusterAddress(service *corev1.Service) (string, error) {
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return valid.HostName(strings.TrimSuffix(service.Spec.ExternalName, "."))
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

// PortsOf lists the ports of a Service for a message.
func PortsOf(service *corev1.Service) string {
	var ports []string
	for _, p := range service.Spec.Ports {
		port := strconv.Itoa(int(p.Port)) + "/" + string(cmp.Or(p.Protocol, corev1.ProtocolTCP))
		if p.Name != "" {
			port += fmt.Sprintf(" (%s)", p.Name)
		}
		ports = append(ports, port)
	}
	if len(ports) == 0 {
		return "none"
	}
	return text.Some(ports)
}
