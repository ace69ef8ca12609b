package document

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/jsondoc"
	"gooseneck/internal/kit/source"
	"gooseneck/internal/load/kettle"
)

const jsonCode = "JsonInput001"

func init() {
	engine.Register(engine.Spec{
		Type: "json_input", Title: "JSON input", Category: "Input", Source: true, Rejects: true, MakesEmpty: true,
		Doc: "Reads rows from JSON files. JSON Lines stream, on all cores. Any other file is checked before it gives a row. " +
			"With no fields listed, the files are read twice, and each member of their objects becomes a field of the type that holds " +
			"all its values. " +
			"A bad document or value is rejected with the code " + jsonCode + ".",
		Example: `
- name: orders
  json_input:
    file: orders.json
    loop: $.orders[*]
    fields:
      - {name: id, type: Integer}
      - {name: city, path: $.address.city}`,
		New: func() engine.Step { return new(jsonInput) },
	})
	engine.Register(engine.Spec{
		Type: "parse_json", Title: "Parse JSON", Category: "Transform", Rejects: true, MakesEmpty: true,
		Doc: "Reads the JSON in a field, and gives the incoming row once for each row that it finds there. " +
			"A row with a bad document or value is rejected with the code " + jsonCode + ".",
		Example: `
- name: events
  csv_input: events.csv
- name: items
  parse_json:
    field: payload
    loop: $.items[*]
    fields: [sku, {name: quantity, type: Integer}]`,
		New: func() engine.Step { return new(parseJSON) },
	})
	kettle.RegisterStep("JsonInput", "json_input", mapJSONInput)
}

func mapJSONInput(m *kettle.Map) {
	if !mapSource(m, "valueField", "parse_json") {
		m.Flag("drop_field", "removeSourceField")
	} else {
		m.Set("lines", false)
		if !m.On("IsInFields") {
			m.Cosmetic("removeSourceField")
		}
	}
	m.List("fields", "fields/field", func(f *kettle.Map) {
		source.MapColumn(f, true)
		f.Text("path", "path")
	})
	m.NotFlag("required", "ignoreMissingPath", false)
	m.NotFlag("skip_missing", "defaultPathLeafToNull", true)
	if !m.On("includeNulls") {
		m.Set("null_rows", "lone")
	}
	m.Set("spelling", "java")
}

type jsonInput struct {
	textFiles
	Lines *bool `doc:"Whether each line is a document of its own. The default is so for names with .jsonl or .ndjson."`
	jsonPaths
	JSONMembers *[]string `key:"json_members" setting:"advanced" doc:"With no fields listed: the members to read as_json. The default is those with objects, arrays or values of several types."`

	columns *source.Columns
}

func (s *jsonInput) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	s.columns, err = s.compile(env)
	if err = errors.Join(err, s.check(env, in)); err != nil {
		return nil, err
	}
	switch {
	case len(s.Fields) > 0:
		return s.Outgoing(s.columns), nil
	case s.FileField != "":
		return nil, errors.New("list the fields, since the files are not known in time to find them")
	}
	return nil, engine.ErrFieldsAtRunTime
}

// Inspect finds the fields if none are listed.
func (s *jsonInput) Inspect(ctx context.Context) (_ value.Fields, err error) {
	if len(s.Fields) > 0 {
		return nil, nil
	}
	if err := s.findFields(ctx); err != nil {
		return nil, err
	}
	if s.columns, err = s.compile(s.env); err != nil {
		return nil, err
	}
	return s.Outgoing(s.columns), nil
}

// hasLines reports whether a file is JSON Lines, by a setting or else by its name.
func hasLines(setting *bool, name string) bool {
	if setting != nil {
		return *setting
	}
	name = strings.ToLower(filepath.Base(name))
	return strings.Contains(name, ".jsonl") || strings.Contains(name, ".ndjson")
}

func (s *jsonInput) Run(ctx context.Context, port *engine.Port) (err error) {
	if len(s.Fields) == 0 {
		defer s.ReleasePipes()
		if err := s.SpoolPipes(ctx); err != nil {
			return err
		}
		fields, err := s.Inspect(ctx)
		if err != nil {
			return err
		}
		if err := port.Declare(fields); err != nil {
			return err
		}
	}
	defer func() { s.warn(s.env.Log, err) }()
	whole := s.newReader()
	return s.texts(ctx, port, func(out *source.Delivery, text files.Text) error {
		if hasLines(s.Lines, text.Name) {
			return s.readLines(ctx, out, text)
		}
		return readDocument(ctx, out, text, jsonCode, func(text files.Text, add addRow) error {
			return readJSON(ctx, text, s.array(), func(part jsondoc.Part) error { return whole.readPart(ctx, part, add) })
		})
	})
}

func (s *jsonInput) readLines(ctx context.Context, out *source.Delivery, text files.Text) error {
	lines := &delimited.Layout{Width: 1, Columns: make([]delimited.Column, 1)}
	return source.Split(ctx, s.env, delimited.NewReader(text, text.Name, lines.Syntax).Chunks(len(s.Fields)),
		func(chunk delimited.Chunk) (source.Parsed, error) {
			rows, err := lines.Split(chunk)
			reader := s.newReader()
			p, _ := expand(ctx, s.columns, rows, 0, func(line string, add addRow) error {
				if strings.TrimSpace(line) == "" {
					return nil
				}
				return reader.read(ctx, line, add)
			})
			return p, cmp.Or(context.Cause(ctx), err)
		},
		func(p source.Parsed) error { return out.Deliver(ctx, p) })
}

type parseJSON struct {
	textField
	jsonPaths
}

func (s *parseJSON) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if len(s.Fields) == 0 {
		return nil, errors.New("list the fields to read")
	}
	columns, err := s.compile(env)
	if err != nil {
		return nil, err
	}
	return s.bind(env, in, columns)
}

func (s *parseJSON) Run(ctx context.Context, port *engine.Port) (err error) {
	defer func() { s.warn(s.env.Log, err) }()
	return s.run(ctx, port, func() readRows {
		reader := s.newReader()
		return func(text string, add addRow) error { return reader.read(ctx, cmp.Or(text, "{}"), add) }
	})
}
