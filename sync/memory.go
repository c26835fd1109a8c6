package sync

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// memory is a run's use of the ledger. An entry counts only while all that it
// was made from is unchanged, so a stale one is as good as none.
type memory struct {
	ledger *cluster.Ledger
	// key keeps the values of masked headers from being guessed from a digest.
	key     []byte
	sources map[string]*desired.Source
	// seen has the content that the plan was made from, by resource id.
	seen map[int]string
	// audited says of each quiet resource whether it was its turn to be read.
	audited map[int]bool
}

// recall tells each live secret which version it was last set to, if known.
func (m *memory) recall(pairs []*plan.Pair, r *remote.Remote, translation *desired.Translation) {
	m.seen = make(map[int]string, len(pairs))
	if translation != nil {
		m.sources = translation.SourcesByID()
	}
	for _, pair := range pairs {
		row := r.Row(pair.Live.ID)
		m.seen[row.ID] = m.content(&pair.Wanted.Resource, row)
		for i, record := range secretRecords(&pair.Wanted.Resource, row) {
			if record != "" && record == m.ledger.Resources[row.ID].Secrets[i] {
				*pair.Live.Access.Secrets()[i] = *pair.Wanted.Access.Secrets()[i]
			}
		}
	}
}

// settle marks the pairs that are as they were when last in sync, except for the
// audit: those that have gone unread for longest.
func (m *memory) settle(pairs []*plan.Pair, audit int) {
	var quiet []*plan.Pair
	for _, pair := range pairs {
		id := pair.Live.ID
		if !pair.Adopts && m.ledger.Resources[id].Digest == m.digest(m.seen[id], pair.Wanted.Sources) {
			quiet = append(quiet, pair)
		}
	}
	if len(quiet) <= audit {
		return // there are no turns to keep, so a quiet run need not write them
	}
	slices.SortFunc(quiet, func(a, b *plan.Pair) int {
		return cmp.Or(m.ledger.Resources[a.Live.ID].Round-m.ledger.Resources[b.Live.ID].Round, a.Live.ID-b.Live.ID)
	})
	m.audited = map[int]bool{}
	for i, pair := range quiet {
		pair.Settled, m.audited[pair.Live.ID] = i >= audit, i < audit
	}
}

// forget clears the digests of what is about to be written, so that a killed
// run's work is read again. It reports whether there was any.
func (m *memory) forget(p *plan.Plan) (changed bool) {
	for _, change := range p.Changes {
		if entry := m.ledger.Resources[change.ResourceID]; entry.Digest != "" {
			entry.Digest, changed = "", true
			m.ledger.Resources[change.ResourceID] = entry
		}
	}
	return changed
}

// remember records the hosts that are in sync after an apply.
func (m *memory) remember(p *plan.Plan, r *remote.Remote) {
	entries, round := m.ledger.Resources, 0
	maps.DeleteFunc(entries, func(id int, entry cluster.Entry) bool {
		round = max(round, entry.Round+1)
		return r.Row(id) == nil
	})
	changes := make(map[int]*plan.Change, len(p.Changes))
	for i := range p.Changes {
		changes[p.Changes[i].ResourceID] = &p.Changes[i]
	}
	for _, host := range p.Hosts {
		if host.Live == nil {
			continue
		}
		id := host.Live.ID
		entry, known := entries[id]
		if host.State != plan.InSync {
			if entry.Digest = ""; known {
				entries[id] = entry
			}
			continue
		}
		// A later list may show a dashboard edit that the plan never saw, so it
		// is trusted only for what this run wrote.
		content, paired := m.seen[id]
		if change := changes[id]; change != nil || !paired {
			row := r.Row(id)
			content = m.content(host.Wanted, row)
			for i, record := range secretRecords(host.Wanted, row) {
				if !paired || !plan.Equal(*change.Before.Access.Secrets()[i], *change.After.Access.Secrets()[i]) {
					entry.Secrets[i] = record
				}
			}
		}
		digest := m.digest(content, host.Sources)
		if audited, quiet := m.audited[id]; audited || !quiet && digest != entry.Digest {
			entry.Round = round
		}
		entry.Digest = digest
		entries[id] = entry
	}
}

// content digests both sides. It leaves out health, which changes by itself.
func (m *memory) content(wanted *plan.Resource, row *pangolin.Row) string {
	steady := *row
	steady.Health = ""
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{wanted, &steady}) // plain data
	if values := wanted.MaskedValues(); len(values) > 0 {
		mac := hmac.New(sha256.New, m.key)
		fmt.Fprintf(mac, "%q", values)
		hash.Write(mac.Sum(nil))
	}
	return string(hash.Sum(nil))
}

// digest adds the sources' versions. With them, an edit that was applied and
// then reverted shows even to a ledger from before both.
func (m *memory) digest(content string, sources []string) string {
	for _, id := range sources {
		if source := m.sources[id]; source != nil {
			content += "\n" + string(source.GetUID()) + " " + source.GetResourceVersion()
		}
	}
	return shortSum(content)
}

// secretRecords ties each wanted secret's version to Pangolin's id for the live
// one, which changes whenever anyone sets it.
func secretRecords(wanted *plan.Resource, row *pangolin.Row) (records [3]string) {
	for i, id := range remote.SecretIDs(row) {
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
