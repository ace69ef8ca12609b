package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// Capture needs no privilege but SELECT. A cursor that is opened before the work, and read after it, shows a table's
// rows as they were. Those that any transaction has deleted, updated or locked have an xmax. In a Snapshot transaction,
// those of them that can no longer be seen were changed by the work, and currtid2 leads to what became of each.
// It reads each table once.
func (s *session) Capture(ctx context.Context, tables []*db.Table, work func() error, each func(db.RowChange) error) error {
	cursors := make([]string, len(tables))
	for i, t := range tables {
		s.cursors++
		cursors[i] = fmt.Sprint("gooseneck_before", s.cursors)
		sql := fmt.Sprintf("DECLARE %s NO SCROLL CURSOR FOR SELECT tableoid, ctid, %s FROM %s WHERE NOT xmax = '0'::xid",
			cursors[i], db.NameList(t.Columns), t.SQL)
		if err := s.execSimple(ctx, sql); err != nil {
			return err
		}
	}
	if err := work(); err != nil {
		return err
	}
	for i, t := range tables {
		if err := s.readChanges(ctx, cursors[i], t, each); err != nil {
			return err
		}
	}
	return nil
}

// fetchBytes is about how much of a cursor's rows is held at once.
const fetchBytes = 4 << 20

func (s *session) readChanges(ctx context.Context, cursor string, t *db.Table, each func(db.RowChange) error) error {
	for wanted := 1; ; {
		var candidates []db.Row
		var store db.RowStore
		size := 0
		_, err := s.Run(ctx, fmt.Sprintf("FETCH %d FROM %s", wanted, cursor), nil, db.EachRow(func(row db.Row) error {
			candidates = append(candidates, store.Clone(row))
			for _, cell := range row {
				size += len(cell) + 24
			}
			return nil
		}))
		if err != nil {
			return err
		}
		if len(candidates) == 0 {
			return s.execSimple(ctx, "CLOSE "+cursor)
		}
		if err := s.followRows(ctx, t, candidates, each); err != nil {
			return err
		}
		wanted = max(1, min(8*wanted, fetchBytes*len(candidates)/size))
	}
}

// followRows reports those of the candidates that have changed. Each starts with its tableoid and ctid.
func (s *session) followRows(ctx context.Context, t *db.Table, candidates []db.Row, each func(db.RowChange) error) error {
	columns := slices.Clone(t.Columns)
	for i := range columns {
		columns[i].SQL = "latest." + columns[i].SQL
	}
	sql := strings.NewReplacer("{table}", t.SQL, "{columns}", db.NameList(columns)).Replace(`
		SELECT gone.n, latest.gooseneck_found, {columns} FROM (
			SELECT n, part, currtid2(part::regclass::text, place) AS place
			FROM unnest($1::oid[], $2::tid[]) WITH ORDINALITY given(part, place, n)
			WHERE NOT EXISTS (SELECT FROM {table} seen WHERE seen.tableoid = given.part AND seen.ctid = given.place OFFSET 0) OFFSET 0) gone
		LEFT JOIN LATERAL (SELECT true AS gooseneck_found, * FROM {table} seen
			WHERE seen.tableoid = gone.part AND seen.ctid = gone.place OFFSET 0) latest ON true`)
	args := []any{cellArray(candidates, 0), cellArray(candidates, 1)}
	_, err := s.Run(ctx, sql, args, db.EachRow(func(row db.Row) error {
		change := db.RowChange{Table: t, Before: candidates[number(string(row[0]))-1][2:]}
		if row[1] != nil {
			change.After = row[2:]
		}
		return each(change)
	}))
	return err
}
