package read

import (
	"context"
	"errors"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "table_exists", Title: "Table exists", Category: "Lookup",
		Doc: "Tells whether the database has the table or view that each row names.",
		Example: `
- data_grid: {fields: [name], rows: [[customer], [orders]]}
- table_exists: {connection: "sqlite:shop.db", table_field: name, found_field: exists}`,
		New: func() engine.Step { return new(tableExists) },
	})
	kettle.RegisterStep("TableExists", "table_exists", func(m *kettle.Map) {
		m.Connection("connection")
		m.Identifier("schema", "schemaname")
		m.Literal("table_field", "tablenamefield")
		m.Literal("found_field", "resultfieldname")
	})
}

type tableExists struct {
	dbstep.Link
	Schema     string `doc:"The schema to look in. The default is the connection's."`
	TableField string `setting:"required" role:"field" doc:"The field that names the table."`
	FoundField string `setting:"required" doc:"The Boolean field to add."`

	names func(*batch.Batch) (*batch.Strings, error)
}

func (s *tableExists) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	s.names, err = dbstep.BindText(env, in, s.TableField)
	return in.With(value.NewField(s.FoundField, value.Boolean)), err
}

func (s *tableExists) Run(ctx context.Context, port *engine.Port) error {
	return s.AddColumn(ctx, port, func(b *batch.Batch) (batch.Column, error) {
		names, err := s.names(b)
		if err != nil {
			return nil, err
		}
		finder := s.Conn.NewFinder() // for one batch, since the steps before may be making tables
		found := batch.Of(make([]bool, b.Len)...)
		known := map[string]bool{"": false}
		for row, name := range names.Values {
			if _, asked := known[name]; !asked {
				_, err := finder.Find(ctx, db.TableName{Schema: s.Schema, Name: name})
				if _, missing := errors.AsType[*db.MissingTableError](err); err != nil && !missing {
					return nil, b.Locate(row, err)
				}
				known[name] = err == nil
			}
			found.Values[row] = known[name]
		}
		return found, nil
	})
}
