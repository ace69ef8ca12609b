package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "split_field", Title: "Split field", MakesEmpty: true,
		Doc: "Puts the parts of a text in its place, as typed fields. " +
			"A part that is missing is null, and parts that no field takes are dropped.",
		Example: `
- name: sizes
  data_grid: {fields: [size], rows: [[3x4]]}
- name: sides
  split_field:
    field: size
    separator: x
    into: [{name: width, type: Integer}, {name: height, type: Integer}]`,
		New: func() engine.Step { return new(splitField) },
	}, "FieldSplitter", func(m *kettle.Map) {
		m.Literal("field", "splitfield")
		m.Text("separator", "delimiter")
		m.Text("quote", "enclosure")
		m.List("into", "fields/field", func(f *kettle.Map) {
			readTypedPart(f)
			f.Cosmetic("id", "idrem")
			if m.Get("fields/field/id") != "" { // the first field decides for all
				f.Literal("prefix", "id")
				f.NotFlag("keep_prefix", "idrem", false)
			}
		})
	})
}

type splitField struct {
	Field     string `setting:"required" role:"field" doc:"The text field to split."`
	Separator string `doc:"The text between parts. With none, the whole text is the first part."`
	Quote     string `doc:"The mark between two of which a separator does not split. It stays in the part."`
	Into      []part `setting:"required" doc:"The fields that take the parts, in order."`
	assign.List

	dropsEmptyEnd bool // empty parts at the end of a text are missing, as in Java
}

// typedPart is a field that is read from a part of a text.
type typedPart struct {
	value.Field
	IfNull string `doc:"The text that stands in for a part that is missing, empty or null."`
	NullIf string `doc:"The text, in any case, that stands for null."`
}

type part struct {
	typedPart
	Prefix     string `doc:"Takes the first part that starts with this, wherever it is."`
	KeepPrefix bool   `doc:"Leaves the prefix in the value."`
}

// bindFound is bind for a part that was looked for in a text.
func (p typedPart) bindFound(b *binder, text term) term {
	if b.Env.Conventions.MissingIsEmpty() {
		text = b.Coalesce(text, expression.Constant(""))
	}
	return p.bind(b, text)
}

func (p typedPart) bind(b *binder, text term) term {
	c := b.Env.Conventions
	absent := expression.Null(value.String)
	if c.EmptyIsNull || c.AreKettles() {
		absent = expression.Constant("")
	}
	if p.NullIf != "" || c.SpacesAreEmpty() || c.AreKettles() && p.IfNull != "" { // if_null stands in for spaces even where they are kept
		text = b.Let(text, func(text term) term {
			isNull := b.Holds(text, func(text string) bool { return strings.EqualFold(strings.TrimRight(text, " "), p.NullIf) })
			return b.Choose(b.Coalesce(isNull, expression.Constant(false)), absent, text)
		})
	}
	if p.IfNull != "" {
		text = b.Coalesce(b.NullIf(text, expression.Constant("")), expression.Constant(p.IfNull))
	}
	if p.Type != value.String { // in which spaces alone are null too
		text = expression.Pure1(func(text string) string {
			if strings.TrimSpace(text) == "" {
				return ""
			}
			return text
		}).Bind(b, text)
	}
	parse, err := batch.NewParser(p.Field, c)
	if err != nil {
		return b.Fail("field %q: %w", p.Name, err)
	}
	return b.Apply(text, p.Type, func(c batch.Column) (batch.Column, []batch.Fault) { return parse(c.(*batch.Strings)) })
}

func readTypedPart(m *kettle.Map) {
	m.Field()
	m.Literal("if_null", "ifnull")
	m.Literal("null_if", "nullif")
}

func (s *splitField) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "FieldSplitter001")
	s.dropsEmptyEnd = env.Conventions.KeepsKettlesEmpty()
	for i, text := range s.Split(s.Text(s.Field), len(s.Into), s.cut) {
		if env.Conventions.EmptyIsNull { // an empty part is null, unlike one that trimming empties
			text = b.NullIf(text, expression.Constant(""))
		}
		s.Add(s.Into[i].Field, s.Into[i].bindFound(b, text))
	}
	if at := in.Index(s.Field); at >= 0 {
		s.MoveAddedTo(at, len(s.Into))
	}
	return s.End()
}

func (s *splitField) cut(_ context.Context, text string, set func(int, string)) error {
	var room [16]string
	parts := room[:0]
	for rest, more := text, true; more; {
		end, closed := s.endOfPart(rest)
		if !closed {
			return fmt.Errorf("%s has a quote that is not closed", value.Quote(text))
		}
		parts = append(parts, rest[:end])
		more = end < len(rest)
		rest = strings.TrimPrefix(rest[end:], s.Separator)
	}
	for s.dropsEmptyEnd && text != "" && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	for i := range s.Into {
		p, at := &s.Into[i], i
		if p.Prefix != "" {
			at = slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, p.Prefix) })
		}
		switch {
		case at < 0 || at >= len(parts):
		case p.KeepPrefix:
			set(i, parts[at])
		default:
			set(i, parts[at][len(p.Prefix):])
		}
	}
	return nil
}

// endOfPart finds the first separator that has an even number of quotes before it.
func (s *splitField) endOfPart(text string) (end int, closed bool) {
	for quotes := 0; ; end += len(s.Separator) {
		n := strings.Index(text[end:], s.Separator)
		if n < 0 || s.Separator == "" {
			n = len(text) - end
		}
		if s.Quote != "" {
			quotes += strings.Count(text[end:end+n], s.Quote)
		}
		if end += n; quotes%2 == 0 || end == len(text) {
			return end, quotes%2 == 0
		}
	}
}
