package text

import (
	"fmt"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
)

// tailRows is how many of a list's last rows may be a total, or the notes below one.
const tailRows = 5

// keyRows is a batch of keys.
type keyRows struct {
	*batch.Batch
	record func(line int64) sample.Record // gives all the cells of a row, which may be slow
}

func (r keyRows) slice(from, to int) keyRows { return keyRows{r.Slice(from, to), r.record} }

func (r keyRows) key(row, column int) string { return r.Columns[column].(*batch.Strings).Values[row] }

// look gives 0 for a row that lacks a key, or a part of one.
func (r keyRows) look(row int) (look sample.Look) {
	for column := range r.Columns {
		if sample.IsBlank(r.key(row, column)) {
			return 0
		}
		look |= sample.LookOfText(r.key(row, column))
	}
	return look
}

// keyFilter passes on the keys of a list. It drops a row of units below the header, stops at a subtotal, and holds back
// the last rows until it knows that they are no total.
type keyFilter struct {
	env     *engine.Env
	keys    []delimited.Column
	first   []sample.Record // the list's first records
	recent  []recentKey     // the last keys that were sent on
	last    keyRows         // the last row that was sent on
	tallies []tally         // of all the rows that were sent on, for each column of the key
	started bool
	tail    []keyRows // the rows that are held back, one each
}

type recentKey struct {
	look sample.Look
	text string
}

func newKeyFilter(env *engine.Env, records []sample.Record, keys []delimited.Column) *keyFilter {
	return &keyFilter{env: env, keys: keys, first: records, tallies: make([]tally, len(keys))}
}

// pass sends on all but the last few rows that it has been given.
func (f *keyFilter) pass(rows keyRows, emit func(*batch.Batch) error) error {
	if !f.started && rows.Len > 0 {
		f.started = true
		if f.isUnits(rows.slice(0, 1)) {
			f.first = f.first[min(1, len(f.first)):]
			rows = rows.slice(1, rows.Len)
		}
	}
	body := max(0, rows.Len-tailRows)
	for row := body; row < rows.Len; row++ {
		f.tail = append(f.tail, rows.slice(row, row+1))
	}
	for ; len(f.tail) > tailRows; f.tail = f.tail[1:] {
		if err := f.sendBody(f.tail[0], emit); err != nil {
			return err
		}
	}
	return f.sendBody(rows.slice(0, body), emit)
}

// sendBody sends on rows that do not end the list. It looks closely only at those that count or sum the keys above them.
func (f *keyFilter) sendBody(rows keyRows, emit func(*batch.Batch) error) error {
	for rows.Len > 0 {
		plain := f.tallyPlain(rows)
		if plain == 0 {
			plain = 1
			record := rows.record(rows.Origin.Lines[0])
			const endsList = false
			if doubt := f.totalDoubt(rows.slice(0, 1), record, f.above(record.Line), endsList); doubt != "" {
				return rows.Locate(0, doubtError(doubt))
			}
			f.tallyRow(rows)
		}
		if err := f.send(rows.slice(0, plain), emit); err != nil {
			return err
		}
		rows = rows.slice(plain, rows.Len)
	}
	return nil
}

// tallyPlain adds the rows above the first that may be a total to the tallies, and returns how many they are.
func (f *keyFilter) tallyPlain(rows keyRows) int {
	before := slices.Clone(f.tallies)
	plain := rows.Len
	for i := 0; i < len(f.tallies); {
		added := f.tallies[i].addPlain(rows.Columns[i].(*batch.Strings).Values[:plain], rows.Origin.Lines)
		if added < plain && i > 0 { // the columns before have gone too far
			copy(f.tallies, before)
			i = 0
		} else {
			i++
		}
		plain = added
	}
	return plain
}

// tallyRow adds the first of the rows to the tallies.
func (f *keyFilter) tallyRow(rows keyRows) {
	for i := range f.tallies {
		f.tallies[i].add(rows.key(0, i), rows.Origin.Lines[0])
	}
}

// send emits rows, and keeps what a later row is compared with.
func (f *keyFilter) send(rows keyRows, emit func(*batch.Batch) error) error {
	for row := max(0, rows.Len-recentKeys); row < rows.Len; row++ {
		f.recent = append(f.recent, recentKey{rows.look(row), rows.key(row, 0)})
	}
	f.recent = f.recent[max(0, len(f.recent)-recentKeys):]
	f.last = rows.slice(rows.Len-1, rows.Len)
	return emit(rows.Batch)
}

// finish sends on the last rows, up to a total. It fails at a row that may be either a key or a total.
func (f *keyFilter) finish(emit func(*batch.Batch) error) error {
	belowTotal := false
	for i, row := range f.tail {
		record := row.record(row.Origin.Lines[0])
		above := f.above(record.Line)
		label, isKey := f.label(record)
		look, key := row.look(0), row.key(0, 0)
		isNew := above.looks[look] == 0
		looksLikeKey := func(below keyRows) bool { return above.looks[below.look(0)] > 0 }
		isNoFigure := func(below keyRows) bool { return looksLikeKey(below) && !f.tallies[0].mayBeFigure(below.key(0, 0)) }
		endsList := !slices.ContainsFunc(f.tail[i+1:], looksLikeKey)
		var doubt string
		switch {
		case label != "" && (look == 0 || isKey && isNew && above.commonest() > 1):
			belowTotal = true
			f.warn(row, "skipped %s, which looks like a total", label)
			continue
		case belowTotal && isNew:
			f.warn(row, "skipped %s, which is below a total", key)
			continue
		case label != "" && endsList:
			doubt = labelDoubt(label)
		case endsList && above.isUnlike(look) && !above.isVariant(key):
			doubt = value.Quote(key) + " is unlike the keys above it, so it may be a total or a note"
		case look != 0:
			doubt = f.totalDoubt(row, record, above, !slices.ContainsFunc(f.tail[i+1:], isNoFigure))
		}
		if doubt != "" {
			return row.Locate(0, doubtError(doubt))
		}
		f.tallyRow(row)
		if err := f.send(row, emit); err != nil {
			return err
		}
	}
	return nil
}

// label returns the word for a total that a record has in its keys or to the left of them, if any.
func (f *keyFilter) label(record sample.Record) (label string, isKey bool) {
	rightmost := 0
	for _, key := range f.keys {
		if text := record.Cell(key.Cell); sample.IsTotalLabel(text) {
			return text, true
		}
		rightmost = max(rightmost, key.Cell)
	}
	for cell := range rightmost {
		if text := record.Cell(cell); sample.IsTotalLabel(text) {
			return text, false
		}
	}
	return "", false
}

func (f *keyFilter) isUnits(row keyRows) bool {
	key, look := row.key(0, 0), row.look(0)
	below := f.shapeOf(f.first[min(1, len(f.first)):])
	switch {
	case look == 0 && sample.IsUnits(row.record(row.Origin.Lines[0])):
		f.env.Log.Warn(row.Place(0) + ": skipped a row of units")
		return true
	case !sample.IsUnit(key):
		if below.isUnlike(look) {
			f.warn(row, "%s is unlike the other keys, but is taken as one", key)
		}
	case below.looks[look] == 0 && below.commonest() > 1:
		f.warn(row, "skipped %s, which looks like a row of units", key)
		return true
	default:
		f.warn(row, "%s may be a row of units, but is taken as a key", key)
	}
	return false
}

func (f *keyFilter) warn(row keyRows, format, text string) {
	f.env.Log.Warn(row.Place(0) + ": " + f.env.Redact(fmt.Sprintf(format, value.Quote(text))))
}
