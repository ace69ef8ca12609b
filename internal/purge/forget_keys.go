package purge

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// traces holds the values by which the rows that are to be forgotten could appear among the stored keys of an unfinished
// delete. That delete may have used any column as its key, so the rows' other values are gathered too: from the table,
// and from the archives.
type traces struct {
	conn  *db.Conn
	table *db.Table
	// byColumn holds the rows' values, with the names of their columns.
	byColumn map[digest]struct{}
	// identifying holds the texts that name a row wherever they stand: its keys and unique values, unless they are numbers.
	identifying map[digest]struct{}
	isKey       map[string]bool // by column
}

func newTraces(ctx context.Context, conn *db.Conn, keys *keyFile, m *keyMatcher, live db.Match) (*traces, error) {
	t := &traces{conn: conn, table: m.table, byColumn: map[digest]struct{}{}, identifying: map[digest]struct{}{}, isKey: map[string]bool{}}
	columns := m.wanted.columns
	for _, column := range m.table.Columns {
		t.isKey[column.Name] = m.table.IsUnique([]string{column.Name}) || len(columns) == 1 && columns[0].Name == column.Name
	}
	for b, err := range keys.batches.All() {
		if err != nil {
			return nil, err
		}
		for i, column := range columns {
			for _, text := range b.Columns[i].(*batch.Strings).Values {
				t.add(column.Name, text)
			}
		}
	}
	return t, selectRows(ctx, conn, live, db.Fetch{Columns: m.table.Columns, Each: func(_ int, row db.Row) error {
		t.addRow(m.table.Columns, row)
		return nil
	}})
}

// liveMatch returns the match for the rows that the table has for the keys.
func (f *keyFile) liveMatch(ctx context.Context, conn *db.Conn, m *keyMatcher) (_ db.Match, err error) {
	live := looseMatch{Match: db.Match{Table: m.table, Terms: db.EqualTerms(m.wanted.columns...)}}
	if f.Loose {
		if live, err = newLooseMatch(ctx, conn, live.Match); err != nil {
			return live.Match, err
		}
	}
	err = f.eachCells(conn, m.wanted.columns, func(_ int, cells db.Row) error {
		key := cells.Key(upTo(len(cells)))
		if key == nil {
			return nil
		}
		for i, fold := range live.fold {
			key[i] = fold(key[i])
		}
		live.Keys = append(live.Keys, key)
		return nil
	})
	if isScanQuicker(m.table, len(live.Keys)) {
		live.Narrow = nil
	}
	return live.Match, err
}

// traceOf gives one form to the spellings that a key may have in a file.
func traceOf(text string) string {
	text = foldText(text)
	if db.IsNumber(text) {
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		return "0" + strings.TrimLeft(text, "0")
	}
	return text
}

func columnTrace(column, text string) digest {
	return digestOf(strings.ToLower(column) + "\t" + traceOf(text))
}

func (t *traces) add(column, text string) {
	if text == "" {
		return
	}
	t.byColumn[columnTrace(column, text)] = struct{}{}
	if t.isKey[column] && strings.ContainsFunc(text, unicode.IsLetter) {
		t.identifying[digestOf(traceOf(text))] = struct{}{}
	}
}

func (t *traces) addRow(columns []db.Column, row db.Row) {
	for i := range columns {
		if row[i] != nil {
			t.add(columns[i].Name, t.conn.Display(&columns[i], row[i]))
		}
	}
}

func (t *traces) identifies(text string) bool {
	_, found := t.identifying[digestOf(traceOf(text))]
	return found
}

// heldBy returns the unfinished deletes whose stored input, settings or messages name one of the rows.
func (t *traces) heldBy(deletes []*record.Delete) (holding []*record.Delete, _ error) {
	for _, stored := range deletes {
		if stored.Finished {
			continue
		}
		setup, err := StoredSetup(stored)
		if err != nil {
			return nil, err
		}
		_, history, err := stored.Status()
		if err != nil {
			return nil, err
		}
		holds := t.isInSettings(setup) || t.isInMessages(history)
		err = stored.EachInput(func(b *batch.Batch) error {
			found, err := t.isInBatch(b, setup)
			holds = holds || found
			return err
		})
		if err != nil {
			return nil, err
		}
		if holds {
			holding = append(holding, stored)
		}
	}
	return holding, nil
}

// isInSettings looks at the where, the note, and the values of parameters.
func (t *traces) isInSettings(setup Setup) bool {
	values, _ := json.Marshal([]any{setup.Source.Params, setup.Source.Variables, setup.Source.Args}) // these are all texts
	return t.isQuotedIn(setup.Settings.decisiveText() + " " + setup.Settings.Note + " " + string(values))
}

func (t *traces) isInMessages(history *record.History) bool {
	return slices.ContainsFunc(history.Committed, func(tx *record.Transaction) bool {
		return slices.ContainsFunc(tx.Rejected, func(r record.Rejection) bool { return t.isQuotedIn(r.Message) })
	})
}

// isQuotedIn reports whether a text has a value that names a row, as a word or between quotes or brackets.
func (t *traces) isQuotedIn(text string) bool {
	for _, separators := range []string{`'"`, `'"(),`, `'"(),=:; ` + "\n"} {
		parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
		if slices.ContainsFunc(parts, t.identifies) {
			return true
		}
	}
	return false
}

func (t *traces) isInBatch(b *batch.Batch, setup Setup) (bool, error) {
	// For each row, how many of the delete's keys have a value of the forgotten rows.
	agreeing := make([]int, b.Len)
	for _, field := range setup.Fields {
		ref, err := batch.NewRef(setup.Fields, field.Name, setup.Conventions)
		if err != nil {
			return false, err
		}
		format, err := batch.NewFormatter(value.NewField("", field.Type), value.Conventions{})
		if err != nil {
			return false, err
		}
		column, _ := ref.Try(b) // a value that cannot be read is no key
		texts := format.Texts(column).Values
		if slices.ContainsFunc(texts, t.identifies) {
			return true, nil
		}
		for _, key := range setup.Settings.Keys {
			if !sharesRowsWith(t.table, setup.Table) || !slices.ContainsFunc(key.Fields(), func(name string) bool {
				return strings.EqualFold(name, field.Name)
			}) {
				continue
			}
			for row, text := range texts {
				if _, found := t.byColumn[columnTrace(key.Column, text)]; found {
					agreeing[row]++
				}
			}
		}
	}
	return slices.ContainsFunc(agreeing, func(keys int) bool { return keys > 0 && keys >= len(setup.Settings.Keys) }), nil
}
