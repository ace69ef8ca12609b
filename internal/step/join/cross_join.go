package join

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "cross_join", Title: "Cross join", Category: "Joins", Source: true,
		Doc: "Gives every combination of the rows of several steps, or those that meet a condition. The first input " +
			"is streamed, and the others are stored, so put the largest first. To match equal keys, `merge_join` and " +
			"`stream_lookup` are far faster.",
		Example: `
- name: shirts
  data_grid: {fields: [colour], rows: [[red], [blue]]}
- name: sizes
  data_grid: {fields: [size], rows: [[S], [L]]}
- name: range
  cross_join: {inputs: [shirts, sizes], condition: colour != 'red' or size == 'L'}`,
		New: func() engine.Step { return new(crossJoin) },
	})
	kettle.RegisterStep("JoinRows", "cross_join", func(m *kettle.Map) {
		inputs := slices.Clone(m.Inputs())
		main := m.Get("main")
		if i := slices.IndexFunc(inputs, func(name string) bool { return strings.EqualFold(name, main) }); i > 0 {
			inputs[0], inputs[i] = inputs[i], inputs[0]
		}
		for _, name := range inputs {
			m.Append("inputs", setting.Text(name))
		}
		if condition := m.In("compare/condition"); condition.Get("leftvalue") != "" || condition.Has("conditions/condition") {
			m.SetNode("condition", condition.Nested(expression.ReadKettleCondition))
			m.Set("loose", true)
		}
		m.Cosmetic("directory", "prefix", "cache_size", "compare")
	})
}

type crossJoin struct {
	Inputs    []string              `setting:"required,short" role:"input" doc:"The steps, in the order of their fields. The last one varies fastest, like the innermost loop."`
	Condition *expression.Condition `doc:"The test that a combination must pass."`
	IfNull    expression.IfNull     `default:"stop" doc:"What to do with a combination for which a null makes the condition neither true nor false."`
	Loose     bool                  `setting:"advanced" doc:"Compares as Kettle does: null is the lowest value, and the right side takes the type of the left."`

	env  *engine.Env
	test expression.Term
}

func (s *crossJoin) Bind(env *engine.Env, _ value.Fields) (out value.Fields, err error) {
	if len(s.Inputs) == 0 {
		return nil, errors.New("inputs is empty; name the steps to combine")
	}
	if err := env.OnlySides(s.Inputs...); err != nil {
		return nil, err
	}
	for _, step := range s.Inputs {
		out = out.With(env.SideFields(step)...)
	}
	binder := expression.Binder{Env: env, Fields: out, Loose: s.Loose}
	s.env = env
	if s.Condition != nil {
		s.test = binder.Condition(*s.Condition)
	}
	return out, binder.Err()
}

func (s *crossJoin) Run(ctx context.Context, port *engine.Port) error {
	if s.Condition != nil {
		s.test = s.test.Until(ctx)
	}
	held := make([]*heldInput, len(s.Inputs)-1)
	for i, step := range s.Inputs[1:] {
		held[i] = &heldInput{spool: spill.NewSpool(s.env.Budget), batchRows: s.env.BatchRows}
		defer held[i].spool.Close()
		if err := held[i].load(ctx, port.Side(step)); err != nil {
			return err
		}
	}
	return packed.Overlap(ctx, s.env, func(ctx context.Context, send func(*batch.Batch) bool) error {
		return batch.Visit(port.Side(s.Inputs[0]).Batches(ctx), func(b *batch.Batch) error { return sendCombinations(b, held, send) })
	}, s.filter, func(b *batch.Batch) error { return port.Emit(ctx, b) })
}

func (s *crossJoin) filter(b *batch.Batch) (*batch.Batch, error) {
	if s.Condition == nil {
		return b, nil
	}
	marks, faults := expression.Decide(s.test, b, s.IfNull)
	return b.Filter(marks, true), expression.FirstError(b, faults)
}

// heldInput is an input whose rows are stored, to be read again for each row of the first input.
type heldInput struct {
	spool     *spill.Spool
	batchRows int
	whole     *batch.Batch // all its rows, if they fit in one batch
}

func (h *heldInput) load(ctx context.Context, in *engine.Input) error {
	var batches []*batch.Batch
	var encoded []byte
	rows, size := 0, 0
	err := batch.Visit(in.InTurn(ctx), func(b *batch.Batch) error {
		encoded = batch.Encode(encoded[:0], b)
		batches = append(batches, b)
		rows += b.Len
		size += len(encoded)
		if rows > h.batchRows || size > packed.MaxBatchBytes {
			batches = nil
		}
		return h.spool.AddBytes(encoded)
	})
	if batches != nil {
		h.whole = batch.Concat(batches...)
	}
	return err
}

// sendCombinations sends each row of b with every combination of the held inputs' rows.
func sendCombinations(b *batch.Batch, inputs []*heldInput, send func(*batch.Batch) bool) error {
	if len(inputs) == 0 {
		if !send(b) {
			return errStopped
		}
		return nil
	}
	h, rest := inputs[0], inputs[1:]
	if h.whole == nil {
		for row := range b.Len {
			err := batch.Visit(h.spool.All(), func(right *batch.Batch) error {
				return sendCombinations(b.Repeat(row, right.Len).Append(right.Columns...), rest, send)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	var left, right []int
	for row := range b.Len {
		for other := range h.whole.Len {
			left = append(left, row)
			right = append(right, other)
		}
		if len(left)+h.whole.Len > h.batchRows || row == b.Len-1 {
			if err := sendCombinations(b.Take(left).Append(h.whole.Take(right).Columns...), rest, send); err != nil {
				return err
			}
			left, right = left[:0], right[:0]
		}
	}
	return nil
}
