package field

import (
	"errors"

	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "if_null", Title: "If null", MakesEmpty: true,
		Doc: "Puts a value in the place of null: in one field, in the fields of one type, or in all. " +
			"The first rule that fits a field counts. " +
			"A value that does not suit its field is an error only when a row needs it.",
		Example: `
- name: orders
  data_grid:
    fields: [note, {name: quantity, type: Integer}]
    rows: [[null, null]]
- name: filled
  if_null:
    - {field: note, value: none}
    - {type: Integer, value: 0}`,
		New: func() engine.Step { return new(ifNull) },
	}, "IfNull", readIfNull)

	assign.Register(engine.Spec{
		Type: "null_if", Title: "Null if",
		Doc: "Makes null of a value that stands for it.",
		Example: `
- name: survey
  data_grid: {fields: [answer], rows: [[N/A], ['yes']]}
- name: known
  null_if:
    - {field: answer, value: N/A}`,
		New: func() engine.Step { return new(nullIf) },
	}, "NullIf", func(m *kettle.Map) {
		m.List("fields", "fields/field", func(f *kettle.Map) {
			f.Literal("field", "name")
			if f.Emptiness().KeepsKettlesEmpty() { // no value then stands for empty text
				f.Set("value", "")
			}
			f.Literal("value", "value")
		})
	})
}

type ifNull struct {
	Rules []fallback `setting:"short" doc:"The values to put in."`
	assign.List
}

type fallback struct {
	Field string      `role:"field" doc:"The field that the rule is for."`
	Type  *value.Type `doc:"The type of the fields that it is for. With neither, it is for all."`
	constantValue
}

func (s *ifNull) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.Begin(env, in, "IFNULL001")
	done := make([]bool, len(in))
	for _, rule := range s.Rules {
		named := -1
		if rule.Field != "" {
			var err error
			if named, err = in.Find(rule.Field); err != nil {
				return nil, err
			} else if rule.Type != nil {
				return nil, errors.New("a rule takes field or type, and not both")
			}
		}
		for i, field := range in {
			if done[i] || named >= 0 && i != named || rule.Type != nil && *rule.Type != field.Type {
				continue
			}
			trial := &binder{Env: env}
			filler := rule.bind(trial, s.Binder().HeldAt(i).Field)
			if trial.Err() != nil {
				filler = expression.Failing(field.Type, trial.Err())
			}
			s.FillNulls(i, filler)
			done[i] = true
		}
	}
	return s.End()
}

func readIfNull(m *kettle.Map) {
	// only one way counts
	m.Cosmetic("fields", "valuetypes", "replaceAllByValue", "replaceAllMask", "setEmptyStringAll", "selectValuesType")
	switch {
	case m.On("selectFields"):
		m.List("rules", "fields/field", func(f *kettle.Map) {
			f.Literal("field", "name")
			readConstant(f, (*kettle.Map).Text, "value", "mask", "set_empty_string")
		})
	case m.On("selectValuesType"):
		m.List("rules", "valuetypes/valuetype", func(f *kettle.Map) {
			if name := f.Get("name"); name != "Serializable" && name != "Internet Address" { // which no field has
				f.Type("type", "name")
				readConstant(f, (*kettle.Map).Text, "value", "mask", "set_type_empty_string")
			}
		})
	default:
		if m.Get("replaceAllMask") != "" { // which is for times only
			for _, t := range []value.Type{value.Date, value.Timestamp} {
				m.Append("rules", m.Nested(func(rule *kettle.Map) {
					rule.Set("type", t)
					rule.Text("value", "replaceAllByValue")
					rule.Text("format", "replaceAllMask")
				}))
			}
		}
		m.Append("rules", m.Nested(func(rule *kettle.Map) {
			rule.Text("value", "replaceAllByValue")
			if m.On("setEmptyStringAll") {
				rule.Set("value", "")
			}
		}))
	}
}

type nullIf struct {
	Fields []fieldValue `setting:"short" doc:"The fields, each with a value that stands for null. One may be listed again with another."`
	assign.List
}

type fieldValue struct {
	Field string `setting:"required" role:"field" doc:"The field."`
	constantValue
}

func (s *nullIf) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "NULLIF001")
	for _, f := range s.Fields {
		old := b.Field(f.Field)
		unwanted := f.bind(b, old.Field)
		nulled := b.NullIf(old, unwanted)
		if old.Field.Untrimmed { // it is compared trimmed, and passed on as it is
			nulled = b.Choose(b.Compare("=", old, unwanted), expression.Null(value.String), b.Held(f.Field))
		}
		s.Replace(f.Field, old.Field, nulled)
	}
	return s.End()
}
