package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// Load does without LOAD DATA LOCAL, which most servers forbid, and which skips or cuts a bad row rather than fail.
func (s *session) Load(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	for len(rows) > 0 {
		short := slices.IndexFunc(rows, isLong)
		if short < 0 {
			short = len(rows)
		}
		err := db.InsertLiterals(ctx, s, t, columns, "", rows[:short], short)
		if err == nil && short < len(rows) {
			err = s.insertLong(ctx, t, columns, rows[short])
		}
		if err != nil {
			return err
		}
		rows = rows[min(short+1, len(rows)):]
	}
	return nil
}

// longRow is the size from which a row's literals, which may be twice as long, could pass the smallest usual packet.
const longRow = 256 << 10

func isLong(row db.Row) bool {
	size := 0
	for _, cell := range row {
		size += len(cell)
	}
	return size >= longRow
}

// insertLong sends a row's long cells as arguments. Each may then be as long as max_allowed_packet.
func (s *session) insertLong(ctx context.Context, t *db.Table, columns []db.Column, row db.Row) error {
	var values []string
	var args []driver.NamedValue
	bind := func(cell []byte) string {
		args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: cell})
		return "?"
	}
	for i, cell := range row {
		switch c := &columns[i]; {
		case cell == nil:
			values = append(values, "NULL")
		case len(cell) < 256 || isMarked(c, cell):
			values = append(values, string(s.AppendLiteral(nil, c, cell)))
		default:
			values = append(values, bind(cell))
		}
	}
	sql := "INSERT INTO " + t.SQL + " (" + db.NameList(columns) + ") VALUES (" + strings.Join(values, ", ") + ")"
	return s.withExactInstants(ctx, sql, func() error { return s.executePrepared(ctx, sql, args) })
}

func (s *session) executePrepared(ctx context.Context, sql string, args []driver.NamedValue) error {
	statement, err := s.conn.Prepare(sql)
	if err != nil {
		return wrapError(ctx, err)
	}
	defer statement.Close()
	_, err = statement.(driver.StmtExecContext).ExecContext(ctx, args)
	return wrapError(ctx, err)
}

// UpdateByKey joins the table to the rows. Bits would turn into digits on the way.
func (s *session) UpdateByKey(ctx context.Context, m db.Match, rest string, columns []db.Column, cells []db.Row) (bool, error) {
	if slices.ContainsFunc(columns, func(c db.Column) bool { return strings.HasPrefix(c.Type, "bit") }) {
		return false, nil
	}
	// As numbers, the values of a column would be rounded to one type that all of them fit.
	values := slices.Clone(columns)
	for i, c := range values {
		if c.Kind == db.KindDecimal || c.Kind == db.KindFloat || c.Kind == db.KindFloat32 {
			values[i].Kind = db.KindText
		}
	}
	most := len(cells)
	order := "%[2]s STRAIGHT_JOIN %[1]s" // with no index, each statement reads the table, and only once
	if m.IsIndexed() {
		most, order = 1000, "%s STRAIGHT_JOIN %s"
	}
	if s.traits.ValuesRow == "" {
		most = db.MaxUnionRows
	}
	for keys := m.Keys; len(keys) > 0; {
		n := db.FitRows(cells, most)
		given, sets, where := db.JoinedUpdate(s, m.For(keys[:n]), values, cells[:n])
		if _, err := s.Run(ctx, "UPDATE "+fmt.Sprintf(order, given, m.Table.SQL)+" SET "+sets+" WHERE "+where+rest, nil, nil); err != nil {
			return true, err
		}
		keys, cells = keys[n:], cells[n:]
	}
	return true, nil
}
