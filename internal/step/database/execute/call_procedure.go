package execute

import (
	"context"
	"fmt"
	"slices"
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
		Type: "call_procedure", Title: "Call a procedure", Category: "Lookup", Writes: true, Rejects: true, SeedRow: true,
		Doc: "Calls a stored procedure or function for each row, or once if nothing leads to the step. " +
			"The result and then the out arguments are added as fields, and an inout argument replaces its field.",
		Example: `
- csv_input: {file: orders.csv}
- call_procedure:
    connection: postgres://localhost/shop
    procedure: shipping_cost
    arguments: [country, weight]
    result: {name: cost, type: BigNumber}`,
		New: func() engine.Step { return new(callProcedure) },
	})
	kettle.RegisterStep("DBProc", "call_procedure", func(m *kettle.Map) {
		m.Connection("connection")
		m.Text("procedure", "procedure")
		m.List("arguments", "lookup/arg", func(a *kettle.Map) {
			a.Literal("name", "name")
			a.Enum("direction", "direction", map[string]string{"": "in", "IN": "in", "OUT": "out", "INOUT": "inout"})
			a.Cosmetic("type")
			if !strings.EqualFold(a.Get("direction"), "IN") {
				a.Type("type", "type")
			}
		})
		m.Cosmetic("result")
		if m.Get("result/name") != "" {
			m.Object("result", func(r *kettle.Map) {
				r.Literal("name", "result/name")
				r.Type("type", "result/type")
			})
		}
		m.NotFlag("one_transaction", "auto_commit", true)
	})
}

// Returned is a value that a call gives back.
type Returned struct {
	Name string     `setting:"required,short" doc:"The field."`
	Type value.Type `default:"String" doc:"The type of the value that comes back."`
}

// Argument is an argument of a call.
type Argument struct {
	Returned
	Direction db.Direction `default:"in" doc:"Whether the value goes to the procedure, comes back, or both."`
}

type callProcedure struct {
	dbstep.Link
	Procedure      string     `setting:"required" role:"sql" doc:"The procedure or function, as a statement would name it."`
	Arguments      []Argument `doc:"Its arguments, in order."`
	Result         *Returned  `doc:"The field for a function's result."`
	OneTransaction bool       `doc:"Commits all the calls together. Otherwise each commits by itself."`

	arguments dbstep.Arguments
	returned  []db.ResultColumn
	places    []int // of each returned value among the outgoing fields
	width     int
}

func (s *callProcedure) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	config := env.Database(s.Connection)
	out := slices.Clone(in)
	var given []string
	returns := func(r Returned, place int) {
		f := value.NewField(r.Name, r.Type)
		if r.Type.IsTime() {
			f.Lenient = config.LocalTimes // as JDBC reads a time that the clocks skip
		}
		if place < 0 {
			place = len(out)
			out = out.With(f)
		} else if out[place].Type != f.Type || out[place].Lazy {
			out[place] = f
		}
		s.returned = append(s.returned, db.ResultColumn{Field: f})
		s.places = append(s.places, place)
	}
	if s.Result != nil {
		returns(*s.Result, -1)
	}
	for _, a := range s.Arguments {
		if a.Direction == db.Out {
			returns(a.Returned, -1)
			continue
		}
		given = append(given, a.Name)
		if a.Direction == db.InOut {
			returns(a.Returned, in.Index(a.Name))
		}
	}
	s.width = len(out)
	if s.arguments, err = s.BindArguments(env, in, given); err != nil {
		return nil, err
	}
	_, err = env.ExpandSQL(s.Procedure, config.Syntax())
	return out, err
}

func (s *callProcedure) Open(ctx context.Context, env *engine.Env) error {
	s.JoinStatements(env)
	return s.Link.Open(ctx, env)
}

func (s *callProcedure) plan(ctx context.Context) ([]db.CallStatement, error) {
	name, err := s.Env.ExpandSQL(s.Procedure, s.Conn.Traits().Syntax)
	if err != nil {
		return nil, err
	}
	call := db.Call{Name: name, IsFunction: s.Result != nil}
	for _, a := range s.Arguments {
		call.Arguments = append(call.Arguments, a.Direction)
	}
	return s.Conn.PlanCall(ctx, call)
}

func (s *callProcedure) Run(ctx context.Context, port *engine.Port) error {
	decoder, err := db.NewDecoder(s.returned)
	if err != nil {
		return err
	}
	var steps []db.CallStatement
	t := statementTask(&s.Link, "DBP001", !s.OneTransaction)
	t.Commit = purge.CommitAll
	t.SeedRow = true
	t.Convert = s.arguments.Convert
	t.Start = func(ctx context.Context) (err error) {
		steps, err = s.plan(ctx)
		return err
	}
	t.Apply = func(ctx context.Context, items []dbstep.Item) error {
		if s.OneTransaction && len(steps) == 1 && s.Env.OnError == nil {
			return s.callAll(ctx, steps[0], items)
		}
		return eachItem(&s.Link, items, func(r *dbstep.Item) error { return s.call(ctx, steps, r) })
	}
	t.Output = func(b *batch.Batch, items []dbstep.Item) (*batch.Batch, error) {
		returned, err := decoder.Decode(dbstep.Results(items))
		columns := append(slices.Clone(b.Columns), make([]batch.Column, s.width-len(b.Columns))...)
		for i, column := range returned {
			columns[s.places[i]] = column
		}
		return b.WithColumns(columns...), err
	}
	return s.RunTask(ctx, port, t)
}

func (s *callProcedure) call(ctx context.Context, steps []db.CallStatement, r *dbstep.Item) error {
	for _, step := range steps {
		var args []any
		for _, place := range step.Inputs {
			args = append(args, r.Args[place])
		}
		var reader db.Reader
		if step.Returns {
			reader = &firstRow{into: &r.Result, width: len(s.returned)}
		}
		if _, err := s.Conn.Run(ctx, step.SQL, args, reader); err != nil {
			return err
		}
	}
	return nil
}

// callAll does not wait for each call, since a failure undoes them all in any case.
func (s *callProcedure) callAll(ctx context.Context, step db.CallStatement, items []dbstep.Item) error {
	reader := &firstRow{into: &items[0].Result, width: len(s.returned)}
	err := s.Conn.RunEach(ctx, step.SQL, argumentLists(items), reader, func(int64) error {
		if len(items) > 1 {
			items = items[1:]
			reader.into = &items[0].Result
		}
		return nil
	})
	if err != nil {
		return items[0].Batch.Locate(items[0].Row, err)
	}
	return nil
}

// firstRow keeps the first row of a result, in plain text.
type firstRow struct {
	db.ShapeReader
	into  *db.Row
	width int
}

// ReadsValues implements db.ValueReader.
func (*firstRow) ReadsValues() {}

// Row implements db.Reader.
func (f *firstRow) Row(row db.Row) error {
	if len(row) < f.width {
		return fmt.Errorf("the call gives back %d values, but %d are expected", len(row), f.width)
	} else if *f.into != nil {
		return nil
	}
	*f.into = row[:f.width].Clone()
	for i, cell := range *f.into {
		if plain := f.ShapeReader[i].Plain; plain != nil && cell != nil {
			(*f.into)[i] = plain(cell)
		}
	}
	return nil
}
