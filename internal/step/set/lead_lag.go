package set

import (
	"context"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "lead_lag", Title: "Lead and lag", Category: "Sets",
		Doc: "Adds to each row values from the rows before or after it. Where there is no such row in its run, the value " +
			"is null. It does not sort, so put `sort_rows` before it if the rows are not in order.",
		Example: `
- name: readings
  data_grid:
    fields: [meter, {name: reading, type: Integer}]
    rows: [[a, 10], [a, 14], [b, 7]]
- name: with the one before
  lead_lag:
    within: [meter]
    fields: [{name: previous, function: lag, of: reading}]`,
		New: func() engine.Step { return new(leadLag) },
	})
	kettle.RegisterStep("AnalyticQuery", "lead_lag", func(m *kettle.Map) {
		m.Literals("within", "group/field", "name")
		m.List("fields", "fields/field", func(f *kettle.Map) {
			f.Literal("name", "aggregate")
			f.Enum("function", "type", map[string]string{"LEAD": "lead", "LAG": "lag"})
			f.Literal("of", "subject")
			f.Int("rows", "valuefield", 0)
		})
	})
}

type leadLag struct {
	Within []string     `role:"field" doc:"The fields whose values stay the same in a run. With none, all rows are one run."`
	Fields []shiftField `doc:"The new fields."`

	env    *engine.Env
	key    packed.Key
	shifts []*shift
	ahead  int // the longest lead
}

type shiftField struct {
	Name     string    `setting:"required" doc:"The name of the new field."`
	Function direction `setting:"required" doc:"Whether it looks at a later row or an earlier one."`
	Of       string    `setting:"required" role:"field" doc:"The field whose value it takes."`
	Rows     int       `default:"1" doc:"How many rows away it looks."`
}

type direction string

func (direction) Choices() []string { return []string{"lead", "lag"} }

// shift is a field's values, with the numbers of their runs, moved against the rows.
type shift struct {
	column     int
	storage    value.Type
	skip, owed int // the rows that a lead starts without, and the nulls that a lag starts with
	queue      *spill.Queue
}

func (s *leadLag) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	s.env = env
	if s.key, err = packed.NewKey(env, in, s.Within...); err != nil {
		return nil, err
	}
	var added value.Fields
	for _, f := range s.Fields {
		index, err := in.Find(f.Of)
		if err != nil {
			return nil, err
		}
		if f.Rows < 0 {
			return nil, fmt.Errorf("field %q: rows is %d; make it positive, and choose lead or lag", f.Name, f.Rows)
		}
		next := &shift{column: index, storage: in[index].Storage(), owed: f.Rows}
		if f.Function == "lead" {
			next.skip = f.Rows
			next.owed = 0
			s.ahead = max(s.ahead, f.Rows)
		}
		field := in[index]
		field.Name = f.Name
		s.shifts = append(s.shifts, next)
		added = append(added, field)
	}
	return in.With(added...), nil
}

func (s *leadLag) Run(ctx context.Context, port *engine.Port) error {
	rows := spill.NewQueue(s.env.Budget)
	defer rows.Close()
	for _, shift := range s.shifts {
		shift.queue = spill.NewQueue(s.env.Budget)
		defer shift.queue.Close()
	}
	batchRows := 0 // no more than came in at once, since the rows may be long
	release := func(keep int) error {
		for rows.Len() > keep {
			b, err := rows.Pop(min(rows.Len()-keep, batchRows))
			if err == nil {
				b, err = s.complete(b)
			}
			if err == nil {
				err = port.Emit(ctx, b)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	var numbering packed.Numbering
	err := s.key.Each(ctx, s.env, port.In.Batches, func(b *batch.Batch, keys *packed.List) error {
		batchRows = max(batchRows, b.Len)
		runs := batch.Of(numbering.Of(keys)...)
		for _, shift := range s.shifts {
			if err := shift.add(batch.New(b.Len, b.Columns[shift.column], runs)); err != nil {
				return err
			}
		}
		if err := rows.Add(b.Append(runs)); err != nil {
			return err
		}
		return release(s.ahead)
	})
	if err != nil {
		return err
	}
	return release(0)
}

// complete replaces a batch's last column, the numbers of its runs, with the new fields.
func (s *leadLag) complete(b *batch.Batch) (*batch.Batch, error) {
	last := len(b.Columns) - 1
	runs, columns := b.Columns[last].(*batch.Integers).Values, b.Columns[:last:last]
	for _, shift := range s.shifts {
		column, err := shift.next(runs)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return b.WithColumns(columns...), nil
}

func (s *shift) add(b *batch.Batch) error {
	skipped := min(s.skip, b.Len)
	s.skip -= skipped
	if skipped == b.Len {
		return nil
	}
	return s.queue.Add(b.Slice(skipped, b.Len))
}

// next returns the values for the next rows, which are in the given runs.
func (s *shift) next(runs []int64) (batch.Column, error) {
	nulls := min(s.owed, len(runs))
	s.owed -= nulls
	found := min(len(runs)-nulls, s.queue.Len())
	if found == 0 {
		return batch.Nulls(s.storage, len(runs)), nil
	}
	b, err := s.queue.Pop(found)
	if err != nil {
		return nil, err
	}
	theirs := b.Columns[1].(*batch.Integers).Values
	picks := make([]int, len(runs))
	for row, run := range runs {
		if picks[row] = row - nulls; row < nulls || picks[row] >= found || theirs[picks[row]] != run {
			picks[row] = -1
		}
	}
	return b.Columns[0].Take(picks), nil
}
