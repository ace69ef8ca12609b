package purge

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// restorer reads a delete's archive, and knows the tables that its rows go back to. An undo uses it, and so does the
// trial of an undo before a delete commits.
type restorer struct {
	conn    *db.Conn
	archive *record.Archive
	history *record.History
	// selected, unless it is nil, has the places of the only rows to put back, by the offsets of their blocks.
	selected map[int64][]int

	tables        map[db.TableName]*db.Table
	ownRows       aloneTables
	destinations  map[int]*destination // by section
	schemaChanges []string
	lossy         bool // a change of the schema keeps rows from coming back as they were
	orphaned      orphans

	// watched holds the tables in which the undo's own triggers have been seen to delete or overwrite rows.
	watched map[db.TableName]*db.Table
	// cannotWatch is set in a transaction that is of no use to db.Auditor.Capture.
	cannotWatch bool
}

func newRestorer(conn *db.Conn, archive *record.Archive, history *record.History) *restorer {
	return &restorer{
		conn: conn, archive: archive, history: history, orphaned: orphans{}, ownRows: aloneTables{},
		tables: map[db.TableName]*db.Table{}, destinations: map[int]*destination{}, watched: map[db.TableName]*db.Table{},
	}
}

func (r *restorer) table(ctx context.Context, name db.TableName) (*db.Table, error) {
	if r.tables[name] == nil {
		table, err := r.conn.ExamineTable(ctx, name)
		if is[*db.MissingTableError](err) {
			return nil, refusef("table %s is gone; create it again, and then undo", name)
		} else if err != nil {
			return nil, err
		}
		r.tables[name] = table
	}
	return r.tables[name], nil
}

func (r *restorer) destination(ctx context.Context, number int) (*destination, error) {
	if d := r.destinations[number]; d != nil {
		return d, nil
	}
	if number < 0 || number >= len(r.history.Sections) {
		return nil, record.ErrNoSection
	}
	section := r.history.Sections[number]
	table, err := r.table(ctx, section.Table)
	if err != nil {
		return nil, err
	}
	d := newDestination(section, number, r.ownRows.alone(table))
	r.lossy = r.lossy || d.lossy
	for _, change := range d.changes {
		if !slices.Contains(r.schemaChanges, change) {
			r.schemaChanges = append(r.schemaChanges, change)
		}
	}
	r.destinations[number] = d
	for _, other := range r.destinations {
		d.link(other)
		other.link(d)
	}
	return d, nil
}

// needs lists the privileges that putting the rows back takes.
func (r *restorer) needs() (needs []privilegeNeed) {
	for _, number := range slices.Sorted(maps.Keys(r.destinations)) {
		d := r.destinations[number]
		writing := db.MayUpdate
		if d.section.IsDeleted() {
			writing = db.MayInsert
		}
		for _, privilege := range []db.Privilege{db.MaySelect, writing} {
			if n := (privilegeNeed{d.table, d.section.Label, privilege, forUndo}); !slices.Contains(needs, n) {
				needs = append(needs, n)
			}
		}
	}
	return needs
}

// watch adds to the watched tables.
func (r *restorer) watch(ctx context.Context, names []db.TableName) (err error) {
	for _, name := range names {
		table := r.tables[name]
		if table == nil {
			if table, err = r.conn.Examine(ctx, name); err != nil {
				return err
			}
		}
		r.tables[name] = table
		r.watched[name] = r.ownRows.alone(table)
	}
	return nil
}

// archivedRow is a row, and its place in the archive.
type archivedRow struct {
	db.Row
	block int64 // the block's offset; 0 for a row that is not from the archive
	place int
	// extra is the rest of its line: the row after a trigger overwrote it, or the constraints that it broke.
	extra db.Row
	// unchecked has the places of the cells that are left to other people and to triggers.
	unchecked []int
	// yields marks an overwritten row whose counts stay as the undo's triggers leave them, if they move them.
	yields bool
}

// part is rows for one destination.
type part struct {
	dest *destination
	rows []archivedRow
}

// partGroup is one part, or several whose rows may refer to each other.
type partGroup []part

// read returns a batch's rows that are still to be put back.
func (r *restorer) read(batch undoBatch) ([]partGroup, error) {
	var groups []partGroup
	for i, block := range batch.blocks {
		d := r.destinations[block.Section]
		rows, err := r.archive.Read(block, d.section.Width())
		if err != nil {
			return nil, err
		}
		if i == 0 || !block.Joined && block.Section != batch.blocks[i-1].Section {
			groups = append(groups, nil)
		}
		current := &groups[len(groups)-1]
		at := slices.IndexFunc(*current, func(p part) bool { return p.dest == d })
		if at < 0 {
			at = len(*current)
			*current = append(*current, part{dest: d})
		}
		places := r.places(batch, block)
		p := &(*current)[at]
		width := len(d.section.Columns)
		p.rows = slices.Grow(p.rows, len(places))
		for _, place := range places {
			if place < 0 || place >= len(rows) {
				return nil, errors.New("the journal is damaged: it lists a row that the archive lacks")
			}
			line := rows[place]
			if len(places) < len(rows) { // or the row would keep its whole block in memory
				line = line.Clone()
			}
			row := archivedRow{Row: d.current(line[:width]), block: block.Offset, place: place, extra: line[width:]}
			if d.section.Overwritten {
				row.extra = d.current(row.extra)
			}
			if slices.ContainsFunc(d.identity, func(i int) bool { return row.Row[i] == nil }) {
				d.identity = nil
			}
			p.rows = append(p.rows, row)
		}
	}
	return groups, nil
}

func (r *restorer) countWitness(ctx context.Context, witness *record.Witness, lock bool) (n int64, _ error) {
	d, err := r.destination(ctx, witness.Section)
	if err != nil {
		return 0, err
	}
	m := db.Match{Table: d.table, Keys: []db.Key{db.Row(witness.Cells).Strings()}}
	for _, name := range witness.Columns {
		column, err := m.Table.Column(name)
		if err != nil {
			return 0, err
		}
		m.Terms = append(m.Terms, db.EqualTerms(*column)...)
	}
	err = r.conn.Select(ctx, m, db.Fetch{Lock: lock, Each: func(int, db.Row) error {
		n++
		return nil
	}})
	return n, err
}
