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
		if includesTable(table, name) {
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
		table := r.restorer.watched[name]
		switch {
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

// canWatch reports whether changes to a table can be captured and reversed.
func canWatch(table *db.Table) bool {
	return !table.Unreadable && !table.Filtered && table.Unrestorable == ""
}

func (r *restoration) noteUnseen(where string, rows int64) {
	if rows > 0 {
		r.effects.unseen = record.AddCounts(r.effects.unseen, map[string]int64{where: rows})
	}
}

// withCapture runs work, and captures the other rows that its triggers change in the watched tables, so that those
// changes can be reversed.
func (r *restoration) withCapture(ctx context.Context, work func() error) error {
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
	destinations := map[*db.Table]*destination{}
	for _, change := range changes {
		if destinations[change.Table] == nil {
			destinations[change.Table] = r.destinationFor(change.Table)
		}
		if err := r.revertSideEffect(ctx, destinations[change.Table], change); err != nil {
			return err
		}
	}
	return nil
}

// destinationFor returns the batch's destination for a table, and prefers one whose rows are updated. It makes a new
// one if the batch has none.
func (r *restoration) destinationFor(table *db.Table) (found *destination) {
	for _, block := range r.batch.blocks {
		if d := r.restorer.destinations[block.Section]; d.table.TableName == table.TableName && (found == nil || !d.section.IsDeleted()) {
			found = d
		}
	}
	if found == nil {
		found = newDestination(sectionOf(table, table.Name), -1, table)
	}
	return found
}

// revertSideEffect reverses a change that a trigger has made during the undo, unless the archive says what the row
// should hold. For a row with a key it only notes the old values, and verify writes them.
func (r *restoration) revertSideEffect(ctx context.Context, d *destination, change db.RowChange) (err error) {
	var places []int
	for _, column := range d.columns {
		places = append(places, slices.Index(change.Table.ColumnNames(), column.Name))
	}
	before := pick(change.Before, places)
	after := before
	if change.After != nil {
		after = pick(change.After, places)
	}
	switch {
	case change.After == nil && d.table.Parts != nil && !d.section.IsDeleted():
		r.noteAltered(1, d.name(r.conn, before)+": it has left its partition, and a trigger may have deleted it")
	case keepsKey(d, before, after):
		x := r.expected.of(d)
		if _, found := x.find(before); !found {
			x.put(before, archivedRow{Row: before, unchecked: r.countsOf(d)})
		}
	case change.After == nil:
		err = r.inSavepoint(ctx, func() error { return r.insert(ctx, d, []archivedRow{{Row: before}}) })
	case r.byContent.explains(d, after), r.countsOf(d) != nil && d.identity == nil:
	default:
		if !d.section.IsDeleted() { // the undo itself has set these references
			before = withCells(before, after, r.clearable(d))
		}
		err = r.revertByContent(ctx, d, before, after)
	}
	if db.ClassOf(err) == db.BadRow {
		r.noteAltered(1, d.name(r.conn, before)+": a trigger has changed it, and putting that right fails: "+err.Error())
		return nil
	}
	return err
}

// skipRowsInsertedByTriggers removes from a part the rows whose key a trigger has just inserted. They count as
// restored, and verify gives them their archived values.
func (r *restoration) skipRowsInsertedByTriggers(ctx context.Context, p *part) error {
	d := p.dest
	if d.identity == nil || r.effects.added[d.table.TableName] <= 0 {
		return nil
	}
	found, err := readBack(ctx, r.conn, d, p.rows)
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
	if int64(len(adopted)) > r.effects.added[d.table.TableName] {
		return nil
	}
	p.rows = absent
	r.effects.added[d.table.TableName] -= int64(len(adopted))
	r.noteRestored(d, adopted)
	return nil
}

// emptyChildMatches returns a match for the children of the rows that are about to be inserted, in each table from
// which the delete removed such children. Each match is empty now, so any row that it finds after the insert was made
// by a trigger.
func (r *restoration) emptyChildMatches(ctx context.Context, parts partGroup) (children []db.Match, _ error) {
	for _, p := range parts {
		d := p.dest
		if len(d.table.InsertTriggers) == 0 && !d.table.HiddenTriggers {
			continue
		}
		for _, fk := range d.table.ReferencedBy {
			parentAt := d.places(fk.ParentColumns)
			emptied := slices.ContainsFunc(r.restorer.history.Sections, func(s record.Section) bool {
				return s.Table == fk.Child && s.IsDeleted()
			})
			if !emptied || parts.has(fk.Child) || parentAt == nil || fk.OnDelete == db.SetNull || fk.OnDelete == db.SetDefault {
				continue
			}
			m, err := r.childrenOf(ctx, p, fk, parentAt)
			if err != nil {
				return nil, err
			}
			if n, err := countRows(ctx, r.conn, m); err != nil {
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
	m.Table = m.Table.Alone()
	var columns []db.Column
	for _, name := range fk.Columns {
		column, err := m.Table.Column(name)
		if err != nil {
			return m, err
		}
		columns = append(columns, *column)
	}
	m.Terms = childTerms(fk, columns, pick(p.dest.columns, parentAt))
	for _, row := range p.rows {
		if key := row.Key(parentAt); key != nil {
			m.Keys = append(m.Keys, key)
		}
	}
	return m, nil
}

// deleteChildrenMadeByTriggers deletes the children that insert triggers have made, since the archived ones will take
// their place. If that fails, they stay, and are later overwritten or reported as conflicts.
func (r *restoration) deleteChildrenMadeByTriggers(ctx context.Context, children []db.Match) error {
	for _, m := range children {
		n, err := countRows(ctx, r.conn, m)
		if err != nil {
			return err
		} else if n == 0 {
			continue
		}
		err = r.inSavepoint(ctx, func() error {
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

// reportSideEffects adds to the receipt the changes by triggers that could not be reversed.
func (r *restoration) reportSideEffects() {
	for _, where := range slices.Sorted(maps.Keys(r.effects.unseen)) {
		rows := r.effects.unseen[where]
		r.noteAltered(rows, fmt.Sprintf("triggers have deleted or overwritten %d other rows, in %s", rows, where))
	}
	for _, name := range slices.SortedFunc(maps.Keys(r.effects.added), byName) {
		isRestored := slices.ContainsFunc(r.batch.blocks, func(block record.Block) bool {
			d := r.restorer.destinations[block.Section]
			return d.table.TableName == name && d.section.IsDeleted()
		})
		if rows := r.effects.added[name]; rows > 0 && isRestored && !slices.Contains(r.batch.appended, name) {
			r.noteAltered(rows, fmt.Sprintf("triggers have added %d rows to %s, beside those that were put back", rows, name.Name))
		}
	}
}
