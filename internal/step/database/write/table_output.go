// Package write holds the steps that insert, update and synchronise the rows of a table.
package write

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
		Type: "table_output", Title: "Table output", Category: "Output", Writes: true, Rejects: true, UsesDeclarations: true,
		Doc: "Inserts rows into a table, by COPY or many to a statement, and passes them on once they are committed.",
		Example: `
- csv_input: {file: customers.csv}
- table_output: {connection: "sqlite:shop.db", table: staging, truncate: true, commit: all}`,
		New: func() engine.Step { return new(tableOutput) },
	})
	kettle.RegisterStep("TableOutput", "table_output", readTableOutput)
}

func readTableOutput(m *kettle.Map) {
	m.Connection("connection")
	m.Identifier("schema", "schema")
	m.Cosmetic("table", "use_batch", "fields", "return_field", "tablename_field", "tablename_in_table",
		"partitioning_enabled", "partitioning_field", "partitioning_daily", "partitioning_monthly", "truncate")
	switch {
	case m.On("tablename_in_field"):
		m.Text("table_field", "tablename_field")
		m.Flag("store_table_field", "tablename_in_table")
	case m.On("partitioning_enabled"):
		m.Identifier("table", "table")
		m.TextOr("date_field", "partitioning_field", "?")
		m.Set("date_suffix", map[bool]string{true: "_yyyyMMdd", false: "_yyyyMM"}[m.On("partitioning_daily")])
	default:
		m.Identifier("table", "table")
		m.Flag("truncate", "truncate")
	}
	m.Int("commit", "commit", 0)
	if m.GetInt("commit", 1) <= 0 {
		m.Set("commit", "all")
	}
	// In batches, Kettle stops at an error whatever it was told.
	m.Set("ignore_errors", m.On("ignore_errors") && (!m.On("use_batch") || m.On("return_keys")))
	if m.On("return_keys") {
		m.Text("key_field", "return_field")
	}
	if m.On("specify_fields") {
		dbstep.ReadColumns(m, "columns", "fields/field", "column_name", "stream_name", func(*kettle.Map) {})
	}
}

// loadCommit is a commit size in which 0 is one transaction, as Kettle has it for this step alone.
type loadCommit struct{ purge.Commit }

// UnmarshalText reads a mode or a number.
func (c *loadCommit) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "0" {
		text = []byte("all")
	}
	return c.Commit.UnmarshalText(text)
}

// Stored is a column to fill.
type Stored struct {
	dbstep.Pair
	DateOnly bool `setting:"advanced" doc:"Drops the time of day."`
}

type tableOutput struct {
	dbstep.Link
	Destination
	dbstep.Creating
	Columns      []Stored   `doc:"The columns to fill. The default is one for each field, of the same name."`
	Truncate     bool       `doc:"Empties the table first, even if no row comes."`
	OnlyIfEmpty  bool       `setting:"advanced" doc:"Fails the run if the table has rows."`
	Commit       loadCommit `default:"auto" doc:"How many rows a transaction takes: a number, row, all (or 0), or auto, which is 10,000."`
	KeyField     string     `doc:"A field to add, with the number that the database gave the row."`
	IgnoreErrors bool       `setting:"advanced" doc:"Warns of rows that the database refuses and passes them on, where there is no error hop."`

	FullPrecision   bool   `setting:"advanced" doc:"Rounds no Number to its declared decimals, even if the connection has approximate_decimals."`
	StoreTableField bool   `setting:"advanced" doc:"Stores table_field too, where columns is left out."`
	DateField       string `setting:"advanced" role:"field" doc:"A date that adds a suffix to the table's name, for each row."`
	DateSuffix      string `setting:"advanced" default:"_yyyyMM" doc:"The mask of that suffix."`

	layout   dbstep.Layout
	handover *dbstep.Handover // nil unless the step before may offer its query
	tables   func(*batch.Batch) (*batch.Strings, error)

	// What a transfer has done before the other rows came by the hop.
	isEmptied   bool
	transferred int64
}

func (s *tableOutput) Bind(env *engine.Env, in value.Fields) (out value.Fields, err error) {
	s.tables, err = s.names(env, in)
	if err == nil && s.DateField != "" {
		s.tables, err = s.datedNames(env, in)
	}
	if err != nil {
		return nil, err
	}
	if s.Truncate && s.tables != nil {
		return nil, errors.New("truncate needs one table, not a table for each row")
	}
	if s.OnlyIfEmpty && (s.tables != nil || s.Truncate || env.Copies > 1) {
		return nil, errors.New("only_if_empty needs one table, one copy of the step, and no truncate")
	}
	if s.Create && s.KeyField != "" {
		return nil, errors.New("create makes no column that numbers rows, which key_field needs; make the table first")
	}
	s.layout = dbstep.Layout{In: in, FullPrecision: s.FullPrecision, Create: s.Create, KeyLater: s.isPlainLoad(env)}
	for _, c := range s.Columns {
		s.layout.Values = append(s.layout.Values, dbstep.Assignment{Pair: c.Pair, DateOnly: c.DateOnly})
	}
	if s.Columns == nil && s.StoreTableField {
		s.layout.Values = dbstep.EveryField(in)
	} else if s.Columns == nil {
		s.layout.Values = dbstep.EveryField(in, s.TableField)
	}
	if s.KeyField != "" {
		in = in.With(env.Conventions.NewField(s.KeyField, value.Integer))
	}
	return in, s.layout.Check()
}

func (s *tableOutput) datedNames(env *engine.Env, in value.Fields) (func(*batch.Batch) (*batch.Strings, error), error) {
	ref, err := env.Field(in, s.DateField)
	if err != nil {
		return nil, err
	} else if !ref.Field.Type.IsTime() || s.Table == "" {
		return nil, fmt.Errorf("date_field %q must be a Date or a Timestamp, and needs table", s.DateField)
	}
	ref.Field.Mask = "'" + strings.ReplaceAll(s.Table, "'", "''") + "'" + s.DateSuffix
	format, err := batch.NewFormatter(ref.Field, env.Conventions)
	return func(b *batch.Batch) (*batch.Strings, error) {
		dates, err := ref.Read(b)
		if err != nil {
			return nil, err
		}
		return format.Texts(dates), nil
	}, err
}

func (s *tableOutput) open(table *db.Table) (*dbstep.Target, *dbstep.Target, error) {
	t, err := s.NewTarget(table, s.layout)
	return t, t, err
}

func (s *tableOutput) Open(ctx context.Context, env *engine.Env) error {
	if s.IgnoreErrors || env.OnError != nil {
		s.JoinStatements(env)
	}
	if err := s.OpenForWriting(ctx, env, s.tableName(), s.Create); err != nil {
		return err
	}
	s.askForQuery(env)
	return nil
}

func (s *tableOutput) describe(ctx context.Context) (*dbstep.Target, error) {
	table, err := s.TableFor(ctx, s.tableName(), s.layout)
	if err != nil {
		return nil, err
	}
	return s.NewTarget(table, s.layout)
}

func (s *tableOutput) Inspect(ctx context.Context) (_ value.Fields, err error) {
	if s.tables == nil {
		err = s.InspectTable(ctx, s.tableName(), s.layout, func(table *db.Table) error {
			_, err := s.NewTarget(table, s.layout)
			return err
		})
	}
	return nil, err
}

func (s *tableOutput) Run(ctx context.Context, port *engine.Port) error {
	isDone, err := s.handover.Await(ctx, func(offer dbstep.Offer) (bool, error) { return s.transfer(ctx, port, offer) })
	if err == nil && !isDone {
		err = s.insertRows(ctx, port)
	}
	if err != nil {
		return err
	}
	return s.FinishTables(ctx)
}

func (s *tableOutput) insertRows(ctx context.Context, port *engine.Port) error {
	t := &dbstep.Task{ErrorCode: "TOP001", Commit: s.Commit.Commit, WriteOnly: true, IgnoresBadRows: s.IgnoreErrors}
	t.RowsBefore = s.transferred
	if s.KeyField != "" {
		t.Output = dbstep.AddNumbers
		t.NoRetry = s.IgnoreErrors || s.Env.OnError != nil // a retry would use up numbers, and so change the keys
	}
	if s.tables != nil {
		routeByTable(t, &routes[*dbstep.Target]{Link: &s.Link, schema: s.Schema, layout: s.layout, names: s.tables, open: s.open}, s.insert)
		return s.RunTask(ctx, port, t)
	}
	var to *dbstep.Target
	t.StartsWithoutRows = s.Create && len(s.layout.Values) > 0
	t.Start = func(ctx context.Context) (err error) {
		if to, err = s.describe(ctx); err != nil {
			return err
		}
		t.Convert = to.Convert
		t.WritesTo(to.Match.Table)
		if s.KeyField != "" {
			return nil
		}
		if s.Conn.Traits().LocatesBadRows && !t.NoRollback && len(to.Columns) > 0 {
			t.ApplyGood = func(ctx context.Context, items []dbstep.Item) error {
				return s.Conn.InsertGood(ctx, to.Match.Table, to.Columns, valuesOf(items), insertedUnlessRejected(items))
			}
		}
		packAhead(to, t)
		return nil
	}
	t.Apply = func(ctx context.Context, items []dbstep.Item) error { return s.insert(ctx, to, items) }
	if (s.Truncate || s.OnlyIfEmpty) && !s.isEmptied {
		t.StartsWithoutRows = true
		// TRUNCATE waits for any query on the table, which may be waiting for this step.
		t.SpoolsInput = s.Truncate && s.IsQueried() && !s.TakesTurns()
		t.First = func(ctx context.Context) error { return s.ensureEmpty(ctx, to.Match.Table) }
	}
	return s.RunTask(ctx, port, t)
}

// ensureEmpty does what truncate or only_if_empty asks for.
func (s *tableOutput) ensureEmpty(ctx context.Context, table *db.Table) error {
	if s.Truncate {
		return s.truncate(ctx, table)
	} else if !s.OnlyIfEmpty {
		return nil
	}
	hasRows, err := s.Conn.HasRows(ctx, table)
	if hasRows {
		return &purge.Refusal{Reason: "table " + table.String() + " has rows, and only_if_empty keeps it from being written"}
	}
	return err
}

func (s *tableOutput) truncate(ctx context.Context, table *db.Table) error {
	need := db.EmptyAndGoOn
	if s.PoolTx != nil {
		need = db.EmptyBesideReaders
	} else if s.Commit.Commit == purge.CommitAll {
		need = db.EmptyRevocably
	}
	if s.Env.Copies == 1 {
		return s.Conn.Empty(ctx, table.SQL, need)
	}
	// The first copy to arrive empties the table and commits that, while the others wait.
	type truncation string
	_, err := engine.Shared(s.Env, truncation(s.Env.Name), func() (bool, error) {
		if err := s.Conn.Empty(ctx, table.SQL, need); err != nil || s.PoolTx != nil {
			return false, err
		}
		return true, s.Conn.CommitAndBegin(ctx)
	})
	return err
}

func (s *tableOutput) insert(ctx context.Context, to *dbstep.Target, items []dbstep.Item) (err error) {
	if len(to.Columns) == 0 {
		return errors.New("the incoming rows have no field to insert")
	}
	rows := valuesOf(items)
	table := to.Match.Table
	var keys []int64
	if s.KeyField == "" {
		err = s.Conn.Insert(ctx, table, to.Columns, rows)
	} else {
		keys, err = s.Conn.InsertNumbered(ctx, table, to.Columns, rows, table.SerialColumn())
	}
	if err != nil {
		items = items[:db.AppliedBefore(err)]
	}
	for i := range items {
		items[i].Inserted = 1
	}
	for i, key := range keys {
		items[i].Number, items[i].Found = key, true
	}
	return err
}

func valuesOf(items []dbstep.Item) []db.Row {
	rows := make([]db.Row, len(items))
	for i := range items {
		rows[i] = items[i].Values
	}
	return rows
}

// insertedUnlessRejected counts all the items as inserted, and gives the function that takes that back for a bad one.
func insertedUnlessRejected(items []dbstep.Item) db.RejectRow {
	for i := range items {
		items[i].Inserted = 1
	}
	return func(place int, err error) { items[place].Reject(err) }
}
