package write

import (
	"context"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "synchronise", Title: "Synchronise after merge", Category: "Output", Writes: true, Rejects: true, UsesDeclarations: true,
		Doc: "Inserts, updates or deletes each row, as a field says. The operations on one key keep their order, and a row with any " +
			"other word only passes on. Unlike the delete step, it keeps nothing from which to undo.",
		Example: `
- csv_input: {file: changes.csv}
- synchronise: {connection: "sqlite:shop.db", table: customer, operation_field: change}`,
		New: func() engine.Step { return new(synchronise) },
	})
	kettle.RegisterStep("SynchronizeAfterMerge", "synchronise", func(m *kettle.Map) {
		dbstep.ReadLookup(m)
		readAssignments(m)
		m.Cosmetic("use_batch", "tablename_field")
		if m.On("tablename_in_field") {
			m.Set("table", "")
			m.Literal("table_field", "tablename_field")
		}
		m.Literal("operation_field", "operation_order_field")
		m.TextOr("insert_on", "order_insert", "")
		m.TextOr("update_on", "order_update", "")
		m.TextOr("delete_on", "order_delete", "")
		m.Flag("look_up", "perform_lookup")
	})
}

type synchronise struct {
	dbstep.Link
	Destination
	dbstep.Creating
	OperationField string              `setting:"required" role:"field" doc:"The field that says what to do."`
	InsertOn       string              `default:"new" doc:"Its value for an insert."`
	UpdateOn       string              `default:"changed" doc:"Its value for an update."`
	DeleteOn       string              `default:"deleted" doc:"Its value for a delete."`
	Keys           []dbstep.Criterion  `doc:"How to find a row. The default is the primary key."`
	Columns        []dbstep.Assignment `doc:"The columns to write, the keys' among them. The default is one for each other field, of the same name."`
	LookUp         bool                `doc:"Rejects an update or a delete whose key is not found, and skips an update that would change nothing."`
	dbstep.Committing

	layout             dbstep.Layout
	tables, operations func(*batch.Batch) (*batch.Strings, error)
}

func (s *synchronise) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	if s.tables, err = s.names(env, in); err != nil {
		return nil, err
	}
	if s.operations, err = dbstep.BindText(env, in, s.OperationField); err != nil {
		return nil, err
	}
	if s.Columns == nil {
		s.Columns = dbstep.EveryField(in, s.OperationField, s.TableField)
	}
	s.layout = dbstep.Layout{In: in, Keys: s.Keys, Values: s.Columns, Create: s.Create, NeedsKey: true}
	return in, s.layout.Check()
}

func (s *synchronise) open(table *db.Table) (*merger, *dbstep.Target, error) {
	p := policy{inserts: true, skipsLookup: !s.LookUp, missingCode: "SUYNC001", operation: s.operation}
	m, err := newMerger(&s.Link, table, s.layout, p)
	if err != nil {
		return nil, nil, err
	}
	m.AfterConvert = s.noteOperations
	return m, m.Target, nil
}

func (s *synchronise) operation(r *dbstep.Item) (db.Verb, bool) {
	switch r.Text {
	case s.InsertOn:
		return db.Inserts, true
	case s.UpdateOn:
		return db.Updates, true
	}
	return db.Deletes, r.Text == s.DeleteOn
}

func (s *synchronise) noteOperations(b *batch.Batch, items []dbstep.Item) error {
	words, err := s.operations(b)
	for row := 0; row < b.Len && err == nil; row++ {
		items[row].Text = words.Values[row]
		if words.Values[row] == "" {
			items[row].Fault = fmt.Errorf("field %q is empty, so it names no operation", s.OperationField)
		}
	}
	return err
}

func (s *synchronise) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.OpenForWriting(ctx, env, s.tableName(), s.Create)
}

func (s *synchronise) oneTable() mergeInto {
	return mergeInto{&s.Link, s.tableName(), s.layout, func(table *db.Table) (*merger, error) {
		m, _, err := s.open(table)
		return m, err
	}}
}

func (s *synchronise) Inspect(ctx context.Context) (_ value.Fields, err error) {
	if s.tables == nil {
		err = s.oneTable().inspect(ctx)
	}
	return nil, err
}

func (s *synchronise) Run(ctx context.Context, port *engine.Port) error {
	t := &dbstep.Task{ErrorCode: "SUYNC001", Commit: s.Commit, NeedsDetails: true}
	if s.tables == nil {
		return s.oneTable().run(ctx, port, t)
	}
	routeByTable(t, &routes[*merger]{Link: &s.Link, schema: s.Schema, layout: s.layout, names: s.tables, open: s.open},
		func(ctx context.Context, m *merger, items []dbstep.Item) error { return m.apply(ctx, items) })
	return s.RunTask(ctx, port, t)
}
