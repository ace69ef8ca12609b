package database

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "counter", Title: "Counter", Category: "Transform", OneCopy: true,
		Doc: "Numbers the rows. It always runs as one copy.",
		Example: `
- csv_input: {file: customers.csv}
- counter: {field: line}`,
		New: func() engine.Step { return new(counter) },
	})
	engine.Register(engine.Spec{
		Type: "sequence", Title: "Database sequence", Category: "Lookup", Writes: true, OneCopy: true,
		Doc: "Gives each row the next value of a database's sequence. A preview takes none, and shows null. " +
			"It always runs as one copy, and steps that name the same sequence number their rows one step after the other.",
		Example: `
- csv_input: {file: customers.csv}
- sequence: {connection: "postgres://localhost/shop", sequence: customer_id, field: id}`,
		New: func() engine.Step { return new(sequence) },
	})
	kettle.RegisterStep("Sequence", "counter", func(m *kettle.Map) {
		m.Literal("field", "valuename")
		m.Cosmetic("use_counter", "connection", "schema", "seqname", "counter_name", "start_at", "increment_by", "max_value")
		if m.On("use_database") {
			m.Header().Type = "sequence"
			m.Connection("connection")
			m.Identifier("schema", "schema")
			m.Identifier("sequence", "seqname")
			return
		}
		m.SetNode("name", m.LiteralNode(cmp.Or(m.Get("counter_name"), m.Get("valuename"))))
		m.Text("start", "start_at")
		m.Text("step", "increment_by")
		m.Text("last", "max_value")
	})
}

type counter struct {
	Field string `setting:"required,short" doc:"The Integer field to add."`
	Start int64  `default:"1" doc:"The first number."`
	Step  int64  `default:"1" doc:"What is added for each row."`
	Last  *int64 `doc:"The number past which it starts again. By default it never does."`
	Name  string `setting:"advanced" doc:"Steps that give the same name draw from one counter, one step after the other."`

	env *engine.Env
}

// tally is a counter's state, which its steps share.
type tally struct {
	sync.Mutex
	next              int64
	start, step, last int64
	exhausted         bool
}

func (s *counter) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env = env
	return in.With(value.NewField(s.Field, value.Integer)), nil
}

// Shares implements engine.Sharer.
func (s *counter) Shares(env *engine.Env) any {
	type key struct{ name, step string }
	if s.Name == "" {
		return key{step: env.Name}
	}
	return key{name: s.Name}
}

func (s *counter) Run(ctx context.Context, port *engine.Port) error {
	last := *cmp.Or(s.Last, &s.Start)
	t, _ := engine.Shared(s.env, s.Shares(s.env), func() (*tally, error) {
		return &tally{next: s.Start, start: s.Start, step: s.Step, last: last}, nil
	})
	if t.start != s.Start || t.step != s.Step || t.last != last {
		return fmt.Errorf("another step has counter %q with a different start, step or last; give them different names", s.Name)
	}
	for b, err := range port.In.Batches(ctx) {
		var numbers []int64
		if err == nil {
			numbers, err = t.take(b.Len)
		}
		if err == nil {
			err = port.Emit(ctx, b.Append(batch.Of(numbers...)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) take(n int) ([]int64, error) {
	t.Lock()
	defer t.Unlock()
	numbers := make([]int64, n)
	wraps := t.step > 0 && t.last > t.start || t.step < 0 && t.last < t.start
	for i := range numbers {
		if t.exhausted {
			return nil, fmt.Errorf("the counter has passed the limit of an Integer, in steps of %d", t.step)
		}
		numbers[i], t.next = t.next, t.next+t.step
		t.exhausted = t.next < numbers[i] != (t.step < 0)
		if wraps && (t.exhausted || t.step > 0 && t.next > t.last || t.step < 0 && t.next < t.last) {
			t.next, t.exhausted = t.start, false
		}
	}
	return numbers, nil
}

type sequence struct {
	Link
	Schema   string `doc:"The schema that holds the sequence. The default is the connection's."`
	Sequence string `setting:"required" doc:"The sequence."`
	Field    string `setting:"required" doc:"The Integer field to add."`
}

func (s *sequence) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) {
	return in.With(value.NewField(s.Field, value.Integer)), nil
}

// Shares implements engine.Sharer. The schema is left out, since the default one is not known before connecting.
func (s *sequence) Shares(env *engine.Env) any {
	type key struct{ database, sequence string }
	return key{env.Database(s.Connection).Place(), strings.ToLower(s.Sequence)}
}

func (s *sequence) Run(ctx context.Context, port *engine.Port) error {
	return s.extend(ctx, port, func(b *batch.Batch) (batch.Column, error) {
		if s.env.Preview {
			return batch.Nulls(value.Integer, b.Len), nil
		}
		numbers, err := s.conn.NextValues(ctx, cmp.Or(s.Schema, s.conn.Config.Schema), s.Sequence, b.Len)
		return batch.Of(numbers...), err
	})
}
