package desired

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/text"
)

// annotation is one row of the table.
type annotation struct {
	group, key string
	// format, builtIn and doc are for the reference; builtIn is also parsed.
	format, builtIn, doc string
	// inherited marks a key of the Pangolin Ingress Controller.
	inherited bool

	set  func(*settings, string) error
	same func(a, b *settings) bool
}

// bind ties a key to a format and to a field of the settings.
func bind[T any](group, key string, f format[T], field func(*settings) *T, doc string) annotation {
	return annotation{
		group: group, key: key, format: f.name, doc: doc,
		set: func(s *settings, text string) error {
			value, err := f.parse(text)
			if err == nil {
				*field(s) = value
			}
			return err
		},
		same: func(a, b *settings) bool { return reflect.DeepEqual(field(a), field(b)) },
	}
}

// record is a key that a controller writes, and that sets nothing.
func record(key, doc string) annotation {
	return annotation{group: groupRecord, key: key, doc: doc, inherited: true, set: func(*settings, string) error { return nil }}
}

func (a annotation) or(builtIn string) annotation {
	a.builtIn = builtIn
	return a
}

func (a annotation) kept() annotation {
	a.inherited = true
	return a
}

func (a *annotation) decidesAccess() bool {
	return a.group == groupLogin || a.group == groupSecrets || a.group == groupRules
}

// wholeHost reports whether sources that share a host must agree on the key.
func (a *annotation) wholeHost() bool {
	return a.decidesAccess() || a.group == groupAccess || a.group == groupHost && a.key != "name" || a.key == "proxy-protocol"
}

type annotationTable struct {
	rows  []annotation
	byKey map[string]*annotation
}

func newAnnotationTable() annotationTable {
	t := annotationTable{rows: annotations(), byKey: map[string]*annotation{}}
	for i := range t.rows {
		t.byKey[t.rows[i].key] = &t.rows[i]
	}
	return t
}

func (t annotationTable) builtIn() settings {
	var s settings
	for _, a := range t.rows {
		if a.builtIn == "" {
			continue
		}
		if err := a.set(&s, a.builtIn); err != nil {
			panic(fmt.Sprintf("the built-in value of %s: %v", a.key, err))
		}
	}
	return s
}

func (t annotationTable) set(s *settings, key, value string) error {
	a, ok := t.byKey[key]
	if !ok {
		return fmt.Errorf("unknown annotation %q%s", key, text.Suggest(key, slices.Collect(maps.Keys(t.byKey))))
	}
	if err := a.set(s, strings.TrimSpace(value)); err != nil {
		return fmt.Errorf("annotation %s: %w", key, err)
	}
	return nil
}

// preset applies --default or a profile. Their keys may have the prefix.
func (t annotationTable) preset(s *settings, values map[string]string) (faults []error) {
	var access []string
	handsOff := false
	for _, written := range slices.Sorted(maps.Keys(values)) {
		key := strings.TrimPrefix(written, Prefix)
		if key == "expose" {
			faults = append(faults, fmt.Errorf("%s is for each object to say; remove it here", key))
		} else if err := t.set(s, key, values[written]); err != nil {
			faults = append(faults, err)
		} else if t.byKey[key].decidesAccess() {
			access = append(access, key)
		} else if key == "access" {
			handsOff = s.access == "dashboard"
		}
	}
	if handsOff && len(access) > 0 {
		faults = append(faults, fmt.Errorf("access: dashboard leaves %s without effect; remove one or the other", strings.Join(access, ", ")))
	}
	return faults
}

// disagreements returns the host-wide keys on which two settings differ.
func (t annotationTable) disagreements(a, b *settings) (keys []string) {
	for i := range t.rows {
		if row := &t.rows[i]; row.wholeHost() && !row.same(a, b) {
			keys = append(keys, row.key)
		}
	}
	if !slices.Equal(a.denyRanges, b.denyRanges) {
		keys = append(keys, "denylist-source-range")
	}
	if a.name != "" && b.name != "" && a.name != b.name {
		keys = append(keys, "name")
	}
	return keys
}
