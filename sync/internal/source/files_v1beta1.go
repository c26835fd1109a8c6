package source

import (
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// convertIngress does what an API server did while it served both versions.
func convertIngress(old *networkingv1beta1.Ingress) *networkingv1.Ingress {
	spec := networkingv1.IngressSpec{IngressClassName: old.Spec.IngressClassName}
	if old.Spec.Backend != nil {
		spec.DefaultBackend = new(convertIngressBackend(*old.Spec.Backend))
	}
	for _, tls := range old.Spec.TLS {
		spec.TLS = append(spec.TLS, networkingv1.IngressTLS(tls))
	}
	for _, rule := range old.Spec.Rules {
		spec.Rules = append(spec.Rules, convertIngressRule(rule))
	}
	return &networkingv1.Ingress{ObjectMeta: old.ObjectMeta, Spec: spec}
}

func convertIngressRule(old networkingv1beta1.IngressRule) networkingv1.IngressRule {
	rule := networkingv1.IngressRule{Host: old.Host}
	if old.HTTP == nil {
		return rule
	}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{}
	for _, path := range old.HTTP.Paths {
		pathType := networkingv1.PathTypeImplementationSpecific
		if path.PathType != nil {
			pathType = networkingv1.PathType(*path.PathType)
		}
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path:     path.Path,
			PathType: &pathType,
			Backend:  convertIngressBackend(path.Backend),
		})
	}
	return rule
}

func convertIngressBackend(old networkingv1beta1.IngressBackend) networkingv1.IngressBackend {
	backend := networkingv1.IngressBackend{Resource: old.Resource}
	if old.ServiceName != "" || old.ServicePort != (intstr.IntOrString{}) {
		backend.Service = &networkingv1.IngressServiceBackend{
			Name: old.ServiceName,
			Port: networkingv1.ServiceBackendPort{Name: old.ServicePort.StrVal, Number: old.ServicePort.IntVal},
		}
	}
	return backend
}
