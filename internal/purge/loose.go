package purge

import (
	"context"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
)

// Matching is how keys are compared with text columns.
type Matching string

// The ways to compare.
const (
	MatchExact Matching = "exact" // as the column's collation does
	MatchLoose Matching = "loose" // whatever the case, and the blanks at both ends
)

// Choices lists the ways.
func (Matching) Choices() []string { return []string{"exact", "loose"} }

// otherBlanks are the characters that count as a space in a loose match.
const otherBlanks = "\t\r\n"

// looseMatch compares the text columns of a key with their case and their outer blanks removed on both sides.
type looseMatch struct {
	db.Match
	// fold has an entry for each term that is compared loosely, by the term's index. It does to a key's cell what the
	// term's SQL does to the column.
	fold map[int]func(cell string) string
}

func canMatchLoosely(term db.Term) bool {
	return term.Condition == db.Equal && term.Column.Kind == db.KindText
}

func newLooseMatch(ctx context.Context, conn *db.Conn, exact db.Match) (looseMatch, error) {
	m := looseMatch{Match: exact, fold: map[int]func(string) string{}}
	m.Terms = slices.Clone(exact.Terms)
	for i, term := range m.Terms {
		if !canMatchLoosely(term) {
			continue
		}
		lower, err := lowerLikeDatabase(ctx, conn, exact.Table, &term.Column)
		if err != nil {
			return m, err
		}
		column := looseColumn(conn, term.Column)
		m.Terms[i].Column = column
		if err := m.useIndex(ctx, conn, term.Column, i); err != nil {
			return m, err
		}
		spelling := conn.Dialect
		m.fold[i] = func(cell string) string {
			text := strings.Map(func(r rune) rune {
				if strings.ContainsRune(otherBlanks, r) {
					return ' '
				}
				return r
			}, spelling.Display(&column, []byte(cell)))
			return spelling.Cell(&column, lower(strings.Trim(text, " ")))
		}
	}
	return m, nil
}

// useIndex lets the match go by an index on the column of one of its terms, unless it has one already.
func (m *looseMatch) useIndex(ctx context.Context, conn *db.Conn, column db.Column, term int) error {
	if m.Narrow != nil || !m.IsList() {
		return nil
	}
	index, err := findLooseIndex(ctx, conn, m.Table, column)
	if index == nil || err != nil {
		return err
	}
	place := 0
	for _, earlier := range m.Terms[:term] {
		place += earlier.Condition.Values()
	}
	m.Narrow = index.narrowing(place)
	return nil
}

// looseColumn returns the expression that keys are compared with. It has a name of its own, so that no index of the
// column is taken to serve it.
func looseColumn(conn *db.Conn, column db.Column) db.Column {
	for _, blank := range otherBlanks {
		column.SQL = "replace(" + column.SQL + ", " + conn.Literals(nil, &db.Column{Kind: db.KindText}, string(blank))[0] + ", ' ')"
	}
	column.SQL = "lower(ltrim(rtrim(" + column.SQL + ")))" // SQL Server has no trim before 2017
	column.Name = "lower(trim(" + column.Name + "))"
	column.Read = ""
	column.Operator = ""
	if conn.Traits().KeyArrays {
		column.Cast = "text"
	}
	return column
}

// folding returns a converter that also folds each key. A key of only blanks becomes null, so that it matches nothing.
func folding(convert db.KeyConverter, fold func(string) string) db.KeyConverter {
	return func(values batch.Column) (*batch.Strings, []batch.Fault) {
		cells, faults := convert(values)
		folded := batch.Of(make([]string, cells.Len())...)
		for row, cell := range cells.Values {
			if !cells.IsNull(row) {
				folded.Values[row] = fold(cell)
			}
			if folded.Values[row] == "" {
				folded.SetNull(row)
			}
		}
		return folded, faults
	}
}

// Looking for the rows that only a loose match would find reads the whole table, so it is done only within these bounds.
const maxNearMissKeys, maxNearMissRows = 10_000, 1_000_000

// countNearMisses returns how many keys match more rows loosely than exactly. It looks only if some key was not found.
// The result is mere advice, so a failure is logged, and counts as none.
func (d *Delete) countNearMisses(ctx context.Context, notFound int64) int64 {
	s := d.strategy
	applies := s.settings.Match != MatchLoose && s.match.IsList() && slices.ContainsFunc(s.match.Terms, canMatchLoosely)
	if !applies || notFound == 0 || s.pooled || s.settings.RowByRow || d.keys.len > maxNearMissKeys ||
		s.match.Table.Rows > maxNearMissRows {
		return 0
	}
	var keys int64
	err := d.newPlanner().readOnly(ctx, func() (err error) {
		keys, err = d.findNearMisses(ctx)
		return err
	})
	if err != nil {
		d.environment.Log.Debug("looking for keys that would match loosely: " + err.Error())
		return 0
	}
	return keys
}

func (d *Delete) findNearMisses(ctx context.Context) (int64, error) {
	exact := d.strategy.match
	if exact.Table.Rows < 0 {
		rows, err := d.conn.Count(ctx, db.Match{Table: exact.Table, Keys: []db.Key{{}}}, maxNearMissRows+1)
		if err != nil || rows > maxNearMissRows {
			return 0, err
		}
	}
	loose, err := newLooseMatch(ctx, d.conn, exact)
	if err != nil {
		return 0, err
	}
	all, err := d.keys.read(0, d.keys.len)
	if err != nil {
		return 0, err
	}
	// Keys that differ only in case or blanks share one loose key.
	looseKeyOf := make([]int, len(all.keys))
	known := map[string]int{}
	for i, key := range all.keys {
		folded := loose.foldKey(key)
		if _, isKnown := known[folded.ID()]; !isKnown {
			known[folded.ID()] = len(loose.Keys)
			loose.Keys = append(loose.Keys, folded)
		}
		looseKeyOf[i] = known[folded.ID()]
	}
	surplus := make([]int, len(loose.Keys))
	err = eachMatchedKey(ctx, d.conn, loose.Match, func(key int) { surplus[key]++ })
	if err != nil {
		return 0, err
	}
	err = eachMatchedKey(ctx, d.conn, exact.For(all.keys), func(key int) { surplus[looseKeyOf[key]]-- })
	return int64(len(slices.DeleteFunc(surplus, func(rows int) bool { return rows <= 0 }))), err
}

func (m looseMatch) foldKey(key db.Key) db.Key {
	key = slices.Clone(key)
	place := 0
	for i, term := range m.Terms {
		if fold := m.fold[i]; fold != nil {
			key[place] = fold(key[place])
		}
		place += term.Condition.Values()
	}
	return key
}
