package purge

import (
	"context"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// keysPerSearch bounds the keys that are held in memory while archives are searched for them.
const keysPerSearch = 500_000

// earlierArchive is the archive of another run that has rows of a delete's target table.
type earlierArchive struct {
	run    string
	stored *record.Delete
}

// FindEarlierCopies is for a delete without undo, after Seal. It notes in the plan and the receipt the runs whose
// archives hold rows with its keys, or cannot be read. Flags is how the command that forgets them would name the keys.
func (d *Delete) FindEarlierCopies(ctx context.Context, store record.Store, flags string) error {
	match := d.strategy.match
	if d.setup.Settings.Undo || len(match.Terms) == 0 || !match.IsEquality() {
		return nil
	}
	archives, holding := archivesOf(store, d.server, match.Table)
	for from := 0; from < d.keys.len && len(archives) > 0; {
		c, err := d.keys.read(from, min(d.keys.len, from+keysPerSearch))
		if err != nil {
			return err
		}
		from += len(c.keys)
		m, err := d.newKeyMatcher(c.keys)
		if err != nil {
			return err
		}
		for _, a := range archives {
			if slices.Contains(holding, a.run) {
				continue
			}
			holds, err := a.holds(ctx, d.conn, m)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if holds || err != nil { // forgetting will say what is wrong with it
				holding = append(holding, a.run)
			}
		}
	}
	if holding != nil {
		slices.Sort(holding)
		d.committer.noteEarlierCopies(holding, "gooseneck runs forget --db "+ShellWord(d.conn.Config.Storable().URL)+" "+flags)
	}
	return nil
}

// ShellWord quotes a text for a POSIX shell, unless it is plain.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@,+"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (c *committer) noteEarlierCopies(runs []string, command string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receipt.EarlierRuns = runs
	c.receipt.ForgetCommand = command
}

// archivesOf finds the archives that have rows of a table, without opening any. It also returns the runs on the database
// whose journals cannot be read.
func archivesOf(store record.Store, server db.Server, table *db.Table) (archives []earlierArchive, unreadable []string) {
	runs, _ := store.List() // a damaged store must not stop an erasure; gooseneck runs reports it
	for _, run := range runs {
		deletes, _ := run.Deletes()
		for _, stored := range deletes {
			if !stored.Undoable || !isOn(stored, server) {
				continue
			}
			_, history, err := stored.Status()
			if err != nil {
				unreadable = append(unreadable, run.ID)
				break
			}
			if hasRowsOf(history, table) {
				archives = append(archives, earlierArchive{run.ID, stored})
			}
		}
	}
	return archives, unreadable
}

func (d *Delete) newKeyMatcher(keys []db.Key) (*keyMatcher, error) {
	table := d.strategy.match.Table
	columns, err := keyColumns(table, d.setup.Settings.Keys)
	if err != nil {
		return nil, err
	}
	m := newKeyMatcher(table, columns, d.setup.Settings.Match == MatchLoose)
	places := upTo(len(columns))
	for _, key := range keys {
		m.wanted.add(valueOf(d.conn, columns, key.Row(), places))
	}
	return m, nil
}

// holds stops at the first row that a key names.
func (a earlierArchive) holds(ctx context.Context, conn *db.Conn, m *keyMatcher) (bool, error) {
	_, history, err := a.stored.Status()
	if err != nil {
		return false, err
	}
	archive, err := a.stored.OpenArchive()
	if err != nil {
		return false, err
	}
	defer archive.Close()
	for number, section := range history.Sections {
		if !includesTable(m.table, section.Table) {
			continue
		}
		d := newDestination(section, number, m.table)
		for block := range history.Blocks() {
			if block.Section != number || ctx.Err() != nil {
				continue
			}
			rows, err := archive.Read(block, section.Width())
			if err != nil {
				return false, err
			}
			for _, row := range rows {
				if matches, err := m.matches(ctx, conn, d, d.current(row[:len(section.Columns)])); matches || err != nil {
					return matches, err
				}
			}
		}
	}
	return false, nil
}
