package document

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/source"
	"gooseneck/internal/load/kettle"
)

const propertyCode = "PropertyInput001"

func init() {
	engine.Register(engine.Spec{
		Type: "property_input", Title: "Property input", Category: "Input", Source: true, Rejects: true,
		Doc: "Gives a row for each key of a Java properties file or an INI file, in the file's order. " +
			"Of a key that comes twice, the last value counts.",
		Example: `
- name: settings
  property_input: app.properties`,
		New: func() engine.Step { return new(propertyInput) },
	})
	kettle.RegisterStep("PropertyInput", "property_input", mapPropertyInput)
}

type propertyInput struct {
	textFiles
	Fields  []propertyField `doc:"The fields to give. The default is key and value."`
	INI     bool            `key:"ini" doc:"Reads [sections] with key=value lines, in which a backslash is an ordinary character."`
	Section string          `doc:"The only section to read."`
	Expand  bool            `doc:"Substitutes variables in the values."`
}

type propertyField struct {
	source.Column
	From propertyPart `default:"value" doc:"What the field holds."`
}

type propertyPart string

func (propertyPart) Choices() []string { return []string{"key", "value", "section"} }

type property struct{ section, key, value string }

func (p property) part(which propertyPart) string {
	switch which {
	case "key":
		return p.key
	case "section":
		return p.section
	}
	return p.value
}

func mapPropertyInput(m *kettle.Map) {
	mapFiles(m, "filefield", "filename_Field")
	m.Text("encoding", "encoding")
	m.Flag("expand", "resolvevaluevariable")
	m.FlagOr("add_to_result", "isaddresult", true)
	m.List("fields", "fields/field", func(f *kettle.Map) {
		source.MapColumn(f, true)
		f.Enum("from", "column", map[string]string{"": "key", "key": "key", "value": "value"})
	})
	if strings.EqualFold(m.Get("file_type"), "ini") {
		m.Set("ini", true)
		m.Text("section", "section")
		if m.On("ini_section") {
			m.Append("fields", m.Nested(func(f *kettle.Map) {
				f.Text("name", "ini_section_field")
				f.Set("from", "section")
			}))
		}
	}
	number := source.Fact("row")
	if m.On("resetrownumber") {
		number = "row_in_file"
	}
	mapAdded(m, number)
	source.MapFacts(m)
	m.Cosmetic("section", "ini_section_field")
}

func (s *propertyInput) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if len(s.Fields) == 0 {
		for _, column := range source.ColumnsOf([]string{"key", "value"}) {
			s.Fields = append(s.Fields, propertyField{column, propertyPart(column.Name)})
		}
	}
	if s.Section != "" && !s.INI {
		return nil, errors.New("only an INI file has sections; set ini")
	}
	columns, err := source.NewColumns(s.Fields, env.Conventions, "reject", propertyCode)
	if err = errors.Join(err, s.check(env, in)); err != nil {
		return nil, err
	}
	return s.Outgoing(columns), nil
}

func (s *propertyInput) Run(ctx context.Context, port *engine.Port) error {
	return s.texts(ctx, port, func(out *source.Delivery, text files.Text) error {
		return readDocument(ctx, out, text, propertyCode, s.read)
	})
}

func (s *propertyInput) read(text files.Text, add addRow) error {
	all, err := readAll(text, text.Size)
	if err != nil {
		return err
	}
	parse := parseProperties
	if s.INI {
		parse = s.parseINI
	}
	list, err := parse(all)
	if err != nil {
		return err
	}
	cells := make([]batch.Cell, len(s.Fields))
	miscoded := sync.OnceValue(func() error { return checkEncoding(all) })
	for _, p := range list {
		// a comment may be in any encoding
		if strings.ContainsRune(p.key, utf8.RuneError) || strings.ContainsRune(p.value, utf8.RuneError) {
			err = miscoded()
		}
		if s.Expand && err == nil {
			p.value, err = s.env.Vars.Expand(p.value)
		}
		if err != nil {
			return fmt.Errorf("key %q: %w", p.key, err)
		}
		for i, field := range s.Fields {
			cells[i] = batch.Text(p.part(field.From))
		}
		if err := add(cells, 0); err != nil {
			return err
		}
	}
	return nil
}

func parseProperties(text string) (list []property, err error) {
	loaded, err := vars.ParseProperties(text)
	if err != nil {
		return nil, err
	}
	values := loaded.Map()
	for _, key := range loaded.Keys() {
		list = append(list, property{key: key, value: values[key]})
	}
	return list, nil
}

func (s *propertyInput) parseINI(text string) (list []property, err error) {
	var section string
	hasSection, places := s.Section == "", map[property]int{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(line)
		switch end := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == ';' || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']':
			section = strings.TrimSpace(line[1 : len(line)-1])
			hasSection = hasSection || section == s.Section
		case end <= 0:
			return nil, fmt.Errorf("line %d, %s, is neither a [section] nor a key=value", i+1, value.Quote(line))
		case s.Section == "" || section == s.Section:
			p := property{section: section, key: strings.TrimSpace(line[:end])}
			if _, known := places[p]; !known {
				places[p], list = len(list), append(list, p)
			}
			list[places[p]].value = strings.TrimSpace(line[end+1:])
		}
	}
	if !hasSection {
		return nil, fmt.Errorf("it has no section [%s]", s.Section)
	}
	return list, nil
}
