// Package text holds the steps that read and write text files.
package text

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
)

func init() {
	engine.Register(engine.Spec{
		Type: "key_file", Title: "Key file", Category: "Input", Source: true,
		Doc: "Reads a list of keys as people save it, as text, in a workbook or as Parquet, and finds the separator, the sheet and the " +
			"header by itself. " +
			"Where a file can be read in two ways, it stops and says why. Every field is a String, and an empty cell is null.",
		Example: `
- name: keys
  key_file: {file: leavers.csv, fields: [customer_id]}`,
		New: func() engine.Step { return new(keyFile) },
	})
}

type keyFile struct {
	File      string   `setting:"required" role:"file" doc:"The file: a workbook, Parquet, or text, which may be packed with gzip or zip. A lone - is standard input."`
	Fields    []string `setting:"required" doc:"The columns to read, by their names in the header. With no_header, a number is a column's position, from 1."`
	Separator string   `doc:"The text between columns; \\t or tab is a tab. The default is whichever of comma, semicolon, tab and pipe the file uses."`
	Encoding  string   `doc:"The file's encoding, unless it starts with a byte order mark. The default is UTF-8."`
	Sheet     string   `doc:"The sheet of a workbook. The default is the only one whose header names the keys."`
	NoHeader  bool     `doc:"Says that the first line already holds a key."`

	env      *engine.Env
	encoding encoding.Encoding
}

func (s *keyFile) Bind(env *engine.Env, _ value.Fields) (fields value.Fields, err error) {
	s.env, s.Separator = env, ParseSeparator(s.Separator)
	if len(s.Fields) == 0 {
		return nil, errors.New("fields is empty; name the columns that hold the key")
	}
	for _, name := range s.Fields {
		fields = append(fields, value.NewField(name, value.String))
	}
	s.encoding, err = files.Encoding(s.Encoding)
	return fields, errors.Join(err, keySyntax(s.Separator).Check())
}

// Inspect finds the header, unless that would use up a stream.
func (s *keyFile) Inspect(ctx context.Context) (value.Fields, error) {
	if s.File == files.Stream {
		return nil, nil
	}
	in, err := s.env.Files.Open(ctx, s.File)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if isParquet(in) {
		_, err := s.openParquet(in)
		return nil, err
	}
	return nil, s.open(in, func(*keyList) error { return nil })
}

// keyList is a file that is ready to give its keys.
type keyList struct {
	*delimited.Layout
	headerLine int64
	filter     *keyFilter
	read       func(ctx context.Context, use func(keyRows) error) error
}

func (s *keyFile) Run(ctx context.Context, port *engine.Port) error {
	in, err := s.env.Files.Open(ctx, s.File)
	if err != nil {
		return err
	}
	defer in.Close()
	if !isParquet(in) {
		return s.sendList(ctx, port, in)
	}
	keys, err := s.openParquet(in)
	if err != nil {
		return err
	}
	return keys.send(ctx, s.env, port)
}

// sendList sends the keys of a text or a workbook.
func (s *keyFile) sendList(ctx context.Context, port *engine.Port, in *files.Input) error {
	emit := func(rows *batch.Batch) error {
		s.env.Input.Add(int64(rows.Len))
		keys := make([]batch.Column, len(s.Fields))
		for i := range keys {
			keys[i] = batch.EmptyAsNull(rows.Columns[i])
		}
		return source.Emit(ctx, s.env, port, rows.WithColumns(keys...))
	}
	empty := true
	err := s.open(in, func(list *keyList) error {
		empty = false
		err := list.read(ctx, func(rows keyRows) error {
			s.env.SetProgress(engine.Progress{Activity: "reading keys", Done: in.Done(), Total: in.Size, Bytes: true})
			return list.filter.pass(rows, emit)
		})
		if err != nil {
			return err
		}
		return list.filter.finish(emit)
	})
	if empty && err == nil && !s.NoHeader { // some clients write no header for no rows, so it is no error
		s.env.Log.Warn(s.File + " is empty, without even a header, as when an export has failed")
	}
	return err
}

// open calls read with the file's list, unless the file is empty.
func (s *keyFile) open(in *files.Input, read func(*keyList) error) error {
	if workbook.Is(in) {
		list, err := s.openWorkbook(in)
		if list == nil || err != nil {
			return err
		}
		return read(list)
	} else if s.Sheet != "" {
		return fmt.Errorf("%s is not a workbook, so it has no sheet %q", in.Name, s.Sheet)
	}
	for text, err := range in.Texts(files.Auto, s.encoding) {
		if err != nil {
			return err
		}
		if text.Of > 1 {
			return fmt.Errorf("%s holds %d files; unpack the one that has the keys", in.Name, text.Of)
		}
		list, err := s.readLayout(delimited.NewReader(delimited.WithoutEndOfFile(text), text.Name, delimited.Syntax{}), text.Name)
		if list == nil || err != nil {
			return err
		}
		return read(list)
	}
	return nil
}

// readLayout works out a text's layout from its first lines, and reads up to its first key. It gives no list for a
// file with nothing in it.
func (s *keyFile) readLayout(r *delimited.Reader, name string) (*keyList, error) {
	start, err := sample.ReadStart(r, name, s.Separator)
	if start.Text == "" || err != nil {
		return nil, err
	}
	// Below a header that can be read, NUL matters only in a key, which then matches no row.
	firstLine, _, _ := strings.Cut(start.Text, "\n")
	if strings.ContainsRune(firstLine, 0) || s.NoHeader && strings.ContainsRune(start.Text, 0) {
		return nil, fmt.Errorf("%s holds NUL bytes, so it is a binary file, or UTF-16 with no byte order mark; "+
			"save it as CSV, or give --encoding UTF-16LE", name)
	}
	separators := sample.Separators
	if separator := cmp.Or(s.Separator, start.Separator); separator != "" {
		separators = []string{separator}
	}
	var readings []*sample.Reading
	for _, separator := range separators {
		readings = append(readings, start.Read(keySyntax(separator), sample.Size))
	}
	list, err := s.layOut(readings)
	if err != nil {
		return nil, err
	}
	r.Syntax = list.Syntax
	for err == nil && r.Line() <= list.headerLine {
		_, err = r.Next()
	}
	list.read = func(ctx context.Context, use func(keyRows) error) error {
		return source.Split(ctx, s.env, r.Chunks(len(list.Columns)), list.split, use)
	}
	return list, err
}

func (l *keyList) split(chunk delimited.Chunk) (keyRows, error) {
	rows, err := l.Split(chunk)
	return keyRows{rows, func(line int64) sample.Record {
		return sample.Record{Record: delimited.Record{Line: line}, Cells: chunk.CellsAt(l.Syntax, line)}
	}}, err
}

// layOut finds the keys' columns in one of the readings.
func (s *keyFile) layOut(readings []*sample.Reading) (_ *keyList, err error) {
	list := new(keyList)
	found := sample.Header{Index: -1}
	if s.NoHeader {
		if found.Reading, err = onlySeparator(readings); err == nil {
			list.Layout, err = byPosition(found.Reading, s.Fields)
		}
	} else if found, err = findKeyHeader(readings, s.Fields); err == nil {
		list.Layout, err = byName(found)
		list.headerLine = found.Record().Line
	}
	if err != nil {
		return nil, err
	}
	found.WarnOfTitles(s.env.Log)
	refuseLabels(list.Layout, found.Records[found.Index+1:])
	list.filter = newKeyFilter(s.env, found.Records[found.Index+1:], list.Columns)
	return list, nil
}

// keyRules returns the function that cleans and checks each record of a key file. isHeader may be nil.
func keyRules(separator string, aligned bool, isHeader func([]delimited.Cell) bool) func([]delimited.Cell) ([]delimited.Cell, error) {
	return func(cells []delimited.Cell) ([]delimited.Cell, error) {
		// Where two files were joined, the end of one and the start of the next may each have left a mark.
		cells[0].Text = strings.TrimPrefix(strings.TrimPrefix(cells[0].Text, delimited.EndOfFile), "\ufeff")
		if cells = sample.Clean(cells, aligned); cells == nil {
			return nil, nil
		}
		if only := cells[0]; separator == "" && !only.Quoted {
			if sample.IsFiller(only.Text, "") {
				return nil, nil
			}
			if last := only.Text[len(only.Text)-1]; last == ',' || last == ';' || strings.IndexByte(only.Text, '\t') >= 0 {
				return nil, fmt.Errorf("the file has one column, but %s looks like several; give --separator, or put the key in quotes",
					value.Quote(only.Text))
			}
		}
		if isHeader != nil && isHeader(cells) {
			return nil, errors.New("the header comes again, as when exports are joined; " +
				"remove it, and check that the columns below it are in the same order")
		}
		return cells, nil
	}
}
