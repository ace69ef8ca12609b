package reshape

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "split_to_rows", Title: "Split a field to rows", Category: "Transform", MakesEmpty: true,
		Doc: "Cuts a text at each separator, and gives a row for each part, empty ones included. Null gives one row, with null.",
		Example: `
- name: posts
  data_grid: {fields: [id, tags], rows: [[1, 'go,sql'], [2, csv]]}
- name: one tag a row
  split_to_rows: {field: tags, separator: ',', into: tag}`,
		New: func() engine.Step { return new(splitToRows) },
	})
	kettle.RegisterStep("SplitFieldToRows3", "split_to_rows", func(m *kettle.Map) {
		m.Text("field", "splitfield")
		m.Flag("regex", "delimiter_is_regex")
		m.TextOr("separator", "delimiter", "")
		if m.Get("delimiter") == "" {
			m.Set("regex", true) // an empty pattern cuts after each character
		}
		m.Literal("into", "newfield")
		if m.On("rownum") {
			m.Text("number_field", "rownum_field")
			m.NotFlag("number_across_rows", "resetrownumber", false)
		}
		m.Cosmetic("rownum_field", "resetrownumber")
	})
}

type splitToRows struct {
	Field            string `setting:"required" role:"field" doc:"The field to split."`
	Separator        string `default:"," role:"pattern" doc:"The text between the parts."`
	Regex            bool   `doc:"Reads the separator as a Java regular expression."`
	Into             string `setting:"required" doc:"The name of the new field that holds the part."`
	NumberField      string `doc:"Adds a field that counts the parts of each text from 1."`
	NumberAcrossRows bool   `setting:"advanced" doc:"Continues that count from row to row, and does not restart it."`

	env     *engine.Env
	text    packed.Reader
	search  *pattern.Search
	emitted int64
}

// HoldsPattern implements setting.PatternHolder.
func (s *splitToRows) HoldsPattern() bool { return s.Regex }

func (s *splitToRows) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	s.env = env
	if s.text, err = packed.BindAs(env, in, s.Field, value.String); err == nil && s.Regex {
		s.search, err = pattern.CompileSearch(s.Separator)
	}
	out := in.With(value.NewField(s.Into, value.String))
	if s.NumberField != "" {
		out = out.With(rowwise.Counter(env, s.NumberField))
	}
	return out, err
}

func (s *splitToRows) appendParts(ctx context.Context, parts []string, text string) ([]string, error) {
	switch {
	case text == "":
		return append(parts, ""), nil
	case s.search == nil:
		return slices.AppendSeq(parts, strings.SplitSeq(text, s.Separator)), nil
	}
	more, err := s.search.Split(ctx, text, -1)
	return append(parts, more...), err
}

func (s *splitToRows) Run(ctx context.Context, port *engine.Port) error {
	return expand(ctx, s.env, port, func(b *batch.Batch) (expansion, error) {
		column, err := s.text.Read(b)
		if err != nil {
			return expansion{}, err
		}
		var parts []string
		starts := make([]int, b.Len+1)
		for row, text := range column.(*batch.Strings).Values {
			if parts, err = s.appendParts(ctx, parts, text); err != nil {
				return expansion{}, b.Locate(row, fmt.Errorf("field %q: %w", s.Field, err))
			}
			starts[row+1] = len(parts)
		}
		count := func(row int) int64 { return int64(starts[row+1] - starts[row]) }
		return expansion{b, count, func(rows []int, numbers []int64) []batch.Column {
			out := batch.Of(make([]string, len(rows))...)
			for i, row := range rows {
				out.Values[i] = parts[starts[row]+int(numbers[i])]
				if column.IsNull(row) && !s.env.Conventions.EmptyIsNull && !s.env.Conventions.AreKettles() { // Kettle gives empty text
					out.SetNull(i)
				}
				if s.NumberAcrossRows {
					numbers[i] = s.emitted
				}
				numbers[i]++
				s.emitted++
			}
			if s.NumberField == "" {
				return []batch.Column{out}
			}
			return []batch.Column{out, batch.Of(numbers...)}
		}}, nil
	})
}
