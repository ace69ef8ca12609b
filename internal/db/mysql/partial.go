package mysql

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"gooseneck/internal/db"
)

// When an INSERT of many rows fails on a table that cannot roll back, the rows before the bad one stay, and the server
// does not say how many they are. So a counter is read before the INSERT, and again if it fails.

func (s *session) Insert(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	if !t.NoRollback || len(rows) < 2 {
		return s.Load(ctx, t, columns, rows)
	}
	before, unknown := s.insertCounter(ctx, t)
	failure := s.Load(ctx, t, columns, rows)
	if failure == nil || unknown != nil {
		return failure
	}
	after, unknown := s.insertCounter(ctx, t)
	if unknown != nil { // the connection is gone, and only what the server has confirmed is counted
		return failure
	}
	stored := after - before
	if !t.Triggered {
		stored = s.rowsOfWrites(ctx, t, stored, failure)
	}
	return &db.PartialError{Applied: max(0, min(stored, len(rows))), Err: failure}
}

// insertCounter reads how many rows the session has handed to storage engines. Triggers would add theirs to that, so
// for a table that has any it counts the table's rows, which these engines know without reading them.
func (s *session) insertCounter(ctx context.Context, t *db.Table) (int, error) {
	sql := "SHOW SESSION STATUS LIKE 'Handler_write'"
	if t.Triggered {
		sql = "SELECT 'rows', count(*) FROM " + t.SQL
	}
	rows, err := db.Texts(ctx, s, sql)
	if err != nil {
		return 0, err
	}
	if len(rows) == 0 {
		return 0, errors.New("the server does not count its writes")
	}
	return strconv.Atoi(rows[0][1])
}

// refusedByEngine are the errors that come after a row has been counted as a write: a duplicate key, or a full table or disk.
var refusedByEngine = []int{1021, 1022, 1030, 1062, 1114, 1169, 1586}

// rowsOfWrites gives the number of rows that a failed INSERT has stored, from the number of its writes.
func (s *session) rowsOfWrites(ctx context.Context, t *db.Table, writes int, failure error) int {
	partitioned, _ := db.Texts(ctx, s, `SELECT 1 FROM information_schema.tables
		WHERE table_schema = ? AND table_name = ? AND create_options LIKE '%partitioned%'`, t.Schema, t.Name) // the failure is what matters
	if partitioned != nil { // each row is a write to the table, and another to its partition
		writes /= 2
	}
	if e, ok := errors.AsType[*db.Error](failure); ok && slices.Contains(refusedByEngine, e.Number) {
		writes--
	}
	return writes
}
