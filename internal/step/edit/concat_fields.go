package edit

import (
	"cmp"
	"strings"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

func init() {
	assign.Register(engine.Spec{
		Type: "concat_fields", Title: "Concatenate fields", MakesEmpty: true,
		Doc: "Joins fields into one text, each in its own format. A null adds nothing but its separator.",
		Example: `
- name: people
  data_grid: {fields: [first, last], rows: [[Ada, Lovelace]]}
- name: named
  concat_fields: {fields: [first, last], separator: ' ', to: name}`,
		New: func() engine.Step { return new(concatFields) },
	}, "ConcatFields", readConcat)
}

type concatFields struct {
	Fields    []joined `doc:"The fields to join. The default is all."`
	To        string   `setting:"required" doc:"The new field."`
	Separator string   `doc:"The text between fields."`
	Quote     string   `doc:"What is put round a text field that holds the separator or the quote."`
	QuoteAll  bool     `doc:"Quotes every text field that is not null. With plain, it quotes every field."`
	Remove    bool     `doc:"Drops the fields that were joined."`
	Length    int      `setting:"advanced" doc:"The declared length of the new field."`
	Plain     bool     `setting:"advanced" doc:"Ignores masks and lengths, and writes values as Kettle's fast dump does."`
	assign.List
}

type joined struct {
	Name string `setting:"required,short" role:"field" doc:"The field. Text is cut or padded to the length given here."`
	value.Format
	IfNull string `doc:"What to write for null."`
}

func (s *concatFields) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	b := s.Begin(env, in, "ConcatFields001")
	b.SeesEmpty = s.Plain // a fast dump writes the text for null only for a true null
	if len(s.Fields) == 0 {
		for _, field := range in {
			if field.Type == value.String {
				field.Length = 0
			}
			s.Fields = append(s.Fields, joined{Name: field.Name, Format: field.Format})
		}
	}
	var parts []term
	for _, f := range s.Fields {
		cell := b.Coalesce(s.cell(f), expression.Constant(f.IfNull))
		if s.Plain && s.QuoteAll { // a fast dump quotes nulls and numbers too, and doubles no quote
			cell = b.Join(expression.Constant(s.Quote), cell, expression.Constant(s.Quote))
		}
		parts = append(parts, expression.Constant(s.Separator), cell)
		if s.Remove {
			s.Drop(in.Index(f.Name))
		}
	}
	field := value.NewField(s.To, value.String)
	field.Length = s.Length
	s.Add(field, b.Join(parts[min(1, len(parts)):]...))
	return s.End()
}

func (s *concatFields) cell(f joined) term {
	b := s.Binder()
	t := b.Held(f.Name) // its trim is the one given here
	own := t.Field.Format
	switch {
	case s.Plain:
		return b.JavaText(t)
	case t.Field.Type != value.String:
		f.Mask, f.Locale, f.TimeZone = cmp.Or(f.Mask, own.Mask), cmp.Or(f.Locale, own.Locale), cmp.Or(f.TimeZone, own.TimeZone)
		f.KeepsDecimals, f.ReadMask = own.KeepsDecimals, own.ReadMask
		text := assign.Convert(b, t, value.Field{Format: f.Format})
		if s.padsEmptyCell(f) {
			return b.Coalesce(text, expression.Constant(strings.Repeat(" ", min(f.Length, value.MaxText))))
		}
		return text
	case !f.Trim.IsNone():
		t = expression.Pure1(f.Trim.Apply).Bind(b, t)
	}
	length := expression.Constant(int64(f.Length))
	if f.Length > 0 {
		if f.IfNull == "" {
			t = b.Coalesce(t, expression.Constant(""))
		}
		t = b.Call("padRight", b.Call("left", t, length), length)
	}
	if f.IfNull != "" { // which is quoted as any text is
		t = b.Coalesce(t, expression.Constant(f.IfNull))
	}
	if s.Quote == "" {
		return t
	}
	return expression.Editing(s.quoting()).Bind(b, t)
}

// padsEmptyCell reports whether a null is written as blanks, which Kettle does only for a lazy number that has a length.
func (s *concatFields) padsEmptyCell(f joined) bool {
	b := s.Binder()
	at := b.Fields.Index(f.Name)
	if at < 0 || !b.Env.Conventions.AreKettles() || f.Length <= 0 || f.IfNull != "" {
		return false
	}
	return b.Fields[at].Lazy && (b.Fields[at].Type == value.Integer || b.Fields[at].Type == value.Number)
}

func (s *concatFields) quoting() scalar.Edit {
	writer := delimited.NewWriter(delimited.Syntax{Quote: s.Quote}, true)
	leavesEmptyBare := s.Binder().Env.Conventions.KeepsKettlesEmpty()
	return func(dst []byte, text string) []byte {
		if text == "" && leavesEmptyBare {
			return dst
		}
		if s.QuoteAll || strings.Contains(text, s.Quote) || s.Separator != "" && strings.Contains(text, s.Separator) {
			return writer.Enclose(append(dst, text...), len(dst))
		}
		return append(dst, text...)
	}
}

func readConcat(m *kettle.Map) {
	m.List("fields", "fields/field", func(f *kettle.Map) {
		f.Literal("name", "name")
		f.Format()
		f.Literal("if_null", "nullif")
		f.Cosmetic("type")
	})
	m.Text("separator", "separator")
	forced := m.On("enclosure_forced") && (!m.On("file/pad") || m.On("file/fast_dump"))
	if forced || !m.OnOr("enclosure_fix_disabled", true) {
		m.Text("quote", "enclosure")
		m.Set("quote_all", forced)
	}
	m.Flag("plain", "file/fast_dump")
	m.Literal("to", "ConcatFields/targetFieldName")
	m.Int("length", "ConcatFields/targetFieldLength", 0)
	m.Flag("remove", "ConcatFields/removeSelectedFields")
	for _, tag := range []string{"header", "footer", "endedLine", "file/splitevery"} {
		m.RefuseIfOn(tag, "it would add rows that are not data")
	}
	m.Cosmetic("enclosure", "enclosure_fix_disabled", "format", "compression", "encoding",
		"create_parent_folder", "file", "fileNameInField", "fileNameField")
}
