package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"gooseneck/internal/base/files"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
)

type filter struct {
	Text     string `setting:"required,short" doc:"The text to look for."`
	Position *int   `doc:"Where it must start, from 0; its case is then ignored. The default is anywhere, in the same case."`
	Keep     bool   `doc:"Keeps the lines that match, in place of dropping them."`
	Last     bool   `doc:"Ends the file at the first line that this filter drops."`
}

func (f filter) matches(line string) bool {
	if f.Position == nil {
		return strings.Contains(line, f.Text)
	}
	line = line[runeOffset(line, *f.Position):]
	return strings.EqualFold(line[:runeOffset(line, utf8.RuneCountInString(f.Text))], f.Text)
}

// lineReader picks a text's records from among its headers, footers and filtered lines.
type lineReader struct {
	report
	reader    *delimited.Reader
	name      string
	keepBlank bool
	found     sample.Header          // if it had to be searched for
	repeats   *sample.RepeatedHeader // nil if the header is not looked for among the records
	repairs   *sample.Repairs        // or nil
	first     *delimited.Record      // read ahead, in a file with no header
	ahead     []delimited.Record     // lines that may turn out to be the footer
	onPage    int
	ended     bool
}

func newLineReader(text files.Text, syntax delimited.Syntax, options report, keepBlank bool) *lineReader {
	if options.LineEnds == "lf" {
		text.Reader = &withoutCR{source: text.Reader}
	}
	if options.Wraps > 0 { // a quote may open on one line and close on the next
		syntax = delimited.Syntax{CRLF: syntax.CRLF}
	}
	return &lineReader{report: options, reader: delimited.NewReader(text, text.Name, syntax), name: text.Name, keepBlank: keepBlank}
}

// skipLines drops the lines that the settings say come first.
func (l *lineReader) skipLines() (err error) {
	for i := 0; i < l.SkipLines && err == nil; i++ {
		_, err = l.reader.Next()
	}
	return err
}

// header reads up to the first record. It returns the line that tells the columns: the header's last, or else that record.
func (l *lineReader) header() (last delimited.Record, err error) {
	for i := 0; i < l.HeaderLines && err == nil; {
		if last, err = l.reader.Next(); last.Text != "" || l.keepBlank {
			i++
		}
	}
	if err == nil && l.HeaderLines <= 0 {
		last, err = l.record()
		l.first = &last
	}
	return last, err
}

func (l *lineReader) chunks(columns int) func(context.Context) iter.Seq2[delimited.Chunk, error] {
	bulk := len(l.Filters) == 0 && l.FooterLines <= 0 && l.Wraps <= 0 && l.PageLines <= 0
	return func(ctx context.Context) iter.Seq2[delimited.Chunk, error] {
		return func(yield func(delimited.Chunk, error) bool) {
			chunk := delimited.Chunk{File: l.name}
			if l.first != nil {
				chunk.Add(*l.first)
			}
			if bulk {
				if l.first == nil || yield(chunk, nil) {
					l.reader.Chunks(columns)(ctx)(yield)
				}
				return
			}
			for ctx.Err() == nil {
				record, err := l.record()
				if err != nil {
					if yield(chunk, nil) && !errors.Is(err, io.EOF) {
						yield(chunk, err)
					}
					return
				}
				chunk.Add(record)
				if chunk.IsFull(columns) {
					if !yield(chunk, nil) {
						return
					}
					chunk = delimited.Chunk{File: l.name}
				}
			}
		}
	}
}

// record returns the next record, past any break between pages and with its wrapped lines joined.
func (l *lineReader) record() (delimited.Record, error) {
	if l.PageLines > 0 && l.onPage == l.PageLines {
		l.onPage = 0
		for range l.FooterLines + l.HeaderLines {
			if _, err := l.filtered(); err != nil {
				return delimited.Record{}, err
			}
		}
	}
	l.onPage++
	record, err := l.beforeFooter()
	if err != nil || l.Wraps <= 0 {
		return record, err
	}
	var joined strings.Builder
	joined.WriteString(record.Text)
	for range l.Wraps {
		more, err := l.beforeFooter()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return record, err
		}
		joined.WriteString(more.Text)
		if joined.Len() > delimited.MaxRecord {
			return record, fmt.Errorf("%s, line %d: %w", l.name, record.Line, delimited.ErrTooLong)
		}
	}
	record.Text = joined.String()
	return record, nil
}

func (l *lineReader) beforeFooter() (delimited.Record, error) {
	if l.PageLines > 0 || l.FooterLines <= 0 {
		return l.filtered()
	}
	for len(l.ahead) <= l.FooterLines {
		line, err := l.filtered()
		if err != nil {
			return line, err
		}
		l.ahead = append(l.ahead, line)
	}
	line := l.ahead[0]
	l.ahead = append(l.ahead[:0], l.ahead[1:]...)
	return line, nil
}

func (l *lineReader) filtered() (delimited.Record, error) {
	for !l.ended {
		line, err := l.reader.Next()
		if err != nil || (line.Text != "" || l.keepBlank) && l.passes(line.Text) {
			return line, err
		}
	}
	return delimited.Record{}, io.EOF
}

func (l *lineReader) passes(line string) bool {
	required, found := false, false
	for _, f := range l.Filters {
		if f.Keep {
			required = true
			found = found || f.matches(line)
		} else if f.matches(line) {
			l.ended = f.Last
			return false
		}
	}
	return found || !required
}

// withoutCR drops every carriage return.
type withoutCR struct {
	source       io.Reader
	sawLF, sawCR bool
	joined       bool // text has followed a CR before the first LF
}

func (w *withoutCR) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	for i := 0; i < n && !w.sawLF; i++ {
		w.sawLF, w.sawCR = p[i] == '\n', w.sawCR || p[i] == '\r'
		w.joined = w.joined || w.sawCR && p[i] != '\r'
	}
	if errors.Is(err, io.EOF) && w.joined && !w.sawLF {
		return 0, errors.New("its lines end in CR alone; allow any line ends (in Kettle, the format Unix)")
	}
	if bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for part := range bytes.SplitSeq(p[:n], []byte{'\r'}) {
		kept += copy(p[kept:], part)
	}
	return kept, err
}
