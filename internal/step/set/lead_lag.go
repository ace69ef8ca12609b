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
		Doc: "Adds to each row values from the rows before or after it. Where there is no such row in its group, the value " +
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
	Within []string     `role:"field" doc:"Consecutive rows with the same values in these fields form a group. With none, all rows are one group."`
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

// shift is a queue of one field's values, each with the number of its group, that is offset from the rows.
type shift struct {
	column  int
	storage value.Type
	toSkip  int // for a lead: how many of the first values are still to be dropped
	toPad   int // for a lag: how many nulls are still to be given before the first value
	queue   *spill.Queue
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
		next := &shift{column: index, storage: in[index].Storage(), toPad: f.Rows}
		if f.Function == "lead" {
			next.toSkip = f.Rows
			next.toPad = 0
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
	batchRows := 0 // the largest incoming batch; none that leaves is larger, since the rows may be long
	release := func(keep int) error {
		for rows.Len() > keep {
			b, err := rows.Pop(min(rows.Len()-keep, batchRows))
			if err == nil {
				b, err = s.addFields(b)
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
		groups := batch.Of(numbering.Of(keys)...)
		for _, shift := range s.shifts {
			if err := shift.add(batch.New(b.Len, b.Columns[shift.column], groups)); err != nil {
				return err
			}
		}
		if err := rows.Add(b.Append(groups)); err != nil {
			return err
		}
		return release(s.ahead)
	})
	if err != nil {
		return err
	}
	return release(0)
}

// addFields replaces a batch's last column, the numbers of its groups, with the new fields.
func (s *leadLag) addFields(b *batch.Batch) (*batch.Batch, error) {
	last := len(b.Columns) - 1
	groups, columns := b.Columns[last].(*batch.Integers).Values, b.Columns[:last:last]
	for _, shift := range s.shifts {
		column, err := shift.next(groups)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return b.WithColumns(columns...), nil
}

func (s *shift) add(b *batch.Batch) error {
	skipped := min(s.toSkip, b.Len)
	s.toSkip -= skipped
	if skipped == b.Len {
		return nil
	}
	return s.queue.Add(b.Slice(skipped, b.Len))
}

// next returns the values for the next rows, which are in the given groups.
func (s *shift) next(groups []int64) (batch.Column, error) {
	nulls := min(s.toPad, len(groups))
	s.toPad -= nulls
	found := min(len(groups)-nulls, s.queue.Len())
	if found == 0 {
		return batch.Nulls(s.storage, len(groups)), nil
	}
	b, err := s.queue.Pop(found)
	if err != nil {
		return nil, err
	}
	queuedGroups := b.Columns[1].(*batch.Integers).Values
	picks := make([]int, len(groups))
	for row, group := range groups {
		picks[row] = row - nulls
		if row < nulls || picks[row] >= found || queuedGroups[picks[row]] != group {
			picks[row] = -1
		}
	}
	return b.Columns[0].Take(picks), nil
}
