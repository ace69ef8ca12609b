package edit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "replace_text", Title: "Replace in text", MakesEmpty: true,
		Doc: "Replaces every match of a text or a Java regular expression. The rules run in order, each on what the last one left.",
		Example: `
- name: people
  data_grid: {fields: [phone], rows: [['(02) 555-0199']]}
- name: cleaned
  replace_text:
    - {field: phone, find: '\D', regex: true}`,
		New: func() engine.Step { return new(replaceText) },
	}, "ReplaceString", func(m *kettle.Map) { m.List("rules", "fields/field", readReplacement) })
}

type replaceText struct {
	Rules []replacement `setting:"short" doc:"What to replace, and where."`
	assign.List
}

type replacement struct {
	target
	Find       string `role:"pattern" doc:"What to look for."`
	With       string `doc:"What takes its place. The default is nothing."`
	WithField  string `role:"field" doc:"The field whose value takes its place. Where that is null, a text that matches as a whole becomes null, and any other stays."`
	Regex      bool   `doc:"Reads find as a regular expression, and $1 in the replacement as its first group."`
	IgnoreCase bool   `doc:"Lets capitals match small letters."`
	WholeWord  bool   `doc:"Matches only from the start of a word to the end of one."`
	Unicode    bool   `setting:"advanced" doc:"Extends ignore_case, and classes such as \\w, beyond ASCII."`
}

// HoldsPattern implements setting.PatternHolder.
func (r replacement) HoldsPattern() bool { return r.Regex }

func (r replacement) source() string {
	source := r.Find
	if !r.Regex {
		source = pattern.Quote(source)
	}
	if r.WholeWord {
		source = `\b` + source + `\b`
	}
	return flagged(source, map[string]bool{"i": r.IgnoreCase, "uU": r.Unicode})
}

// flagged puts in front of a regular expression the flags that are on.
func flagged(source string, flags map[string]bool) string {
	for _, letters := range slices.Sorted(maps.Keys(flags)) {
		if flags[letters] {
			source = "(?" + letters + ")" + source
		}
	}
	return source
}

func (s *replaceText) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "ReplaceString001")
	b.SeesEmpty = true
	for _, r := range s.Rules {
		text := s.Text(r.Field)
		source := expression.Constant(r.source())
		replace := expression.Replacing(-1, r.Regex)
		if r.WithField == "" {
			put(&s.List, text, r.To, 0, replace.Bind(b, text, source, expression.Constant(r.With)))
			continue
		} else if r.With != "" {
			return nil, errors.New("a rule takes with or with_field, and not both")
		}
		with := b.Field(r.WithField)
		nulled := b.Choose(expression.Matching().Bind(b, text, source), expression.Null(value.String), text)
		put(&s.List, text, r.To, 0, b.Choose(b.IsNull(with), nulled, replace.Bind(b, text, source, with)))
	}
	return s.End()
}

func readReplacement(m *kettle.Map) {
	readTarget(m)
	m.Text("find", "replace_string")
	m.Flag("regex", "use_regex")
	m.Flag("whole_word", "whole_word")
	m.NotFlag("ignore_case", "case_sensitive", false)
	m.Flag("unicode", "is_unicode")
	switch with, field := m.Node("replace_by_string"), m.Get("replace_field_by_string"); {
	case m.On("set_empty_string"):
	case field != "":
		m.Literal("with_field", "replace_field_by_string")
	case with != nil:
		if !m.On("use_regex") { // Kettle wants these two protected even then
			with.Text = strings.NewReplacer(`\\`, `\`, `\$`, `$`).Replace(with.Text)
		}
		m.SetNode("with", with)
	}
}
