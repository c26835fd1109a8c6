package tunnel

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/pangolinsync/pangolin-sync/sync/internal/kube"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// Credentials are what one Newt logs in with, in the form of its config file.
type Credentials struct {
	Endpoint string `json:"endpoint"`
	ID       string `json:"id"`
	Secret   string `json:"secret"`
}

// Format keeps the credentials out of anything that prints them by mistake.
func (Credentials) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, "(hidden)") }

func (c Credentials) complete() bool { return c.ID != "" && c.Secret != "" }

func newCredentials() Credentials {
	return Credentials{ID: strings.ToLower(rand.Text()), Secret: strings.ToLower(rand.Text() + rand.Text())}
}

// Secret is the Kubernetes Secret with an owner's credentials, a field for each
// replica. The zero Secret is for a run with no cluster.
type Secret struct{ Store state.Store }

// Name returns the Secret's name in the state namespace.
func (s Secret) Name() string { return s.Store.Name() + "-newt" }

func (s Secret) String() string { return s.Store.Namespace + "/" + s.Name() }

// Field returns the name of a replica's field.
func Field(replica int) string { return "newt-" + strconv.Itoa(replica) + ".json" }

// Load returns the credentials by replica. A field that cannot be parsed gives
// empty ones, and a missing Secret gives none.
func (s Secret) Load(ctx context.Context) (map[int]Credentials, error) {
	stored, err := s.Store.Client.CoreV1().Secrets(s.Store.Namespace).Get(ctx, s.Name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return map[int]Credentials{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the Secret %s: %w", s, err)
	}
	byReplica := map[int]Credentials{}
	for field, data := range stored.Data {
		replica, ok := parseNumber(strings.TrimSuffix(strings.TrimPrefix(field, "newt-"), ".json"))
		if !ok || Field(replica) != field {
			continue
		}
		var credentials Credentials
		if json.Unmarshal(data, &credentials) != nil {
			credentials = Credentials{}
		}
		byReplica[replica] = credentials
	}
	return byReplica, nil
}

// create makes the Secret, with no fields, if it is missing. It uses server-side
// apply, because RBAC can limit that to one name, and cannot limit a plain create.
func (s Secret) create(ctx context.Context) error {
	empty := applycorev1.Secret(s.Name(), s.Store.Namespace).WithLabels(state.Labels(s.Store.Owner))
	_, err := s.Store.Client.CoreV1().Secrets(s.Store.Namespace).Apply(ctx, empty, metav1.ApplyOptions{FieldManager: kube.Component, Force: true})
	return err
}

func (s Secret) put(ctx context.Context, replica int, credentials Credentials) error {
	data, _ := json.Marshal(credentials) //nolint:gosec // it goes into the Secret; strings always marshal
	err := s.patch(ctx, replica, data)
	if apierrors.IsNotFound(err) {
		err = s.create(ctx)
		if err == nil {
			err = s.patch(ctx, replica, data)
		}
	}
	if err == nil {
		return nil
	}
	// An admission webhook may quote what it refused.
	hide := strings.NewReplacer(base64.StdEncoding.EncodeToString(data), "(hidden)", credentials.Secret, "(hidden)")
	return fmt.Errorf("writing the Secret %s: %s; check that the namespace exists, and that this account may create and patch that Secret", s, hide.Replace(err.Error()))
}

func (s Secret) remove(ctx context.Context, replica int) error {
	err := s.patch(ctx, replica, nil)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing %s from the Secret %s: %w", Field(replica), s, err)
	}
	return nil
}

// patch sets one field, or removes it if data is nil.
func (s Secret) patch(ctx context.Context, replica int, data []byte) error {
	patch, _ := json.Marshal(corev1.Secret{Data: map[string][]byte{Field(replica): data}}) // plain data always marshals
	_, err := s.Store.Client.CoreV1().Secrets(s.Store.Namespace).Patch(ctx, s.Name(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.Component})
	return err
}
