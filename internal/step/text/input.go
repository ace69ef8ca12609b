package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
)

// input is csv_input, and the reader under text_input.
type input struct {
	source.Files
	Folder         string            `setting:"advanced" role:"file" doc:"The folder or bucket in which the names in file and file_field start."`
	Fields         []inputField      `doc:"The fields to read. The default is a String field for each name in the header."`
	Separator      string            `default:"," doc:"The text between fields; \\t or tab is a tab. A sep= line overrides it, as does a header that names the fields only under another common one."`
	Quote          string            `default:"\"" doc:"The text round a field that holds separators or line breaks, or '' for none."`
	Escape         string            `setting:"advanced" doc:"Text, such as a backslash, that makes plain text of the separator or quote after it."`
	Header         bool              `default:"true" doc:"Whether each file starts with the names of its columns."`
	ByPosition     bool              `doc:"Takes the fields in the order of the columns, whatever the header calls them."`
	Encoding       string            `doc:"The files' encoding, unless they start with a byte order mark. The default is UTF-8."`
	Compression    files.Compression `setting:"advanced" default:"auto" doc:"How the files are packed. Each member of a zip archive is read as a file."`
	KeepBlankLines bool              `setting:"advanced" doc:"Gives a row of nulls for a blank line, or one of only separators, which is otherwise skipped."`
	Verbatim       bool              `setting:"advanced" doc:"Takes the first line as the header and every record below it as a row, even one of only nulls. No titles, padding or repeated headers are looked for, and a short record or a file with no header is an error."`
	Lazy           bool              `setting:"advanced" doc:"Leaves values as text until a step needs them, so a bad one fails there, or never."`
	Parallel       bool              `setting:"advanced" doc:"Has several copies of the step give each row once between them, not once each."`
	LooseQuotes    bool              `setting:"advanced" doc:"Keeps single quotes inside a quoted field as text, if no separator lies between them and the field's end."`
	KeepDecimals   bool              `setting:"advanced" doc:"Has a Number written with all its decimals once a later step gives it another mask, as Kettle's CSV input does."`

	options  report
	env      *engine.Env
	syntax   delimited.Syntax
	encoding encoding.Encoding
	parsers  []batch.Parser
	found    []delimited.Cell // the header that gave the fields, if none are listed
	columns  *source.Columns
}

func (s *input) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	return s.bind(env, in, report{HeaderLines: 1, BadValues: "reject"})
}

func (s *input) bind(env *engine.Env, in value.Fields, options report) (_ value.Fields, err error) {
	s.env, s.options = env, options
	s.StartIn(s.Folder)
	if !s.Header {
		s.options.HeaderLines = 0
	}
	s.syntax.CRLF = options.LineEnds == "crlf"
	if options.FixedWidth == "" {
		s.syntax.Separator = ParseSeparator(s.Separator)
		s.syntax.Quote, s.syntax.LooseQuotes = s.Quote, s.LooseQuotes
		if s.Escape != s.Quote { // a doubled quote needs no setting
			s.syntax.Escape = s.Escape
		}
	}
	s.encoding, err = files.Encoding(s.Encoding)
	faults := []error{err, s.syntax.Check(), s.Check(env, in)}
	if len(s.Fields) == 0 && (s.options.HeaderLines <= 0 || options.FixedWidth != "") {
		faults = append(faults, errors.New("list the fields, since no header gives them"))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if len(s.Fields) == 0 {
		return nil, engine.ErrFieldsAtRunTime
	}
	return s.bindFields()
}

// Inspect checks the first header, and returns the fields that it gives if none are listed.
func (s *input) Inspect(ctx context.Context) (fields value.Fields, err error) {
	in, err := s.First(ctx)
	if in == nil {
		return nil, err
	}
	defer in.Close()
	for text, err := range in.Texts(s.Compression, s.encoding) {
		if err == nil {
			_, _, err = s.start(text, func(found value.Fields) error { fields = found; return nil })
		}
		if !errors.Is(err, io.EOF) {
			return fields, err
		}
	}
	return nil, nil
}

func (s *input) Run(ctx context.Context, port *engine.Port) error {
	err := s.Each(ctx, port, func(ctx context.Context, out *source.Delivery) error { return s.readFile(ctx, port, out) })
	if err != nil || len(s.Fields) > 0 {
		return err
	}
	fields, _ := s.bindFields() // no file had a header, and added fields cannot be faulty
	return port.Declare(fields)
}

func (s *input) readFile(ctx context.Context, port *engine.Port, out *source.Delivery) error {
	in, err := out.Open(ctx)
	if err != nil {
		return s.badFile(ctx, out, err)
	}
	for text, err := range in.Texts(s.Compression, s.encoding) {
		if err != nil {
			return s.badFile(ctx, out, err)
		}
		lines, layout, err := s.start(text, port.Declare)
		if errors.Is(err, io.EOF) {
			problem := text.Name + " is empty, without even a header, as when an export has failed"
			if s.Header && s.Verbatim {
				return errors.New(problem)
			} else if s.Header && !s.env.Conventions.AreKettles() {
				s.env.Log.Warn(problem)
			}
			continue
		} else if err != nil {
			return err
		}
		if s.Parallel && s.FileField == "" && s.env.Copy > 0 {
			return source.ErrEnough // the first copy reads it all, and already uses every core
		}
		s.env.Input.Add(int64(s.options.HeaderLines + len(lines.found.Titles())))
		lines.found.WarnOfTitles(s.env.Log)
		lines.repairs.Warn()
		err = source.Split(ctx, s.env, lines.chunks(len(s.Fields)),
			func(chunk delimited.Chunk) (source.Parsed, error) { return s.parse(layout, lines.repairs, chunk) },
			func(p source.Parsed) error { return out.Deliver(ctx, p) })
		if err != nil {
			return err
		}
		sample.CountEmpty(s.env, text.Name, layout.Skipped.Load(), "keep_blank_lines")
		s.env.Input.Add(lines.repeats.Report(s.env.Log, text.Name))
	}
	return nil
}

func (s *input) badFile(ctx context.Context, out *source.Delivery, cause error) error {
	if !s.options.SkipBadFiles {
		return cause
	}
	s.env.Log.Warn("skipped a file: " + cause.Error())
	if s.env.OnError == nil || len(s.Fields) == 0 {
		return nil
	}
	return out.Fail(ctx, cause, "ERROR_CODE")
}

// start reads a text's header, and works out which column feeds which field. It returns io.EOF for an empty text.
func (s *input) start(text files.Text, declare func(value.Fields) error) (*lineReader, *delimited.Layout, error) {
	if s.options.RecordLength > 0 {
		text.Reader = newRecords(text.Reader, s.options.RecordLength, s.options.FixedWidth, s.encoding)
	}
	if !s.env.Conventions.AreKettles() {
		text.Reader = delimited.WithoutEndOfFile(text.Reader)
	}
	lines := newLineReader(text, s.syntax, s.options, s.KeepBlankLines)
	layout := &delimited.Layout{Syntax: s.syntax, KeepBlank: s.KeepBlankLines, Width: 1, Columns: make([]delimited.Column, 1)}
	byName := s.options.HeaderLines > 0 && (!s.ByPosition || len(s.Fields) == 0) && s.options.FixedWidth == ""
	err := lines.skipLines()
	hasOneHeader := s.options.HeaderLines == 1 && s.options.Wraps <= 0 && s.options.PageLines <= 0
	if err == nil && byName && hasOneHeader && !s.ByPosition && !s.Verbatim {
		err = s.seekHeader(lines, layout)
	}
	if err != nil {
		return nil, nil, err
	}
	first, err := lines.header()
	if err != nil {
		return nil, nil, err
	}
	if s.options.FixedWidth != "" {
		layout.IsHarmless = s.hasValidFields
		return lines, layout, nil
	}
	cells, err := layout.Cells(text.Name, first)
	if err != nil && byName {
		return nil, nil, err
	}
	if len(s.Fields) == 0 {
		if err := s.checkNames(text.Name, first, cells); err != nil {
			return nil, nil, err
		} else if err := s.takeFields(cells, declare); err != nil {
			return nil, nil, err
		}
	}
	layout.SkipEmpty = byName && !s.ByPosition && !s.KeepBlankLines && !s.Verbatim
	layout.KeepBlank = s.KeepBlankLines || s.Verbatim && len(cells) == 1 // which is how a null is written there
	layout.Width, layout.RefusesShort = len(cells), s.Verbatim
	if !byName {
		layout.Width = max(len(cells), len(s.Fields))
	}
	layout.Columns = make([]delimited.Column, len(s.Fields))
	for i, field := range s.Fields {
		layout.Columns[i] = delimited.Column{Cell: i, IfEmpty: field.IfNull, KeepsEmpty: s.keepsEmpty(field)}
	}
	if byName && !slices.Equal(cells, s.found) {
		if err := s.matchNames(cells, layout.Columns); err != nil {
			return nil, nil, fmt.Errorf("%s, line %d: %w; it is %s", text.Name, first.Line, err, value.Quote(first.Text))
		}
	}
	if s.env.Conventions.AreKettles() || s.Verbatim {
		return lines, layout, nil
	}
	if !hasOneHeader {
		cells = nil
	}
	return lines, layout, s.examine(lines, layout, cells)
}

// examine learns from the first records how to tell them from the header, if there is just one, and how their values are
// written. It reads past a row of units.
func (s *input) examine(lines *lineReader, layout *delimited.Layout, header []delimited.Cell) error {
	fields := s.columns.Fields()
	if header == nil && !slices.ContainsFunc(fields, func(f value.Field) bool { return f.Type == value.Integer }) {
		return nil
	}
	head, err := lines.reader.Head()
	if err != nil {
		return err
	}
	records := sample.Start{File: lines.name, Text: head, Line: lines.reader.Line()}.Read(layout.Syntax, sample.Size).Records
	columns := cellsOf(layout.Columns)
	if header != nil {
		lines.repeats = sample.NewRepeatedHeader(header, columns, lines.found.Titles(), records)
		lines.repeats.KeepsDoubtful = s.ByPosition
		layout.Screen = lines.repeats
	}
	for i, column := range columns {
		for _, record := range records {
			if s.Fields[i].NullIf != "" && record.Cell(column) == s.Fields[i].NullIf {
				record.Cells[column].Text = ""
			}
		}
	}
	table := sample.Table{File: lines.name, Records: records, Fields: fields, Columns: columns}
	if header == nil || !sample.CanRepair(s.env, s.options.BadValues) || len(s.options.Filters) > 0 || s.options.FooterLines > 0 {
		lines.repairs = sample.FindChecks(s.env, table)
		return nil
	}
	lines.repairs, err = sample.FindRepairs(s.env, table)
	for err == nil && lines.reader.Line() <= lines.repairs.Units {
		_, err = lines.reader.Next()
	}
	return err
}
