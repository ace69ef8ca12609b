package dimension

import (
	"context"
	"slices"
	"strconv"
	"time"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// history works out what rows do to the versions of a dimension. A version's cells are its number and its attributes.
type history struct {
	*dimensionUpdate
	numberer      *numberer
	number        db.Column
	attributes    []db.Column
	changes       []change // one for each attribute
	inAllVersions []int    // the places of those that are overwritten in all versions

	first, last                     []byte
	overwrite, overwriteAll, end    db.Statement
	onInsert, onOverwriteAll, onEnd db.Row // the cells of the columns that the step keeps
	onLateInsert                    db.Row
	firstAttribute, firstStamp      int // places among an item's values
}

func newHistory(s *dimensionUpdate, table *db.Table) (h *history, err error) {
	h = &history{dimensionUpdate: s, firstAttribute: len(s.Keys) + 2}
	for _, a := range s.Columns {
		if a.Change == "overwrite all" {
			h.inAllVersions = append(h.inAllVersions, len(h.changes))
			h.overwriteAll.Columns = append(h.overwriteAll.Columns, s.target.Columns[h.firstAttribute+len(h.changes)])
		}
		if !a.Change.isMaintained() {
			h.changes = append(h.changes, a.Change)
		}
	}
	h.firstStamp = h.firstAttribute + len(h.changes)
	h.attributes = s.target.Columns[h.firstAttribute:h.firstStamp]
	if h.number, err = dbstep.FindColumn(table, s.VersionColumn); err != nil {
		return nil, err
	}
	if h.first, h.last, err = s.span(); err != nil {
		return nil, err
	}
	byKey := db.Match{Table: table, Terms: db.EqualTerms(s.key)}
	h.overwrite = db.Statement{Verb: db.Updates, Match: byKey, Columns: slices.Clone(h.attributes)}
	h.end = db.Statement{Verb: db.Updates, Match: byKey, Columns: []db.Column{*s.to}}
	h.overwriteAll.Verb, h.overwriteAll.Match = db.Updates, s.target.Match
	inserted := append(slices.Clone(s.target.Columns[:h.firstStamp]), h.number)
	for _, a := range s.Columns {
		if a.Change.isMaintained() && err == nil {
			inserted, err = h.addMaintained(table, a, inserted)
		}
	}
	if err != nil {
		return nil, err
	}
	h.numberer, err = newNumberer(&s.Link, table, s.Schema, s.KeyColumn, s.Numbering, inserted)
	return h, err
}

// addMaintained adds a column that the step keeps to the statements that write it.
func (h *history) addMaintained(table *db.Table, a Attribute, inserted []db.Column) ([]db.Column, error) {
	c, err := dbstep.FindColumn(table, a.Column)
	if err != nil {
		return nil, err
	}
	current, err := constant(&h.Link, &c, value.Boolean, true)
	past, _ := constant(&h.Link, &c, value.Boolean, false)
	if a.Change != "current flag" {
		current, err = constant(&h.Link, &c, value.Date, value.InstantOf(time.Now()).WholeMillis())
		past = current
	}
	if a.Change != "updated at" {
		inserted = append(inserted, c)
		h.onInsert = append(h.onInsert, current)
		h.onLateInsert = append(h.onLateInsert, past)
	}
	if a.Change != "inserted at" {
		h.end.Columns = append(h.end.Columns, c)
		h.onEnd = append(h.onEnd, past)
	}
	if a.Change == "updated at" || a.Change == "written at" {
		h.overwrite.Columns = append(h.overwrite.Columns, c)
		h.overwriteAll.Columns = append(h.overwriteAll.Columns, c)
		h.onOverwriteAll = append(h.onOverwriteAll, past)
	}
	return inserted, err
}

func (h *history) apply(ctx context.Context, items []dbstep.Item) error {
	return h.target.InGroups(ctx, items, h.target.StoresOwnKey(), func(g dbstep.Group) error {
		members, err := h.versions(ctx, g, slices.Concat([]db.Column{h.number}, h.attributes))
		if err != nil {
			return err
		}
		stored, err := h.asStored(ctx, g, members)
		if err != nil {
			return err
		}
		var changes db.Changes
		for i, member := range g.Members {
			if member < 0 {
				h.decide(&g.Items[i], stored[i], member, nil, &changes)
			} else {
				members[member] = h.decide(&g.Items[i], stored[i], member, members[member], &changes)
			}
		}
		return h.numberer.send(ctx, &changes, g.Items)
	})
}

// asStored gives each item's attributes as their columns store them, so that 09:05 is no change from 09:05:00.
// It asks the database about those that no stored version has already.
func (h *history) asStored(ctx context.Context, g dbstep.Group, members [][]*version) ([]db.Row, error) {
	all := make([]db.Row, len(g.Items))
	for n := range all {
		all[n] = slices.Clone(g.Items[n].Values[h.firstAttribute:h.firstStamp])
	}
	storer, ok := h.Conn.Dialect.(db.Storer)
	if !ok {
		return all, nil
	}
	for i := range h.attributes {
		c := &h.attributes[i]
		var doubtful []db.Row
		var cells [][]byte
		for n, member := range g.Members {
			cell := all[n][i]
			isStored := func(v *version) bool { return h.target.SameValue(c, v.cells[1+i], cell) }
			if cell != nil && member >= 0 && !slices.ContainsFunc(members[member], isStored) {
				doubtful = append(doubtful, all[n])
				cells = append(cells, cell)
			}
		}
		if cells == nil {
			continue
		}
		stored, err := storer.AsStored(ctx, c, cells)
		if err != nil {
			return nil, err
		}
		for n, row := range doubtful {
			if stored[n] != nil { // MySQL makes null of what it cannot read, and refuses it when it is written
				row[i] = stored[n]
			}
		}
	}
	return all, nil
}

// decide adds the changes for one item, and returns its member's versions as they then are.
func (h *history) decide(r *dbstep.Item, stored db.Row, member int, versions []*version, changes *db.Changes) []*version {
	v := h.versionFor(versions, r)
	given := r.Values[h.firstAttribute:h.firstStamp]
	r.LookedUp = 1
	if v == nil {
		return append(versions, h.insertVersion(r, stored, member, versions, changes))
	}
	var changed, versioned, punched bool
	for i, how := range h.changes {
		if !h.target.SameValue(&h.attributes[i], v.cells[1+i], stored[i]) {
			changed = true
			versioned = versioned || how == "new version"
			punched = punched || how == "overwrite all"
		}
	}
	r.Result = v.key
	switch {
	case versioned:
		_, end := h.start(r)
		changes.Add(db.Change{Statement: &h.end, Member: member, Key: v.key, Cells: slices.Concat(db.Row{end}, h.onEnd)})
		v.to = h.sortableTime(h.to, end, never)
		versions = append(versions, h.insertVersion(r, stored, member, versions, changes))
	case changed:
		cells := r.Values[h.firstAttribute:][:len(h.overwrite.Columns)]
		changes.Add(db.Change{Statement: &h.overwrite, Member: member, Key: v.key, Cells: cells})
		copy(v.cells[1:], stored)
		r.Updated++
	}
	if punched {
		changes.Add(db.Change{Statement: &h.overwriteAll, Member: member, Key: r.Key, Cells: slices.Concat(dbstep.Pick(given, h.inAllVersions), h.onOverwriteAll)})
		for _, other := range versions {
			for _, place := range h.inAllVersions {
				other.cells[1+place] = stored[place]
			}
		}
		r.Updated++
	}
	return versions
}

// start gives the moment at which an item's new version starts, as a cell for each column of the span.
func (h *history) start(r *dbstep.Item) (from, to []byte) {
	cells := r.Values[len(h.Keys):]
	if own := r.Values[len(r.Values)-2:]; h.StartField != "" && own[0] != nil {
		cells = own
	}
	return cells[0], cells[1]
}

// insertVersion inserts a version, which lasts until the next one starts.
func (h *history) insertVersion(r *dbstep.Item, stored db.Row, member int, versions []*version, changes *db.Changes) *version {
	from, _ := h.start(r)
	if len(versions) == 0 && h.FirstStart != "date" && h.StartField == "" {
		from = h.first
	} else if len(versions) == 0 && h.StartField != "" {
		from = r.Values[len(r.Values)-2]
	}
	v := &version{from: h.sortableTime(h.from, from, always), to: h.sortableTime(h.to, h.last, never), starts: from}
	to := h.last
	own := h.onInsert
	number := int64(1)
	date := h.sortableTime(h.from, r.Values[len(h.Keys)], always)
	for _, other := range versions {
		n, _ := wholeNumber(h.Conn, &h.number, other.cells[0]) // one that has none counts as 0
		number = max(number, n+1)
		if max(v.from, date) < other.from && other.from < min(other.to, v.to) {
			to = other.starts
			v.to = other.from
			own = h.onLateInsert
		}
	}
	given := r.Values[h.firstAttribute:h.firstStamp]
	v.cells = slices.Concat(db.Row{strconv.AppendInt(nil, number, 10)}, stored)
	v.key = h.numberer.add(changes, member, slices.Concat(r.Values[:len(h.Keys)], db.Row{from, to}, given, v.cells[:1], own))
	r.Result, r.Inserted = v.key, 1
	return v
}
