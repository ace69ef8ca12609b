package routing

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "detect_empty", Title: "Detect an empty stream", Category: "Flow",
		Doc: "Gives one row of nulls if no row comes in, and no row otherwise.",
		Example: `
- name: orders
  data_grid: {fields: [id], rows: []}
- name: no orders
  detect_empty:`,
		New: func() engine.Step { return new(detectEmpty) },
	})
	kettle.RegisterStep("DetectEmptyStream", "detect_empty", func(*kettle.Map) {})

	engine.Register(engine.Spec{
		Type: "detect_last_row", Title: "Detect the last row", Category: "Flow",
		Doc: "Adds a Boolean field that is true only in the last row.",
		Example: `
- name: orders
  data_grid: {fields: [id], rows: [[1], [2]]}
- name: flagged
  detect_last_row: is_last`,
		New: func() engine.Step { return new(detectLastRow) },
	})
	kettle.RegisterStep("DetectLastRow", "detect_last_row", func(m *kettle.Map) { m.Text("flag_field", "resultfieldname") })
}

type detectEmpty struct{}

func (*detectEmpty) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) { return in, nil }

func (*detectEmpty) Run(ctx context.Context, port *engine.Port) error {
	last, err := lastRow(ctx, port)
	if err != nil || last != nil {
		return err
	}
	nulls := batch.New(1)
	for _, f := range port.In.Fields {
		nulls.Columns = append(nulls.Columns, batch.Nulls(f.Storage(), 1))
	}
	return port.Emit(ctx, nulls)
}

// lastRow reads the whole input, and returns its last row, or nil.
func lastRow(ctx context.Context, port *engine.Port) (last *batch.Batch, err error) {
	err = batch.Visit(port.In.Batches(ctx), func(b *batch.Batch) error {
		last = b.Slice(b.Len-1, b.Len)
		return nil
	})
	return last, err
}

type detectLastRow struct {
	FlagField string `setting:"required,short" doc:"The name of the new field."`
}

func (s *detectLastRow) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) {
	return in.With(value.NewField(s.FlagField, value.Boolean)), nil
}

func (*detectLastRow) Run(ctx context.Context, port *engine.Port) error {
	var held *batch.Batch // the latest batch is kept whole, since splitting off its last row would cost a later step a round trip
	emit := func(isLast bool) error {
		if held == nil {
			return nil
		}
		flags := make([]bool, held.Len)
		flags[held.Len-1] = isLast
		return port.Emit(ctx, held.Append(batch.Of(flags...)))
	}
	err := batch.Visit(port.In.Batches(ctx), func(b *batch.Batch) error {
		err := emit(false)
		held = b
		return err
	})
	if err != nil {
		return err
	}
	return emit(true)
}
