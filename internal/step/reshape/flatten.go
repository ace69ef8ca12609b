package reshape

import (
	"context"
	"errors"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "flatten", Title: "Flatten rows", Category: "Transform",
		Doc: "Merges each group of consecutive rows into one: the values of one field fill the new fields in turn, and the other fields " +
			"come from the last of those rows. If the rows run out, the rest of the new fields are null.",
		Example: `
- name: lines
  data_grid: {fields: [line], rows: [[Ana], [Oslo], [Bo], [Rome]]}
- name: people
  flatten: {field: line, into: [name, city]}`,
		New: func() engine.Step { return new(flatten) },
	})
	kettle.RegisterStep("Flattener", "flatten", func(m *kettle.Map) {
		m.Literal("field", "field_name")
		m.Literals("into", "fields/field", "name")
	})
}

type flatten struct {
	Field string   `setting:"required" role:"field" doc:"The field whose values are spread out."`
	Into  []string `setting:"required" doc:"The names of the new fields."`

	index int
}

func (s *flatten) Bind(_ *engine.Env, in value.Fields) (_ value.Fields, err error) {
	if len(s.Into) == 0 {
		return nil, errors.New("into is empty; name the new fields")
	}
	if s.index, err = in.Find(s.Field); err != nil {
		return nil, err
	}
	added := make(value.Fields, len(s.Into))
	for i, name := range s.Into {
		added[i] = in[s.index]
		added[i].Name = name
	}
	return without(in, map[int]bool{s.index: true}).With(added...), nil
}

func (s *flatten) Run(ctx context.Context, port *engine.Port) error {
	var rest *batch.Batch
	err := batch.Visit(port.In.Batches(ctx), func(b *batch.Batch) error {
		if rest != nil && rest.Len > 0 {
			b = batch.Concat(rest, b)
		}
		whole := b.Len - b.Len%len(s.Into)
		rest = b.Slice(whole, b.Len)
		return port.Emit(ctx, s.flatten(b.Slice(0, whole)))
	})
	if err != nil || rest == nil {
		return err
	}
	return port.Emit(ctx, s.flatten(rest))
}

func (s *flatten) flatten(b *batch.Batch) *batch.Batch {
	width := len(s.Into)
	picks := make([]int, (b.Len+width-1)/width)
	for i := range picks {
		picks[i] = min((i+1)*width, b.Len) - 1
	}
	out := b.WithColumns(without(b.Columns, map[int]bool{s.index: true})...).Take(picks)
	for offset := range width {
		for i := range picks {
			picks[i] = i*width + offset
			if picks[i] >= b.Len {
				picks[i] = -1
			}
		}
		out.Columns = append(out.Columns, b.Columns[s.index].Take(picks))
	}
	return out
}
