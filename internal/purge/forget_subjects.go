package purge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// subjects are the rows that some keys name. They are also known by their primary keys, since an archive may hold them
// from before their other columns changed, or hold only rows that refer to them.
type subjects struct {
	*keyMatcher
	byPrimaryKey *keyMatcher       // nil if the table has none, or if the keys are that already
	keyOf        map[string]db.Key // by the ID of a primary key
	primaryKeys  map[string]db.Key // by their IDs
	relations    []*relation       // the foreign keys to the table
	parents      keySets           // the values by which those refer to the rows
}

func newSubjects(m *keyMatcher, scope *vars.Scope) (_ *subjects, err error) {
	s := &subjects{keyMatcher: m, keyOf: map[string]db.Key{}, primaryKeys: map[string]db.Key{}, parents: keySets{}}
	var primary []db.Column
	for _, name := range m.table.PrimaryKey {
		column, err := m.table.Column(name)
		if err != nil {
			return nil, err
		}
		primary = append(primary, *column)
	}
	if primary != nil && !haveSameNames(primary, m.wanted.columns) {
		s.byPrimaryKey = newKeyMatcher(m.table, primary, false)
	}
	s.relations, err = foreignKeysTo(m.table, scope)
	for _, r := range s.relations {
		if haveSameNames(r.parent.columns, m.wanted.columns) {
			s.parents[r.parent.id] = m.wanted
		} else if haveSameNames(r.parent.columns, primary) {
			s.parents[r.parent.id] = s.byPrimaryKey.wanted
		}
	}
	return s, err
}

func haveSameNames(a, b []db.Column) bool {
	return slices.EqualFunc(a, b, func(a, b db.Column) bool { return a.Name == b.Name })
}

func foreignKeysTo(table *db.Table, scope *vars.Scope) ([]*relation, error) {
	return relationsTo(newDestination(sectionOf(table, table.Name), -1, table), scope)
}

func (s *subjects) add(key, primaryKey db.Key) {
	s.byPrimaryKey.wanted.add(primaryKey)
	s.keyOf[primaryKey.ID()] = key
	s.primaryKeys[primaryKey.ID()] = primaryKey
}

// addLive adds the primary keys of the rows that the table has for the keys of a match.
func (s *subjects) addLive(ctx context.Context, conn *db.Conn, live db.Match) error {
	if s.byPrimaryKey == nil {
		return nil
	}
	primary, columns := s.byPrimaryKey.wanted.columns, s.wanted.columns
	return conn.InParts(live, func(part db.Match, _ int) error {
		return conn.Select(ctx, part, db.Fetch{Columns: primary, Attribute: true, Each: func(at int, row db.Row) error {
			if id := valueOf(conn, primary, row, upTo(len(primary))); id != nil {
				s.add(valueOf(conn, columns, part.Keys[at].Row(), upTo(len(columns))), id)
			}
			return nil
		}})
	})
}

// includes reports whether an archived row of the keys' table is one of the subjects.
func (s *subjects) includes(ctx context.Context, conn *db.Conn, d *destination, row db.Row) (bool, error) {
	matches, err := s.matches(ctx, conn, d, row)
	if matches || err != nil || len(s.keyOf) == 0 {
		return matches, err
	}
	places := d.places(s.table.PrimaryKey)
	if places == nil {
		return false, nil
	}
	id := valueOf(conn, d.columns, row, places)
	if matches, err = s.byPrimaryKey.wanted.has(ctx, conn, id); matches {
		s.found.add(s.keyOf[id.ID()])
	}
	return matches, err
}

// noteReference counts a key as found, since an archived row refers to its row with a value.
func (s *subjects) noteReference(by *relation, value db.Key) {
	switch s.parents[by.parent.id] {
	case nil:
	case s.wanted:
		s.found.add(value)
	default:
		s.found.add(s.keyOf[value.ID()])
	}
}

// dependentsIn returns the foreign keys by which the rows of a table would be deleted with the subjects, or block that.
func (s *subjects) dependentsIn(table db.TableName) []*relation {
	return slices.DeleteFunc(slices.Clone(s.relations), func(r *relation) bool {
		return r.updates() || r.Table != table || s.parents[r.parent.id] == nil
	})
}

// mayBeIn reports whether an archive has a section for the subjects' table, or for one that depends on it.
func (s *subjects) mayBeIn(history *record.History) bool {
	return slices.ContainsFunc(history.Sections, func(section record.Section) bool {
		return includesTable(s.table, section.Table) || len(s.dependentsIn(section.Table)) > 0
	})
}

// erasedKeys holds the primary keys of erased rows, by the fingerprints of the keys that named them. Once the rows are
// gone, nothing else leads from one to the other. It is stored beside each archive that has copies, and so goes with that.
type erasedKeys map[string][]db.Row

const erasedKeysFile = "erased.json"

// fingerprint stands for a key of the subjects' table and columns.
func (s *subjects) fingerprint(key db.Key) string {
	text := key.ID()
	if s.wanted.loose {
		folded := make(db.Key, len(key))
		for i, part := range key {
			folded[i] = strings.ToLower(strings.TrimSpace(part))
		}
		text = folded.ID()
	}
	for _, column := range s.wanted.columns {
		text += "\t" + column.Name
	}
	sum := sha256.Sum256([]byte(s.table.String() + "\t" + text))
	return hex.EncodeToString(sum[:])
}

// changeErasedKeys lets change edit the erased keys of a delete, and stores them if their number has changed.
func changeErasedKeys(stored *record.Delete, change func(erasedKeys) error) error {
	var receipt record.Receipt
	stored.Describe(&receipt)
	if receipt.Archive == "" {
		return nil
	}
	path := filepath.Join(filepath.Dir(receipt.Archive), erasedKeysFile)
	erased := erasedKeys{}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &erased)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	before := maps.Clone(erased)
	isSame := func(a, b []db.Row) bool { return len(a) == len(b) }
	if err := change(erased); err != nil || maps.EqualFunc(before, erased, isSame) {
		return err
	}
	if len(erased) == 0 {
		return os.Remove(path)
	}
	if text, err = json.Marshal(erased); err != nil {
		return err
	}
	return files.WriteFile(path, text, files.Private)
}

// addTo adds the subjects' primary keys to some erased keys.
func (s *subjects) addTo(erased erasedKeys) error {
	for id, key := range s.keyOf {
		name := s.fingerprint(key)
		row := s.primaryKeys[id].Row()
		if !slices.ContainsFunc(erased[name], row.Equal) {
			erased[name] = append(erased[name], row)
		}
	}
	return nil
}

// eachErasedKey visits the keys for which an erasure has left primary keys beside one of some archives.
func (w *forgetting) eachErasedKey(deletes []*record.Delete, visit func(erased erasedKeys, name string, key db.Key)) error {
	for _, stored := range deletes {
		err := changeErasedKeys(stored, func(erased erasedKeys) error {
			if len(erased) == 0 || w.subjects.byPrimaryKey == nil {
				return nil
			}
			return w.keys.each(w.options.Conn, w.subjects.wanted.columns, func(_ int, key db.Key) error {
				if name := w.subjects.fingerprint(key); key != nil && erased[name] != nil {
					visit(erased, name, key)
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *forgetting) readErasedKeys(_ context.Context, _ *record.Run, deletes []*record.Delete, _ *ForgottenRun) error {
	return w.eachErasedKey(deletes, func(erased erasedKeys, name string, key db.Key) {
		for _, id := range erased[name] {
			w.subjects.add(key, id.Strings())
		}
	})
}

// removeErasedKeys keeps them while the run has rows that refer to the subjects, so that those are reported again.
func (w *forgetting) removeErasedKeys(_ context.Context, _ *record.Run, deletes []*record.Delete, found *ForgottenRun) error {
	if len(found.Referring) > 0 {
		return nil
	}
	return w.eachErasedKey(deletes, func(erased erasedKeys, name string, _ db.Key) { delete(erased, name) })
}
