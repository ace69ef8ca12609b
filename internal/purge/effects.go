package purge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// How a restoration deals with what its own statements make triggers do.
//
//   - A row that they overwrite or delete is put back, unless it is in a table that the delete's triggers added to:
//     a log or a list of tombstones is theirs to keep.
//   - A row that they insert stays, unless it takes the place of an archived one.

// sideEffects is what triggers have done during a restoration.
type sideEffects struct {
	counted bool                   // the database is asked after each statement
	added   map[db.TableName]int64 // the rows that they have inserted, and that are still there
	virtual map[db.TableName]int64 // the same for virtual tables
	unseen  map[string]int64       // the rows that they have changed and that cannot be seen, by where they are
}

// write runs one statement on a table, and notes what the database has changed beyond what the statement reports.
func (r *restoration) write(ctx context.Context, table *db.Table, statement func() (db.ChangeCount, error)) error {
	var own db.ChangeCount
	work := func() (err error) {
		own, err = statement()
		return asBadRow(err, false)
	}
	if !r.effects.counted {
		return work()
	}
	counts, err := r.conn.CountChanges(ctx, work)
	if errors.Is(err, db.ErrNotCounting) {
		return work()
	} else if err != nil {
		return err
	}
	if r.conn.Traits().Counting != db.CountsByTable {
		all := counts[db.TableName{}]
		r.noteUnseen("tables that this database does not name", all.Deleted+all.Updated-own.Deleted-own.Updated)
		return nil
	}
	byTable := db.ChangeCounts{table.TableName: {Inserted: -own.Inserted, Updated: -own.Updated, Deleted: -own.Deleted}}
	for name, count := range counts {
		whole := count.Root
		if holds(table, name) {
			whole = table.TableName
		} else if r.restorer.tables[name] != nil {
			whole = name
		}
		byTable[whole] = byTable[whole].Plus(count)
	}
	return r.noteChanges(byTable)
}

func (r *restoration) noteChanges(byTable db.ChangeCounts) error {
	var unwatched []db.TableName
	for name, count := range byTable {
		if count.Virtual {
			r.effects.virtual[name] += count.Inserted - count.Deleted
			continue
		}
		r.effects.added[name] += max(0, count.Inserted)
		changed := max(0, count.Updated) + max(0, count.Deleted)
		switch table := r.restorer.watched[name]; {
		case count.Uncounted:
			r.noteUnseen(name.Name, 1)
		case changed == 0 || slices.Contains(r.batch.appended, name):
		case table == nil && !r.restorer.cannotWatch:
			unwatched = append(unwatched, name)
		case table == nil || !canWatch(table):
			r.noteUnseen(name.Name, changed)
		}
	}
	if unwatched != nil {
		return &staleError{"a trigger changes rows of " + unwatched[0].Name, watchList{inUndo: unwatched}}
	}
	return nil
}

func canWatch(table *db.Table) bool {
	return !table.Unreadable && !table.Filtered && table.Unrestorable == ""
}

func (r *restoration) noteUnseen(where string, rows int64) {
	if rows > 0 {
		r.effects.unseen = record.AddCounts(r.effects.unseen, map[string]int64{where: rows})
	}
}

// watching runs work, and expects each other row that it changes in the watched tables to be as it was before.
func (r *restoration) watching(ctx context.Context, work func() error) error {
	var tables []*db.Table
	for name, table := range r.restorer.watched {
		if canWatch(table) && r.effects.counted && !slices.Contains(r.batch.appended, name) {
			tables = append(tables, table)
		}
	}
	if tables == nil {
		return work()
	}
	var changes []db.RowChange
	err := r.conn.Capture(ctx, tables, work, func(change db.RowChange) error {
		change.Before = change.Before.Clone()
		if change.After != nil {
			change.After = change.After.Clone()
		}
		changes = append(changes, change)
		return nil
	})
	if err != nil {
		return err
	}
	targets := map[*db.Table]*target{}
	for _, change := range changes {
		if targets[change.Table] == nil {
			targets[change.Table] = r.targetFor(change.Table)
		}
		if err := r.takeBack(ctx, targets[change.Table], change); err != nil {
			return err
		}
	}
	return nil
}

// targetFor returns a target of the batch for the table, one whose rows are updated if there is one, or else a new one.
func (r *restoration) targetFor(table *db.Table) (found *target) {
	for _, block := range r.batch.blocks {
		if t := r.restorer.targets[block.Section]; t.table.TableName == table.TableName && (found == nil || !t.section.IsDeleted()) {
			found = t
		}
	}
	if found == nil {
		found = newTarget(sectionOf(table, table.Name), -1, table)
	}
	return found
}

// takeBack sees to it that a change to a row does not last, unless the archive says what the row should hold.
func (r *restoration) takeBack(ctx context.Context, t *target, change db.RowChange) (err error) {
	var places []int
	for _, column := range t.columns {
		places = append(places, slices.Index(change.Table.ColumnNames(), column.Name))
	}
	before := pick(change.Before, places)
	after := before
	if change.After != nil {
		after = pick(change.After, places)
	}
	switch {
	case change.After == nil && t.table.Parts != nil && !t.section.IsDeleted():
		r.altered(1, t.name(r.conn, before)+": it has left its partition, and a trigger may have deleted it")
	case keepsKey(t, before, after):
		x := r.expected.of(t)
		if _, found := x.find(before); !found {
			x.put(before, archivedRow{Row: before})
		}
	case change.After == nil:
		err = r.checked(ctx, func() error { return r.insert(ctx, t, []archivedRow{{Row: before}}) })
	case r.byContent.explains(t, after):
	default:
		if !t.section.IsDeleted() { // the undo itself has set these references
			before = withCells(before, after, r.clearable(t))
		}
		err = r.revertByContent(ctx, t, before, after)
	}
	if db.ClassOf(err) == db.BadRow {
		r.altered(1, t.name(r.conn, before)+": a trigger has changed it, and putting that right fails: "+err.Error())
		return nil
	}
	return err
}

// adoptTriggersRows takes the rows out of a part whose key a trigger has just inserted. They count as restored, and
// verify gives them their values.
func (r *restoration) adoptTriggersRows(ctx context.Context, p *part) error {
	t := p.target
	if t.identity == nil || r.effects.added[t.table.TableName] <= 0 {
		return nil
	}
	found, err := readBack(ctx, r.conn, t, p.rows)
	if err != nil {
		return err
	}
	var absent, adopted []archivedRow
	for i, row := range p.rows {
		if found[i].missing {
			absent = append(absent, row)
		} else {
			adopted = append(adopted, row)
		}
	}
	// A row that another session has inserted meanwhile must not be taken for a trigger's.
	if int64(len(adopted)) > r.effects.added[t.table.TableName] {
		return nil
	}
	p.rows = absent
	r.effects.added[t.table.TableName] -= int64(len(adopted))
	r.restored(t, adopted)
	return nil
}

// childlessLinks finds the children of rows that are about to be inserted, in the tables that the delete emptied of
// them. There are none yet, so any that appear are the work of triggers.
func (r *restoration) childlessLinks(ctx context.Context, parts unit) (children []db.Match, _ error) {
	for _, p := range parts {
		t := p.target
		if len(t.table.InsertTriggers) == 0 && !t.table.HiddenTriggers {
			continue
		}
		for _, fk := range t.table.ReferencedBy {
			parentAt := t.places(fk.ParentColumns)
			emptied := slices.ContainsFunc(r.restorer.history.Sections, func(s record.Section) bool { return s.Table == fk.Child && s.IsDeleted() })
			if !emptied || parts.has(fk.Child) || parentAt == nil || fk.OnDelete == db.SetNull || fk.OnDelete == db.SetDefault {
				continue
			}
			m, err := r.childrenOf(ctx, p, fk, parentAt)
			if err != nil {
				return nil, err
			}
			if n, err := r.count(ctx, m); err != nil {
				return nil, err
			} else if n == 0 {
				children = append(children, m)
			}
		}
	}
	return children, nil
}

func (r *restoration) childrenOf(ctx context.Context, p part, fk db.ForeignKey, parentAt []int) (m db.Match, err error) {
	if m.Table, err = r.restorer.table(ctx, fk.Child); err != nil || m.Table.Unreadable {
		return m, err
	}
	var columns []db.Column
	for _, name := range fk.Columns {
		column, err := m.Table.Column(name)
		if err != nil {
			return m, err
		}
		columns = append(columns, *column)
	}
	m.Terms = childTerms(fk, columns, pick(p.target.columns, parentAt))
	for _, row := range p.rows {
		if key := row.Key(parentAt); key != nil {
			m.Keys = append(m.Keys, key)
		}
	}
	return m, nil
}

func (r *restoration) count(ctx context.Context, m db.Match) (total int64, _ error) {
	err := r.conn.InParts(m, func(part db.Match, _ int) error {
		n, err := r.conn.Count(ctx, part, 0)
		total += n
		return err
	})
	return total, err
}

// removeTriggersChildren makes way for the archived children. Where it cannot, they are adopted, or are conflicts.
func (r *restoration) removeTriggersChildren(ctx context.Context, children []db.Match) error {
	for _, m := range children {
		n, err := r.count(ctx, m)
		if err != nil {
			return err
		} else if n == 0 {
			continue
		}
		err = r.checked(ctx, func() error {
			return asBadRow(r.conn.InParts(m, func(part db.Match, _ int) error {
				return r.write(ctx, m.Table, func() (db.ChangeCount, error) {
					deleted, err := r.conn.Delete(ctx, part, db.Fetch{})
					return db.ChangeCount{Deleted: deleted}, err
				})
			}), true)
		})
		if err == nil {
			r.effects.added[m.Table.TableName] -= n
		} else if db.ClassOf(err) != db.BadRow {
			return err
		}
	}
	return nil
}

// reportSideEffects notes those that are left when all has been put right that can be.
func (r *restoration) reportSideEffects() {
	for _, where := range slices.Sorted(maps.Keys(r.effects.unseen)) {
		rows := r.effects.unseen[where]
		r.altered(rows, fmt.Sprintf("triggers have deleted or overwritten %d other rows, in %s", rows, where))
	}
	for _, name := range slices.SortedFunc(maps.Keys(r.effects.added), byName) {
		isRestored := slices.ContainsFunc(r.batch.blocks, func(block record.Block) bool {
			t := r.restorer.targets[block.Section]
			return t.table.TableName == name && t.section.IsDeleted()
		})
		if rows := r.effects.added[name]; rows > 0 && isRestored && !slices.Contains(r.batch.appended, name) {
			r.altered(rows, fmt.Sprintf("triggers have added %d rows to %s, beside those that were put back", rows, name.Name))
		}
	}
}
