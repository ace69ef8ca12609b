package sqlite

import (
	"cmp"
	"context"

	"gooseneck/internal/db"
)

func (s *session) AllColumns(ctx context.Context, schema string) ([]db.ListedColumn, error) {
	// The tables are listed first, since asking for the columns of a view or a virtual table can fail.
	rows, err := s.texts(ctx, `WITH t AS MATERIALIZED (SELECT name FROM pragma_table_list
			WHERE schema = ?1 AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\')
		SELECT t.name, c.name, EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name, ?1) k WHERE k."from" = c.name COLLATE NOCASE)
		FROM t, pragma_table_info(t.name, ?1) c ORDER BY t.name, c.cid`, cmp.Or(schema, "main"))
	columns := make([]db.ListedColumn, len(rows))
	for i, row := range rows {
		columns[i] = db.ListedColumn{Table: db.TableName{Schema: schema, Name: row[0]}, Name: row[1], Refers: row[2] == "1"}
	}
	return columns, err
}

// CanDefer does not depend on how a key is declared, since a pragma defers the checks of all keys. An action such as
// CASCADE is still applied at once.
func (*session) CanDefer(_ context.Context, key db.ForeignKey) (bool, error) {
	return key.OnDelete == db.Restrict, nil
}
