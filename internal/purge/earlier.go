package purge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// keysPerSearch bounds the keys that are held in memory while archives are searched for them.
const keysPerSearch = 500_000

// earlierArchive is the archive of another run that has rows of a delete's target table, or of one that depends on it.
type earlierArchive struct {
	run    string
	stored *record.Delete
}

const keysInFirstSearch = 10_000

// earlierCopy is an archive that holds rows of some subjects.
type earlierCopy struct {
	archive  earlierArchive
	subjects *subjects
}

// noteErasedKeys stores the subjects' lineage and the rules beside the archives that hold them, so that they can still be
// forgotten when their rows are gone. It waits for Begin, because a plan must leave no trace of them.
func (d *Delete) noteErasedKeys() {
	rules := d.strategy.graph.tableRules()
	for i := range rules {
		rules[i].Where = d.environment.Vars.Secrets.Withhold(rules[i].Where)
	}
	for _, c := range d.earlierCopies {
		path := erasuresPath(c.archive.stored)
		if path == "" {
			continue
		}
		err := changeErasures(path, func(erased *erasures) error {
			erased.add(c.subjects, rules, time.Now())
			return nil
		})
		if err != nil {
			d.environment.Log.Warn(fmt.Sprintf("forget the rows in run %s by their primary keys too: %v", c.archive.run, err))
		}
	}
	d.earlierCopies = nil
}

// FindEarlierCopies is for a delete without undo, after Seal. It notes in the plan and the receipt the runs whose
// archives hold rows with its keys, or cannot be read. Flags, if not empty, is how the command that forgets them would name
// the keys.
func (d *Delete) FindEarlierCopies(ctx context.Context, store record.Store, flags string) error {
	match := d.strategy.match
	if !d.setup.Settings.isErasure() || len(match.Terms) == 0 || !match.IsEquality() || !store.HasArchives() {
		return nil
	}
	none, err := d.subjectsOf(ctx, nil)
	if err != nil {
		return err
	}
	archives, holding := archivesOf(store, d.server, none)
	// An archive that holds many of the keys often shows that among the first few, and then the rest need not be searched.
	size := keysInFirstSearch
	for from := 0; from < d.keys.len && len(archives) > 0; size = keysPerSearch {
		c, err := d.keys.read(from, min(d.keys.len, from+size))
		if err != nil {
			return err
		}
		from += len(c.keys)
		s, err := d.subjectsOf(ctx, c.keys)
		if err != nil {
			return err
		}
		var toSearchAgain []earlierArchive
		for _, a := range archives {
			holds, err := a.holds(ctx, d.conn, s)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if !holds && err == nil { // forgetting will say what is wrong with an archive that cannot be read
				toSearchAgain = append(toSearchAgain, a)
				continue
			}
			holding = append(holding, a.run)
			if d.setup.Selected && d.keys.len > keysInFirstSearch { // this is retention, whose memory must not grow with its rows
				continue
			}
			d.earlierCopies = append(d.earlierCopies, earlierCopy{a, s})
			if len(s.origins) > 0 { // then the lineage of all subjects that it holds must be stored
				toSearchAgain = append(toSearchAgain, a)
			}
		}
		archives = toSearchAgain
	}
	if holding != nil {
		slices.Sort(holding)
		holding = slices.Compact(holding)
		database := ShellWord(d.conn.Config.Storable().URL)
		d.committer.amend(func(receipt *record.Receipt) {
			receipt.EarlierRuns = holding
			receipt.ForgetCommand = "gooseneck runs forget --db " + database + " " + cmp.Or(flags, d.keyFlags())
		})
	}
	return nil
}

// keyFlags returns the flags that would name the delete's keys, if they were in a file.
func (d *Delete) keyFlags() string {
	flags := "--table " + ShellWord(d.setup.Table.Name)
	if schema := d.setup.Table.Schema; schema != "" {
		flags += " --schema " + ShellWord(schema)
	}
	flags += " --keys FILE"
	for _, key := range d.setup.Settings.Keys {
		flags += " --key " + ShellWord(key.Column)
	}
	if d.setup.Settings.Match == MatchLoose {
		flags += " --match loose"
	}
	return flags
}

// ShellWord quotes a text for a POSIX shell, unless it is plain.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=@,+"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// archivesOf finds the archives that may hold some subjects, without opening any. It also returns the runs on the database
// whose journals cannot be read.
func archivesOf(store record.Store, server db.Server, s *subjects) (archives []earlierArchive, unreadable []string) {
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
			if s.mayBeIn(history) {
				archives = append(archives, earlierArchive{run.ID, stored})
			}
		}
	}
	return archives, unreadable
}

func (d *Delete) subjectsOf(ctx context.Context, keys []db.Key) (*subjects, error) {
	table := d.strategy.match.Table
	takesNoValue := func(key Key) bool { return key.Condition.Values() == 0 }
	columns, err := keyColumns(table, slices.DeleteFunc(slices.Clone(d.setup.Settings.Keys), takesNoValue))
	if err != nil {
		return nil, err
	}
	m, err := newKeyMatcher(ctx, d.conn, table, columns, d.setup.Settings.Match == MatchLoose)
	if err != nil {
		return nil, err
	}
	places := upTo(len(columns))
	for _, key := range keys {
		m.wanted.add(valueOf(d.conn, columns, key.Row(), places))
	}
	g := d.strategy.graph
	s, err := newSubjects(m, g.tableRules(), g.deletedChildren, d.environment.Vars)
	if err != nil {
		return nil, err
	}
	for _, l := range g.links {
		child := l.child.table
		if child.IsAlone() { // a forget also searches the tables that inherit from it
			if child, err = d.conn.ExamineTable(ctx, child.TableName); err != nil {
				return nil, err
			}
		}
		s.children[child.TableName] = child
	}
	return s, s.addLive(ctx, d.conn, d.strategy.match.For(keys))
}

// holds stops at the first row that is a subject, or depends on one.
func (a earlierArchive) holds(ctx context.Context, conn *db.Conn, s *subjects) (bool, error) {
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
		test := s.testFor(ctx, conn, section, number)
		if test == nil {
			continue
		}
		for block := range history.Blocks() {
			if block.Section != number || ctx.Err() != nil {
				continue
			}
			rows, err := archive.Read(block, section.Width())
			if err != nil {
				return false, err
			}
			for _, row := range rows {
				if matches, err := test(row[:len(section.Columns)]); matches || err != nil {
					return matches, err
				}
			}
		}
	}
	return false, nil
}

// testFor returns the test of whether a row of a section is a subject or depends on one. It returns nil if none can.
func (s *subjects) testFor(ctx context.Context, conn *db.Conn, section record.Section, number int) func(db.Row) (bool, error) {
	var own *destination
	if mayHold(&section, s.table) {
		own = newDestination(section, number, s.table)
	}
	archived := newDestination(section, number, droppedTable(section))
	var references []relationEnd
	for _, r := range s.dependentsIn(&section) {
		if places := archived.places(r.Columns); places != nil {
			references = append(references, relationEnd{r, places})
		}
	}
	if own == nil && references == nil {
		return nil
	}
	return func(row db.Row) (bool, error) {
		for _, by := range references {
			value := valueOf(conn, by.parent.columns, pick(row, by.places), upTo(len(by.places)))
			if refers, err := s.parents[by.parent.id].has(ctx, conn, value); refers || err != nil {
				return refers, err
			}
		}
		if own == nil {
			return false, nil
		}
		return s.includes(ctx, conn, own, own.current(row))
	}
}
