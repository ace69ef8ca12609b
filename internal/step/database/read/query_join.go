package read

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "query_join", Title: "Query join", Category: "Lookup", Rejects: true, MakesEmpty: true,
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
	decoder   *db.Decoder // nil until the result's columns are known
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

func (s *queryJoin) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.Link.Open(ctx, env)
}

func (s *queryJoin) prepare() (err error) {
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

func (s *queryJoin) outgoing() value.Fields {
	return s.in.With(s.Env.Conventions.AllMasked(s.decoder.Fields)...)
}

func (s *queryJoin) Inspect(ctx context.Context) (value.Fields, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	} else if err := s.describe(ctx); err != nil {
		return nil, err
	}
	return s.outgoing(), nil
}

func (s *queryJoin) Run(ctx context.Context, port *engine.Port) error {
	j := &joiner{queryJoin: s, held: dbstep.NewHeldRows(s.Env.Budget)}
	defer j.held.Close()
	if err := s.WithConn(s.prepare); err != nil {
		return err
	}
	declare := sync.OnceValue(func() error {
		if err := s.WithConn(func() error { return s.describe(ctx) }); err != nil {
			return err
		}
		return port.Declare(s.outgoing())
	})
	for b, err := range port.In.Batches(ctx) {
		if err != nil {
			return err
		}
		if err := s.WithConn(func() error { return j.join(ctx, b) }); err != nil {
			return err
		}
		if err := declare(); err != nil {
			return err
		}
		if err := j.held.Send(ctx, port); err != nil {
			return err
		}
	}
	return declare()
}
