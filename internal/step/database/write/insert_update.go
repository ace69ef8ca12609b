package write

import (
	"context"
	"errors"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "insert_update", Title: "Insert or update", Category: "Output", Writes: true, Rejects: true, UsesDeclarations: true,
		Doc: "Inserts each row whose key is not in the table, and updates the rows that have its key if a value differs. " +
			"It needs no unique index. Rows pass on once they are committed.",
		Example: `
- csv_input: {file: customers.csv}
- insert_update: {connection: "sqlite:shop.db", table: customer, keys: [id]}`,
		New: func() engine.Step { return new(insertUpdate) },
	})
	kettle.RegisterStep("InsertUpdate", "insert_update", func(m *kettle.Map) {
		dbstep.ReadLookup(m)
		readAssignments(m)
		m.Flag("insert_only", "update_bypassed")
	})
}

func readAssignments(m *kettle.Map) {
	dbstep.ReadColumns(m, "columns", "lookup/value", "name", "rename", func(v *kettle.Map) { v.NotFlag("insert_only", "update", true) })
	m.Int("commit", "commit", 0)
}

type insertUpdate struct {
	dbstep.Link
	dbstep.TableRef
	dbstep.Creating
	Keys       []dbstep.Criterion  `doc:"How to find a row. The default is the primary key."`
	Columns    []dbstep.Assignment `doc:"The columns to write, the keys' among them. The default is one for each field, of the same name."`
	InsertOnly bool                `doc:"Never updates."`
	Swaps      bool                `setting:"advanced" doc:"Lets rows swap the values of a unique index. A row whose value an earlier row needs gets a temporary one, until its own turn comes. It needs a pool."`
	dbstep.Committing

	layout dbstep.Layout
}

func (s *insertUpdate) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.Swaps && (s.Pool == "" || env.OnError != nil || env.Copies > 1) {
		return nil, errors.New("swaps needs a pool, one copy of the step and no error hop, or a temporary value could stay")
	}
	if s.Columns == nil {
		s.Columns = dbstep.EveryField(in)
	}
	for i := range s.Columns {
		s.Columns[i].InsertOnly = s.Columns[i].InsertOnly || s.InsertOnly
	}
	s.layout = dbstep.Layout{In: in, Keys: s.Keys, Values: s.Columns, Create: s.Create, NeedsKey: true, Swaps: s.Swaps}
	return in, s.layout.Check()
}

func (s *insertUpdate) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.OpenForWriting(ctx, env, s.TableName(), s.Create)
}

func (s *insertUpdate) merger(table *db.Table) (*merger, error) {
	return newMerger(&s.Link, table, s.layout, policy{inserts: true})
}

func (s *insertUpdate) Inspect(ctx context.Context) (value.Fields, error) {
	return nil, mergeInto{&s.Link, s.TableName(), s.layout, s.merger}.inspect(ctx)
}

func (s *insertUpdate) Run(ctx context.Context, port *engine.Port) error {
	return mergeInto{&s.Link, s.TableName(), s.layout, s.merger}.run(ctx, port, &dbstep.Task{ErrorCode: "ISU001", Commit: s.Commit})
}
