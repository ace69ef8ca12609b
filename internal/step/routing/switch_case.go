package routing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "switch", Title: "Switch", Category: "Flow", KeepsRows: true,
		Doc: "Chooses each row's next step by the value of one field. If several cases have that value, the row goes " +
			"to each of their steps.",
		Example: `
- name: orders
  data_grid: {fields: [id, country], rows: [[1, MX], [2, NO]]}
- name: by country
  switch:
    field: country
    cases: [{value: MX, to: at home}]
    default: abroad
- {name: at home, dummy: }
- {name: abroad, dummy: }`,
		New: func() engine.Step { return new(switchCase) },
	})
	kettle.RegisterStep("SwitchCase", "switch", func(m *kettle.Map) {
		m.Literal("field", "fieldname")
		m.Flag("contains", "use_contains")
		m.Type("as", "case_value_type")
		m.Literal("format", "case_value_format")
		m.Literal("decimal", "case_value_decimal")
		m.Literal("grouping", "case_value_group")
		m.List("cases", "cases/case", func(c *kettle.Map) {
			text := c.TextValue("value")
			if text != nil && (strings.TrimSpace(text.Text) != "" || tellsEmpty(m, text.Text)) {
				c.SetNode("value", text)
			}
			c.Step("to", "target_step")
		})
		if slices.ContainsFunc(m.Outputs(), func(name string) bool { return strings.EqualFold(name, m.Get("default_target_step")) }) {
			m.Step("default", "default_target_step")
		}
		m.Cosmetic("default_target_step") // without a hop, Kettle drops those rows
	})
}

// tellsEmpty reports whether a case whose value is empty or blank is for that text. If not, Kettle takes it for null.
func tellsEmpty(m *kettle.Map, text string) bool {
	c := m.Emptiness()
	return strings.EqualFold(m.Get("case_value_type"), "String") && (c.KeepsKettlesEmpty() || c.KeepSpaces && text != "")
}

type switchCase struct {
	Field    string      `setting:"required" role:"field" doc:"The field whose value is compared."`
	Cases    []oneCase   `doc:"The values, and where their rows go."`
	Default  string      `role:"target" doc:"The step that takes the other rows. With none they are dropped."`
	Contains bool        `doc:"Takes the first case whose value is anywhere in the text."`
	As       *value.Type `doc:"Converts the field to this type before it is compared."`
	Format   string      `doc:"The mask in which the values of the cases are written."`
	Decimal  string      `setting:"advanced" doc:"Their decimal mark."`
	Grouping string      `setting:"advanced" doc:"The mark between their groups of digits."`

	subject packed.Reader
	values  *packed.Table
	targets [][]string // the steps of each value, by its number
	texts   []string   // each value, for Contains
	null    int        // the number of null, or -1
}

type oneCase struct {
	Value *string `doc:"The value. Without it, the case is for null."`
	To    string  `setting:"required" role:"target" doc:"The step that takes the rows."`
}

func (s *switchCase) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	if s.subject, err = packed.Bind(env, in, s.Field); err == nil && s.As != nil {
		s.subject, err = s.subject.As(env, *s.As)
	}
	if err != nil {
		return nil, err
	}
	s.subject.Field.CompareExactly()
	field := value.NewField(s.Field, s.subject.Field.Type)
	field.Mask, field.Decimal, field.Grouping = s.Format, s.Decimal, s.Grouping
	field.Strict = env.Conventions.ReadsStrictly(field.Type)
	if s.Contains && field.Type != value.String {
		return nil, errors.New("contains looks in text; set as to String")
	}
	s.values, s.null = packed.NewTable(), -1
	for _, c := range s.Cases {
		one, text := batch.Nulls(field.Type, 1), ""
		if c.Value != nil {
			text = *c.Value
			if one, err = batch.ParseOne(text, field, env.Conventions); err != nil {
				return nil, fmt.Errorf("the case for %q: %w", c.To, err)
			}
		}
		number, isNew := s.values.Add(packed.KeyPart(s.subject.Field, one)(nil, 0))
		if isNew {
			s.targets = append(s.targets, nil)
			s.texts = append(s.texts, text)
		}
		if one.IsNull(0) {
			s.null = number
		}
		if !slices.Contains(s.targets[number], c.To) {
			s.targets[number] = append(s.targets[number], c.To)
		}
	}
	return in, nil
}

// finder returns a function that gives the number of the case value that a row matches, or -1.
func (s *switchCase) finder(column batch.Column) func(row int) int {
	if !s.Contains {
		appendKey := packed.KeyPart(s.subject.Field, column)
		var key []byte
		return func(row int) int {
			key = appendKey(key[:0], row)
			return s.values.Find(key)
		}
	}
	texts := column.(*batch.Strings)
	return func(row int) int {
		if texts.IsNull(row) {
			return s.null
		}
		for number, part := range s.texts {
			if number != s.null && strings.Contains(texts.Values[row], part) {
				return number
			}
		}
		return -1
	}
}

func (s *switchCase) Map(_ context.Context, in *batch.Batch) (engine.Result, error) {
	column, err := s.subject.Read(in)
	if err != nil {
		return engine.Result{}, err
	}
	find := s.finder(column)
	otherwise := []string{s.Default}
	rows := map[string][]int{}
	for row := range in.Len {
		targets := otherwise
		if number := find(row); number >= 0 {
			targets = s.targets[number]
		}
		for _, target := range targets {
			rows[target] = append(rows[target], row)
		}
	}
	delete(rows, "")
	result := engine.Result{Targeted: map[string]*batch.Batch{}}
	for target, rows := range rows {
		result.Targeted[target] = in.Take(rows)
	}
	return result, nil
}
