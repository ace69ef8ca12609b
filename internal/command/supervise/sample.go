package supervise

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
)

// ErrEnough says that a sample is full.
var ErrEnough = errors.New("the preview has its rows")

// Sample is the first rows of a step, as text. It is safe for concurrent use, as a step may have several copies.
type Sample struct {
	Wanted   int
	MaxBytes int // of text, after which it takes no further batch; 0 is no limit

	seen   atomic.Int64 // rows, kept or not
	mu     sync.Mutex
	fields value.Fields
	rows   [][]*string
	bytes  int
}

// Take is for engine.Options.Tap. It returns ErrEnough once the sample is full.
func (s *Sample) Take(fields value.Fields, b *batch.Batch, conventions value.Conventions) error {
	if b != nil {
		s.seen.Add(int64(b.Len))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fields = fields
	if b != nil && !s.full() {
		if err := s.add(b.Slice(0, min(b.Len, s.Wanted-len(s.rows))), conventions); err != nil {
			return err
		}
	}
	if s.full() {
		return ErrEnough
	}
	return nil
}

func (s *Sample) full() bool {
	return len(s.rows) >= s.Wanted || s.MaxBytes > 0 && s.bytes >= s.MaxBytes
}

func (s *Sample) add(b *batch.Batch, conventions value.Conventions) error {
	const perCell = 24
	rows := make([][]*string, b.Len)
	for i, field := range s.fields {
		if field.Lazy {
			field.Type = value.String
		}
		format, err := batch.NewFormatter(field, conventions)
		if err != nil {
			return err
		}
		texts := format.Texts(b.Columns[i])
		for row := range b.Len {
			var text *string
			if !texts.IsNull(row) {
				text = new(strings.Clone(texts.Values[row])) // or it would hold on to its whole chunk of the file
			}
			rows[row] = append(rows[row], text)
			s.bytes = s.bytes + len(texts.Values[row]) + perCell
		}
	}
	s.rows = append(s.rows, rows...)
	return nil
}

// Field is the name and type of a field.
type Field struct {
	Name string     `json:"name"`
	Type value.Type `json:"type"`
}

// FieldsOf lists fields by name and type.
func FieldsOf(fields value.Fields) []Field {
	list := make([]Field, len(fields))
	for i, f := range fields {
		list[i] = Field{f.Name, f.Type}
	}
	return list
}

// Page is some rows of a sample. Nil is null.
type Page struct {
	Fields []Field     `json:"fields"`
	Rows   [][]*string `json:"rows"`
}

// Len returns how many rows the sample holds.
func (s *Sample) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.rows)
}

// Page returns up to count rows from the given one on, with secrets masked.
func (s *Sample) Page(from, count int, secrets *vars.Secrets) Page {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := Page{FieldsOf(s.fields), [][]*string{}}
	rest := s.rows[min(max(from, 0), len(s.rows)):]
	for _, row := range rest[:min(max(count, 0), len(rest))] {
		masked := make([]*string, len(row))
		for i, text := range row {
			if text != nil {
				masked[i] = new(secrets.Mask(*text))
			}
		}
		page.Rows = append(page.Rows, masked)
	}
	return page
}
