package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	ledgerVersion = 1
	ledgerKey     = "ledger.json.gz"
	maxLedger     = 32 << 20
)

// Ledger remembers what was last applied. It is a cache: one that is missing,
// corrupt or of another format reads as empty, and is then overwritten.
type Ledger struct {
	FormatVersion int `json:"formatVersion"`
	// Org is the organisation that the ids belong to.
	Org       string        `json:"org"`
	Resources map[int]Entry `json:"resources"`

	// stored is the ConfigMap as last seen, or nil if there is none.
	stored *corev1.ConfigMap
}

// Entry is what is known of one resource.
type Entry struct {
	// Digest covers the wanted resource, its sources' versions and its list
	// row, as of when it was last in sync. It is empty from before a write
	// until that is verified.
	Digest string `json:"digest,omitempty"`
	// Round orders the audit: the lowest has gone unread for longest.
	Round int `json:"round,omitempty"`
	// Secrets has, for the password, the PIN and basic auth, a digest of
	// Pangolin's id for it and of the Secret's UID and resourceVersion.
	Secrets [3]string `json:"secrets,omitzero"`
}

// LoadLedger reads the ledger. Without a state namespace to keep one in, the
// error wraps [ErrNoState].
func (c *Cluster) LoadLedger(ctx context.Context, org string) (*Ledger, error) {
	stored, err := c.Client.CoreV1().ConfigMaps(c.stateNamespace).Get(ctx, c.StateName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// Few may read namespaces, so only a clear no counts.
		if _, err := c.Client.CoreV1().Namespaces().Get(ctx, c.stateNamespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, noState(err)
		}
		return decodeLedger(nil, org), nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", noState(err))
	}
	ledger := decodeLedger(stored.BinaryData[ledgerKey], org)
	ledger.stored = stored
	return ledger, nil
}

func decodeLedger(data []byte, org string) *Ledger {
	var ledger Ledger
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxLedger))
	}
	if err != nil || json.Unmarshal(data, &ledger) != nil || ledger.FormatVersion != ledgerVersion || ledger.Org != org || ledger.Resources == nil {
		return &Ledger{FormatVersion: ledgerVersion, Org: org, Resources: map[int]Entry{}}
	}
	return &ledger
}

func (l *Ledger) encode() ([]byte, error) {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	if err := json.NewEncoder(writer).Encode(l); err != nil {
		return nil, err
	}
	err := writer.Close()
	return data.Bytes(), err
}

// CheckLedger finds out, without changing it, whether the ledger could be
// saved. If not, the error wraps [ErrNoState].
func (c *Cluster) CheckLedger(ctx context.Context, ledger *Ledger) error {
	_, err := c.putLedger(ctx, ledger.stored, nil, []string{metav1.DryRunAll})
	return err
}

// SaveLedger writes the ledger, if it has changed.
func (c *Cluster) SaveLedger(ctx context.Context, ledger *Ledger) error {
	data, err := ledger.encode()
	if err != nil {
		return fmt.Errorf("encoding the ledger: %w", err)
	}
	if ledger.stored == nil && len(ledger.Resources) == 0 || ledger.stored != nil && bytes.Equal(data, ledger.stored.BinaryData[ledgerKey]) {
		return nil
	}
	stored, err := c.putLedger(ctx, ledger.stored, data, nil)
	if err == nil {
		ledger.stored = stored
	}
	return err
}

func (c *Cluster) putLedger(ctx context.Context, old *corev1.ConfigMap, data []byte, dryRun []string) (stored *corev1.ConfigMap, err error) {
	maps := c.Client.CoreV1().ConfigMaps(c.stateNamespace)
	next := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: c.StateName(), Labels: c.labels()},
		BinaryData: map[string][]byte{ledgerKey: data},
	}
	if old == nil {
		stored, err = maps.Create(ctx, next, metav1.CreateOptions{DryRun: dryRun, FieldManager: component})
	} else {
		next.ObjectMeta = old.ObjectMeta
		stored, err = maps.Update(ctx, next, metav1.UpdateOptions{DryRun: dryRun, FieldManager: component})
	}
	if err != nil {
		return nil, fmt.Errorf("writing the ledger: %w", noState(err))
	}
	return stored, nil
}
