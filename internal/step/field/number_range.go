package field

import (
	"math"
	"strconv"

	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "number_range", Title: "Number range",
		Doc: "Names the range that a number lies in. Where ranges overlap, their names are joined by commas.",
		Example: `
- name: people
  data_grid: {fields: [{name: age, type: Integer}], rows: [[12], [40]]}
- name: banded
  number_range:
    field: age
    to: band
    ranges: [{below: 18, value: child}, {min: 18, value: adult}]`,
		New: func() engine.Step { return new(numberRange) },
	}, "NumberRange", func(m *kettle.Map) {
		m.Literal("field", "inputField")
		m.Literal("to", "outputField")
		m.Literal("default", "fallBackValue")
		m.List("ranges", "rules/rule", func(r *kettle.Map) {
			for _, bound := range [][2]string{{"min", "lower_bound"}, {"below", "upper_bound"}} {
				if v, _ := strconv.ParseFloat(r.Get(bound[1]), 64); math.Abs(v) < math.MaxFloat64 {
					r.Literal(bound[0], bound[1])
				}
			}
			r.Literal("value", "value")
		})
	})
}

type numberRange struct {
	Field   string      `setting:"required" role:"field" doc:"The field to place."`
	To      string      `setting:"required" doc:"The new text field."`
	Ranges  []namedSpan `doc:"The ranges."`
	Default *string     `doc:"The name for null, and for a number in no range. The default is null."`
	assign.List
}

type namedSpan struct {
	Min   *float64 `doc:"The lowest number in the range."`
	Below *float64 `doc:"The lowest number above the range."`
	Value string   `doc:"Its name."`
}

func (s *numberRange) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "NUMBERRANGE001")
	field := value.NewField(s.To, value.String)
	field.Length = 255
	names := b.NullIf(expression.Pure1(s.name).Bind(b, b.Field(s.Field)), expression.Constant(""))
	s.Add(field, b.Coalesce(names, constantValue{Value: s.Default}.bind(b, field)))
	return s.End()
}

func (s *numberRange) name(v float64) (names string) {
	for _, r := range s.Ranges {
		if r.Value != "" && (r.Min == nil || v >= *r.Min) && (r.Below == nil || v < *r.Below) {
			if names != "" {
				names += ","
			}
			names += r.Value
		}
	}
	return names
}
