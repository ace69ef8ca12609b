package postgres

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

// Insert uses COPY where it does what INSERT would. It takes no notice of rules, views or row security, and it puts
// off foreign keys and AFTER triggers until its end.
func (s *session) Insert(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	// One row is quicker by INSERT, but only an error of COPY names its column.
	if takesCopy(t) && (len(rows) > 1 || len(rows) == 1 && (!s.copiedOneRow || s.copyFailed)) {
		s.copiedOneRow = s.copiedOneRow || len(rows) == 1
		if packed := packCells(columns, rows); packed != nil {
			return s.copyPacked(ctx, binaryCopy(t, columns), packed)
		}
		return s.Load(ctx, t, columns, rows)
	}
	if len(rows) == 0 {
		return nil
	}
	return s.pipeline(ctx, insertSQL(t, columns), nil, rows, nil, func(int64) error { return nil })
}

func insertSQL(t *db.Table, columns []db.Column) string {
	markers := make([]string, len(columns))
	for i := range markers {
		markers[i] = marker(i)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)",
		t.BareSQL(), db.NameList(columns), strings.Join(markers, ", "))
}

// takesCopy reports whether COPY does to a table what one INSERT a row would.
func takesCopy(t *db.Table) bool { return !t.HasReactiveInserts() && !t.Filtered && len(t.RowID) > 0 }

func (s *session) RunEach(ctx context.Context, sql string, args [][]any, reader db.Reader, done func(int64) error) error {
	if len(args) < 2 {
		return s.Defaults.RunEach(ctx, sql, args, reader, done)
	}
	rows := make([]db.Row, len(args))
	types := make([]uint32, len(args[0]))
	for i, list := range args {
		rows[i] = make(db.Row, len(list))
		for j, arg := range list {
			text, argumentType := argument(arg)
			rows[i][j] = text
			types[j] = cmp.Or(argumentType, types[j])
		}
	}
	return s.pipeline(ctx, sql, types, rows, reader, done)
}

func (s *session) pipeline(ctx context.Context, sql string, types []uint32, args []db.Row, reader db.Reader, done func(int64) error) error {
	// The first run prepares the statement. Were that a round trip of its own, a pooler could change servers after it.
	var runs pgconn.Batch
	withSettings := s.lacksSettings()
	if withSettings {
		runs.ExecParams(s.currentSettings(), nil, nil, nil, nil)
	}
	runs.ExecParams(sql, args[0], types, nil, nil)
	for _, row := range args[1:] {
		runs.ExecPrepared("", row, nil, nil)
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	results := s.conn.ExecBatch(reading, &runs)
	if withSettings && results.NextResult() {
		_, _ = results.ResultReader().Close() // closing the results gives its error too
	}
	var failure error
	for failure == nil && results.NextResult() {
		result := results.ResultReader()
		failure = s.read(result, reader)
		if errors.Is(failure, db.ErrAbandon) {
			stop()
		}
		if tag, err := result.Close(); err == nil && failure == nil {
			failure = done(tag.RowsAffected())
		}
	}
	return cmp.Or(failure, s.wrapError(ctx, results.Close()))
}

// UpdateByKey joins the table to arrays. As in keyArray, their size is hidden where there is an index.
func (s *session) UpdateByKey(ctx context.Context, m db.Match, rest string, columns []db.Column, cells []db.Row) (bool, error) {
	var arrays, names, joins, sets []string
	var args []any
	hidesSize := m.IsIndexed() && probesOneIndex(m.Table, m.KeyColumns())
	given := func(column db.Column, operator, array string) string {
		name := fmt.Sprint("gooseneck_", len(args))
		cast := column.Cast
		if column.Unlisted {
			cast = "text"
		}
		source := fmt.Sprintf("%s::%s[]", marker(len(args)), cast)
		if hidesSize {
			source = "(SELECT " + source + ")"
		}
		arrays = append(arrays, source)
		names = append(names, name)
		args = append(args, array)
		return column.SQL + operator + name + "::" + column.Cast
	}
	for _, term := range m.Terms {
		if term.Condition == db.Equal {
			joins = append(joins, given(term.Column, term.Column.Equals(), arrayText(m.Keys, len(joins), term.Column.Kind)))
		}
	}
	for i, column := range columns {
		sets = append(sets, given(column, " = ", cellArray(cells, i)))
	}
	_, err := s.Run(ctx, fmt.Sprintf("UPDATE %s SET %s FROM unnest(%s) gooseneck_given(%s) WHERE %s%s", m.Table.SQL,
		strings.Join(sets, ", "), strings.Join(arrays, ", "), strings.Join(names, ", "), strings.Join(joins, " AND "), rest), args, nil)
	return true, err
}

func cellArray(rows []db.Row, column int) string {
	var text []byte
	for _, row := range rows {
		if row[column] == nil {
			text = append(text, ",NULL"...)
			continue
		}
		text = append(text, ',', '"')
		for _, c := range row[column] {
			if c == '"' || c == '\\' {
				text = append(text, '\\')
			}
			text = append(text, c)
		}
		text = append(text, '"')
	}
	return "{" + string(text[1:]) + "}"
}

func (s *session) Load(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	if t.Filtered { // COPY does not work under row security
		return db.InsertLiterals(ctx, s, t, columns, " OVERRIDING SYSTEM VALUE", rows, len(rows))
	}
	_, err := s.conn.CopyFrom(ctx, textData(rows), textCopy(t, columns))
	s.copyFailed = s.copyFailed || err != nil
	return s.wrapError(ctx, err)
}

func textCopy(t *db.Table, columns []db.Column) string {
	return fmt.Sprintf("COPY %s (%s) FROM STDIN", t.BareSQL(), db.NameList(columns))
}

func textData(rows []db.Row) *bytes.Reader {
	var data []byte
	for _, row := range rows {
		data = db.AppendLine(data, row)
	}
	return bytes.NewReader(data)
}
