package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	// Component names this program as a field manager, and in labels and Events.
	Component = "pangolin-sync"
	// Concurrency limits the requests that are sent to the API server at once.
	Concurrency = 16
)

// ErrNoCluster is returned when nothing says which cluster to use.
var ErrNoCluster = errors.New("no cluster is configured; pass --kubeconfig, set KUBECONFIG, or read manifests with -f")

// Options say which cluster to use.
type Options struct {
	Kubeconfig, Context string
	UserAgent           string
	RequestTimeout      time.Duration
}

// Cluster is a connection to Kubernetes.
type Cluster struct {
	// Config is for clients of other API groups. It speaks JSON.
	Config *rest.Config
	Client Client
}

// Connect finds the cluster by kubectl's rules. It makes no request.
func Connect(options Options) (*Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	rules.MigrationRules = nil // a plan writes nothing, anywhere
	overrides := &clientcmd.ConfigOverrides{CurrentContext: options.Context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoCluster
	} else if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent, config.Timeout = options.UserAgent, options.RequestTimeout
	// Callers limit their concurrency, and the API server has flow control. The
	// default of 5 requests a second would make 200 hosts take 80 s.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	builtIn := rest.CopyConfig(config)
	builtIn.ContentType = runtime.ContentTypeProtobuf
	builtIn.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := New(builtIn)
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return &Cluster{Config: config, Client: client}, nil
}

// APIKey reads the field api-key of a Secret.
func (c *Cluster) APIKey(ctx context.Context, namespace, name string) (string, error) {
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the API key: %w; check --pangolin-api-key-secret and --pangolin-api-key-namespace", err)
	}
	key, ok := secret.Data["api-key"]
	if !ok {
		return "", fmt.Errorf("the Secret %s/%s has no field api-key; put the key there", namespace, name)
	}
	return string(key), nil
}

// NamespacesOrAll returns the namespaces to ask the API server about, one at a
// time. An empty list stands for all namespaces.
func NamespacesOrAll(namespaces []string) []string {
	if len(namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return namespaces
}
