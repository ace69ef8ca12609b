package database

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "table_exists", Title: "Table exists", Category: "Conditions", Harmless: true,
		Doc: "Succeeds if the database has a table or a view of that name.",
		Example: `
- table_exists: {connection: "sqlite:shop.db", table: customer}`,
		New: func() engine.Entry { return new(tableExists) },
	})
	engine.RegisterEntry(engine.EntrySpec{
		Type: "truncate", Title: "Truncate tables", Category: "Database",
		Doc: "Empties tables, one after the other, and stops at the first that fails. It cannot be undone.",
		Example: `
- truncate: {connection: "sqlite:shop.db", tables: [staging]}`,
		New: func() engine.Entry { return new(truncate) },
	})
	kettle.RegisterEntry("TABLE_EXISTS", "table_exists", func(m *kettle.Map) {
		m.SetNode("connection", m.ConnectionNode("connection"))
		readTable(m, "tablename")
		m.Set("exact_case", m.DatabaseType() == "POSTGRESQL" && !vars.HasReference(m.Get("tablename")))
	})
	kettle.RegisterEntry("TRUNCATE_TABLES", "truncate", func(m *kettle.Map) {
		m.SetNode("connection", m.ConnectionNode("connection"))
		m.Flag("from_rows", "arg_from_previous")
		if m.On("arg_from_previous") {
			m.Cosmetic("fields")
			return
		}
		m.List("tables", "fields/field", func(t *kettle.Map) { readTable(t, "name") })
	})
}

// TableRef names a table.
type TableRef struct {
	Schema string `doc:"The schema that holds the table. The default is the connection's."`
	Table  string `setting:"short" doc:"The table."`
}

func readTable(m *kettle.Map, tag string) {
	m.Identifier("schema", "schemaname")
	m.Identifier("table", tag)
}

var errNoTable = errors.New("no table is named")

// find returns the table's name as a statement must hold it.
func (t TableRef) find(ctx context.Context, conn *db.Conn) (string, error) {
	if t.Table == "" {
		return "", errNoTable
	}
	name, err := conn.FindTable(ctx, db.TableName{Schema: t.Schema, Name: t.Table})
	return conn.Traits().QuoteName(name.Schema, name.Name), err
}

type tableExists struct {
	Link
	TableRef
	ExactCase bool `setting:"advanced" doc:"Takes no table whose name differs in case."`
}

func (t *tableExists) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	return t.use(ctx, env, func(conn *db.Conn) (bool, error) {
		if t.Table == "" {
			return false, errNoTable
		}
		found, err := conn.FindTable(ctx, db.TableName{Schema: t.Schema, Name: t.Table})
		if _, missing := errors.AsType[*db.MissingTableError](err); missing {
			return false, nil
		}
		return !t.ExactCase || found.Name == t.Table || !strings.EqualFold(found.Name, t.Table), err
	})
}

type truncate struct {
	Link
	Tables   []TableRef `doc:"The tables to empty."`
	FromRows bool       `doc:"Also empties the table that each result row names in its first field, in the schema of its second."`
}

func (t *truncate) Execute(ctx context.Context, env *engine.Env, previous *engine.Outcome) (bool, error) {
	tables := slices.Clone(t.Tables)
	if t.FromRows {
		for row, err := range child.Each(previous.Rows, env.Conventions) {
			if err != nil {
				return false, err
			}
			texts := append(row.Texts(), "", "")
			tables = append(tables, TableRef{Table: texts[0], Schema: texts[1]})
		}
	}
	return t.use(ctx, env, func(conn *db.Conn) (bool, error) {
		for _, table := range tables {
			name, err := table.find(ctx, conn)
			if err != nil {
				return false, err
			}
			if err := conn.Empty(ctx, name, db.EmptyOutsideTransaction); err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
