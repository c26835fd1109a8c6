// Package cluster is what a run keeps and reports in Kubernetes: the Lease, the
// ledger, status and Events.
package cluster

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
)

const (
	component = "pangolin-sync"
	// ownerLabel marks the objects that a run makes.
	ownerLabel = desired.OwnerLabel
)

// ErrNoCluster is returned when nothing says which cluster to use.
var ErrNoCluster = errors.New("no cluster is configured; pass --kubeconfig, set KUBECONFIG, or read manifests with -f")

// ErrNoState is wrapped by errors that mean the state namespace is missing or
// forbidden. A run goes on without what it would keep there.
var ErrNoState = errors.New("the state namespace cannot be used")

// Options say which cluster to use, and as whom.
type Options struct {
	Kubeconfig, Context   string
	Owner, StateNamespace string
	UserAgent             string
	RequestTimeout        time.Duration
}

// Cluster is a connection to Kubernetes, on behalf of one owner.
type Cluster struct {
	// Config is for clients of other API groups. It speaks JSON.
	Config *rest.Config
	Client kube.Client

	owner, stateNamespace string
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
	// We bound our own concurrency, and the API server has flow control. The
	// default of 5 requests a second would make 200 hosts take 80 s.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	builtIn := rest.CopyConfig(config)
	builtIn.ContentType = runtime.ContentTypeProtobuf
	builtIn.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := kube.New(builtIn)
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return &Cluster{Config: config, Client: client, owner: options.Owner, stateNamespace: options.StateNamespace}, nil
}

// StateName is the name of the owner's Lease and ledger.
func (c *Cluster) StateName() string { return component + "-" + c.owner }

func (c *Cluster) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": component, ownerLabel: c.owner}
}

// noState wraps [ErrNoState] around a refusal or a missing namespace.
func noState(err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	missing := ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
	if missing || apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: %w", ErrNoState, err)
	}
	return err
}
