package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/db"
)

// readAccess finds out what the user may lock and see.
func (s *session) readAccess(ctx context.Context, t *db.Table) error {
	denied, err := s.isDenied(ctx, "SELECT 1 FROM "+t.SQL+" FOR UPDATE")
	t.NoLocking = denied
	if err != nil {
		return err
	}
	// A user with no right on the whole database is not even told that a table is missing.
	denied, err = s.isDenied(ctx, "SELECT 1 FROM "+s.Traits().QuoteName(t.Schema, "gooseneck: no such table"))
	if denied {
		var server db.Server
		server, err = s.Identify(ctx)
		t.HiddenKeys = fmt.Sprintf("This user may see only some tables of %s. Rows that a foreign key of any other deletes or clears "+
			"are neither counted nor archived; GRANT SELECT ON %s.* TO %s; closes the gap.", t.Schema,
			s.Traits().QuoteName(t.Schema), server.User)
	}
	return err
}

func (s *session) May(ctx context.Context, t *db.Table, privilege db.Privilege) (bool, error) {
	first := t.Columns[max(0, slices.IndexFunc(t.Columns, func(c db.Column) bool { return !c.Generated }))].SQL
	denied, err := s.isDenied(ctx, map[db.Privilege]string{
		db.MaySelect: "SELECT * FROM " + t.SQL,
		db.MayInsert: "INSERT INTO " + t.SQL + " (" + first + ") VALUES (?)",
		db.MayUpdate: "UPDATE " + t.SQL + " SET " + first + " = ?",
		db.MayDelete: "DELETE FROM " + t.SQL,
	}[privilege])
	return !denied, err
}

// isDenied has the server prepare a statement, which unlike the grant tables takes roles into account.
func (s *session) isDenied(ctx context.Context, sql string) (bool, error) {
	const onDatabase, onTable, onColumn = 1044, 1142, 1143
	statement, err := s.conn.Prepare(sql)
	if server, answered := errors.AsType[*mysql.MySQLError](err); answered {
		return server.Number == onDatabase || server.Number == onTable || server.Number == onColumn, nil
	} else if err != nil {
		return false, wrapError(ctx, err)
	}
	return false, wrapError(ctx, statement.Close())
}
