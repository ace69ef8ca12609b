package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/db"
)

func (s *session) Load(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	// OR ABORT overrides a table's own ON CONFLICT REPLACE, but also the OR REPLACE and OR IGNORE in its triggers.
	if t.AbortsOnConflict {
		return s.Insert(ctx, t, columns, rows)
	}
	return s.insert(ctx, "INSERT OR ABORT", t, columns, rows)
}

func (s *session) Insert(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	return s.insert(ctx, "INSERT", t, columns, rows)
}

func (s *session) insert(ctx context.Context, verb string, t *db.Table, columns []db.Column, rows []db.Row) error {
	sql := fmt.Sprintf("%s INTO %s (%s) VALUES (?%s)", verb, t.SQL, db.NameList(columns), strings.Repeat(", ?", len(columns)-1))
	return s.runForEachRow(ctx, sql, rows)
}

// UpdateByKey runs a prepared statement for each key, or without an index joins the table to the rows, to read it only once.
func (s *session) UpdateByKey(ctx context.Context, m db.Match, rest string, columns []db.Column, cells []db.Row) (bool, error) {
	hasSpellings := func(cell string) bool { return cell != "" && cell[0] == anyMark }
	if slices.ContainsFunc(m.Keys, func(key db.Key) bool { return slices.ContainsFunc(key, hasSpellings) }) {
		return false, nil
	}
	if !m.IsIndexed() {
		given, sets, where := db.JoinedUpdate(s, m, columns, cells)
		_, err := s.Run(ctx, "UPDATE "+m.Table.SQL+" SET "+sets+" FROM "+given+" WHERE "+where+rest, nil, nil)
		return true, err
	}
	var sets, tests []string
	for _, column := range columns {
		sets = append(sets, column.SQL+" = ?")
	}
	for _, term := range m.Terms {
		if term.Condition == db.Equal {
			tests = append(tests, term.Column.SQL+" = ?")
		}
	}
	rows := make([]db.Row, len(cells))
	for i, key := range m.Keys {
		rows[i] = slices.Concat(cells[i], key.Row())
	}
	sql := "UPDATE " + m.Table.SQL + " SET " + strings.Join(sets, ", ") + " WHERE " + strings.Join(tests, " AND ") + rest
	return true, s.runForEachRow(ctx, sql, rows)
}

// runForEachRow runs a statement for each row of cells.
func (s *session) runForEachRow(ctx context.Context, sql string, rows []db.Row) error {
	return s.prepare(ctx, sql, func(statement *sqlite3.Stmt) error {
		for _, row := range rows {
			for i, cell := range row {
				if err := bindCell(statement, i+1, cell); err != nil {
					return wrapError(ctx, err)
				}
			}
			if err := statement.Exec(); err != nil {
				return wrapError(ctx, err)
			}
		}
		return nil
	})
}
