package read

import (
	"cmp"
	"context"
	"errors"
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
		Type: "query_join", Title: "Query join", Category: "Lookup", Rejects: true,
		Doc: "Runs a query for each row, and repeats the row for each row of the result, with its columns added. " +
			"For equal keys and one table, `table_lookup` is much faster.",
		Example: `
- csv_input: {file: customers.csv}
- query_join:
    connection: sqlite:shop.db
    sql: select total from orders where customer = ? order by total desc
    parameters: [id]
    limit: 3`,
		New: func() engine.Step { return new(queryJoin) },
	})
	read := func(m *kettle.Map) {
		m.Connection("connection")
		dbstep.ReadSQL(m, "replace_vars")
		m.Flag("outer", "outer_join")
		m.Int("limit", "rowlimit", 0)
	}
	kettle.RegisterStep("DBJoin", "query_join", func(m *kettle.Map) {
		read(m)
		m.Literals("parameters", "parameter/field", "name")
		m.Cosmetic("parameter/field/type")
	})
	kettle.RegisterStep("DynamicSQLRow", "query_join", func(m *kettle.Map) {
		read(m)
		m.TextOr("sql_field", "sql_fieldname", "?")
		m.Flag("expand_field", "replace_vars")
		m.Flag("only_on_change", "query_only_on_change")
	})
}

type queryJoin struct {
	dbstep.Link
	SQL          string   `setting:"required" role:"sql" doc:"The query. With sql_field, a pattern that is not run, but gives the names and types of the columns."`
	Parameters   []string `role:"field" doc:"The fields that fill its ? markers, in order."`
	Outer        bool     `doc:"Keeps a row whose query gives nothing, with nulls."`
	Limit        int      `doc:"The most rows to take from each run of the query. 0 is no limit."`
	SQLField     string   `setting:"advanced" role:"field" doc:"The field that holds each row's own query."`
	ExpandField  bool     `setting:"advanced" doc:"Substitutes variables in that query."`
	OnlyOnChange bool     `setting:"advanced" doc:"Takes the last result again while that query stays the same."`

	in        value.Fields
	arguments dbstep.Arguments
	queries   func(*batch.Batch) (*batch.Strings, error)
	query     string
	decoder   *db.Decoder
	held      dbstep.HeldRows

	// The batch that is being joined, the row whose result is being read, and how much of that has come.
	batch      *batch.Batch
	row, taken int
	lefts      []int
	rights     []db.Row
	mismatch   error // why the result that is being read does not fit the pattern

	lastQuery  string
	lastResult []db.Row
}

func (s *queryJoin) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	if _, err := env.ExpandSQL(s.SQL, env.Database(s.Connection).Syntax()); err != nil {
		return nil, err
	}
	s.in = in
	switch {
	case s.SQLField == "":
		s.arguments, err = s.BindArguments(env, in, s.Parameters)
	case s.Parameters != nil:
		err = errors.New("give either parameters or sql_field")
	case env.Vars.MayRunData() != nil:
		err = env.Vars.MayRunData()
	default:
		s.queries, err = dbstep.BindText(env, in, s.SQLField)
	}
	return nil, cmp.Or(err, engine.ErrFieldsAtRunTime)
}

func (s *queryJoin) prepare(ctx context.Context) (err error) {
	traits := s.Conn.Traits()
	markers := 0
	if s.query, err = s.Env.ExpandSQL(s.SQL, traits.Syntax); err != nil {
		return err
	}
	if s.Parameters != nil {
		s.query, markers = traits.Syntax.ReplaceMarkers(s.query, traits.Marker)
	}
	if markers != len(s.Parameters) {
		return dbstep.MarkerCountError(markers, len(s.Parameters))
	}
	return nil
}

// describe learns the columns without running the query, unless a result has told them.
func (s *queryJoin) describe(ctx context.Context) error {
	if s.decoder != nil {
		return nil
	}
	columns, err := s.Conn.Shape(ctx, s.query, len(s.Parameters))
	if err == nil {
		s.decoder, err = db.NewDecoder(columns)
	}
	return err
}

func (s *queryJoin) Inspect(ctx context.Context) (value.Fields, error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	} else if err := s.describe(ctx); err != nil {
		return nil, err
	}
	return s.in.With(s.decoder.Fields...), nil
}

func (s *queryJoin) Run(ctx context.Context, port *engine.Port) error {
	s.held = dbstep.NewHeldRows(s.Env.Budget)
	defer s.held.Close()
	if err := s.WithConn(func() error { return s.prepare(ctx) }); err != nil {
		return err
	}
	declared := false
	declare := func() error {
		if declared {
			return nil
		} else if err := s.WithConn(func() error { return s.describe(ctx) }); err != nil {
			return err
		}
		declared = true
		return port.Declare(s.in.With(s.decoder.Fields...))
	}
	for b, err := range port.In.Batches(ctx) {
		if err == nil {
			err = s.WithConn(func() error { return s.join(ctx, b) })
		}
		if err == nil {
			err = declare()
		}
		if err == nil {
			err = s.held.Send(ctx, port)
		}
		if err != nil {
			return err
		}
	}
	return declare()
}

func (s *queryJoin) join(ctx context.Context, b *batch.Batch) error {
	run, code, err := s.runner(ctx, b)
	if err != nil {
		return err
	}
	var rejections []engine.Rejection
	for s.batch, s.row = b, 0; s.row < b.Len; {
		if s.Env.OnError != nil && s.PoolTx != nil {
			err = s.Conn.Try(ctx, func() error { return dbstep.AsBadRow(run()) })
		} else {
			err = dbstep.AsBadRow(run())
		}
		if db.ClassOf(err) == db.BadRow && s.Env.OnError != nil {
			kept := len(s.lefts) - s.taken
			rejections = append(rejections, engine.Rejection{Row: s.row, Message: err.Error(), Code: code})
			s.lefts = s.lefts[:kept]
			s.rights = s.rights[:kept]
			s.row++
			s.taken = 0
			s.lastQuery = ""
		} else if err != nil {
			return b.Locate(min(s.row, b.Len-1), err)
		}
	}
	return cmp.Or(s.describe(ctx), s.flush(), s.held.Add(batch.New(0), b, rejections))
}

// runner gives the function that runs the query of the next row, or of all that are left.
func (s *queryJoin) runner(ctx context.Context, b *batch.Batch) (run func() error, code string, err error) {
	if s.queries == nil {
		lists, err := s.arguments.Lists(b)
		return func() error {
			some := lists[s.row:]
			if s.Env.OnError != nil { // a failure must not undo what the queries before it did
				some = some[:1]
			}
			return s.Conn.RunEach(ctx, s.query, some, s, s.next)
		}, "DBJOIN001", err
	}
	queries, err := s.queries(b)
	return func() error { return s.runFromField(ctx, queries.Values[s.row]) }, "DynamicSQLRow001", cmp.Or(err, s.describe(ctx))
}

func (s *queryJoin) runFromField(ctx context.Context, query string) (err error) {
	if s.ExpandField {
		if query, err = s.Env.ExpandSQL(query, s.Conn.Traits().Syntax); err != nil {
			return &db.Error{Message: err.Error()}
		}
	}
	if query == "" {
		return &db.Error{Message: fmt.Sprintf("field %q holds no query", s.SQLField)}
	}
	if s.OnlyOnChange && query == s.lastQuery {
		for i := 0; i < len(s.lastResult) && err == nil; i++ {
			err = s.add(s.lastResult[i])
		}
	} else {
		s.lastQuery, s.lastResult = query, nil
		_, err = s.Conn.Run(ctx, query, nil, s)
	}
	if err != nil {
		return err
	}
	return s.next(0)
}

// Columns implements db.Reader.
func (s *queryJoin) Columns(describe func() []db.ResultColumn) (err error) {
	if s.decoder == nil {
		s.decoder, err = db.NewDecoder(describe())
	} else if s.queries != nil {
		s.mismatch = checkPattern(describe(), s.decoder.Fields)
	}
	return err
}

// ReadsValues implements db.ValueReader.
func (*queryJoin) ReadsValues() {}

func checkPattern(columns []db.ResultColumn, pattern value.Fields) error {
	if len(columns) != len(pattern) {
		return &db.Error{Message: fmt.Sprintf("the query has %d columns, and the pattern in sql has %d", len(columns), len(pattern))}
	}
	for i, f := range pattern {
		given := columns[i].Type
		if given != f.Type && f.Type != value.String && (!given.IsNumeric() || f.Type != value.BigNumber && f.Type != value.Number) {
			return &db.Error{Message: fmt.Sprintf("the query's column %d is a %s, and the pattern's %s is a %s", i+1, given, f.Name, f.Type)}
		}
	}
	return nil
}

// Row implements db.Reader.
func (s *queryJoin) Row(row db.Row) error {
	if s.mismatch != nil || s.Limit > 0 && s.taken >= s.Limit {
		return s.mismatch
	}
	row = row.Clone()
	if s.OnlyOnChange {
		s.lastResult = append(s.lastResult, row)
	}
	s.Env.Input.Add(1)
	return s.add(row)
}

func (s *queryJoin) add(right db.Row) error {
	s.lefts = append(s.lefts, s.row)
	s.rights = append(s.rights, right)
	s.taken = s.taken + 1
	if s.Env.OnError != nil { // the query may yet fail, and then none of its rows may have gone on
		return nil
	}
	return s.flushIfFull()
}

func (s *queryJoin) flushIfFull() error {
	if len(s.lefts) < s.Env.BatchRows {
		return nil
	}
	return s.flush()
}

// next ends one row's result.
func (s *queryJoin) next(int64) (err error) {
	if s.taken == 0 && s.Outer {
		err = s.add(nil)
	}
	s.row, s.taken = s.row+1, 0
	return cmp.Or(err, s.flushIfFull())
}

func (s *queryJoin) flush() error {
	if len(s.lefts) == 0 || s.decoder == nil {
		return nil
	}
	columns, err := s.decoder.Decode(s.rights)
	if err == nil {
		err = s.held.Add(s.batch.Take(s.lefts).Append(columns...), nil, nil)
	}
	s.lefts, s.rights = s.lefts[:0], s.rights[:0]
	return err
}
