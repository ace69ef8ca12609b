package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
)

type inputField struct {
	source.Column
	Position int    `setting:"advanced" doc:"Where the field starts in a line of fixed width, from 0."`
	NullIf   string `doc:"Text that stands for null."`
	IfNull   string `doc:"Text to read in place of an empty field, or of null_if."`
	Width    int    `setting:"advanced" doc:"How far the field goes in a line of fixed width. The default is its length."`
}

// bindFields compiles the fields' parsers, and returns the outgoing fields.
func (s *input) bindFields() (_ value.Fields, err error) {
	for i := range s.Fields {
		field := &s.Fields[i]
		if field.Width = cmp.Or(field.Width, field.Length); s.options.FixedWidth != "" && (field.Width <= 0 || field.Position < 0) {
			return nil, fmt.Errorf("field %q needs a position and a length, since the lines have fixed widths", field.Name)
		}
		field.Field = s.env.Conventions.AsRead(field.Field)
		if s.KeepDecimals {
			field.KeepsDecimals, field.ReadMask = true, field.Mask
		}
		parse, _ := batch.NewFileParser(field.Field, s.env.Conventions) // NewColumns reports a faulty mask
		field.Lazy = s.Lazy && !isText(field.Type)
		if field.Lazy {
			field.Encoding = s.Encoding
		}
		s.parsers = append(s.parsers, parse)
	}
	if s.columns, err = source.NewColumns(s.Fields, s.env.Conventions, s.options.BadValues, "CSVINPUT001"); err != nil {
		return nil, err
	}
	return s.Outgoing(s.columns), nil
}

func isText(t value.Type) bool { return t == value.String || t == value.Binary }

// keepsEmpty reports whether an empty cell is empty text, and not null.
func (s *input) keepsEmpty(field inputField) bool {
	return isText(field.Type) && s.env.Conventions.KeepsKettlesEmpty()
}

// parse runs on all cores. With an error it also returns the rows that came before it.
func (s *input) parse(layout *delimited.Layout, repairs *sample.Repairs, chunk delimited.Chunk) (source.Parsed, error) {
	rows, err := layout.Split(chunk)
	if s.options.FixedWidth != "" {
		var cutErr error
		rows, cutErr = s.cutFixed(rows)
		err = cmp.Or(cutErr, err)
	}
	var faults []engine.Rejection
	var totals []int
	for i := range s.Fields {
		field, texts := &s.Fields[i], rows.Columns[i].(*batch.Strings)
		if field.NullIf != "" || field.Repeat || s.options.LooseNulls {
			s.markNulls(field, texts)
		} else if field.Type == value.String && s.env.Conventions.EmptyIsNull { // a pair of quotes is null, unlike what trimming leaves
			texts = batch.EmptyAsNull(texts).(*batch.Strings)
		}
		if field.Lazy {
			if s.env.Conventions.AreKettles() { // which tells a lazy cell that is empty from null
				texts.Blanks = slices.Clone(texts.Nulls)
			}
			continue
		}
		faults = append(faults, s.columns.Rejections(i, repairs.RewriteAll(i, texts.Values))...)
		column, bad := s.parsers[i](texts)
		for _, fault := range bad {
			if repairs.SkipsAsTotal(i, texts.Values[fault.Row], rows.Origin.Lines[fault.Row]) {
				totals = append(totals, fault.Row)
			}
		}
		rows.Columns[i] = column
		if !isText(field.Type) {
			delimited.Recycle(texts)
		}
		faults = append(faults, s.columns.Rejections(i, bad)...)
	}
	if totals != nil {
		rows, faults = without(totals, rows, faults)
	}
	return s.columns.Join(rows, faults), err
}

// without drops some rows with their faults, and numbers the other faults anew.
func without(dropped []int, rows *batch.Batch, faults []engine.Rejection) (_ *batch.Batch, left []engine.Rejection) {
	slices.Sort(dropped)
	dropped = slices.Compact(dropped)
	for _, fault := range faults {
		if above, isDropped := slices.BinarySearch(dropped, fault.Row); !isDropped {
			fault.Row -= above
			left = append(left, fault)
		}
	}
	marks := make([]bool, rows.Len)
	for _, row := range dropped {
		marks[row] = true
	}
	return rows.Filter(marks, false), left
}

func (s *input) markNulls(field *inputField, texts *batch.Strings) {
	loose, c := s.options.LooseNulls, s.env.Conventions
	missingIsEmpty := loose && field.Type == value.String && c.MissingIsEmpty()
	keepsSpaces := field.Type == value.String && field.NullIf == "" && c.KeepSpaces
	for row, text := range texts.Values {
		switch exact := text == field.NullIf; {
		case text == "":
			if c.EmptyIsNull {
				texts.SetNull(row)
			} else if missingIsEmpty {
				texts.Values[row] = field.IfNull
			}
		case !exact && (!loose || !field.isNearlyNull(text)):
		case field.IfNull != "" && (!loose || !field.isNearlyNull(field.IfNull)): // Kettle tests the replacement too
			texts.Values[row] = field.IfNull
		case exact:
			texts.SetNull(row)
		case !keepsSpaces:
			texts.Values[row] = ""
		}
	}
	if missingIsEmpty {
		texts.Nulls = nil
	}
}

func (f *inputField) isNearlyNull(text string) bool {
	if f.NullIf == "" {
		return text[0] <= ' ' && sample.IsBlank(text)
	}
	return len(text) >= len(f.NullIf) && strings.EqualFold(strings.TrimRight(text, " "), strings.TrimRight(f.NullIf, " "))
}

// cutFixed makes a column for each field from the one column of whole lines.
func (s *input) cutFixed(lines *batch.Batch) (*batch.Batch, error) {
	rows := lines.WithColumns(make([]batch.Column, len(s.Fields))...)
	columns := make([]batch.Strings, len(s.Fields))
	for i := range columns {
		columns[i].Values, rows.Columns[i] = make([]string, lines.Len), &columns[i]
	}
	widthOf := s.options.FixedWidth.measure(s.encoding)
	var starts []int // for each position in a line that is not ASCII, its offset, or -1 in the middle of a character
	for row, line := range lines.Columns[0].(*batch.Strings).Values {
		starts = starts[:0]
		if utf8.RuneCountInString(line) < len(line) {
			for offset, r := range line {
				starts = append(starts, offset)
				if r >= utf8.RuneSelf && !isInvalidAt(line, offset) {
					for range widthOf(r) - 1 {
						starts = append(starts, -1)
					}
				}
			}
		}
		offsetOf := func(position int) int {
			if position < len(starts) {
				return starts[position]
			} else if len(starts) > 0 {
				return len(line)
			}
			return min(position, len(line))
		}
		for i := range s.Fields {
			field := &s.Fields[i]
			from := offsetOf(field.Position)
			to := offsetOf(field.Position + min(field.Width, delimited.MaxRecord))
			if from < 0 || to < 0 {
				return rows.Slice(0, row),
					rows.Locate(row, fmt.Errorf("field %q would cut a character in two; count widths in characters", field.Name))
			}
			columns[i].Values[row] = cmp.Or(line[from:to], field.IfNull)
			if columns[i].Values[row] == "" && !s.keepsEmpty(*field) {
				columns[i].SetNull(row)
			}
		}
	}
	return rows, nil
}

func isInvalidAt(text string, offset int) bool {
	r, size := utf8.DecodeRuneInString(text[offset:])
	return r == utf8.RuneError && size == 1
}

// hasValidFields reports whether the invalid bytes of a line of fixed width are all outside its fields. Each such byte takes
// one position. In an encoding where it may stand for several bytes of the file, the fields must all come before it.
func (s *input) hasValidFields(line string) bool {
	fields, err := s.cutFixed(batch.New(1, batch.Of(line)))
	if err != nil {
		return false
	}
	_, isSingle := s.encoding.(*charmap.Charmap)
	widthIsKnown := isSingle || s.encoding == unicode.UTF8
	validPart, _ := s.cutFixed(batch.New(1, batch.Of(line[:delimited.ValidPrefix(line)]))) // it cuts where the whole line does
	for i, column := range fields.Columns {
		text := column.(*batch.Strings).Values[0]
		if !utf8.ValidString(text) || !widthIsKnown && text != validPart.Columns[i].(*batch.Strings).Values[0] {
			return false
		}
	}
	return true
}
