package edit

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "match_text", Title: "Match a regular expression", MakesEmpty: true,
		Doc: "Tests the whole of a field against a Java regular expression, and makes typed fields of its groups. " +
			"Flags go in the pattern, as in `(?i)` for any case.",
		Example: `
- name: lines
  data_grid: {fields: [line], rows: [[error 42]]}
- name: parsed
  match_text:
    field: line
    pattern: '(\w+) (\d+)'
    groups: [level, {name: code, type: Integer}]`,
		New: func() engine.Step { return new(matchText) },
	}, "RegexEval", readMatch)
}

type matchText struct {
	Field   string      `setting:"required" role:"field" doc:"The field to test."`
	Pattern string      `setting:"required" role:"pattern" doc:"The regular expression."`
	Flag    string      `doc:"The Boolean field that says whether it matched. Null does not."`
	Groups  []typedPart `doc:"A field for each of its groups."`
	Replace bool        `doc:"Writes over fields of the same names, which keep their values where a group took no part."`
	assign.List
}

func (s *matchText) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "REGEX001")
	p, err := pattern.Compile(s.Pattern)
	switch {
	case err != nil:
		return nil, flow.AtStart(err)
	case s.Flag == "" && len(s.Groups) == 0:
		return nil, errors.New("there is nothing to do; give flag or groups")
	case len(s.Groups) > 0 && len(s.Groups) != p.Groups():
		return nil, fmt.Errorf("the pattern has %d groups, and groups lists %d fields; write (?:…) for a group that needs none",
			p.Groups(), len(s.Groups))
	}
	text := s.Hold(b.Convert(b.Field(s.Field), value.String))
	// The last part is there if the text matched.
	parts := s.Split(text, len(s.Groups)+1, func(ctx context.Context, text string, set func(int, string)) error {
		matched, err := p.MatchContext(ctx, text)
		if !matched {
			return err
		}
		set(len(s.Groups), "")
		if len(s.Groups) == 0 {
			return nil
		}
		places, err := p.Find(ctx, text)
		for i := range s.Groups {
			if group, ok := places.Group(text, i+1); ok {
				set(i, group)
			}
		}
		return err
	})
	addOrReplace := func(field value.Field, t term) {
		if s.Replace && in.Index(field.Name) >= 0 {
			s.List.Replace(field.Name, field, t)
		} else {
			s.Add(field, t)
		}
	}
	if s.Flag != "" {
		addOrReplace(value.NewField(s.Flag, value.Boolean), b.Not(b.IsNull(parts[len(s.Groups)])))
	}
	for i, group := range s.Groups {
		old := expression.Null(value.String)
		if s.Replace && in.Index(group.Name) >= 0 {
			old = assign.Convert(b, b.Field(group.Name), value.Field{Format: group.Format})
		}
		untouched := typedPart{Field: group.Field}.bind(b, old)
		addOrReplace(group.Field, b.Choose(b.IsNull(text), untouched, group.bindFound(b, b.Coalesce(parts[i], old))))
	}
	return s.End()
}

func readMatch(m *kettle.Map) {
	m.Literal("field", "matcher")
	m.Text("flag", "resultfieldname")
	m.Flag("replace", "replacefields")
	source := flagged(m.Get("script"), map[string]bool{
		"i": m.On("caseinsensitive"), "x": m.On("comment"), "s": m.On("dotall"),
		"m": m.On("multiline"), "u": m.On("unicode"), "d": m.On("unix"),
	})
	if m.On("usevar") {
		m.Set("pattern", source)
	} else {
		m.SetNode("pattern", m.LiteralNode(source))
	}
	if m.On("allowcapturegroups") {
		m.List("groups", "fields/field", readTypedPart)
	} else {
		m.Cosmetic("fields")
	}
}
