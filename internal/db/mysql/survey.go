package mysql

import (
	"context"

	"gooseneck/internal/db"
)

// AllColumns joins its three lists itself, because MariaDB and MySQL 5.7 would read the catalogue again for each row.
func (s *session) AllColumns(ctx context.Context, schema string) ([]db.ListedColumn, error) {
	views, err := db.Texts(ctx, s, "SELECT table_name FROM information_schema.views WHERE table_schema = ?", schema)
	if err != nil {
		return nil, err
	}
	isView := map[string]bool{}
	for _, row := range views {
		isView[row[0]] = true
	}
	keys, err := db.Texts(ctx, s, `SELECT table_name, column_name FROM information_schema.key_column_usage
		WHERE table_schema = ? AND referenced_table_name IS NOT NULL`, schema)
	if err != nil {
		return nil, err
	}
	refers := map[[2]string]bool{}
	for _, row := range keys {
		refers[[2]string(row)] = true
	}
	rows, err := db.Texts(ctx, s, `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = ? ORDER BY CAST(table_name AS BINARY), ordinal_position`, schema)
	var columns []db.ListedColumn
	for _, row := range rows {
		if !isView[row[0]] {
			table := db.TableName{Schema: schema, Name: row[0]}
			columns = append(columns, db.ListedColumn{Table: table, Name: row[1], Refers: refers[[2]string(row)]})
		}
	}
	return columns, err
}
