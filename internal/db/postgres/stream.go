package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

// Stream names its statements, since they take turns. It drops them again, for the sake of a pooler between the two ends.
func (s *session) Stream(ctx context.Context, changes []db.Change, look *db.Search, seen func(int, []db.Row) error) (err error) {
	const lookName = "gooseneck_look"
	var runs pgconn.Batch
	var looks []int // for each run, the change that it looks ahead of, or -1
	statements, names := map[string]string{}, map[*db.Statement]string{}
	if look != nil {
		statements[lookName] = "SELECT " + db.NameList(look.Columns) + " FROM " + look.Table.SQL + whereEqual(look.Match, 0)
	}
	for i, change := range changes {
		if look != nil {
			runs.ExecPrepared(lookName, change.Key, nil, nil)
			looks = append(looks, i)
		}
		statement, args := change.Statement, change.Cells
		if statement == nil {
			continue
		}
		if names[statement] == "" {
			names[statement] = fmt.Sprint("gooseneck_change", len(names))
			statements[names[statement]] = statementSQL(statement)
		}
		if statement.Verb != db.Inserts {
			args = slices.Concat(change.Cells[:len(statement.Columns)], change.Key)
		}
		runs.ExecPrepared(names[statement], args, nil, nil)
		looks = append(looks, -1)
	}
	for name, sql := range statements {
		if _, err := s.conn.Prepare(ctx, name, sql, nil); err != nil {
			return s.wrapError(ctx, err)
		}
		defer func() { err = cmp.Or(err, s.wrapError(ctx, s.conn.Deallocate(ctx, name))) }()
	}
	results := s.conn.ExecBatch(ctx, &runs)
	for ; err == nil && results.NextResult(); looks = looks[1:] {
		if result := results.ResultReader().Read(); result.Err == nil && looks[0] >= 0 {
			rows := make([]db.Row, len(result.Rows))
			for i, row := range result.Rows {
				rows[i] = row
			}
			err = seen(looks[0], rows)
		}
	}
	return cmp.Or(err, s.wrapError(ctx, results.Close()))
}

// statementSQL gives the SQL whose arguments are a change's cells, and then its key.
func statementSQL(statement *db.Statement) string {
	switch statement.Verb {
	case db.Inserts:
		return insertSQL(statement.Table, statement.Columns)
	case db.Deletes:
		return "DELETE FROM " + statement.Table.SQL + whereEqual(statement.Match, 0)
	}
	sets := make([]string, len(statement.Columns))
	for i, column := range statement.Columns {
		sets[i] = column.SQL + " = " + marker(i)
	}
	return "UPDATE " + statement.Table.SQL + " SET " + strings.Join(sets, ", ") + whereEqual(statement.Match, len(sets))
}

func whereEqual(m db.Match, firstMarker int) string {
	tests := make([]string, len(m.Terms))
	for i, term := range m.Terms {
		tests[i] = term.Column.SQL + term.Column.Equals() + marker(firstMarker+i) + "::" + term.Column.Cast
	}
	return " WHERE " + strings.Join(tests, " AND ")
}
