package field

import (
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "map_values", Title: "Map values", MakesEmpty: true,
		Doc: "Translates the values of a field by a list. A value that is not listed stays as it is, or is null in a new " +
			"field, unless there is a default. " +
			"Null and empty text take no default. Fields of other types are matched by their plain text, without their masks.",
		Example: `
- name: people
  data_grid: {fields: [country], rows: [[MX], [FR], [null]]}
- name: named
  map_values:
    field: country
    values:
      - {when: MX, then: Mexico}
      - {when: '', then: unknown}
    default: elsewhere`,
		New: func() engine.Step { return new(mapValues) },
	}, "ValueMapper", func(m *kettle.Map) {
		m.Literal("field", "field_to_use")
		m.Literal("to", "target_field")
		m.Literal("default", "non_match_default")
		m.Set("loose", true)
		m.List("values", "fields/field", func(f *kettle.Map) {
			f.SetNode("when", f.LiteralNode(f.Get("source_value")))
			f.Literal("then", "target_value")
		})
	})
}

type mapValues struct {
	Field   string        `setting:"required" role:"field" doc:"The field to translate."`
	To      string        `doc:"The new text field that takes the result. The default is to change the field itself, which keeps its type."`
	Values  []translation `doc:"The translations."`
	Default *string       `doc:"The result for a value that is not listed."`
	Loose   bool          `setting:"advanced" doc:"Follows Kettle: the number 1 is matched as 1.0, and of a value that is listed twice the last counts."`
	assign.List
}

type translation struct {
	When string  `doc:"The value to look for. Empty text also stands for null."`
	Then *string `doc:"What it becomes. The default is null."`
}

func (s *mapValues) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "VALUEMAPPER001")
	source := b.Field(s.Field)
	target := value.NewField(s.To, value.String)
	places := map[string]int{}
	results := new(batch.Strings)
	list := func(result *string) int {
		if result == nil {
			return -1
		}
		results.Append(*result)
		target.Length = max(target.Length, value.TextLength(*result))
		return results.Len() - 1
	}
	for _, v := range s.Values {
		if _, twice := places[v.When]; twice && !s.Loose {
			return nil, fmt.Errorf("the value %s is listed twice", value.Quote(v.When))
		}
		places[v.When] = list(v.Then)
	}
	if _, listed := places[""]; !listed {
		places[""] = -1
	}
	otherwise := list(s.Default)
	key := s.Hold(s.keyOf(source))
	mapped := b.Lookup(key, places, otherwise, results, value.String)
	if s.To != "" {
		s.Add(target, mapped)
		return s.End()
	}
	mapped.Field.Format = value.NewField("", value.String).Format
	mapped = b.Convert(mapped, source.Field.Type)
	if s.Default == nil {
		mapped = b.Choose(b.Coalesce(b.Holds(key, func(key string) bool { _, listed := places[key]; return listed }),
			expression.Constant(true)), mapped, b.Held(s.Field))
	}
	isEmpty := b.IsNull(source)
	if env.Conventions.KeepsKettlesEmpty() {
		isEmpty = b.IsNull(b.NullIf(key, expression.Constant("")))
	}
	mapped = b.Choose(isEmpty, b.Coalesce(mapped, source), mapped) // so that empty text is still told from null
	s.Replace(s.Field, source.Field, mapped)
	return s.End()
}

func (s *mapValues) keyOf(source term) term {
	switch t := source.Field.Type; {
	case s.Loose && t.IsNumeric():
		return s.Binder().JavaText(source)
	case s.Loose && t == value.Boolean:
		return s.Binder().Convert(source, value.String)
	}
	return s.Binder().PlainText(source)
}
