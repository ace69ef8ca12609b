package postgres

import (
	"context"
	"strings"

	"gooseneck/internal/db"
)

const allColumnsSQL = `
SELECT c.relname, a.attname, coalesce(rn.nspname, ''), coalesce(root.relname, ''),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_class root ON c.relispartition AND root.oid = pg_partition_root(c.oid)
LEFT JOIN pg_namespace rn ON rn.oid = root.relnamespace
WHERE n.nspname = $1::name AND c.relkind IN ('r', 'p') ORDER BY c.relname, a.attnum`

func (s *session) AllColumns(ctx context.Context, schema string) ([]db.ListedColumn, error) {
	rows, err := db.Texts(ctx, s, allColumnsSQL, schema)
	columns := make([]db.ListedColumn, len(rows))
	for i, row := range rows {
		columns[i] = db.ListedColumn{
			Table: db.TableName{Schema: schema, Name: row[0]}, Name: row[1],
			PartOf: db.TableName{Schema: row[2], Name: row[3]}, Refers: row[4] == "t",
		}
	}
	return columns, err
}

// CanDefer holds only for NO ACTION. The server applies every other action at once, even if the key is deferrable.
func (s *session) CanDefer(ctx context.Context, key db.ForeignKey) (bool, error) {
	const sql = "SELECT 1 FROM pg_constraint WHERE conrelid = " + targetSQL + " AND conname = $3::name AND " +
		"condeferrable AND confdeltype = 'a'"
	rows, err := db.Texts(ctx, s, sql, key.Child.Schema, key.Child.Name, key.Name)
	return rows != nil, err
}

const partitionedTablesSQL = `
SELECT pn.nspname, part.relname, wn.nspname, whole.relname
FROM pg_class part JOIN pg_namespace pn ON pn.oid = part.relnamespace
JOIN pg_class whole ON whole.oid = pg_partition_root(part.oid) JOIN pg_namespace wn ON wn.oid = whole.relnamespace
WHERE part.relispartition AND part.relname IN `

func (s *session) PartitionedTables(ctx context.Context, tables []db.TableName) (map[db.TableName]db.TableName, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	var names []string
	for _, table := range tables {
		names = s.Literals(names, &db.Column{}, table.Name)
	}
	rows, err := db.Texts(ctx, s, partitionedTablesSQL+"("+strings.Join(names, ", ")+")")
	wholes := map[db.TableName]db.TableName{}
	for _, row := range rows {
		wholes[db.TableName{Schema: row[0], Name: row[1]}] = db.TableName{Schema: row[2], Name: row[3]}
	}
	return wholes, err
}

func (s *session) InPart(part *db.Table) string {
	var tables []string
	for _, name := range append([]db.TableName{part.TableName}, part.Parts...) {
		tables = append(tables, s.Literals(nil, &db.Column{}, s.Traits().QuoteName(name.Schema, name.Name))[0]+"::regclass")
	}
	return "tableoid IN (" + strings.Join(tables, ", ") + ")"
}
