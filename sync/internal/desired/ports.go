package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// loadBalancers translates Services. Each class of ours has a loadBalancerClass,
// so that owners who share a cluster keep apart as they do for Ingresses.
func (t *Translation) loadBalancers(services []*corev1.Service) {
	for _, service := range services {
		if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		class, prefixed := strings.CutPrefix(ptr.Deref(service.Spec.LoadBalancerClass, ""), Prefix)
		ours := prefixed && slices.Contains(t.config.Classes, class)
		expose, said := exposure(service.Annotations)
		if !ours && !expose {
			continue
		}
		s := &Source{Object: service, Kind: "Service", APIVersion: corev1.SchemeGroupVersion.String(), Foreign: !ours}
		t.Sources = append(t.Sources, s)
		if service.DeletionTimestamp == nil && (expose || !said) {
			t.loadBalancer(s, service)
		}
	}
}

func (t *Translation) loadBalancer(s *Source, service *corev1.Service) {
	settings, faults := t.config.settingsOf(s)
	faults = append(faults, t.config.portFaults(s, settings)...)
	ports := service.Spec.Ports
	if len(ports) == 0 {
		t.report(plan.Error, s, "", reason.NoPort, "it has no ports; add one")
	}
	if settings.proxyPort != 0 && slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Port != ports[0].Port }) {
		faults = append(faults, errors.New("proxy-port is one port, and the Service has several; give each its own Service, or remove it"))
		settings.proxyPort = 0 // so that each port is held
	}
	for _, port := range ports {
		protocol := strings.ToLower(string(cmp.Or(port.Protocol, corev1.ProtocolTCP)))
		if protocol != "tcp" && protocol != "udp" {
			t.report(plan.Error, s, "", reason.NoPort, fmt.Sprintf("port %d has the protocol %q; use TCP or UDP", port.Port, port.Protocol))
			continue
		}
		r := t.portRequest(s, plan.PortKey(protocol, cmp.Or(settings.proxyPort, int(port.Port))), settings, faults)
		if field := sourceRangesOf(service); field != "" {
			t.fail(r, reason.ProtectionNotHonoured, fmt.Errorf("a port has no rules, so %s cannot be honoured; remove it, and filter in the firewall of Pangolin's server", field))
		}
		if b, ok := t.backend(r, service.Namespace, service.Name, intstr.FromInt32(port.Port)); ok {
			r.routes = append(r.routes, route{match: matchRest, backends: []backend{b}})
		}
	}
}

// sourceRangesOf returns the field that limits a Service's clients, if any.
func sourceRangesOf(service *corev1.Service) string {
	switch {
	case len(service.Spec.LoadBalancerSourceRanges) > 0:
		return "loadBalancerSourceRanges"
	case service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey] != "":
		return corev1.AnnotationLoadBalancerSourceRangesKey
	}
	return ""
}

// portRequest is [Translation.request] for a port, which it checks.
func (t *Translation) portRequest(s *Source, key string, settings *settings, faults []error) *request {
	r := t.request(s, key, settings, faults)
	// No default or profile can say this for it.
	if _, said := s.GetAnnotations()[Prefix+"public"]; !said || !settings.public {
		t.fail(r, reason.NotPublic, errors.New(`a port has no login, so anyone could connect; accept that with the annotation public: "true", or withdraw it with expose: "false"`))
	}
	_, port := plan.SplitKey(key)
	if err := t.config.checkPort(port); err != nil {
		t.fail(r, reason.PortNotAllowed, err)
	}
	return r
}

// portFaults finds settings that only a host can honour. A default login is
// none of them: that is what public waives.
func (c *Config) portFaults(s *Source, settings *settings) (faults []error) {
	annotations := s.GetAnnotations()
	var access, http []string
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		name, ours := strings.CutPrefix(key, Prefix)
		switch row := c.table.byKey[name]; {
		case !ours || row == nil:
		case row.decidesAccess() || row.group == groupAccess:
			access = append(access, name)
		case row.group == groupHost && name != "enabled" && name != "name" && name != "sticky-session",
			row.group == groupBackend && name != "site":
			http = append(http, name)
		}
	}
	access = slices.Concat(access, foreignRanges(annotations), settings.unhonoured)
	if len(access) == 0 {
		access = c.inheritedAccess(s, settings)
	}
	if len(access) > 0 {
		faults = append(faults, fmt.Errorf("a port has no login and no rules, so %s cannot be honoured; remove that, and protect it in the application or in the firewall of Pangolin's server",
			strings.Join(access, ", ")))
	}
	if len(http) > 0 {
		faults = append(faults, fmt.Errorf("%s is for HTTP hosts, and has no meaning on a port; remove it", strings.Join(http, ", ")))
	}
	return faults
}

// inheritedAccess returns the protection that a source's profile adds to the
// defaults, and the defaults that would hold even for a public host.
func (c *Config) inheritedAccess(s *Source, settings *settings) (keys []string) {
	base := c.bases[""]
	if _, named := s.GetAnnotations()[Prefix+"profile"]; named {
		for i := range c.table.rows {
			if row := &c.table.rows[i]; (row.decidesAccess() || row.group == groupAccess) && !row.same(&base, settings) && (row.key != "sso" || settings.sso) {
				keys = append(keys, "its profile's "+row.key)
			}
		}
	}
	if len(keys) == 0 && (settings.blocked || len(settings.allowRanges)+len(settings.rules) > 0) {
		keys = append(keys, "the default allow-source-range, rules or block-access")
	}
	return keys
}
