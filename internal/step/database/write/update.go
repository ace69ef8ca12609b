package write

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
		Type: "update", Title: "Update", Category: "Output", Writes: true, Rejects: true,
		Doc: "Updates the rows that have each row's key, if a value differs. A row whose key is not found is rejected.",
		Example: `
- csv_input: {file: addresses.csv}
- update: {connection: "sqlite:shop.db", table: customer, keys: [id], columns: [email]}`,
		New: func() engine.Step { return new(update) },
	})
	kettle.RegisterStep("Update", "update", func(m *kettle.Map) {
		dbstep.ReadLookup(m)
		dbstep.ReadColumns(m, "columns", "lookup/value", "name", "rename", func(*kettle.Map) {})
		m.Int("commit", "commit", 0)
		m.Flag("ignore_missing", "error_ignored")
		m.Literal("found_field", "ignore_flag_field")
		m.Flag("skip_lookup", "skip_lookup")
		m.Cosmetic("use_batch")
	})
}

type update struct {
	dbstep.Link
	dbstep.TableRef
	Keys          []dbstep.Criterion `doc:"How to find a row. The default is the primary key."`
	Columns       []dbstep.Pair      `setting:"required" doc:"The columns to write."`
	IgnoreMissing bool               `doc:"Passes on a row whose key is not found."`
	FoundField    string             `doc:"A Boolean field to add, which tells whether the key was found."`
	SkipLookup    bool               `setting:"advanced" doc:"Updates without looking first. Every row then counts as found, and as an update."`
	dbstep.Committing

	layout dbstep.Layout
}

func (s *update) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) {
	if len(s.Columns) == 0 {
		return nil, errors.New("columns is empty, so there is nothing to update")
	}
	s.layout = dbstep.Layout{In: in, Keys: s.Keys, Values: dbstep.Assignments(s.Columns)}
	if s.FoundField != "" {
		in = in.With(value.NewField(s.FoundField, value.Boolean))
	}
	return in, s.layout.Check()
}

func (s *update) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.Link.Open(ctx, env)
}

func (s *update) oneTable() mergeInto {
	p := policy{skipsLookup: s.SkipLookup, missingCode: "UPD001"}
	if s.IgnoreMissing {
		p.missingCode = ""
	}
	bind := func(table *db.Table) (*merger, error) { return newMerger(&s.Link, table, s.layout, p) }
	return mergeInto{&s.Link, s.TableName(), s.layout, bind}
}

func (s *update) Inspect(ctx context.Context) (value.Fields, error) {
	return nil, s.oneTable().inspect(ctx)
}

func (s *update) Run(ctx context.Context, port *engine.Port) error {
	t := &dbstep.Task{ErrorCode: "UPD001", Commit: s.Commit}
	if s.FoundField != "" {
		t.Output = foundFlags
	}
	return s.oneTable().run(ctx, port, t)
}

// foundFlags gives the column that tells whose keys were found.
func foundFlags(b *batch.Batch, items []dbstep.Item) (*batch.Batch, error) {
	found := batch.Of(make([]bool, len(items))...)
	for row := range items {
		found.Values[row] = items[row].Found
	}
	return b.Append(found), nil
}
