// Package database holds the entries that run SQL, and test or empty tables.
package database

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	_ "gooseneck/internal/db/all" // the dialects that these entries speak
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "sql", Title: "SQL", Category: "Database",
		Doc: "Runs a script. Each statement commits by itself, the first error ends the script, and the rows of queries " +
			"are dropped. Dollar quotes and the bodies of triggers and routines are kept whole.",
		Example: `
- sql:
    connection: sqlite:shop.db
    sql: |
      create table if not exists purged (id integer);
      delete from purged;`,
		New: func() engine.Entry { return new(script) },
	})
	kettle.RegisterEntry("SQL", "sql", func(m *kettle.Map) {
		m.SetNode("connection", m.ConnectionNode("connection"))
		m.Cosmetic("sql", "sqlfilename")
		switch {
		case m.On("sqlfromfile"):
			m.Text("file", "sqlfilename")
			m.NotFlag("verbatim", "useVariableSubstitution", false)
		case m.On("useVariableSubstitution"):
			m.Text("sql", "sql")
		default:
			m.Literal("sql", "sql")
		}
		m.Flag("one_statement", "sendOneStatement")
	})
}

// Link is the part of an entry's settings that reaches its database.
type Link struct {
	Connection string `setting:"required" role:"connection" doc:"The name of a connection, or a URL."`
}

// use runs work on a connection of its own.
func (l Link) use(ctx context.Context, env *engine.Env, work func(*db.Conn) (bool, error)) (bool, error) {
	conn, err := env.Connect(ctx, l.Connection)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	return work(conn)
}

type script struct {
	Link
	SQL          string `role:"sql" doc:"The statements, with semicolons between them."`
	File         string `role:"file" doc:"A file that holds them, in UTF-8, in place of sql."`
	Verbatim     bool   `setting:"advanced" doc:"Substitutes no variables in the file."`
	OneStatement bool   `setting:"advanced" doc:"Sends the script whole, without splitting it."`
}

func (s *script) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	text, err := s.text(ctx, env)
	if err != nil {
		return false, err
	}
	return s.use(ctx, env, func(conn *db.Conn) (bool, error) {
		syntax := conn.Traits().Syntax
		if !s.Verbatim {
			if text, err = env.ExpandSQL(text, syntax); err != nil {
				return false, err
			}
		}
		statements := syntax.Statements(text)
		if db.LeavesTransactionOpen(syntax, statements) {
			return false, errors.New("the script begins a transaction and never commits it, so its changes would be lost; add COMMIT")
		}
		if s.OneStatement && len(statements) > 0 {
			statements = syntax.Batches(text)
		}
		for i, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return false, fmt.Errorf("statement %d, %s: %w", i+1, value.Quote(env.Vars.Secrets.Mask(statement)), err)
			}
		}
		return true, nil
	})
}

func (s *script) text(ctx context.Context, env *engine.Env) (string, error) {
	if s.File == "" {
		return s.SQL, nil
	} else if s.SQL != "" {
		return "", errors.New("give either sql or a file, not both")
	}
	return env.Files.ReadScript(ctx, s.File)
}
