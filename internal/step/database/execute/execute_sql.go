// Package execute holds the steps that run the user's own SQL statements and procedures.
package execute

import (
	"context"
	"errors"
	"slices"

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
		Type: "execute_sql", Title: "Execute SQL", Category: "Output", Writes: true, Rejects: true, SeedRow: true,
		Doc: "Runs a script once, before any step moves a row, and gives one row with the counts. With `each_row` it runs the " +
			"script for each incoming row instead. Each statement commits by itself. With no error hop, the rows of a single " +
			"INSERT, UPDATE or DELETE share transactions, and a failure still keeps exactly the rows before it.",
		Example: `
- csv_input: {file: payments.csv}
- execute_sql:
    connection: sqlite:shop.db
    each_row: true
    sql: update account set balance = balance + ? where id = ?
    parameters: [amount, account]`,
		New: func() engine.Step { return new(executeSQL) },
	})
	kettle.RegisterStep("ExecSQL", "execute_sql", func(m *kettle.Map) {
		m.Connection("connection")
		dbstep.ReadSQL(m, "replace_variables")
		m.Flag("one_statement", "single_statement")
		readCounts(m)
		m.Cosmetic("arguments", "set_params", "quoteString")
		if !m.On("execute_each_row") {
			return
		}
		m.Set("each_row", true)
		m.Literals("parameters", "arguments/argument", "name")
		if !m.On("set_params") && m.Has("arguments/argument") {
			m.Set("markers", map[bool]string{true: "quote", false: "paste"}[m.On("quoteString")])
		}
	})
}

type markerUse string

// Choices lists the ways to fill markers.
func (markerUse) Choices() []string { return []string{"bind", "quote", "paste"} }

type executeSQL struct {
	dbstep.Link
	SQL        string    `role:"sql" doc:"The statements, with semicolons between them."`
	EachRow    bool      `doc:"Runs them for each incoming row."`
	Parameters []string  `role:"field" doc:"The fields that fill the ? markers, in order."`
	Markers    markerUse `setting:"advanced" default:"bind" doc:"bind sends the fields as values. paste writes their text into the SQL, inside quotes too, and quote also puts quotes around a String. Both write nothing for a null."`
	Scripting

	arguments dbstep.Arguments
	texts     []func(*batch.Batch) (*batch.Strings, error)
	script    string
	once      dbstep.Details // the script and its counts, without each_row
}

func (s *executeSQL) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	if _, err := env.ExpandSQL(s.SQL, env.Database(s.Connection).Syntax()); err != nil {
		return nil, err
	}
	if !s.EachRow && s.Parameters != nil {
		return nil, errors.New("parameters needs each_row")
	} else if !s.EachRow {
		return s.withCounts(env.Conventions, nil), nil
	} else if err := env.Vars.MayRunData(); err != nil && s.Markers != "bind" {
		return nil, err
	}
	s.arguments, err = s.BindArguments(env, in, s.Parameters)
	s.texts = make([]func(*batch.Batch) (*batch.Strings, error), len(s.Parameters))
	for i := 0; i < len(s.texts) && err == nil; i++ {
		s.texts[i], err = dbstep.BindText(env, in, s.Parameters[i])
	}
	return s.withCounts(env.Conventions, in), err
}

// Traits implements engine.Describer.
func (s *executeSQL) Traits(*engine.Env) engine.Traits {
	return engine.Traits{ActsWithoutRows: !s.EachRow}
}

func (s *executeSQL) Open(ctx context.Context, env *engine.Env) error {
	if s.EachRow {
		s.JoinStatements(env)
	}
	if err := s.Link.Open(ctx, env); err != nil {
		return err
	}
	return s.WithConn(func() (err error) {
		if s.script, err = env.ExpandSQL(s.SQL, s.Conn.Traits().Syntax); err != nil {
			return err
		}
		if s.EachRow || !s.MayWrite() {
			return nil
		}
		s.once.Text = s.script
		_, err = s.scriptsOfRows(&s.Link).runSome(ctx, []dbstep.Item{{Details: &s.once}})
		return err
	})
}

func (s *executeSQL) Run(ctx context.Context, port *engine.Port) error {
	if !s.EachRow {
		out, _ := s.addCounts(batch.New(1), []dbstep.Item{{Details: &s.once}})
		return port.Emit(ctx, out)
	}
	var t *dbstep.Task
	err := s.WithConn(func() error {
		t = statementTask(&s.Link, "ExecSQL001", true)
		if s.Markers == "bind" {
			return s.bindMarkers(t)
		}
		return s.pasteMarkers(t)
	})
	if err != nil {
		return err
	}
	t.Output = s.addCounts
	return s.RunTask(ctx, port, t)
}

// boundStatement takes the arguments from first to end-1.
type boundStatement struct {
	sql, verb  string
	first, end int
}

// bindMarkers sets a task up to send each row's fields as the values of the markers.
func (s *executeSQL) bindMarkers(t *dbstep.Task) error {
	traits := s.Conn.Traits()
	total := 0
	eachTakesAll := true
	var statements []boundStatement
	for _, sql := range s.statements(s.script, traits) {
		statement := boundStatement{sql: sql, verb: traits.Syntax.Verb(sql), first: total}
		n := 0
		if s.Parameters != nil {
			statement.sql, n = traits.Syntax.ReplaceMarkers(sql, traits.Marker)
		}
		total += n
		eachTakesAll = eachTakesAll && n == len(s.Parameters)
		statement.end = total
		statements = append(statements, statement)
	}
	if eachTakesAll {
		for i := range statements {
			statements[i].first = 0
			statements[i].end = len(s.Parameters)
		}
	} else if total != len(s.Parameters) {
		return dbstep.MarkerCountError(total, len(s.Parameters))
	}
	t.Convert = s.arguments.Convert
	scripts := &rowScripts{Link: &s.Link, commandsOf: func(r *dbstep.Item) ([]db.Command, error) {
		commands := make([]db.Command, len(statements))
		for i, statement := range statements {
			commands[i] = db.Command{SQL: statement.sql, Args: r.Args[statement.first:statement.end]}
		}
		return commands, nil
	}}
	scripts.applyIn(t)
	// One plain statement can be sent for many rows in one transaction. Should it fail, the rows before are done again.
	isPlain := len(statements) == 1 && slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, statements[0].verb)
	if isPlain && s.Env.OnError == nil {
		t.Commit, t.Autocommit = purge.CommitRow, false
		if traits.NoRollbackTables { // its table may be one, and then no row may be done again
			t.CommitsBeforeBadRow = true
			return nil
		}
		t.NoRetry, t.NoSavepoints = false, false
		t.Apply = func(ctx context.Context, items []dbstep.Item) error { return s.runForAll(ctx, statements[0], items) }
	}
	return nil
}

// runForAll sends a statement for each item, without waiting for each where the dialect can do that.
func (s *executeSQL) runForAll(ctx context.Context, statement boundStatement, items []dbstep.Item) error {
	for i := range items {
		items[i].Counts = dbstep.VerbCounts{}
	}
	// Each row must meet the deferred constraints, as if it committed. A server is told so once, and SQLite is asked each time.
	commitsEach := s.PoolTx == nil
	if commitsEach {
		if err := s.Conn.CheckDeferred(ctx); err != nil {
			return err
		}
	}
	return dbstep.AsBadRow(s.Conn.RunEach(ctx, statement.sql, argumentLists(items), nil, func(changed int64) error {
		items[0].Counts.Add(statement.verb, changed)
		items = items[1:]
		if commitsEach && s.Conn.Config.IsFile() {
			return s.Conn.CheckDeferred(ctx)
		}
		return nil
	}))
}

// pasteMarkers sets a task up to write the text of each row's fields into the script.
func (s *executeSQL) pasteMarkers(t *dbstep.Task) error {
	syntax := s.Conn.Traits().Syntax
	script := newTemplate(s.script, syntax)
	if len(script.spans) > len(s.Parameters) {
		return dbstep.MarkerCountError(len(script.spans), len(s.Parameters))
	}
	quote := func(i int, text string) string {
		if s.Markers == "quote" && s.arguments.Refs[i].Field.Type == value.String {
			return syntax.Quote(text)
		}
		return text
	}
	t.Convert = func(_ context.Context, b *batch.Batch, items []dbstep.Item) (err error) {
		columns := make([]*batch.Strings, len(s.texts))
		texts := make([]string, len(s.texts))
		for i := 0; i < len(columns) && err == nil; i++ {
			columns[i], err = s.texts[i](b)
		}
		for row := 0; row < b.Len && err == nil; row++ {
			for i, column := range columns {
				texts[i] = s.arguments.Refs[i].Field.Trim.Apply(column.Values[row])
			}
			items[row].Text, items[row].Fault = script.fill(texts, quote)
		}
		return err
	}
	s.scriptsOfRows(&s.Link).applyIn(t)
	return nil
}
