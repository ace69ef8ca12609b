package purge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// ownedChildren is the childFinder for a forget. Without a rule or a cascade, a row is taken to belong to its parent only if
// it cannot do without it.
func (w *forgetting) ownedChildren(ctx context.Context) childFinder {
	return func(r *relation) (*db.Table, error) {
		child, err := w.table(ctx, r.Table) // whatever the relation does, the subjects need its table among their children
		if is[*db.MissingTableError](err) {
			return nil, nil
		} else if err != nil || !r.owns && !r.restricts {
			return nil, err
		}
		isOptional := slices.ContainsFunc(child.Columns, func(c db.Column) bool { return c.Nullable && slices.Contains(r.Columns, c.Name) })
		if isOptional && !r.owns && !w.followed[r.Table] {
			return nil, nil
		}
		return child, nil
	}
}

// deletedChildren is the childFinder for an erasure, which knows the rows that it takes.
func (g *graph) deletedChildren(r *relation) (*db.Table, error) {
	for _, l := range g.links {
		isSame := l.parent.table.TableName == r.parent.table.TableName && includesTable(l.child.table, r.Table) &&
			slices.Equal(l.Columns, r.Columns)
		if isSame && l.effect.deletes() && (r.Deletes || !r.isRule && l.rule == nil) {
			return l.child.table, nil
		}
	}
	return nil, nil
}

// dropReusedValues takes out of the lineage the unique values of the rows that a delete removed for good. Whichever row had
// such a value later was another row, so up to this delete the value does not lead to the subjects.
func (s *rowSearch) dropReusedValues(ctx context.Context) error {
	reused := map[string][]db.Key{}
	for _, tx := range s.scan.history.Committed {
		left := rowsLeft(s.scan.history, tx)
		for _, key := range s.subjects.keys {
			known := s.subjects.parents[key.id]
			if known == s.subjects.wanted || len(known.spellings) == 0 || !key.table.IsUnique(key.names()) {
				continue
			}
			blocks := s.scan.blocksOf(tx, func(source *scanSource) bool {
				return source.section.IsDeleted() && includesTable(key.table, source.table.TableName) && source.places(key.names()) != nil
			})
			err := s.scan.each(ctx, blocks, func(row scannedRow) error {
				value := s.scan.valueAt(row, row.source.places(key.names()))
				if isKnown, err := known.has(ctx, s.scan.conn, value); !isKnown || !left.has(row) || err != nil {
					return err
				}
				reused[key.id] = append(reused[key.id], value)
				return s.noteEarlierHolder(ctx, key, row)
			})
			if err != nil {
				return err
			}
		}
	}
	for _, key := range s.subjects.keys {
		if reused[key.id] != nil {
			s.subjects.edit(key, func(set *valueSet) { set.remove(reused[key.id]) })
		}
	}
	return nil
}

// noteEarlierHolder counts a row that had the primary key of one of the subjects, unless a key names it too.
func (s *rowSearch) noteEarlierHolder(ctx context.Context, key parentKey, row scannedRow) error {
	if key.id != s.subjects.primaryKey.id {
		return nil
	}
	isNamed, err := s.subjects.matches(ctx, s.scan.conn, row.source.destination, row.cells())
	if !isNamed {
		s.found.EarlierHolders++
	}
	return err
}

// addKeysOfLineage lets the deleted rows of an archive be found by all the keys of the lineage, whatever rules the run had.
func (s *rowSearch) addKeysOfLineage() {
	for _, source := range s.scan.sources {
		for _, key := range s.subjects.keysOf(source.table) {
			isNew := !slices.ContainsFunc(source.keys, func(known keyEnd) bool { return known.id == key.id })
			if places := source.places(key.names()); isNew && places != nil && source.section.IsDeleted() {
				source.keys = append(source.keys, keyEnd{key, places})
			}
		}
	}
}

// passOn adds the rows that were forgotten from a run to the lineage, with the relations that lead to them.
func (s *rowSearch) passOn(relations []*relation) {
	toForgotten := slices.DeleteFunc(slices.Clone(relations), func(r *relation) bool { return s.parents[r.parent.id] == nil })
	s.subjects.relations = withNewRelations(s.subjects.relations, toForgotten)
	keys := map[string]parentKey{s.subjects.primaryKey.id: s.subjects.primaryKey}
	for _, r := range s.subjects.relations {
		keys[r.parent.id] = r.parent
	}
	for _, id := range slices.Sorted(maps.Keys(keys)) {
		for _, more := range []*valueSet{s.parents[id], s.named[id]} {
			if more != nil {
				s.subjects.edit(keys[id], func(set *valueSet) { maps.Copy(set.spellings, more.spellings) })
			}
		}
	}
}

// enterRun gives the subjects their lineage as it was just after a run. The runs must first be entered from the last to the
// first.
func (w *forgetting) enterRun(run *record.Run) {
	if known, isKnown := w.lineages[run]; isKnown {
		w.subjects.lineage = known
		return
	}
	due := map[string][]erasedValue{}
	w.erased = slices.DeleteFunc(w.erased, func(v erasedValue) bool {
		isDue := v.At.IsZero() || v.At.After(run.Started)
		if isDue {
			parent := cmp.Or(v.Parent, w.subjects.primaryKey.id)
			due[parent] = append(due[parent], v)
		}
		return isDue
	})
	for id, values := range due {
		key, isKnown := w.keyNamed(id)
		if !isKnown { // its table or its foreign key has been dropped
			continue
		}
		w.subjects.edit(key, func(set *valueSet) {
			for _, v := range values {
				set.add(v.Value.Strings())
				w.subjects.origins[valueName{id, db.Key(v.Value.Strings()).ID()}] = origin{key, v.Value.Strings(), v.key}
			}
		})
	}
	w.lineages[run] = w.subjects.lineage
}

func (w *forgetting) keyNamed(id string) (parentKey, bool) {
	at := slices.IndexFunc(w.subjects.keys, func(key parentKey) bool { return key.id == id })
	if at < 0 {
		return parentKey{}, false
	}
	return w.subjects.keys[at], true
}
