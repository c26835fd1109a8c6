package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// steadyRow returns a list row without the health, which changes by itself.
func (e Evidence) steadyRow(ref plan.Ref) any {
	if ref.Kind == plan.KindPrivate {
		return e.PrivateRow(ref.ID)
	}
	steady := *e.Row(ref.ID)
	steady.Health = ""
	return &steady
}

// content digests the wanted resource and its list row.
func (e Evidence) content(wanted *plan.Resource, ref plan.Ref) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{wanted, e.steadyRow(ref)}) // plain data always encodes
	if values := wanted.MaskedValues(); len(values) > 0 {
		mac := hmac.New(sha256.New, []byte(e.APIKey))
		fmt.Fprintf(mac, "%q", values)
		hash.Write(mac.Sum(nil))
	}
	return string(hash.Sum(nil))
}

// digest adds the sources' versions to the content. If an edit was applied and
// then reverted, the content is the same as before, but the versions are not.
func (e Evidence) digest(content string, sources []string) string {
	for _, id := range sources {
		if source := e.Sources[id]; source != nil {
			content += "\n" + string(source.GetUID()) + " " + source.GetResourceVersion()
		}
	}
	return shortSum(content)
}

// secretRecords digests the version of each wanted secret with Pangolin's id for
// the live one. That id changes whenever anyone sets the secret.
func (e Evidence) secretRecords(wanted *plan.Resource, ref plan.Ref) (records [3]string) {
	if ref.Kind == plan.KindPrivate {
		return records
	}
	row := e.Row(ref.ID)
	for i, id := range []int{row.PasswordID, row.PincodeID, row.HeaderAuthID} {
		if secret := *wanted.Access.Secrets()[i]; secret != nil && id != 0 {
			records[i] = shortSum(fmt.Sprint(id, " ", secret.Version))
		}
	}
	return records
}

// shortSum is short so that tens of thousands of entries fit in a ConfigMap.
func shortSum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}
