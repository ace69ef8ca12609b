package child

import (
	"errors"
	"iter"
	"reflect"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Row is one row with its values as text, each by its field's mask. Null is empty.
type Row struct {
	rows    engine.Rows
	columns []texts
	at      int
}

// texts are those of one column, which are written only if some row is asked for its own.
type texts struct {
	format  batch.Formatter
	written *batch.Strings
}

// Each gives every row of some batches. They are for one goroutine.
func Each(all []engine.Rows, conventions value.Conventions) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for _, rows := range all {
			rows, err := rows.Load()
			columns := make([]texts, len(rows.Fields))
			for i := 0; i < len(columns) && err == nil; i++ {
				columns[i].format, err = batch.NewFormatter(rows.Fields[i], conventions)
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			for at := range rows.Len {
				if !yield(Row{rows, columns, at}, nil) {
					return
				}
			}
		}
	}
}

// Text returns the value of a field.
func (r Row) Text(field string) (string, error) {
	if r.rows.Batch == nil {
		return "", errors.New("there is no row to take the field " + field + " from")
	}
	i, err := r.rows.Fields.Find(field)
	if err != nil {
		return "", err
	}
	text, _ := r.At(i)
	return text, nil
}

// Need returns an error unless the row has every one of the fields. An empty name stands for none.
func (r Row) Need(fields ...string) error { return r.rows.Fields.Need(fields...) }

// Get returns the value of a field that is known to be there, or "" if no field is named.
func (r Row) Get(field string) (text string) {
	if field != "" {
		text, _ = r.Text(field)
	}
	return text
}

// At returns the value of the field at a position.
func (r Row) At(column int) (text string, null bool) {
	c := &r.columns[column]
	if c.written == nil {
		c.written = c.format.Texts(r.rows.Columns[column])
	}
	if c.written.IsNull(r.at) {
		return "", true
	}
	return c.written.Values[r.at], false
}

// Texts returns all its values.
func (r Row) Texts() []string {
	texts := make([]string, len(r.columns))
	for i := range texts {
		texts[i], _ = r.At(i)
	}
	return texts
}

// Alone returns the row as result rows.
func (r Row) Alone() engine.Rows {
	return engine.Rows{Fields: r.rows.Fields, Batch: r.rows.Slice(r.at, r.at+1)}
}

// Equal reports whether two rows have the same value in a field that both have.
func (r Row) Equal(other Row, field string) bool {
	i := r.rows.Fields.Index(field)
	return reflect.DeepEqual(r.rows.Columns[i].Value(r.at), other.rows.Columns[i].Value(other.at))
}

// Join returns rows that followed each other as result rows.
func Join(rows []Row) (all []engine.Rows) {
	for len(rows) > 0 {
		first := rows[0]
		n := min(len(rows), first.rows.Len-first.at)
		all = append(all, engine.Rows{Fields: first.rows.Fields, Batch: first.rows.Slice(first.at, first.at+n)})
		rows = rows[n:]
	}
	return all
}
