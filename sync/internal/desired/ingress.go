package desired

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

func (t *Translation) ingresses(objects *source.Objects) {
	weAreDefault := false
	for _, class := range objects.IngressClasses {
		if class.Spec.Controller == Controller && slices.Contains(t.config.Classes, class.Name) {
			t.NoSign = false
			weAreDefault = weAreDefault || class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true"
		}
	}
	for _, ingress := range objects.Ingresses {
		class := ingress.Annotations["kubernetes.io/ingress.class"]
		if name := ingress.Spec.IngressClassName; name != nil && *name != "" {
			class = *name
		}
		ours := slices.Contains(t.config.Classes, class) || class == "" && weAreDefault
		expose, said := exposure(ingress.Annotations)
		s := &Source{Object: ingress, Kind: "Ingress", APIVersion: networkingv1.SchemeGroupVersion.String(), Foreign: !ours}
		if ours || expose {
			t.Sources = append(t.Sources, s)
		}
		switch {
		case ingress.DeletionTimestamp != nil:
		case expose || ours && !said:
			t.ingress(s, &ingress.Spec)
		case class == "" && !said && objects.IngressClassesHidden:
			t.doubts = append(t.doubts, doubt{source: s, keys: hostsOf(ingress), ifHeld: plan.Warning, reason: reason.ClassUnknown,
				message: "it has no class, and this run may not list IngressClasses to see the default one; left as it is until it names a class"})
			fallthrough
		case !ours:
			t.otherClasses[class]++
			t.noteNeighbour(s, hostsOf(ingress)...)
		}
	}
}

func hostsOf(ingress *networkingv1.Ingress) (hosts []string) {
	for _, rule := range ingress.Spec.Rules {
		hosts = append(hosts, hostKey(rule.Host))
	}
	return hosts
}

func (t *Translation) reportNothingSelected() {
	var seen []string
	for _, class := range slices.Sorted(maps.Keys(t.otherClasses)) {
		name := fmt.Sprintf("%q", class)
		if class == "" {
			name = "no class"
		}
		seen = append(seen, fmt.Sprintf("%s (%d)", name, t.otherClasses[class]))
	}
	message := fmt.Sprintf("no Ingress has the class %s; ", strings.Join(t.config.Classes, " or "))
	if len(seen) == 0 {
		message += "there is no Ingress in view at all"
	} else {
		message += "seen: " + strings.Join(seen, ", ") + "; set spec.ingressClassName, or pass --ingress-class"
	}
	if t.otherRoutes > 0 {
		message += fmt.Sprintf("; and of %s in view, none is known to be on a Gateway of ours", text.Count(t.otherRoutes, "route"))
	}
	t.problems = append(t.problems, plan.Problem{Severity: plan.Warning, Reason: reason.NothingSelected, Message: message})
}

func (t *Translation) ingress(s *Source, spec *networkingv1.IngressSpec) {
	settings, faults := t.config.settingsOf(s)
	if len(spec.Rules) == 0 {
		t.report(plan.Error, s, "", reason.NoHost, "it has no rule with a host, and Pangolin publishes only hosts; add one")
	}
	for i, rule := range spec.Rules {
		if rule.Host == "" {
			t.report(plan.Error, s, "", reason.NoHost, fmt.Sprintf("rule %d has no host, and Pangolin publishes only hosts; give it one, or remove it", i+1))
			continue
		}
		r := t.hostRequest(s, rule.Host, settings, faults)
		if settings.via != "" {
			t.via(r)
			continue
		}
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				route, err := ingressRoute(path, settings)
				if err != nil {
					t.fail(r, reason.InvalidPath, fmt.Errorf("path %q %w", path.Path, err))
					continue
				}
				t.addIngressRoute(r, route, &path.Backend)
			}
		}
		if spec.DefaultBackend != nil {
			t.addIngressRoute(r, route{match: matchRest}, spec.DefaultBackend)
		}
	}
}

func (t *Translation) addIngressRoute(r *request, route route, to *networkingv1.IngressBackend) {
	if to.Service == nil {
		t.fail(r, reason.InvalidBackend, errors.New("a backend is not a Service, and Pangolin can reach only those; point it at one"))
		return
	}
	port := intstr.FromInt32(to.Service.Port.Number)
	if to.Service.Port.Name != "" {
		port = intstr.FromString(to.Service.Port.Name)
	}
	if backend, ok := t.backend(r, r.source.GetNamespace(), to.Service.Name, port); ok {
		route.backends = append(route.backends, backend)
		r.routes = append(r.routes, route)
	}
}

func ingressRoute(path networkingv1.HTTPIngressPath, s *settings) (route, error) {
	kind := networkingv1.PathTypeImplementationSpecific
	if path.PathType != nil {
		kind = *path.PathType
	}
	r := route{match: matchPrefix, path: path.Path}
	switch kind {
	case networkingv1.PathTypeExact:
		r.match = matchExact
	case networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific:
		if r.path == "" {
			r.path = "/"
		}
		if s.useRegex && r.path != "/" && r.path != "/*" {
			r.match = matchRegex
			break
		}
		if kind == networkingv1.PathTypeImplementationSpecific || s.useRegex {
			r.path = strings.TrimSuffix(r.path, "*")
		}
		if strings.ContainsAny(r.path, `([|^$?\*`) && checkInert(r.path) == nil {
			return r, errors.New(`looks like a regular expression; set use-regex: "true", or pathType Exact if it is meant literally`)
		}
	default:
		return r, fmt.Errorf("has the pathType %q; use Prefix, Exact or ImplementationSpecific", kind)
	}

	var err error
	if r.rewrite, err = s.rewriteOf(r.match, path.Path); err != nil {
		return r, err
	}
	return r.normal()
}
