package supervise

import (
	"errors"
	"slices"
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

	// These are for a sample in a child process; see changes.
	sentRows   int
	sentFields bool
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

// perCell is how many bytes a value takes beside its text.
const perCell = 24

func sizeOfRows(rows [][]*string) (bytes int) {
	for _, row := range rows {
		for _, text := range row {
			bytes += perCell
			if text != nil {
				bytes += len(*text)
			}
		}
	}
	return bytes
}

func (s *Sample) add(b *batch.Batch, conventions value.Conventions) error {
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
			s.bytes += len(texts.Values[row]) + perCell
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

// Page returns up to count rows from the given one on, with secrets masked.
func (s *Sample) Page(from, count int, secrets *vars.Secrets) Page {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := Page{FieldsOf(s.fields), [][]*string{}}
	for _, row := range window(s.rows, from, count) {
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

// window returns up to count items from the given one on.
func window[T any](items []T, from, count int) []T {
	rest := items[min(max(from, 0), len(items)):]
	return rest[:min(max(count, 0), len(rest))]
}

// sampleUpdate replaces the rows of a sample from one on.
type sampleUpdate struct {
	Fields []Field
	From   int
	Rows   [][]cell
}

// cell stands in for a *string, because gob cannot encode a nil one in a list.
type cell struct {
	Text   string
	IsNull bool
}

// maxCellBytes is how much of a value a run keeps to look at.
const maxCellBytes = 2000

// changes masks the rows that have not been sent yet, and returns them. With recheck it masks the earlier rows again, since a
// run can learn that a value is secret after the value has passed a step.
func (s *Sample) changes(secrets *vars.Secrets, recheck bool) (u sampleUpdate, changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.From = s.sentRows
	for i, row := range s.rows {
		if (recheck || i >= s.sentRows) && maskRow(row, secrets) {
			u.From = min(u.From, i)
		}
	}
	if u.From == len(s.rows) && (s.sentFields || s.fields == nil) {
		return u, false
	}
	u.Fields = FieldsOf(s.fields)
	for _, row := range s.rows[u.From:] {
		cells := make([]cell, len(row))
		for i, text := range row {
			cells[i].IsNull = text == nil
			if text != nil {
				cells[i].Text = truncate(*text, maxCellBytes)
			}
		}
		u.Rows = append(u.Rows, cells)
	}
	s.sentRows = len(s.rows)
	s.sentFields = true
	return u, true
}

func maskRow(row []*string, secrets *vars.Secrets) (changed bool) {
	for _, text := range row {
		if text != nil {
			masked := secrets.Mask(*text)
			changed = changed || masked != *text
			*text = masked
		}
	}
	return changed
}

// applyTo returns a page with the update's changes. It leaves the rows of the given one alone, since readers may hold them.
func (u sampleUpdate) applyTo(page Page) Page {
	page.Fields = u.Fields
	if u.From < len(page.Rows) {
		page.Rows = slices.Clone(page.Rows[:u.From])
	}
	for _, cells := range u.Rows {
		row := make([]*string, len(cells))
		for i, c := range cells {
			if !c.IsNull {
				row[i] = new(c.Text)
			}
		}
		page.Rows = append(page.Rows, row)
	}
	return page
}
