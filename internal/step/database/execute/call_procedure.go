package execute

import (
	"cmp"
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
	Direction direction `default:"in" doc:"Whether the value goes to the procedure, comes back, or both."`
}

type direction string

// Choices lists the directions.
func (direction) Choices() []string { return []string{"in", "out", "inout"} }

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
		if a.Direction == "out" {
			returns(a.Returned, -1)
		} else if given = append(given, a.Name); a.Direction == "inout" {
			returns(a.Returned, in.Index(a.Name))
		}
	}
	s.width = len(out)
	if s.arguments, err = s.BindArguments(env, in, given); err == nil {
		_, err = env.ExpandSQL(s.Procedure, config.Syntax())
	}
	return out, err
}

// callStep is one statement of a call, with the places of its arguments.
type callStep struct {
	sql     string
	places  []int
	answers bool
}

func (s *callProcedure) plan(ctx context.Context) (steps []callStep, err error) {
	traits := s.Conn.Traits()
	name, err := s.Env.ExpandSQL(s.Procedure, traits.Syntax)
	if err != nil {
		return nil, err
	}
	isFunction := s.Result != nil
	if traits.Syntax.Postgres {
		kinds, err := db.Texts(ctx, s.Conn, "SELECT 1 FROM pg_proc WHERE prokind = 'p' AND oid = to_regproc("+traits.Marker(0)+")", name)
		isFunction = kinds == nil
		if err != nil {
			return nil, err
		}
	}
	var list, variables []string
	var call callStep
	next := 0
	for _, a := range s.Arguments {
		variable := fmt.Sprint("@gooseneck", len(variables))
		switch {
		case a.Direction == "in", a.Direction == "inout" && traits.Syntax.Postgres:
			list = append(list, traits.Marker(len(call.places)))
			call.places = append(call.places, next)
		case traits.Syntax.Postgres && isFunction:
		case traits.Syntax.Postgres:
			list = append(list, "NULL")
		case !traits.Syntax.MySQL || isFunction:
			return nil, fmt.Errorf("on %s, this call cannot have out or inout arguments", traits.Server)
		case a.Direction == "inout":
			steps = append(steps, callStep{sql: "SET " + variable + " = ?", places: []int{next}})
			fallthrough
		default:
			list = append(list, variable)
			variables = append(variables, variable)
		}
		if a.Direction != "out" {
			next++
		}
	}
	form := cmp.Or(traits.Call, "CALL %s(%s)")
	call.answers = variables == nil && s.returned != nil
	if isFunction && traits.Syntax.Postgres {
		form = "SELECT * FROM %s(%s)"
	} else if isFunction {
		form = "SELECT %s(%s)" + traits.NoTable
	}
	call.sql = fmt.Sprintf(form, name, strings.Join(list, ", "))
	steps = append(steps, call)
	if variables != nil {
		steps = append(steps, callStep{sql: "SELECT " + strings.Join(variables, ", "), answers: true})
	}
	return steps, nil
}

func (s *callProcedure) Run(ctx context.Context, port *engine.Port) error {
	decoder, err := db.NewDecoder(s.returned)
	if err != nil {
		return err
	}
	var steps []callStep
	t := statementTask(&s.Link, "DBP001", !s.OneTransaction)
	t.Commit = purge.CommitAll
	t.SeedRow = true
	t.Convert = s.arguments.Convert
	t.Start = func(ctx context.Context) (err error) {
		steps, err = s.plan(ctx)
		return err
	}
	t.Apply = func(ctx context.Context, items []dbstep.Item) error {
		if s.OneTransaction && len(steps) == 1 && s.Env.OnError == nil && !s.Env.Preview {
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

func (s *callProcedure) call(ctx context.Context, steps []callStep, r *dbstep.Item) error {
	for _, step := range steps {
		var args []any
		for _, place := range step.places {
			args = append(args, r.Args[place])
		}
		var reader db.Reader
		if step.answers {
			reader = &firstRow{into: &r.Result, width: len(s.returned)}
		}
		if _, err := s.Conn.Run(ctx, step.sql, args, reader); err != nil {
			return err
		}
	}
	return nil
}

// callAll does not wait for each call, since a failure undoes them all in any case.
func (s *callProcedure) callAll(ctx context.Context, step callStep, items []dbstep.Item) error {
	reader := &firstRow{into: &items[0].Result, width: len(s.returned)}
	err := s.Conn.RunEach(ctx, step.sql, argumentLists(items), reader, func(int64) error {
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
