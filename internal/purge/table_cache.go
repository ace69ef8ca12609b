package purge

import (
	"context"
	"strings"

	"gooseneck/internal/db"
)

// tableCache reads each table's description once.
type tableCache struct {
	conn   *db.Conn
	schema string // the target table's
	finder db.Finder
	tables map[db.TableName]*db.Table
	aloneTables
}

// aloneTables holds the results of db.Table.Alone, since tables are told apart by their addresses.
type aloneTables map[db.TableName]*db.Table

func (a aloneTables) alone(table *db.Table) *db.Table {
	if table.Inheritance == nil {
		return table
	}
	if a[table.TableName] == nil {
		a[table.TableName] = table.Alone()
	}
	return a[table.TableName]
}

func newTableCache(conn *db.Conn, target *db.Table) *tableCache {
	tables := map[db.TableName]*db.Table{target.TableName: target}
	return &tableCache{conn: conn, schema: target.Schema, finder: conn.NewFinder(), tables: tables, aloneTables: aloneTables{}}
}

func (c *tableCache) examine(ctx context.Context, name db.TableName) (*db.Table, error) {
	if c.tables[name] == nil {
		table, err := c.conn.Examine(ctx, name)
		if err != nil {
			return nil, err
		}
		c.tables[name] = table
	}
	return c.tables[name], nil
}

// find takes a name from a rule. One with no schema is in the schema of the target table.
func (c *tableCache) find(ctx context.Context, given string) (*db.Table, error) {
	name, err := c.finder.Find(ctx, db.TableName{Schema: c.schema, Name: given})
	if is[*db.MissingTableError](err) && strings.Contains(given, ".") {
		name, err = c.finder.Find(ctx, db.TableName{Name: given})
	}
	if err != nil {
		return nil, err
	}
	return c.examine(ctx, name)
}
