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
//
// An item's values are its natural key, its date for each end of a span, its attributes, its date for each column that
// records the time of an update, and with StartField, its start for each end of a span.
type history struct {
	*dimensionUpdate
	numberer                   *numberer
	firstAttribute, firstStamp int // places among an item's values

	number        db.Column
	attributes    []db.Column
	changes       []change // one for each attribute
	inAllVersions []int    // the places of the attributes that are overwritten in all versions
	first, last   []byte   // the cells with which time starts and ends

	overwrite    db.Statement // changes the attributes of one version
	overwriteAll db.Statement // changes some attributes in all versions of a member
	end          db.Statement // sets the end of a version
	renumber     db.Statement // sets the number of a version

	// These hold the cells of the columns that the step maintains, for each kind of statement. A late insert is of a
	// version that a newer one follows already.
	onInsert, onLateInsert, onOverwriteAll, onEnd, onReopen db.Row

	newKeys keyRange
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
	h.renumber = db.Statement{Verb: db.Updates, Match: byKey, Columns: []db.Column{h.number}}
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
		h.onReopen = append(h.onReopen, current)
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
			g.Items[i].NoteChanges(&changes)
		}
		if err := h.numberer.send(ctx, &changes, g.Items); err != nil {
			return err
		}
		for i := range g.Items {
			if g.Items[i].Inserted > 0 {
				h.newKeys.add(g.Items[i].Number)
			}
		}
		return nil
	})
}

// asStored gives each item's attributes as their columns would store them.
func (h *history) asStored(ctx context.Context, g dbstep.Group, members [][]*version) ([]db.Row, error) {
	rows := make([]db.Row, len(g.Items))
	for i := range rows {
		rows[i] = g.Items[i].Values[h.firstAttribute:h.firstStamp]
	}
	err := h.target.AsStored(ctx, h.attributes, rows, func(item, column int) bool {
		isStored := func(v *version) bool {
			return h.target.SameValue(&h.attributes[column], v.cells[1+column], rows[item][column])
		}
		member := g.Members[item]
		return member >= 0 && !slices.ContainsFunc(members[member], isStored)
	})
	return rows, err
}

// decide adds the changes for one item, and returns its member's versions as they then are.
func (h *history) decide(r *dbstep.Item, stored db.Row, member int, versions []*version, changes *db.Changes) []*version {
	v := h.versionAfterReopening(r, stored, member, versions, changes)
	given := r.Values[h.firstAttribute:h.firstStamp]
	r.LookedUp = 1
	if v == nil {
		return append(versions, h.insertVersion(r, stored, member, versions, changes))
	}
	var changed, versioned, overwritesAll bool
	for i, how := range h.changes {
		if !h.target.SameValue(&h.attributes[i], v.cells[1+i], stored[i]) {
			changed = true
			versioned = versioned || how == "new version"
			overwritesAll = overwritesAll || how == "overwrite all"
		}
	}
	r.Result = v.key
	switch {
	case versioned:
		_, end := h.start(r)
		h.setEnd(v, end, h.onEnd, member, changes)
		versions = append(versions, h.insertVersion(r, stored, member, versions, changes))
	case changed:
		cells := r.Values[h.firstAttribute:][:len(h.overwrite.Columns)]
		changes.Add(db.Change{Statement: &h.overwrite, Member: member, Key: v.key, Cells: cells})
		copy(v.cells[1:], stored)
		r.Updated++
	}
	if overwritesAll {
		cells := slices.Concat(given.Pick(h.inAllVersions), h.onOverwriteAll)
		changes.Add(db.Change{Statement: &h.overwriteAll, Member: member, Key: r.Key, Cells: cells})
		for _, other := range versions {
			for _, place := range h.inAllVersions {
				other.cells[1+place] = stored[place]
			}
		}
		r.Updated++
	}
	return versions
}

// setEnd changes the end of a version, and the columns that the step maintains with it.
func (h *history) setEnd(v *version, end []byte, maintained db.Row, member int, changes *db.Changes) {
	changes.Add(db.Change{Statement: &h.end, Member: member, Key: v.key, Cells: slices.Concat(db.Row{end}, maintained)})
	v.ends = end
	v.to = h.sortableTime(h.to, end, never)
}

// nextNumber gives the number for a member's next version.
func (h *history) nextNumber(versions []*version) int64 {
	number := int64(1)
	for _, v := range versions {
		number = max(number, h.numberOf(v)+1)
	}
	return number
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
	v := &version{from: h.sortableTime(h.from, from, always), to: h.sortableTime(h.to, h.last, never), starts: from, ends: h.last}
	own := h.onInsert
	date := h.sortableTime(h.from, r.Values[len(h.Keys)], always)
	for _, other := range versions {
		if max(v.from, date) < other.from && other.from < min(other.to, v.to) {
			v.ends = other.starts
			v.to = other.from
			own = h.onLateInsert
		}
	}
	given := r.Values[h.firstAttribute:h.firstStamp]
	v.cells = slices.Concat(db.Row{strconv.AppendInt(nil, h.nextNumber(versions), 10)}, stored)
	v.key = h.numberer.add(changes, member, slices.Concat(r.Values[:len(h.Keys)], db.Row{from, v.ends}, given, v.cells[:1], own))
	r.Result, r.Inserted = v.key, 1
	return v
}
