package purge

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"gooseneck/internal/db"
)

// digest stands for a value in a set. It has 128 bits, so that two values never share one in practice.
type digest [2]uint64

func digestOf(text string) digest {
	return digest{maphash.String(seedA, text), maphash.String(seedB, text)}
}

// valueOf returns a row's cells at some places, each in the one spelling of its value. It returns nil if one is NULL.
func valueOf(conn *db.Conn, columns []db.Column, row db.Row, places []int) db.Key {
	value := make(db.Key, len(places))
	for i, place := range places {
		column := &columns[place]
		switch {
		case row[place] == nil:
			return nil
		case column.Kind == db.KindBinary: // SQLite's key for bytes has several spellings, of which this is the first
			value[i] = conn.Literals(nil, column, string(row[place]))[0]
		default:
			value[i] = conn.Normalise(column, row[place])
		}
	}
	return value
}

// valueSet holds values of some columns of a table, and compares them as the database does. A collation may hold two
// spellings to be equal. So texts are filed under a form without case, accents and outer blanks, and the database is
// asked only about different spellings of one such form.
type valueSet struct {
	table    *db.Table
	columns  []db.Column
	collated []int // the places of the texts that the database does not compare byte for byte
	// lower is nil unless case and outer blanks never count. It then has the database's lower for each text, by its place.
	lower map[int]func(string) string
	// spellings holds, for each value, the texts at collated that it was added with.
	spellings map[digest][]db.Key
}

func newValueSet(table *db.Table, columns []db.Column) *valueSet {
	s := &valueSet{table: table, columns: columns, spellings: map[digest][]db.Key{}}
	for i, column := range columns {
		if column.Kind == db.KindText && !column.Exact {
			s.collated = append(s.collated, i)
		}
	}
	return s
}

// foldText removes all that a collation is likely to ignore.
func foldText(text string) string {
	text = strings.TrimSpace(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text)))
}

// loosened returns a copy of a value without the case and the blanks that do not count. Go's own lower comes last, so that
// case is ignored at least as far as the database ignores it.
func (s *valueSet) loosened(value db.Key) db.Key {
	value = slices.Clone(value)
	for i := range value {
		if lower := s.lower[i]; lower != nil {
			value[i] = strings.ToLower(lower(strings.TrimSpace(value[i])))
		}
	}
	return value
}

// file returns the digest that a value is filed under, and its spelling.
func (s *valueSet) file(value db.Key) (_ digest, spelling db.Key) {
	if s.collated == nil && s.lower == nil {
		return digestOf(value.ID()), nil
	}
	value = s.loosened(value)
	spelling = pick(value, s.collated)
	for _, i := range s.collated {
		value[i] = foldText(value[i])
	}
	return digestOf(value.ID()), spelling
}

func hasSpelling(known []db.Key, spelling db.Key) bool {
	return len(spelling) == 0 || slices.ContainsFunc(known, func(k db.Key) bool { return slices.Equal(k, spelling) })
}

// add ignores nil, since NULL equals nothing.
func (s *valueSet) add(value db.Key) {
	if value == nil {
		return
	}
	filed, spelling := s.file(value)
	known := s.spellings[filed]
	if !hasSpelling(known, spelling) {
		known = append(known, spelling)
	}
	s.spellings[filed] = known
}

func (s *valueSet) remove(values []db.Key) {
	for _, value := range values {
		filed, _ := s.file(value)
		delete(s.spellings, filed)
	}
}

// has may be called on nil, which is an empty set.
func (s *valueSet) has(ctx context.Context, conn *db.Conn, value db.Key) (bool, error) {
	if s == nil || value == nil {
		return false, nil
	}
	filed, spelling := s.file(value)
	known, found := s.spellings[filed]
	if !found || hasSpelling(known, spelling) {
		return found, nil
	}
	columns := pick(s.columns, s.collated)
	cells := func(texts db.Key) (row db.Row) {
		for i, text := range texts {
			row = append(row, []byte(conn.Cell(&columns[i], text)))
		}
		return row
	}
	m := db.Match{Table: s.table, Terms: db.EqualTerms(columns...)}
	for _, other := range known {
		members, _, err := conn.GroupKeys(ctx, m, []db.Row{cells(spelling), cells(other)})
		if err != nil {
			return false, err
		}
		if len(members) == 2 && members[0] == members[1] {
			s.spellings[filed] = append(known, spelling)
			return true, nil
		}
	}
	return false, nil
}
