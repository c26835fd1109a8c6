package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestLedgerOf10000FitsAConfigMap(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	digest := func() string {
		var sum [9]byte
		_, _ = random.Read(sum[:])
		return base64.RawURLEncoding.EncodeToString(sum[:])
	}
	ledger := decodeLedger(nil, "acme")
	for id := range 10000 {
		ledger.Resources[1_000_000+id*7] = Entry{Digest: digest(), Round: 500_000 + id/20, Secrets: [3]string{digest(), digest(), digest()}}
	}
	data, err := ledger.encode()
	if err != nil || len(data) > corev1.MaxSecretSize {
		t.Fatalf("%d bytes, %v", len(data), err)
	}
	t.Logf("%d KiB", len(data)>>10)
	if diff := cmp.Diff(ledger.Resources, decodeLedger(data, "acme").Resources); diff != "" {
		t.Error(diff)
	}
}

// What a release has stored must open in every later one.
func TestLedgerFormat1(t *testing.T) {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = writer.Write([]byte(`{"formatVersion":1,"org":"acme","resources":{"7":{"digest":"d","round":3,"secrets":["p","","b"]}}}`))
	_ = writer.Close()
	want := map[int]Entry{7: {Digest: "d", Round: 3, Secrets: [3]string{"p", "", "b"}}}
	if diff := cmp.Diff(want, decodeLedger(data.Bytes(), "acme").Resources); diff != "" {
		t.Error(diff)
	}
}
