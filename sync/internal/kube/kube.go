// Package kube connects to Kubernetes.
//
// It has typed clients for the few API groups that a run uses. They replace
// client-go's clientset, whose other fifty groups would add
// a fifth to the binary, and with that to every run's memory.
package kube

import (
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	authorizationv1 "k8s.io/client-go/kubernetes/typed/authorization/v1"
	batchv1 "k8s.io/client-go/kubernetes/typed/batch/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	networkingv1 "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/client-go/rest"
)

// Client is the part of kubernetes.Interface that a run uses.
type Client interface {
	AppsV1() appsv1.AppsV1Interface
	AuthorizationV1() authorizationv1.AuthorizationV1Interface
	BatchV1() batchv1.BatchV1Interface
	CoordinationV1() coordinationv1.CoordinationV1Interface
	CoreV1() corev1.CoreV1Interface
	NetworkingV1() networkingv1.NetworkingV1Interface
}

type clients struct {
	apps          *appsv1.AppsV1Client
	authorization *authorizationv1.AuthorizationV1Client
	batch         *batchv1.BatchV1Client
	coordination  *coordinationv1.CoordinationV1Client
	core          *corev1.CoreV1Client
	networking    *networkingv1.NetworkingV1Client
}

// New returns clients that share their connections.
func New(config *rest.Config) (Client, error) {
	http, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c clients
	if c.core, err = corev1.NewForConfigAndClient(config, http); err != nil {
		return nil, err
	}
	// These cannot fail with a config that the first client has accepted.
	c.apps, _ = appsv1.NewForConfigAndClient(config, http)
	c.authorization, _ = authorizationv1.NewForConfigAndClient(config, http)
	c.batch, _ = batchv1.NewForConfigAndClient(config, http)
	c.coordination, _ = coordinationv1.NewForConfigAndClient(config, http)
	c.networking, _ = networkingv1.NewForConfigAndClient(config, http)
	return &c, nil
}

func (c *clients) AppsV1() appsv1.AppsV1Interface                            { return c.apps }
func (c *clients) AuthorizationV1() authorizationv1.AuthorizationV1Interface { return c.authorization }
func (c *clients) BatchV1() batchv1.BatchV1Interface                         { return c.batch }
func (c *clients) CoordinationV1() coordinationv1.CoordinationV1Interface    { return c.coordination }
func (c *clients) CoreV1() corev1.CoreV1Interface                            { return c.core }
func (c *clients) NetworkingV1() networkingv1.NetworkingV1Interface          { return c.networking }
