package execute

import (
	"cmp"
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/purge"
)

func init() {
	engine.Register(engine.Spec{
		Type: "execute_sql_field", Title: "Execute SQL from a field", Category: "Output", Writes: true, Rejects: true,
		Doc: "Runs the script that each row holds, as it is.",
		Example: `
- data_grid: {fields: [script], rows: [[analyze customer]]}
- execute_sql_field: {connection: "sqlite:shop.db", field: script}`,
		New: func() engine.Step { return new(executeSQLField) },
	})
	kettle.RegisterStep("ExecSQLRow", "execute_sql_field", func(m *kettle.Map) {
		m.Connection("connection")
		m.Literal("field", "sql_field")
		m.Flag("is_file", "sqlFromfile")
		m.FlagOr("one_statement", "sendOneStatement", true)
		m.Set("commit", max(1, m.GetInt("commit", 1)))
		readCounts(m)
	})
}

type executeSQLField struct {
	dbstep.Link
	Field  string       `setting:"required" role:"field" doc:"The field that holds the script."`
	IsFile bool         `doc:"The field names a file that holds the script, in UTF-8."`
	Commit purge.Commit `default:"row" doc:"How many rows a transaction takes: a number, all, or row, with which each statement commits by itself."`
	Scripting

	scripts func(*batch.Batch) (*batch.Strings, error)
}

func (s *executeSQLField) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	s.scripts, err = dbstep.BindText(env, in, s.Field)
	return s.withCounts(env.Conventions, in), cmp.Or(err, env.Vars.MayRunData())
}

func (s *executeSQLField) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.Link.Open(ctx, env)
}

func (s *executeSQLField) Run(ctx context.Context, port *engine.Port) error {
	t := statementTask(&s.Link, "ExecSQLRow001", s.Commit == purge.CommitRow)
	t.Commit, t.Output = s.Commit, s.addCounts
	t.Convert = func(_ context.Context, b *batch.Batch, items []dbstep.Item) error {
		scripts, err := s.scripts(b)
		for row := 0; row < b.Len && err == nil; row++ {
			items[row].Text = scripts.Values[row]
		}
		return err
	}
	scripts := s.scriptsOfRows(&s.Link)
	if s.IsFile {
		scripts.oneByOne = true // a script may write the next one's file
		scripts.commandsOf = func(r *dbstep.Item) ([]db.Command, error) {
			script, err := s.Env.Files.ReadScript(ctx, r.Text)
			if err != nil {
				return nil, &db.Error{Class: db.BadRow, Message: err.Error()}
			}
			return s.commands(&s.Link, script), nil
		}
	}
	scripts.applyIn(t)
	return s.RunTask(ctx, port, t)
}
