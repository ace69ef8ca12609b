package sqlite

import (
	"cmp"
	"context"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/db"
)

// Capture sees each change by itself, and so has to join those of one row. It gives NULL for generated columns.
func (s *session) Capture(_ context.Context, tables []*db.Table, work func() error, each func(db.RowChange) error) error {
	c := capture{each: each, changed: map[rowKey][]*db.RowChange{}}
	err := s.listen(func(change *sqlite3.PreUpdateData) {
		name := tableOf(change)
		at := slices.IndexFunc(tables, func(t *db.Table) bool { return t.TableName == name })
		if at >= 0 && c.err == nil {
			c.note(tables[at], change)
		}
	}, work)
	c.flush()
	for _, change := range c.order {
		if err == nil && c.err == nil && change.Before != nil && !change.Before.Equal(change.After) {
			c.err = each(*change)
		}
	}
	return cmp.Or(err, c.err)
}

type capture struct {
	each func(db.RowChange) error
	// changed holds the rows that have been inserted or updated, by their latest cells. An inserted one has no Before.
	changed map[rowKey][]*db.RowChange
	order   []*db.RowChange
	// gone is the row that was deleted last. It is held back, since a REPLACE inserts its key again next.
	gone          *db.RowChange
	goneIsInOrder bool
	err           error
}

type rowKey struct {
	table *db.Table
	cells string
}

func (c *capture) note(t *db.Table, event *sqlite3.PreUpdateData) {
	change, known := &db.RowChange{Table: t}, false
	if event.Op == sqlite3.AUTH_INSERT && c.gone != nil && c.gone.Table == t && sameKey(t, c.gone.Before, c.read(t, event.New)) {
		change, known = c.gone, c.goneIsInOrder
		c.gone = nil
	}
	c.flush()
	if event.Op != sqlite3.AUTH_INSERT {
		change.Before = c.read(t, event.Old)
		key := rowKey{t, string(db.AppendLine(nil, change.Before))}
		if earlier := c.changed[key]; len(earlier) > 0 {
			change, known = earlier[0], true
			c.changed[key] = earlier[1:]
		}
	}
	change.After = nil
	if event.Op != sqlite3.AUTH_DELETE {
		change.After = c.read(t, event.New)
		key := rowKey{t, string(db.AppendLine(nil, change.After))}
		c.changed[key] = append(c.changed[key], change)
	}
	switch {
	case change.After == nil:
		c.gone, c.goneIsInOrder = change, known
	case !known:
		c.order = append(c.order, change)
	}
}

func (c *capture) flush() {
	if c.gone != nil && !c.goneIsInOrder && c.err == nil {
		c.err = c.each(*c.gone)
	}
	c.gone = nil
}

func sameKey(t *db.Table, a, b db.Row) bool {
	for i, column := range t.Columns {
		if slices.Contains(t.PrimaryKey, column.Name) && !a[i:i+1].Equal(b[i:i+1]) {
			return false
		}
	}
	return t.PrimaryKey != nil
}

func (c *capture) read(t *db.Table, get func(column int) (sqlite3.Value, error)) db.Row {
	row := make(db.Row, len(t.Columns))
	for i, column := range t.Columns {
		if column.Generated {
			continue
		}
		v, err := get(i)
		if err != nil {
			c.err = cmp.Or(c.err, err)
			continue
		}
		row[i] = readCell(nil, oneValue{v, column.Kind == db.KindFloat}, 0)
	}
	return row
}

// oneValue is a value as a row of one column.
type oneValue struct {
	value  sqlite3.Value
	isReal bool // its column stores whole numbers as integers, and gives them back as floats
}

func (v oneValue) ColumnType(int) sqlite3.Datatype {
	if v.isReal && v.value.Type() == sqlite3.INTEGER {
		return sqlite3.FLOAT
	}
	return v.value.Type()
}

func (v oneValue) ColumnInt64(int) int64    { return v.value.Int64() }
func (v oneValue) ColumnFloat(int) float64  { return v.value.Float() }
func (v oneValue) ColumnRawBlob(int) []byte { return v.value.RawBlob() }
func (v oneValue) ColumnRawText(int) []byte { return v.value.RawText() }
