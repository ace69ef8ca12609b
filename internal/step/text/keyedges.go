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

// edges takes out of a list of keys the rows that frame it: units below the header, and a total at the end.
type edges struct {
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

func newEdges(env *engine.Env, records []sample.Record, keys []delimited.Column) *edges {
	return &edges{env: env, keys: keys, first: records, tallies: make([]tally, len(keys))}
}

// pass sends on all but the last rows so far.
func (e *edges) pass(rows keyRows, emit func(*batch.Batch) error) error {
	if !e.started && rows.Len > 0 {
		e.started = true
		if e.isUnits(rows.slice(0, 1)) {
			e.first = e.first[min(1, len(e.first)):]
			rows = rows.slice(1, rows.Len)
		}
	}
	body := max(0, rows.Len-tailRows)
	for row := body; row < rows.Len; row++ {
		e.tail = append(e.tail, rows.slice(row, row+1))
	}
	for ; len(e.tail) > tailRows; e.tail = e.tail[1:] {
		if err := e.send(e.tail[0], emit); err != nil {
			return err
		}
	}
	return e.send(rows.slice(0, body), emit)
}

// send emits rows, and keeps what a later row is compared with.
func (e *edges) send(rows keyRows, emit func(*batch.Batch) error) error {
	if rows.Len == 0 {
		return nil
	}
	for i := range e.tallies {
		e.tallies[i].add(rows.Columns[i].(*batch.Strings).Values)
	}
	for row := max(0, rows.Len-recentKeys); row < rows.Len; row++ {
		e.recent = append(e.recent, recentKey{rows.look(row), rows.key(row, 0)})
	}
	e.recent = e.recent[max(0, len(e.recent)-recentKeys):]
	e.last = rows.slice(rows.Len-1, rows.Len)
	return emit(rows.Batch)
}

// finish sends on the last rows, up to a total. It fails at a row that may be either a key or a total.
func (e *edges) finish(emit func(*batch.Batch) error) error {
	belowTotal := false
	for i, row := range e.tail {
		record := row.record(row.Origin.Lines[0])
		above := e.above(record.Line)
		label, isKey := e.label(record)
		look, key := row.look(0), row.key(0, 0)
		isNew := above.looks[look] == 0
		endsList := !slices.ContainsFunc(e.tail[i+1:], func(below keyRows) bool { return above.looks[below.look(0)] > 0 })
		var doubt string
		switch {
		case label != "" && (look == 0 || isKey && isNew && above.commonest() > 1):
			belowTotal = true
			e.warn(row, "skipped %s, which looks like a total", label)
			continue
		case belowTotal && isNew:
			e.warn(row, "skipped %s, which is below a total", key)
			continue
		case label != "" && endsList:
			doubt = value.Quote(label) + " may mark a total, not a key"
		case endsList && above.isUnlike(look):
			doubt = value.Quote(key) + " is unlike the keys above it, so it may be a total or a note"
		case look != 0:
			doubt = e.totalDoubt(row, record, above, endsList)
		}
		if doubt != "" {
			return row.Locate(0, fmt.Errorf("%s; remove the row or, if it is a key, move it to the top of the list", doubt))
		}
		if err := e.send(row, emit); err != nil {
			return err
		}
	}
	return nil
}

// label returns the word for a total that a record has in its keys or to the left of them, if any.
func (e *edges) label(record sample.Record) (label string, isKey bool) {
	rightmost := 0
	for _, key := range e.keys {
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

func (e *edges) isUnits(row keyRows) bool {
	key, look := row.key(0, 0), row.look(0)
	below := e.shapeOf(e.first[min(1, len(e.first)):])
	switch {
	case look == 0 && sample.IsUnits(row.record(row.Origin.Lines[0])):
		e.env.Log.Warn(row.Place(0) + ": skipped a row of units")
		return true
	case !sample.IsUnit(key):
		if below.isUnlike(look) {
			e.warn(row, "%s is unlike the other keys, but is taken as one", key)
		}
	case below.looks[look] == 0 && below.commonest() > 1:
		e.warn(row, "skipped %s, which looks like a row of units", key)
		return true
	default:
		e.warn(row, "%s may be a row of units, but is taken as a key", key)
	}
	return false
}

func (e *edges) warn(row keyRows, format, text string) {
	e.env.Log.Warn(row.Place(0) + ": " + e.env.Redact(fmt.Sprintf(format, value.Quote(text))))
}
