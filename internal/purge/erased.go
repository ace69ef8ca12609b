package purge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gooseneck/internal/base/files"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// erasures is what erasures have left beside an archive that has copies of their rows. Once the rows are gone, nothing else
// leads from a key to those copies.
type erasures struct {
	// Values holds the values by which rows referred to the erased ones, by the fingerprints of the keys that led to them.
	Values map[string][]erasedValue `json:"values,omitempty"`
	Rules  []tableRule              `json:"rules,omitempty"`
	// Followed lists the tables whose rows went along with those of the keys.
	Followed []db.TableName `json:"followed,omitempty"`
}

type erasedValue struct {
	// At and Parent are empty for a value of format 3, which is a primary key of the keys' own table.
	At     time.Time `json:"at"`
	Parent string    `json:"parent"` // the table and its columns
	Value  db.Row    `json:"value"`
	key    db.Key
}

const erasuresFile, erasuresLock = "erased.json", "erased.lock"

// fingerprint stands for a key of the matcher's table and columns.
func (m *keyMatcher) fingerprint(key db.Key) string {
	text := key.ID()
	if m.wanted.lower != nil {
		folded := m.wanted.loosened(key)
		for i, part := range folded {
			folded[i] = strings.ToLower(strings.TrimSpace(part))
		}
		text = folded.ID()
	}
	for _, column := range m.wanted.columns {
		text += "\t" + column.Name
	}
	sum := sha256.Sum256([]byte(m.table.String() + "\t" + text))
	return hex.EncodeToString(sum[:])
}

// erasuresPath returns the file beside a delete's archive, or "" if there is no archive.
func erasuresPath(stored *record.Delete) string {
	var receipt record.Receipt
	stored.Describe(&receipt)
	if receipt.Archive == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(receipt.Archive), erasuresFile)
}

// loadErasures returns an empty value if there is no such file.
func loadErasures(path string) (*erasures, error) {
	erased := &erasures{Values: map[string][]erasedValue{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return erased, nil
	} else if err != nil {
		return nil, err
	}
	// In format 3 the file held only primary keys, by fingerprint.
	var primaryKeys map[string][]db.Row
	if json.Unmarshal(text, &primaryKeys) != nil {
		if err := json.Unmarshal(text, erased); err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		return erased, nil
	}
	for name, rows := range primaryKeys {
		for _, row := range rows {
			erased.Values[name] = append(erased.Values[name], erasedValue{Value: row})
		}
	}
	return erased, nil
}

// changeErasures lets change edit a file of erasures, and stores the result. Several erasures may do that at once.
func changeErasures(path string, change func(*erasures) error) error {
	lock := flock.New(filepath.Join(filepath.Dir(path), erasuresLock), flock.SetPermissions(files.Private))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	erased, err := loadErasures(path)
	if err != nil {
		return err
	}
	if err := change(erased); err != nil {
		return err
	}
	if len(erased.Values)+len(erased.Rules) == 0 {
		return os.RemoveAll(path)
	}
	text, err := json.Marshal(erased)
	if err != nil {
		return err
	}
	return files.WriteFile(path, text, files.Private)
}

// erasureFiles returns the files that erasures have left beside the archives of some deletes.
func erasureFiles(deletes []*record.Delete) (paths []string) {
	for _, stored := range deletes {
		path := erasuresPath(stored)
		if _, err := os.Stat(path); path != "" && !errors.Is(err, fs.ErrNotExist) {
			paths = append(paths, path)
		}
	}
	return paths
}

// add notes an erasure of some subjects by some rules.
func (e *erasures) add(s *subjects, rules []tableRule, at time.Time) {
	for _, o := range s.origins {
		name := s.fingerprint(o.key)
		e.Values[name] = append(e.Values[name], erasedValue{At: at, Parent: o.parent.id, Value: o.value.Row()})
		if !slices.Contains(e.Followed, o.parent.table.TableName) {
			e.Followed = append(e.Followed, o.parent.table.TableName)
		}
	}
	e.Rules = mergeRules(rules, e.Rules)
}

// mergeRules adds to some rules those of others that are for further relations.
func mergeRules(rules, others []tableRule) []tableRule {
	merged := slices.Clone(rules)
	for _, other := range others {
		isForSame := func(rule tableRule) bool {
			return rule.Parent == other.Parent && rule.Table == other.Table && slices.Equal(rule.Columns, other.Columns)
		}
		if !slices.ContainsFunc(rules, isForSame) {
			merged = append(merged, other)
		}
	}
	return merged
}

// eachErasedKey visits the keys for which an erasure has left values.
func (w *forgetting) eachErasedKey(erased *erasures, visit func(name string, key db.Key)) error {
	if len(erased.Values) == 0 {
		return nil
	}
	return w.keys.each(w.options.Conn, w.matcher.wanted.columns, func(_ int, key db.Key) error {
		if name := w.matcher.fingerprint(key); key != nil && erased.Values[name] != nil {
			visit(name, key)
		}
		return nil
	})
}

func (w *forgetting) readErasures(_ context.Context, _ *record.Run, deletes []*record.Delete, _ *ForgottenRun) error {
	for _, path := range erasureFiles(deletes) {
		erased, err := loadErasures(path)
		if err != nil {
			return err
		}
		w.rules = mergeRules(w.rules, erased.Rules)
		err = w.eachErasedKey(erased, func(name string, key db.Key) {
			for _, v := range erased.Values[name] {
				v.key = key
				w.erased = append(w.erased, v)
			}
			for _, table := range erased.Followed {
				w.followed[table] = true
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// removeErasedValues keeps them while the run has rows that refer to the subjects, so that those are reported again.
func (w *forgetting) removeErasedValues(_ context.Context, _ *record.Run, deletes []*record.Delete, found *ForgottenRun) (err error) {
	if len(found.Referring) > 0 {
		return nil
	}
	for _, path := range erasureFiles(deletes) {
		err = errors.Join(err, changeErasures(path, func(erased *erasures) error {
			return w.eachErasedKey(erased, func(name string, _ db.Key) { delete(erased.Values, name) })
		}))
	}
	return err
}
