package purge

import (
	"context"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// preview works out what an undo would do in one database, from read-only transactions. It finds the rows whose key or
// unique value is taken, those that would break a foreign key or a check, and the updates whose row is gone or has changed.
// It cannot foresee what triggers would do.
type preview struct {
	// returning holds the parents that the undo would have put back by now. It has digests only, to save memory.
	returning map[digest]struct{}
	// written holds the rows that the undo would have written by now, in the tables that have updates to undo.
	written map[digest]struct{}
}

func newPreview() *preview {
	return &preview{returning: map[digest]struct{}{}, written: map[digest]struct{}{}}
}

// run fills in the undo's receipt as execute would.
func (p *preview) run(ctx context.Context, u *undo) error {
	for _, batch := range u.batches {
		groups, err := u.restorer.read(batch)
		if err != nil {
			return err
		}
		if err := u.conn.Begin(ctx, db.ReadOnly); err != nil {
			return err
		}
		r := u.restorer.newRestoration(batch, true)
		for _, parts := range groups {
			if err == nil {
				err = p.checkGroup(ctx, r, parts)
			}
		}
		u.conn.Rollback(ctx)
		if err != nil {
			return err
		}
		u.restorer.orphaned = r.orphaned
		u.receipt.Add(r.receipt)
	}
	return nil
}

func (p *preview) checkGroup(ctx context.Context, r *restoration, parts partGroup) error {
	deleted := slices.DeleteFunc(slices.Clone(parts), func(part part) bool { return !part.dest.section.IsDeleted() })
	for _, part := range deleted {
		p.noteParents(r.conn, part)
	}
	for i := range deleted {
		for _, check := range []func(context.Context, *restoration, *part) error{skipPresent, skipTakenValues, p.skipBroken} {
			if err := check(ctx, r, &deleted[i]); err != nil {
				return err
			}
		}
	}
	r.skipAllOrphans(deleted)
	for _, part := range deleted {
		if len(part.rows) > 0 {
			r.countRestored(part.dest, len(part.rows))
		}
		p.noteWritten(r, part)
	}
	for _, part := range parts {
		if part.dest.section.IsDeleted() {
			continue
		}
		if err := p.checkUpdates(ctx, r, part); err != nil {
			return err
		}
	}
	return nil
}

func skipPresent(ctx context.Context, r *restoration, p *part) error {
	return r.skipPresentRows(ctx, p)
}

// referenceDigest is the same for a parent and for the rows that refer to it by a foreign key.
func referenceDigest(conn *db.Conn, d *destination, fk foreignKey, row db.Row) digest {
	return digestOf(fk.parent.String() + "/" + fk.name + "\t" + foldText(valueOf(conn, d.columns, row, fk.places).ID()))
}

func (p *preview) noteParents(conn *db.Conn, part part) {
	for _, fk := range part.dest.referrers {
		for _, row := range part.rows {
			p.returning[referenceDigest(conn, part.dest, fk, row.Row)] = struct{}{}
		}
	}
}

func writtenDigest(d *destination, row db.Row) digest {
	return digestOf(d.table.String() + "\t" + d.id(row))
}

func (p *preview) noteWritten(r *restoration, part part) {
	hasUpdates := slices.ContainsFunc(r.restorer.history.Sections, func(s record.Section) bool {
		return s.Table == part.dest.table.TableName && !s.IsDeleted()
	})
	for i := 0; hasUpdates && i < len(part.rows); i++ {
		p.written[writtenDigest(part.dest, part.rows[i].Row)] = struct{}{}
	}
}

// skipRows counts the rows with a reason as conflicts, and takes them out of the part.
func skipRows(r *restoration, p *part, reasons map[int]string) {
	var remaining []archivedRow
	for i, row := range p.rows {
		if reason, skipped := reasons[i]; skipped {
			r.noteConflict(p.dest, row, reason)
		} else {
			remaining = append(remaining, row)
		}
	}
	p.rows = remaining
}

// matchedRows calls found with the index of each row that has the same cells at some places as one in the table.
func matchedRows(ctx context.Context, conn *db.Conn, p *part, places []int, where string, found func(index int)) error {
	indexes := slices.DeleteFunc(upTo(len(p.rows)), func(i int) bool { return p.rows[i].Key(places) == nil })
	m := p.dest.matchOn(places, pick(p.rows, indexes))
	m.Where = where
	return eachMatchedKey(ctx, conn, m, func(key int) { found(indexes[key]) })
}

func skipTakenValues(ctx context.Context, r *restoration, p *part) error {
	d := p.dest
	reasons := map[int]string{}
	for _, index := range d.table.Indexes {
		places := d.places(index.Columns)
		if !index.Unique || places == nil || slices.Equal(places, d.identity) {
			continue
		}
		err := matchedRows(ctx, r.conn, p, places, "", func(i int) { reasons[i] = "another row has its " + d.columnNames(places) + " now" })
		if err != nil {
			return err
		}
	}
	skipRows(r, p, reasons)
	return nil
}

// skipBroken sets aside the rows that would break a constraint, such as those whose parent another run has deleted.
func (p *preview) skipBroken(ctx context.Context, r *restoration, part *part) error {
	d := part.dest
	if len(d.sources) < len(d.table.Columns) { // a constraint may name a column that the archive lacks
		return nil
	}
	reasons := map[int]string{}
	for _, constraint := range d.table.Constraints {
		suspects := slices.DeleteFunc(upTo(len(part.rows)), func(i int) bool { return p.isExcused(r.conn, d, part.rows[i], constraint) })
		broken, err := satisfying(ctx, r.conn, d, cellsOf(pick(part.rows, suspects)), constraint.Broken)
		if err != nil {
			return err
		}
		for i, isBroken := range broken {
			if isBroken {
				reasons[suspects[i]] = "it would break the constraint " + constraint.Name
			}
		}
	}
	skipRows(r, part, reasons)
	return nil
}

// isExcused reports whether a row broke a constraint before it was deleted, or meets it by a parent that is to come back.
func (p *preview) isExcused(conn *db.Conn, d *destination, row archivedRow, constraint db.Constraint) bool {
	if d.section.ListsBroken && slices.Contains(strings.Split(string(row.extra[0]), db.BrokenSeparator), constraint.Name) {
		return true
	}
	return slices.ContainsFunc(d.references, func(fk foreignKey) bool {
		// A partition of the parent has the key under another name, so it is also recognised by its first column.
		start := conn.Traits().QuoteName(d.table.Name, d.columns[fk.places[0]].Name) + " IS NOT NULL AND "
		if !strings.HasSuffix(fk.name, "/"+constraint.Name) && !strings.HasPrefix(constraint.Broken, start) {
			return false
		}
		_, returns := p.returning[referenceDigest(conn, d, fk, row.Row)]
		return returns
	})
}

func (p *preview) checkUpdates(ctx context.Context, r *restoration, part part) error {
	r.skipOrphans(&part)
	d := part.dest
	cleared := d.places(d.section.Cleared)
	changesKey := overlap(d.identity, cleared) || d.section.Overwritten && slices.ContainsFunc(part.rows, func(row archivedRow) bool {
		return !keepsKey(d, row.Row, row.extra)
	})
	if d.identity != nil && !changesKey {
		if err := p.skipChangedRows(ctx, r, &part, cleared); err != nil {
			return err
		}
	}
	if len(part.rows) > 0 {
		r.countRelinked(d, len(part.rows))
	}
	p.noteWritten(r, part)
	return nil
}

// skipChangedRows sets aside the updated rows that are gone, or that no longer hold what the run gave them.
func (p *preview) skipChangedRows(ctx context.Context, r *restoration, part *part, cleared []int) error {
	d := part.dest
	reasons := map[int]string{}
	for i, row := range part.rows {
		if _, isWritten := p.written[writtenDigest(d, row.Row)]; !isWritten {
			reasons[i] = "it is gone, or no longer holds the values that the run gave it"
		}
	}
	err := matchedRows(ctx, r.conn, part, d.identity, r.untouchedCondition(d, cleared), func(i int) { delete(reasons, i) })
	if err != nil || len(reasons) == 0 {
		return err
	}
	found, err := readBack(ctx, r.conn, d, part.rows)
	if err != nil {
		return err
	}
	all := part.rows
	part.rows = nil
	for i, row := range all {
		switch reason, isChanged := reasons[i]; {
		case !isChanged:
			part.rows = append(part.rows, row)
		case !found[i].missing && !overlap(found[i].differences, cleared):
			r.receipt.AlreadyThere++
		default:
			r.noteConflict(d, row, reason)
		}
	}
	return nil
}
