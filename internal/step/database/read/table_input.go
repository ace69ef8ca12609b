// Package read holds the steps that query a database, or look rows up in it.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/db/ddl"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "table_input", Title: "Table input", Category: "Input", Source: true, MakesEmpty: true,
		Doc: "Runs a query and gives its rows. A variable inside quotes is always text; outside them it may be a number, " +
			"a name or a list of literals, unless its parameter has `type: sql`.",
		Example: `
- name: customers
  table_input:
    connection: sqlite:shop.db
    sql: select id, email from customer where country like '${COUNTRY:-Mexico}'`,
		New: func() engine.Step { return new(tableInput) },
	})
	kettle.RegisterStep("TableInput", "table_input", func(m *kettle.Map) {
		m.Connection("connection")
		dbstep.ReadSQL(m, "variables_active")
		m.Int("limit", "limit", 0)
		m.Step("parameters_from", "lookup")
		m.Flag("each_row", "execute_each_row")
		m.Flag("empty_as_null", "lazy_conversion_active")
		m.Flag("keep_decimals", "lazy_conversion_active")
		m.Cosmetic("cached_row_meta_active", "row-meta")
	})
}

type tableInput struct {
	dbstep.Link
	SQL            string `setting:"required" role:"sql" doc:"The query."`
	ParametersFrom string `role:"input" doc:"The step whose fields fill the query's ? markers, by position."`
	EachRow        bool   `doc:"Runs the query once for each row of that step. Otherwise all its rows fill one query, end to end."`
	Limit          int64  `doc:"The most rows to take from each run of the query. 0 is no limit."`
	EmptyAsNull    bool   `setting:"advanced" doc:"Reads empty text as null, as Kettle's lazy conversion does."`
	MixedTypes     bool   `setting:"advanced" doc:"On SQLite, runs the query twice, so that a column with values of several types can give them all, as text or JSON."`
	KeepDecimals   bool   `setting:"advanced" doc:"Has a text that later becomes a Number written with all its decimals, whatever its mask, as Kettle's lazy conversion does."`
	After          string `setting:"advanced" role:"step" doc:"A step that must have ended well before the query runs."`
	Snapshot       string `setting:"advanced" doc:"Steps that name the same snapshot share one read-only transaction, and so see the database at one moment."`
	Since          *Since `setting:"advanced" doc:"Leaves out most of the rows that another table has already, as a cursor tells. Follow it with new_rows, which leaves out the rest."`

	position  *db.Position // how far the table of Since has come
	arguments dbstep.Arguments
	query     string
	markers   int
	source    ddl.Source
}

// Traits implements engine.Describer.
func (s *tableInput) Traits(*engine.Env) (traits engine.Traits) {
	if s.After != "" {
		traits.WaitsFor = []string{s.After}
	}
	return traits
}

func (s *tableInput) Bind(env *engine.Env, _ value.Fields) (value.Fields, error) {
	if s.Snapshot != "" && s.Pool != "" {
		return nil, errors.New("give either pool or snapshot")
	}
	if s.Since != nil && (s.ParametersFrom != "" || s.EachRow) {
		return nil, errors.New("since needs a query that runs once, with no parameters")
	}
	config := env.Database(s.Connection)
	if _, err := env.ExpandSQL(s.SQL, config.Syntax()); err != nil {
		return nil, err
	}
	if s.ParametersFrom == "" {
		return nil, engine.ErrFieldsAtRunTime
	}
	refs, err := batch.Refs(env.SideFields(s.ParametersFrom), env.Conventions)
	if err == nil {
		s.arguments, err = dbstep.NewArguments(config, refs)
	}
	return nil, cmp.Or(err, engine.ErrFieldsAtRunTime)
}

func (s *tableInput) Open(ctx context.Context, env *engine.Env) (err error) {
	if s.EachRow && s.Snapshot == "" {
		s.JoinStatements(env)
	}
	if s.Snapshot != "" {
		err = s.OpenSnapshot(ctx, env, s.Snapshot)
	} else {
		err = s.Link.Open(ctx, env)
	}
	s.NoteQuery()
	if err == nil && s.Since != nil { // now, since a SQLite file cannot be read once another step has begun to write it
		s.position, err = s.Since.position(ctx, env)
	}
	return err
}

// prepare writes the query in the session's own syntax, and describes its table if a later step needs that.
func (s *tableInput) prepare(ctx context.Context) (err error) {
	traits := s.Conn.Traits()
	if s.query, err = s.Env.ExpandSQL(s.SQL, traits.Syntax); err != nil {
		return err
	}
	if s.ParametersFrom != "" {
		s.query, s.markers = traits.Syntax.ReplaceMarkers(s.query, traits.Marker)
	}
	if s.Env.AreDeclarationsWanted() {
		s.source, err = ddl.ReadSource(ctx, s.Conn, s.query, !s.EachRow)
	} else if s.Env.AreExactValuesWanted() {
		s.source, err = ddl.FindSource(ctx, s.Conn, s.query)
	}
	return err
}

func (s *tableInput) Inspect(ctx context.Context) (value.Fields, error) {
	if err := s.WithConn(func() error { return s.prepare(ctx) }); err != nil {
		return nil, err
	}
	columns, err := s.Conn.Shape(ctx, s.query, s.markers)
	conventions := s.Env.Conventions
	return conventions.AllMasked(s.source.Declare(db.FieldsOf(s.source.WithInstants(columns), conventions))), err
}

func (s *tableInput) Run(ctx context.Context, port *engine.Port) (err error) {
	if err := port.Await(ctx); err != nil {
		return err
	}
	var bounds []any
	err = s.WithConn(func() (err error) {
		if err = s.prepare(ctx); err == nil && s.position != nil {
			bounds, err = s.narrow(ctx, *s.position)
		}
		return err
	})
	if err != nil {
		return err
	}
	q := &queryRun{tableInput: s, port: port, held: dbstep.NewHeldRows(s.Env.Budget)}
	q.Collector = db.Collector{BatchRows: s.Env.BatchRows, WidensForNaN: true, Declare: q.declare, Emit: func(b *batch.Batch) error {
		s.Env.Input.Add(int64(b.Len))
		for i := 0; s.EmptyAsNull && s.Env.Conventions.EmptyIsNull && i < len(b.Columns); i++ {
			b.Columns[i] = batch.EmptyAsNull(b.Columns[i])
		}
		if q.holds {
			return q.held.Add(b, nil, nil)
		}
		return port.Emit(ctx, b)
	}}
	q.Conventions, q.Collector.MixedTypes = s.Env.Conventions, s.MixedTypes
	defer q.held.Close()
	defer q.endHandover()
	if isTaken, err := q.offer(ctx); isTaken || err != nil {
		return err
	}
	switch {
	case s.ParametersFrom == "" && s.EachRow: // as in Kettle: there is no row to run it for
	case s.ParametersFrom == "":
		err = q.run(ctx, [][]any{bounds})
	case s.EachRow:
		err = q.runForEach(ctx)
	default:
		err = q.runForAll(ctx)
	}
	if err != nil {
		return err
	}
	return q.finish(ctx)
}

// queryRun is a run of the step, and the reader of its queries' results.
type queryRun struct {
	*tableInput
	db.Collector
	port     *engine.Port
	declared bool
	offered  bool // the fields were declared before any row was seen
	// These are for the offer of a running query's rows.
	unanswered *dbstep.Handover // nil once the next step has had its answer
	offerRows  func([]db.ResultColumn) (*dbstep.Feed, error)
	feed       *dbstep.Feed
	// Rows are held while others need the connection, or could be waiting for a lock that this step has.
	held     dbstep.HeldRows
	holds    bool
	taken    int64 // the rows that have come of the result that is being read
	rowsKept int   // the rows of the latest queries, from which runForEach judges how many to send next
}

func (q *queryRun) declare(fields value.Fields) error {
	if q.declared {
		return nil
	}
	q.declared = true
	fields = q.Env.Conventions.AllMasked(q.source.Declare(fields))
	for i, f := range fields {
		fields[i].KeepsDecimals = q.KeepDecimals && f.Type == value.String
	}
	return q.port.Declare(fields)
}

// runForEach sends more queries at a time while their results stay small.
func (q *queryRun) runForEach(ctx context.Context) error {
	const smallResults = 50_000 // rows
	// Queries that are sent together fail together, which must not undo a statement that writes.
	size := 1
	onlyReads := q.Conn.Config.Syntax().Verb(q.query) == "SELECT"
	for b, err := range q.port.Side(q.ParametersFrom).Batches(ctx) {
		var lists [][]any
		if err == nil {
			lists, err = q.arguments.Lists(b)
		}
		for err == nil && len(lists) > 0 {
			n := min(size, len(lists))
			q.rowsKept = 0
			err = q.run(ctx, lists[:n])
			lists = lists[n:]
			if onlyReads {
				size = max(1, min(4*size, q.Env.BatchRows, n*smallResults/max(1, q.rowsKept)))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *queryRun) runForAll(ctx context.Context) error {
	var args []any
	for b, err := range q.port.Side(q.ParametersFrom).Batches(ctx) {
		var lists [][]any
		if err == nil {
			lists, err = q.arguments.Lists(b)
		}
		if err != nil {
			return err
		}
		args = append(args, slices.Concat(lists...)...)
		if len(args) > q.markers {
			break
		}
	}
	if len(args) == 0 && len(q.arguments.Refs) > 0 {
		return fmt.Errorf("step %q gave no row to fill the query's parameters", q.ParametersFrom)
	}
	return q.run(ctx, [][]any{args})
}

// run runs the query for each list of arguments.
func (q *queryRun) run(ctx context.Context, lists [][]any) error {
	if len(lists[0]) != q.markers {
		return fmt.Errorf("the query has %d ? markers, but step %q has given %d values; it needs one for each, or each_row",
			q.markers, q.ParametersFrom, len(lists[0]))
	}
	q.holds = q.TakesTurns() || len(lists) > 1
	err := q.WithConn(func() error {
		return q.Conn.RunEach(ctx, q.query, lists, q, func(int64) error {
			q.taken = 0
			return nil
		})
	})
	if err != nil && !errors.Is(err, db.ErrAbandon) {
		return err
	}
	return q.held.Send(ctx, q.port)
}

// Row implements db.Reader.
func (q *queryRun) Row(row db.Row) error {
	// The session's last query can be abandoned. That cancels it in the server, so it is done only far past the limit.
	const surplus = 100_000
	q.taken++
	switch {
	case q.isFed(row):
	case q.Limit <= 0 || q.taken <= q.Limit:
		q.rowsKept++
		return q.Collector.Row(row)
	case q.taken-q.Limit > surplus && !q.EachRow && q.PoolTx == nil && q.Snapshot == "":
		return db.ErrAbandon
	}
	return nil
}

// finish sends the last rows, and learns the fields if no query has told them.
func (q *queryRun) finish(ctx context.Context) error {
	q.holds = false
	if err := q.Flush(); err != nil || q.declared {
		return err
	}
	return q.WithConn(func() error {
		columns, err := q.Conn.Shape(ctx, q.query, q.markers)
		if err != nil {
			return err
		}
		return q.declare(db.FieldsOf(q.source.WithInstants(columns), q.Conventions))
	})
}
