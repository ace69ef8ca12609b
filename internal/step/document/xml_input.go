package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/xmldoc"
	"gooseneck/internal/kit/source"
	"gooseneck/internal/load/kettle"
)

const xmlCode = "GetXMLData001"

func init() {
	engine.Register(engine.Spec{
		Type: "xml_input", Title: "XML input", Category: "Input", Source: true, Rejects: true, MakesEmpty: true,
		Doc: "Reads a row for each node that an XPath selects. A name matches by the prefix that the document gives it. " +
			"No entity is expanded or fetched. A bad document or value is rejected with the code " + xmlCode + ".",
		Example: `
- name: lines
  xml_input:
    file: orders.xml
    loop: /orders/order/line
    stream_at: /orders/order
    fields:
      - {name: order, type: Integer, path: ../@id}
      - {name: quantity, type: Integer}`,
		New: func() engine.Step { return new(xmlInput) },
	})
	engine.Register(engine.Spec{
		Type: "parse_xml", Title: "Parse XML", Category: "Transform", Rejects: true, MakesEmpty: true,
		Doc: "Reads the XML in a field, and gives the incoming row once for each node that an XPath selects there. " +
			"A row with a bad document or value is rejected with the code " + xmlCode + ".",
		Example: `
- name: messages
  csv_input: messages.csv
- name: status
  parse_xml: {field: body, loop: /reply, fields: [status]}`,
		New: func() engine.Step { return new(parseXML) },
	})
	kettle.RegisterStep("getXMLData", "xml_input", mapXMLInput)
}

func mapXMLInput(m *kettle.Map) {
	if mapSource(m, "XmlField", "parse_xml") && strings.Trim(m.Get("prunePath"), "/") != "" {
		m.Text("stream_at", "prunePath")
	}
	m.Text("loop", "loopxpath")
	if loop := m.Settings().Get("loop"); loop != nil && !strings.HasPrefix(loop.Text, "/") && !strings.HasPrefix(loop.Text, "$") {
		loop.Text = "/" + loop.Text
	}
	m.List("fields", "fields/field", func(f *kettle.Map) {
		source.MapColumn(f, true)
		path := f.Get("xpath")
		if last := strings.LastIndexByte(path, '/') + 1; strings.HasPrefix(f.Get("element_type"), "attribut") &&
			!strings.HasPrefix(path[last:], "@") {
			path = path[:last] + "@" + path[last:]
		}
		f.Set("path", path)
		f.Set("markup", f.Get("result_type") == "singlenode")
	})
	m.Flag("drop_comments", "ignorecomments")
	m.Flag("tokens", "usetoken")
	m.RefuseIfOn("validating", "a DTD is never read; validate the file beforehand")
	m.Cosmetic("namespaceaware", "prunePath") // the document's prefixes can always be used
}

type xmlInput struct {
	textFiles
	xmlPaths
	StreamAt string `doc:"For a large file: the names down to the element that repeats, as in /orders/order. Each is read and then forgotten, so a path sees only that one and what else came before it."`

	options xmldoc.Options
}

func (s *xmlInput) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	columns, err := s.compile(env)
	s.options.Decoded = s.Encoding != ""
	for name := range strings.SplitSeq(strings.Trim(s.StreamAt, "/"), "/") {
		if s.StreamAt != "" && xmldoc.CheckName(name) != nil {
			return nil, fmt.Errorf("stream_at is %q, and must be only names, as in /orders/order", s.StreamAt)
		} else if s.StreamAt != "" {
			s.options.StreamAt = append(s.options.StreamAt, name)
		}
	}
	if err = errors.Join(err, s.check(env, in)); err != nil {
		return nil, err
	}
	return s.Outgoing(columns), nil
}

func (s *xmlInput) Run(ctx context.Context, port *engine.Port) (err error) {
	defer func() { s.warn(s.env.Log, err) }()
	reader, _ := s.newReader() // Bind has compiled the same
	return s.texts(ctx, port, func(out *source.Delivery, text files.Text) error {
		return readDocument(ctx, out, text, xmlCode, func(text files.Text, add addRow) error {
			return s.read(ctx, reader, text, add)
		})
	})
}

// read takes a large document in parts, if that gives the same rows.
func (s *xmlInput) read(ctx context.Context, reader *xmlReader, text io.Reader, add addRow) error {
	options := s.options
	streamAt := xmldoc.StreamAt(reader.loop, reader.paths)
	if options.StreamAt != nil || streamAt == nil {
		return reader.read(ctx, text, options, add)
	}
	all, large, err := isLarge(text)
	if err != nil {
		return err
	}
	if !large {
		return reader.read(ctx, all, options, add)
	}
	copied := newCopiedText(ctx, all)
	defer copied.blocks.Close()
	options.MaxHeld, options.StreamAt, options.DropOthers = maxDocument, streamAt, true
	if err := options.Check(copied); err != nil {
		return err
	}
	return reader.read(ctx, copied.again(), options, add)
}

type parseXML struct {
	textField
	xmlPaths
}

func (s *parseXML) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	columns, err := s.compile(env)
	if err != nil {
		return nil, err
	}
	if s.Fetch != nil {
		s.Fetch.decode = xmldoc.AsDeclared
	}
	return s.bind(env, in, columns)
}

func (s *parseXML) Run(ctx context.Context, port *engine.Port) (err error) {
	defer func() { s.warn(s.env.Log, err) }()
	return s.run(ctx, port, func() readRows {
		reader, _ := s.newReader() // Bind has compiled the same
		return func(text string, add addRow) error {
			return reader.read(ctx, strings.NewReader(strings.TrimPrefix(text, "\ufeff")), xmldoc.Options{Decoded: true}, add)
		}
	})
}
