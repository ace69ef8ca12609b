package purge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// What a delete refuses because of the catalogue, or because of a row that it has read.

func (s *strategy) refuse(ctx context.Context, conn *db.Conn) error {
	job := &s.job
	table := s.match.Table
	traits := conn.Traits()
	switch {
	case traits.Portable && (job.Undo || job.Cascade):
		return refusef("on %s, Gooseneck can neither undo nor cascade; turn undo off (--no-undo), and delete the children first", traits.Server)
	case table.NoRollback && (job.Commit != CommitRow || s.pooled) && !job.RowByRow:
		return refusef("table %s cannot roll back, so a failure would leave part of a chunk deleted; "+
			"commit every row (--commit row), or move it to InnoDB", table.Name)
	case !job.Undo:
		return nil
	case s.pooled && s.walks && s.cannotLock():
		return s.refuseUnlockable(ctx, conn)
	}
	for _, r := range s.graph.relations {
		if r.changes() && !r.isRoot && r.table.Unreadable {
			return refuseUnreadable(ctx, conn, r.table, r.label, "a foreign key changes rows of "+r.label)
		}
		if reason := r.whyUnrestorable(); reason != "" {
			return refusef("deleting could not be undone in %s: %s; turn undo off (--no-undo) to go ahead without it", r.label, reason)
		}
	}
	if job.AcceptLoss {
		return nil
	}
	return s.refuseUnseenTriggers(ctx, conn)
}

func (s *strategy) refuseUnlockable(ctx context.Context, conn *db.Conn) error {
	var needs []need
	for _, r := range s.graph.relations {
		if r.changes() && r.table.NoLocking {
			needs = append(needs, need{r.table, r.label, db.MayUpdate, "locking its rows"})
		}
	}
	missing, err := missingPrivileges(ctx, conn, needs)
	if err != nil {
		return err
	}
	return refusef("in a pool, undo must lock the rows that it archives\n%s", describeLacks(missing))
}

func refuseUnreadable(ctx context.Context, conn *db.Conn, table *db.Table, label, why string) error {
	missing, err := missingPrivileges(ctx, conn, []need{{table, label, db.MaySelect, "archiving its rows"}})
	if err != nil {
		return err
	}
	return refusef("deleting could not be undone, since %s\n%s\nor turn undo off (--no-undo) to go ahead without it", why, describeLacks(missing))
}

func (r *relation) whyUnrestorable() string {
	if !r.changes() {
		return ""
	}
	if r.table.Filtered && (r.has(Cascades) || r.has(Clears)) {
		return "row security hides rows from this user that a foreign key would change"
	}
	for _, l := range r.parents {
		for _, onward := range r.table.ReferencedBy {
			if l.effect == Clears && slices.ContainsFunc(l.Cleared, func(name string) bool { return slices.Contains(onward.ParentColumns, name) }) {
				return fmt.Sprintf("%s would change a column that %s refers to", l.Name, onward.Name)
			}
		}
	}
	return r.table.Unrestorable
}

// refuseUnseenTriggers stops triggers whose work could not be looked at while it can still be rolled back.
func (s *strategy) refuseUnseenTriggers(ctx context.Context, conn *db.Conn) error {
	for _, r := range s.graph.relations {
		switch table := r.table; {
		case r.deleted && table.DeleteEscapes != "":
			return refuseLoss("%s may delete or overwrite rows of %s, which cannot roll back", s.someTrigger(), table.DeleteEscapes)
		case r.deleted && table.NoRollback && s.triggered:
			return refuseLoss("table %s cannot roll back, so what %s does cannot be tried out", r.label, s.someTrigger())
		case r.changes() && table.DefersTriggers && s.pooled:
			return refuseLoss("table %s has a deferred trigger, which in a pool fires only at the commit", r.label)
		}
	}
	for _, w := range s.watched {
		label := s.graph.label(w.table.TableName)
		changes := s.someTrigger() + " deletes or overwrites rows of " + label
		switch {
		case w.table.Unreadable:
			return refuseUnreadable(ctx, conn, w.table, label, changes)
		case w.table.Schema == "pg_catalog":
			return refuseLoss("%s removes large objects", s.someTrigger())
		case w.table.Filtered:
			return refuseLoss("%s, where row security hides rows from this user", changes)
		case w.table.Unrestorable != "":
			return refuseLoss("%s, and %s", changes, w.table.Unrestorable)
		case s.pooled && !conn.Config.IsFile():
			return refuseLoss("%s, which cannot be archived in a pool", changes)
		}
	}
	return nil
}

// someTrigger names the cause of a change that no foreign key explains.
func (s *strategy) someTrigger() string {
	if names := s.triggers(); names != nil {
		return "the trigger " + strings.Join(names, " or ")
	}
	return "a trigger"
}

// hiddenKeys says which foreign keys the catalogue may be hiding, if any.
func (s *strategy) hiddenKeys() string {
	for _, r := range s.graph.relations {
		if r.deleted && r.table.HiddenKeys != "" {
			return r.table.HiddenKeys
		}
	}
	return ""
}

// refuseHiddenKeys refuses to promise an undo while the catalogue may be hiding a foreign key that cascades.
func (s *strategy) refuseHiddenKeys() error {
	if hidden := s.hiddenKeys(); hidden != "" && s.job.Undo {
		return refusef("%s\nundo could miss rows; turn undo off (--no-undo) to go ahead without it", hidden)
	}
	return nil
}

// refuseToBegin has the refusals that come with the plan, which shows their cause.
func (s *strategy) refuseToBegin() error {
	// A Kettle file has undo off without meaning to erase.
	if history := s.keptInHistory(); history != nil && !s.job.Undo && !s.job.RowByRow {
		return refusef("table %s is system-versioned, so turning undo off would erase nothing: the rows stay in its history; "+
			"delete with undo, then run DELETE HISTORY FROM %[1]s, and prune the run", history[0])
	}
	return s.refuseHiddenKeys()
}

// expectsBrokenRows reports whether the catalogue allows for rows that could not be put back. They are then looked for
// before the first transaction.
func (s *strategy) expectsBrokenRows() bool {
	return s.job.promisesAll() && s.anyRelation(func(r *relation) bool {
		return slices.ContainsFunc(r.breakable, func(c db.Constraint) bool { return c.Unvalidated && !s.canSkip(c) })
	})
}

func (s *strategy) canSkip(c db.Constraint) bool { return c.Skippable && s.maySkipConstraints }

// checkRestorable refuses a row that could not be put back. The link is nil for a row of the target table.
func (s *strategy) checkRestorable(conn *db.Conn, via *link, row db.Row) error {
	r := s.graph.root
	if via != nil {
		r = via.child
	}
	if !s.job.promisesAll() || via != nil && !via.effect.deletes() {
		return nil
	}
	// Only a long cell, or one that is not text, can be beyond a statement.
	const alwaysFits = 1000
	columns := r.table.Columns
	for i, cell := range row[:len(columns)] {
		if len(cell) <= alwaysFits && (len(cell) == 0 || cell[0] < 0x80) {
			continue
		}
		if err := conn.CheckRestorable(&columns[i], cell); err != nil {
			return refuseLoss("column %s of %s could not be put back: %v", columns[i].Name, nameRow(conn, r.label, r.columns, r.identity, row), err)
		}
	}
	if len(r.breakable) == 0 || row[len(columns)] == nil {
		return nil
	}
	broken := strings.Split(string(row[len(columns)]), db.BrokenSeparator)
	for _, c := range r.breakable {
		if slices.Contains(broken, c.Name) && !s.canSkip(c) {
			return refuseLoss("%s breaks the constraint %s, so this user could not insert it again",
				nameRow(conn, r.label, r.columns, r.identity, row), c.Name)
		}
	}
	return nil
}
