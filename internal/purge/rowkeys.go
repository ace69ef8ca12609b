package purge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// RowKeys names some rows of one table, to be looked for in archives.
type RowKeys struct {
	Table db.TableName // as the user gave it
	Keys  []Key        // the default is the primary key
	Loose bool         // the case of a text and the blanks around it do not count
	// Read gives the keys, in batches that have a String column for each of keys. It is called once.
	Read func(ctx context.Context, keys []Key, each func(*batch.Batch) error) error
}

// KeyCounts accounts for the keys of a RowKeys.
type KeyCounts struct {
	KeysRead     int64    `json:"keys_read"`
	KeysNotFound int64    `json:"keys_not_found"`
	NotFound     []string `json:"not_found,omitempty"` // the first few, with their places
}

// keyFile holds the keys of a RowKeys once they are read, and knows which of them have been found.
type keyFile struct {
	RowKeys
	batches *spill.Spool
	isRead  bool
	found   []bool
}

func newKeyFile(keys RowKeys, budget *spill.Budget) *keyFile {
	return &keyFile{RowKeys: keys, batches: spill.NewSpool(budget)}
}

func (f *keyFile) close() { f.batches.Close() }

// read reads the keys, unless that has been done. It needs the table in order to know the default columns.
func (f *keyFile) read(ctx context.Context, table *db.Table) (err error) {
	if f.isRead {
		return nil
	}
	f.isRead = true
	if len(f.Keys) == 0 {
		if f.Keys, err = KeysOf(table); err != nil {
			return err
		}
	}
	return f.Read(ctx, f.Keys, func(b *batch.Batch) error {
		f.found = append(f.found, make([]bool, b.Len)...)
		return f.batches.Add(b)
	})
}

// each converts the keys to values of some columns.
func (f *keyFile) each(conn *db.Conn, columns []db.Column, visit func(number int, value db.Key) error) error {
	places := upTo(len(columns))
	return f.eachCells(conn, columns, func(number int, cells db.Row) error { return visit(number, valueOf(conn, columns, cells, places)) })
}

// eachCells converts the keys to cells of some columns. It stops at a key that its column could not hold.
func (f *keyFile) eachCells(conn *db.Conn, columns []db.Column, visit func(number int, cells db.Row) error) error {
	converters := make([]db.KeyConverter, len(columns))
	for i, column := range columns {
		var err error
		field := value.NewField(column.Name, value.String)
		converters[i], err = conn.NewKeyConverter(field, db.NewTerm(column, db.Equal), value.Conventions{})
		if err != nil {
			return err
		}
	}
	first := 0
	for b, err := range f.batches.All() {
		if err != nil {
			return err
		}
		cells := make([]*batch.Strings, len(columns))
		for i, convert := range converters {
			var faults []batch.Fault
			if cells[i], faults = convert(b.Columns[i]); len(faults) > 0 {
				return fmt.Errorf("%s: %w", placeOf(b, faults[0].Row, int64(first)), faults[0].Err)
			}
		}
		for i, row := range db.Rows(b.Len, cells) {
			if err := visit(first+i, row); err != nil {
				return err
			}
		}
		first += b.Len
	}
	return nil
}

// bind converts the keys for a table in one database.
func (f *keyFile) bind(ctx context.Context, conn *db.Conn, table *db.Table) (*keyMatcher, error) {
	if err := f.read(ctx, table); err != nil {
		return nil, err
	}
	columns, err := keyColumns(table, f.Keys)
	if err != nil {
		return nil, err
	}
	m, err := newKeyMatcher(ctx, conn, table, columns, f.Loose)
	if err != nil {
		return nil, err
	}
	return m, f.each(conn, columns, func(_ int, value db.Key) error {
		m.wanted.add(value)
		return nil
	})
}

func keyColumns(table *db.Table, keys []Key) (columns []db.Column, _ error) {
	for _, key := range keys {
		column, err := table.Column(key.Column)
		if err != nil {
			return nil, err
		}
		columns = append(columns, *column)
	}
	return columns, nil
}

// noteFound marks the keys that have matched a row since it was last called.
func (f *keyFile) noteFound(ctx context.Context, conn *db.Conn, m *keyMatcher) error {
	if len(m.found.spellings) == 0 {
		return nil
	}
	defer clear(m.found.spellings)
	return f.each(conn, m.found.columns, func(number int, value db.Key) error {
		found, err := m.found.has(ctx, conn, value)
		f.found[number] = f.found[number] || found
		return err
	})
}

// counts names the keys that were not found by their places. With quoteKeys it adds their values.
func (f *keyFile) counts(quoteKeys bool) (KeyCounts, error) {
	var c KeyCounts
	for b, err := range f.batches.All() {
		if err != nil {
			return c, err
		}
		for row, found := range f.found[c.KeysRead:][:b.Len] {
			if found {
				continue
			}
			c.KeysNotFound++
			if len(c.NotFound) < maxListed {
				c.NotFound = append(c.NotFound, describeKey(b, row, c.KeysRead, quoteKeys))
			}
		}
		c.KeysRead += int64(b.Len)
	}
	return c, nil
}

func describeKey(b *batch.Batch, row int, first int64, quoteKey bool) string {
	if !quoteKey {
		return placeOf(b, row, first)
	}
	var parts []string
	for _, column := range b.Columns {
		parts = append(parts, value.Quote(column.(*batch.Strings).Values[row]))
	}
	return fmt.Sprintf("%s (key %s)", placeOf(b, row, first), strings.Join(parts, ", "))
}

// keyMatcher tells which archived rows some keys name.
type keyMatcher struct {
	table         *db.Table
	wanted, found *valueSet
}

func newKeyMatcher(ctx context.Context, conn *db.Conn, table *db.Table, columns []db.Column, loose bool) (_ *keyMatcher, err error) {
	m := &keyMatcher{table: table, wanted: newValueSet(table, columns), found: newValueSet(table, columns)}
	if !loose {
		return m, nil
	}
	lower := map[int]func(string) string{}
	for i := range columns {
		if columns[i].Kind != db.KindText {
			continue
		}
		if lower[i], err = lowerLikeDatabase(ctx, conn, table, &columns[i]); err != nil {
			return nil, err
		}
	}
	m.wanted.lower = lower
	m.found.lower = lower
	return m, nil
}

// sharesRows reports whether two tables are the same, or one is a part of the other.
func sharesRows(a, b *db.Table) bool {
	return includesTable(a, b.TableName) || includesTable(b, a.TableName)
}

// sharesRowsWith is sharesRows for a second table of which only the name is known.
func sharesRowsWith(table *db.Table, name db.TableName) bool {
	return includesTable(table, name) || slices.Contains(table.PartOf, name)
}

// mayHold reports whether a section may have rows of a table. One of a partitioned table has the rows of all its partitions,
// whereas rows that are reached by inheritance are in the section of the table that stored them.
func mayHold(section *record.Section, table *db.Table) bool {
	return includesTable(table, section.Table) || section.Inherits == nil && slices.Contains(table.PartOf, section.Table)
}

// covers reports whether a section may hold rows that the keys name.
func (m *keyMatcher) covers(d *destination) bool { return sharesRows(m.table, d.table) }

// placesIn returns where the keys' columns are in the rows of a section that the matcher covers.
func (m *keyMatcher) placesIn(d *destination) ([]int, error) {
	var places []int
	for _, column := range m.wanted.columns {
		at := slices.IndexFunc(d.columns, func(c db.Column) bool { return c.Name == column.Name })
		if at < 0 {
			return nil, fmt.Errorf("%s had no column %s when its rows were archived; name them by another, with --key",
				d.section.Label, column.Name)
		}
		places = append(places, at)
	}
	return places, nil
}

// matches reports whether a key names a row of a section that the matcher covers.
func (m *keyMatcher) matches(ctx context.Context, conn *db.Conn, d *destination, row db.Row) (bool, error) {
	places, err := m.placesIn(d)
	if err != nil {
		return false, err
	}
	key := valueOf(conn, d.columns, row, places)
	matches, err := m.wanted.has(ctx, conn, key)
	if matches {
		m.found.add(key)
	}
	return matches, err
}
