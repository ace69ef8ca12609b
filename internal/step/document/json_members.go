package document

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/jsondoc"
	"gooseneck/internal/kit/infer"
)

// members is what the objects of some JSON files hold, in the order in which their names first come.
type members struct {
	loop     *jsondoc.Path // nil for the whole, or its items if it is an array
	array    *jsondoc.Array
	names    []string
	columns  map[string]*infer.Column
	document jsondoc.Document
	finder   jsondoc.Finder
	items    []jsondoc.Node
	children []jsondoc.Node
}

// findFields reads all files once, and makes a field of each member that an object has.
func (s *jsonInput) findFields(ctx context.Context) error {
	m := &members{array: s.array(), columns: map[string]*infer.Column{}}
	if s.Loop != "" {
		m.loop = s.loop
	}
	err := s.ReadAhead(ctx, func(in *files.Input) error {
		for text, err := range in.Texts(s.Compression, s.encoding) {
			if err == nil {
				err = m.read(ctx, text, hasLines(s.Lines, text.Name))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	for _, name := range m.names {
		s.Fields = append(s.Fields, s.fieldFor(name, m.columns[name]))
	}
	return err
}

func (s *jsonInput) fieldFor(name string, found *infer.Column) (field jsonField) {
	field.Field, field.AsJSON = found.Field(name), found.NeedsJSON()
	if s.JSONMembers != nil {
		field.AsJSON = slices.ContainsFunc(*s.JSONMembers, func(listed string) bool { return strings.EqualFold(listed, name) })
	}
	if field.AsJSON {
		field.Field = value.NewField(name, value.String)
		field.Declared = &value.Declaration{Class: value.ClassJSON}
	}
	return field
}

func (m *members) read(ctx context.Context, text files.Text, hasLines bool) error {
	if !hasLines {
		if err := readJSON(ctx, text, m.array, func(part jsondoc.Part) error { return m.add(ctx, part.Text) }); err != nil {
			return fmt.Errorf("cannot read %s: %w", text.Name, err)
		}
		return nil
	}
	lines := &delimited.Layout{Width: 1, Columns: make([]delimited.Column, 1)}
	for chunk, err := range delimited.NewReader(text, text.Name, lines.Syntax).Chunks(1)(ctx) {
		if err != nil {
			return err
		}
		rows, err := lines.Split(chunk)
		if err != nil {
			return err
		}
		for row, line := range rows.Columns[0].(*batch.Strings).Values {
			if strings.TrimSpace(line) == "" {
				continue
			}
			if err := m.add(ctx, line); err != nil {
				return rows.Locate(row, err)
			}
		}
	}
	return context.Cause(ctx)
}

// add notes the objects of one document.
func (m *members) add(ctx context.Context, text string) (err error) {
	d := &m.document
	if err := d.Parse(text); err != nil {
		return err
	}
	switch {
	case m.loop != nil:
		if m.items, err = m.finder.Find(ctx, m.items, d, jsondoc.Root, m.loop); err != nil {
			return err
		}
	case d.IsArray(jsondoc.Root):
		m.items = d.Children(m.items[:0], jsondoc.Root)
	default:
		m.items = append(m.items[:0], jsondoc.Root)
	}
	for _, item := range m.items {
		if !d.IsObject(item) {
			shown := value.Quote(d.Text(item, jsondoc.Plain))
			return fmt.Errorf("%s is no object, so it names no fields; list the fields with their paths", shown)
		}
		m.children = d.Children(m.children[:0], item)
		for _, member := range m.children {
			if err := m.addMember(member); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *members) addMember(n jsondoc.Node) error {
	d := &m.document
	column := m.columns[d.Name(n)]
	if column == nil {
		if len(m.names) == value.MaxFields {
			return fmt.Errorf("the objects have more than %d different names; list the fields to read", value.MaxFields)
		}
		name := strings.Clone(d.Name(n))
		column = new(infer.Column)
		m.names, m.columns[name] = append(m.names, name), column
	}
	switch {
	case d.IsOwnNull(n):
		column.AddDocument()
	case d.IsNull(n):
	case d.IsNumber(n):
		column.AddNumber(d.Text(n, jsondoc.Plain))
	case d.IsObject(n), d.IsArray(n):
		column.AddDocument()
	case d.IsString(n):
		column.AddString()
	default:
		column.AddBoolean()
	}
	return nil
}
