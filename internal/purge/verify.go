package purge

import (
	"context"
	"errors"
	"slices"

	"gooseneck/internal/db"
)

// expectations holds what rows must hold when a restoration ends, for the tables that have a key.
type expectations []*expectedRows

type expectedRows struct {
	dest *destination
	rows []archivedRow // a nil Row is one to leave as it is
	byID map[string]int
}

// of returns the expected rows of a destination's table, or nil if it has no key.
func (e *expectations) of(d *destination) *expectedRows {
	if d.identity == nil {
		return nil
	}
	at := slices.IndexFunc(*e, func(x *expectedRows) bool { return x.dest.table.TableName == d.table.TableName })
	if at < 0 {
		at = len(*e)
		*e = append(*e, &expectedRows{dest: d})
	}
	return (*e)[at]
}

// find makes the index only when it is first needed, which in a table with no triggers is never.
func (x *expectedRows) find(row db.Row) (at int, found bool) {
	if x.byID == nil {
		x.byID = map[string]int{}
		for i, known := range x.rows {
			x.byID[x.dest.id(known.Row)] = i
		}
	}
	at, found = x.byID[x.dest.id(row)]
	return at, found
}

// put expects a row under the key of another, in place of what was expected there.
func (x *expectedRows) put(key db.Row, row archivedRow) {
	at, found := x.find(key)
	if !found {
		at = len(x.rows)
		x.rows = append(x.rows, row)
		x.byID[x.dest.id(key)] = at
	}
	x.rows[at] = row
}

func (e *expectations) set(d *destination, rows []archivedRow) {
	switch x := e.of(d); {
	case x == nil:
	case x.byID == nil:
		x.rows = append(x.rows, rows...)
	default:
		for _, row := range rows {
			x.put(row.Row, row)
		}
	}
}

// amend gives those of the rows that are expected the cells at some places.
func (e *expectations) amend(d *destination, rows []archivedRow, places []int) {
	x := e.of(d)
	if x == nil {
		return
	}
	for _, row := range rows {
		if at, found := x.find(row.Row); found && x.rows[at].Row != nil {
			x.rows[at].Row = withCells(x.rows[at].Row, row.Row, places)
		}
	}
}

// withCells returns a copy of a row that has another's cells at some places.
func withCells(row, from db.Row, places []int) db.Row {
	row = slices.Clone(row)
	for _, place := range places {
		row[place] = from[place]
	}
	return row
}

// expectUnchanged expects the rows that are about to be relinked to keep all else that they hold now.
func (r *restoration) expectUnchanged(ctx context.Context, p part) error {
	x := r.expected.of(p.dest)
	if x == nil {
		return nil
	}
	return readCandidates(ctx, r.conn, p.dest, p.rows, nil, func(now db.Row) error {
		row := now.Clone()
		if _, found := x.find(row); !found {
			x.put(row, archivedRow{Row: row})
		}
		return nil
	})
}

// mismatch is an expected row that the table does not hold.
type mismatch struct {
	foundRow
	row archivedRow
	at  int // among the expected rows
}

// maxRounds is how often verify repairs rows. The first round writes as any client would, and so fires triggers. The
// later rounds repair what those triggers changed, with triggers switched off if the user may do that.
const maxRounds = 3

// verify reads the expected rows back and repairs those that differ. It reports the rows that it cannot repair, and
// then clears the expectations.
func (r *restoration) verify(ctx context.Context) error {
	defer func() { r.expected = nil }()
	for round := 0; ; round++ {
		wrong := make([][]mismatch, len(r.expected))
		anyWrong := false
		for i, x := range r.expected {
			var err error
			if wrong[i], err = r.compare(ctx, x); err != nil {
				return err
			}
			anyWrong = anyWrong || wrong[i] != nil
		}
		if !anyWrong {
			return nil
		}
		err := r.withCapture(ctx, func() error {
			for i, mismatches := range wrong {
				if err := r.repair(ctx, r.expected[i], mismatches, round); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil || round == maxRounds {
			return err
		}
	}
}

func (r *restoration) compare(ctx context.Context, x *expectedRows) (wrong []mismatch, _ error) {
	places := slices.DeleteFunc(upTo(len(x.rows)), func(at int) bool { return x.rows[at].Row == nil })
	rows := x.rows
	if len(places) < len(rows) {
		rows = pick(rows, places)
	}
	found, err := readBack(ctx, r.conn, x.dest, rows)
	if err != nil {
		return nil, err
	}
	for i, f := range found {
		if f.missing && !r.isolating {
			return nil, errMissingAfterInsert // an isolating try finds out whether it ever arrived
		}
		unchecked := rows[i].unchecked
		if rows[i].yields && f.now != nil {
			unchecked = slices.Concat(unchecked, r.keptCounts(x.dest, rows[i], f.now))
		}
		if unchecked != nil && f.now != nil {
			rows[i].Row = withCells(rows[i].Row, f.now, unchecked) // an update may write all its cells
			f.differences = x.dest.differences(rows[i].Row, f.now)
		}
		if f.missing || f.differences != nil {
			wrong = append(wrong, mismatch{f, rows[i], places[i]})
		}
	}
	return wrong, nil
}

func (r *restoration) repair(ctx context.Context, x *expectedRows, wrong []mismatch, round int) error {
	d := x.dest
	giveUp := func(m mismatch, cause error) error {
		r.reportMismatch(d, m, cause)
		x.find(m.row.Row) // the index needs the row's key
		x.rows[m.at].Row = nil
		return nil
	}
	bypass, err := r.conn.MayOverride(ctx, db.SkipTriggers)
	if err != nil {
		return err
	}
	write := func(some []mismatch) error {
		if round == 0 || !bypass {
			return r.rewrite(ctx, d, some)
		}
		return r.conn.Override(ctx, db.SkipTriggers, func() error { return r.rewrite(ctx, d, some) })
	}
	for some := range slices.Chunk(wrong, updateRows) {
		if round == maxRounds {
			for _, m := range some {
				_ = giveUp(m, nil) // it cannot fail
			}
			continue
		}
		err := db.Halve(some, func(some []mismatch) error {
			return r.inSavepoint(ctx, func() error { return asBadRow(write(some), true) })
		}, giveUp)
		if err != nil {
			return err
		}
	}
	return nil
}

// rewrite inserts the rows that are missing, and updates the cells that differ in the others.
func (r *restoration) rewrite(ctx context.Context, d *destination, wrong []mismatch) error {
	var missing, differing []archivedRow
	var places []int
	for _, m := range wrong {
		if m.missing {
			missing = append(missing, m.row)
		} else {
			differing = append(differing, m.row)
			places = append(places, m.differences...)
		}
	}
	if err := r.insert(ctx, d, missing); err != nil || differing == nil {
		return err
	}
	slices.Sort(places)
	return r.update(ctx, d, d.matchOn(d.identity, differing), slices.Compact(places), differing, 0)
}

func (r *restoration) reportMismatch(d *destination, m mismatch, cause error) {
	what := d.name(r.conn, m.row.Row) + ": differs in " + d.columnNames(m.differences)
	if m.missing {
		what = d.name(r.conn, m.row.Row) + ": a trigger has deleted it"
	}
	if cause != nil {
		what += ", and putting that right fails: " + cause.Error()
	}
	r.noteAltered(1, what)
	if m.row.block != 0 { // so that the run does not count as undone
		r.entry.Left[m.row.block] = append(r.entry.Left[m.row.block], m.row.place)
	}
}

// asBadRow gives a fatal error of the database the class BadRow, so that the rows at fault are looked for. An error
// that any row would meet, such as a missing privilege, is changed only with evenGeneral.
func asBadRow(err error, evenGeneral bool) error {
	if e, ok := errors.AsType[*db.Error](err); ok && e.Class == db.Fatal && (evenGeneral || !e.General) {
		return &db.Error{Class: db.BadRow, Message: e.Message, Detail: e.Detail}
	}
	return err
}
