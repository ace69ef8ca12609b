package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
)

// seekHeader reads up to the header, and gives the layout the syntax under which it names the fields.
func (s *input) seekHeader(lines *lineReader, layout *delimited.Layout) error {
	start, err := sample.ReadStart(lines.reader, lines.name, layout.Separator)
	if err != nil || start.Text == "" {
		return err
	}
	layout.Separator = cmp.Or(start.Separator, layout.Separator)
	if err := layout.Check(); err != nil {
		return fmt.Errorf("%s: its sep= line cannot be followed: %w", lines.name, err)
	}
	aligned := false
	if s.found == nil && len(s.Fields) > 0 && !s.startsWithHeader(start, layout.Syntax) {
		if lines.found, err = s.findHeader(start, layout.Syntax); err != nil {
			return err
		}
		layout.Separator = lines.found.Syntax.Separator
		layout.Padded, aligned = sample.Padding(lines.found.Records[lines.found.Index:])
		start.Line = lines.found.Record().Line
	}
	if aligned || start.Framed {
		layout.Refine = func(cells []delimited.Cell) ([]delimited.Cell, error) { return sample.Clean(cells, aligned), nil }
	}
	lines.reader.Syntax = layout.Syntax
	for err == nil && lines.reader.Line() < start.Line {
		_, err = lines.reader.Next()
	}
	return err
}

// startsWithHeader reports whether the first line plainly names the fields, so that a clean file needs no search.
func (s *input) startsWithHeader(start sample.Start, syntax delimited.Syntax) bool {
	first := start.Read(syntax, 1).Records
	padded, _ := sample.Padding(first)
	return len(first) == 1 && !padded && s.areNamedBy(sample.Headings(first[0].Cells))
}

func (s *input) areNamedBy(header source.Headings) bool { return len(header.Lacks(s.names())) == 0 }

// findHeader tries the step's own separator, and the common ones only if no line names the fields under that.
func (s *input) findHeader(start sample.Start, syntax delimited.Syntax) (sample.Header, error) {
	readings := []*sample.Reading{start.Read(syntax, sample.Size)}
	found, err := sample.FindHeader(readings, s.names(), "separator")
	if (err != nil || len(found.Record().Cells) == 1) && start.Separator == "" && syntax.Separator != "" {
		for _, separator := range sample.Separators {
			other := syntax
			other.Separator = separator
			if separator != syntax.Separator && other.Check() == nil {
				readings = append(readings, start.Read(other, sample.Size))
			}
		}
		found, err = sample.FindHeader(readings, s.names(), "separator")
	}
	if none, ok := errors.AsType[*sample.NoHeaderError](err); ok {
		return found, fmt.Errorf("%w; check the names of the fields and the separator, or set by_position or header: false", none)
	} else if err != nil {
		return found, err
	}
	if _, err := found.Columns(); err != nil {
		return found, err
	}
	return found, s.checkTitles(found)
}

// checkTitles refuses a title that is itself a header under another separator, since the records below it would be skipped.
func (s *input) checkTitles(found sample.Header) error {
	for _, title := range found.Titles() {
		for _, separator := range sample.Separators {
			if names := strings.Split(title.Text, separator); len(names) > 1 && s.areNamedBy(source.HeadingsOf(names)) {
				return found.Errorf(title, "the header %s comes again in line %d with another separator; "+
					"save each part as a file of its own", value.Quote(title.Text), found.Record().Line)
			}
		}
	}
	return nil
}

func (s *input) names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// checkNames examines a header that is to give the fields, since nothing else would show that it was misread.
func (s *input) checkNames(file string, line delimited.Record, header []delimited.Cell) error {
	place := batch.Place(file, line.Line)
	text := value.Quote(line.Text)
	if err := delimited.CheckEncoding(line.Text); err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	if hint := s.separatorHint(header); hint != "" {
		return fmt.Errorf("%s: the header %s would be the name of one column; %s, or else list that field", place, text, hint)
	}
	named := slices.DeleteFunc(sample.Texts(header), sample.IsBlank)
	if len(header) > 2 && 2*len(named) <= len(header) {
		s.env.Log.Warn(fmt.Sprintf("%s: the header %s names few of its columns; if it is a title, skip it with text_input's skip_lines",
			place, text))
	}
	return nil
}

// separatorHint names the separator that a header of one column seems to have, if any.
func (s *input) separatorHint(header []delimited.Cell) string {
	for _, other := range sample.Separators {
		if len(header) == 1 && !header[0].Quoted && s.Separator == "," && strings.Contains(header[0].Text, other) {
			return fmt.Sprintf("set separator to %q", other)
		}
	}
	return ""
}

func (s *input) takeFields(header []delimited.Cell, declare func(value.Fields) error) error {
	s.found = header
	for _, column := range source.ColumnsOf(sample.Texts(header)) {
		s.Fields = append(s.Fields, inputField{Column: column})
	}
	fields, err := s.bindFields()
	if err != nil {
		return err
	}
	return declare(fields)
}

func (s *input) matchNames(header []delimited.Cell, columns []delimited.Column) (err error) {
	all := sample.Headings(header)
	names := s.names()
	switch lacks := all.Lacks(names); {
	case s.found != nil && (len(lacks) > 0 || delimited.Filled(header) > len(names)):
		return errors.New("list the fields to read, since the header differs from the first file's")
	case len(lacks) > 0:
		return fmt.Errorf("the header has no %s (%s)", sample.QuoteAll(lacks), cmp.Or(s.separatorHint(header),
			"check the separator, skip any title with text_input's skip_lines, or set by_position or header: false"))
	}
	for i, name := range names {
		if columns[i].Cell, err = all.Only(name); err != nil {
			return err
		}
	}
	return nil
}
