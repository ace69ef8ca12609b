package edit

import (
	"math"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "cut_text", Title: "Cut text", MakesEmpty: true,
		Doc: "Takes a part of a text. Places count from 0, and the end is left out. Negative places count back from the end of the text: " +
			"`{start: -3}` and `{start: 0, end: -3}` are its last three characters. A part that lies beyond the text is null. " +
			"Any other mixture of places keeps it whole.",
		Example: `
- name: days
  data_grid: {fields: [day], rows: [['20240229']]}
- name: years
  cut_text:
    - {field: day, to: year, end: 4}`,
		New: func() engine.Step { return new(cutText) },
	}, "StringCut", func(m *kettle.Map) {
		m.List("fields", "fields/field", func(f *kettle.Map) {
			readTarget(f)
			f.Int("start", "cut_from", 0)
			f.Int("end", "cut_to", 0)
		})
	})
}

// cutLength is the length that Kettle declares for a field that is cut or edited from another.
const cutLength = 100

type cutText struct {
	Fields []cut `setting:"short" doc:"The parts to take."`
	assign.List
}

type cut struct {
	target
	Start int64  `doc:"Where the part starts."`
	End   *int64 `doc:"Where it ends. The default is the end of the text."`
}

func (c cut) liesOutside(text string) bool {
	length := scalar.Length(text)
	switch {
	case text == "":
	case c.End == nil:
		return c.Start > length
	case c.Start >= 0 && *c.End >= 0:
		return *c.End < c.Start || c.Start > length
	case c.Start < 0 && *c.End < 0:
		return c.Start < *c.End || -c.Start > length
	}
	return false
}

func (c cut) of(text string) string {
	switch {
	case c.End == nil && c.Start < 0:
		return scalar.Right(text, -c.Start)
	case c.End == nil:
		return scalar.Cut(text, c.Start, math.MaxInt32)
	case c.Start >= 0 && *c.End > 0:
		return scalar.Cut(text, c.Start, *c.End)
	case c.Start <= 0 && *c.End < 0:
		length := scalar.Length(text)
		return scalar.Cut(text, length+*c.End, length+c.Start)
	}
	return text
}

func (s *cutText) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "StringCut001")
	b.SeesEmpty = true
	parts := make([]term, len(s.Fields))
	for i, c := range s.Fields { // each cut sees the text as it came
		text := s.Text(c.Field)
		parts[i] = s.Hold(b.Choose(b.Holds(text, c.liesOutside), expression.Null(value.String), expression.Pure1(c.of).Bind(b, text)))
	}
	for i, c := range s.Fields {
		put(&s.List, b.Field(c.Field), c.To, cutLength, parts[i])
	}
	return s.End()
}
