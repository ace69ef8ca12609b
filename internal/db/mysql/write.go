package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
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

func (s *session) Insert(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	if !t.NoRollback {
		return s.Load(ctx, t, columns, rows)
	}
	for done := 0; done < len(rows); {
		some := rows[done:][:db.FitRows(rows[done:], len(rows))]
		if long := slices.IndexFunc(some, isLong); long >= 0 {
			some = some[:max(long, 1)]
		}
		stored, err := s.insertCounting(ctx, t, columns, some)
		done += stored
		if err != nil {
			return &db.PartialError{Applied: done, Err: err}
		}
	}
	return nil
}

// insertCounting sends one statement, and returns how many of its rows the table has taken, even if it fails. The server
// does not tell that, so each row leaves its number in a variable while it is being written. The numbers go on from one
// statement to the next, so that none can be mistaken for that of an earlier row.
func (s *session) insertCounting(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) (int, error) {
	if len(rows) == 1 {
		if err := s.Load(ctx, t, columns, rows); err != nil {
			return 0, err
		}
		return 1, nil
	}
	first := s.rowsNumbered + 1
	sql := []byte("INSERT INTO " + t.SQL + " (" + db.NameList(columns) + ") VALUES ")
	for _, row := range rows {
		s.rowsNumbered++
		sql = append(sql, "(IF(@gooseneck_row := "...)
		sql = strconv.AppendInt(sql, s.rowsNumbered, 10)
		for i, cell := range row {
			sql = append(sql, ',')
			if cell == nil {
				sql = append(sql, "NULL"...)
			} else {
				sql = s.AppendLiteral(sql, &columns[i], cell)
			}
			if i == 0 {
				sql = append(sql, ",NULL)"...)
			}
		}
		sql = append(sql, "),"...)
	}
	failure := s.execute(ctx, string(sql[:len(sql)-1]))
	if failure == nil {
		return len(rows), nil
	}
	answer, err := db.Texts(ctx, s, "SELECT @gooseneck_row")
	if err != nil { // the connection is gone, and only what the server has confirmed is counted
		return 0, failure
	}
	reached, _ := strconv.ParseInt(answer[0][0], 10, 64) // it is null if no row was ever begun
	return int(max(0, reached-first)), failure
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
