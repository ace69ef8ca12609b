package purge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// This file holds the reasons to refuse a delete that come from the catalogue, or from a row that could not be
// restored.

func (s *strategy) refuse(ctx context.Context, conn *db.Conn) error {
	settings := &s.settings
	table := s.match.Table
	traits := conn.Traits()
	switch {
	case !traits.ReadsForeignKeys && (settings.Undo || settings.Cascade):
		return refusef("on %s, Gooseneck can neither undo nor cascade; turn undo off (--no-undo), and delete the children first",
			traits.Server)
	case table.NoRollback && (settings.Commit != CommitRow || s.pooled) && !settings.RowByRow:
		return refusef("table %s cannot roll back, so a failure would leave part of a chunk deleted; "+
			"commit every row (--commit row), or move it to InnoDB", table.Name)
	}
	if err := s.refuseUnsafeRules(); err != nil {
		return err
	}
	switch {
	case !settings.Undo:
		return nil
	case s.pooled && s.readsFirst && s.cannotLock():
		return s.refuseUnlockable(ctx, conn)
	}
	for _, n := range s.graph.nodes {
		if n.changes() && !n.isRoot && n.table.Unreadable {
			return refuseUnreadable(ctx, conn, n.table, n.label, "a foreign key changes rows of "+n.label)
		}
		if reason := n.whyUnrestorable(); reason != "" {
			return refusef("deleting could not be undone in %s: %s; turn undo off (--no-undo) to go ahead without it", n.label, reason)
		}
		for _, m := range n.members {
			if m.table.Unreadable {
				return refuseUnreadable(ctx, conn, m.table, m.label, m.label+" inherits from "+n.label+" and stores some of its rows")
			}
		}
	}
	if settings.AcceptLoss {
		return nil
	}
	return s.refuseUnseenTriggers(ctx, conn)
}

// refuseUnsafeRules refuses a rule whose changes could not be rolled back with the delete, or could hit rows that were not read.
func (s *strategy) refuseUnsafeRules() error {
	for _, l := range s.graph.links {
		if !l.isCustom {
			continue
		}
		for _, n := range []*node{l.parent, l.child} {
			if n.table.NoRollback && l.effect != Blocks {
				return refusef("table %s cannot roll back, so the rule at %s could be left half applied; move the table to InnoDB",
					n.label, l.rule.place())
			}
		}
		if l.assignment != nil && l.child.identity == nil && l.child.children != nil {
			return refusef("table %s has no primary key, so the rule at %s cannot tell the rows that stay from those that go; add one",
				l.child.label, l.rule.place())
		}
		// The database would apply the key's own action to the rows that the rule cannot see.
		if l.child.table.Filtered && l.isDeclared && l.OnDelete != db.Restrict {
			return refusef("row security hides rows of %s from this user, so the rule at %s could miss some; run it as a user who sees all",
				l.child.label, l.rule.place())
		}
	}
	return nil
}

func (s *strategy) refuseUnlockable(ctx context.Context, conn *db.Conn) error {
	var needs []privilegeNeed
	for _, n := range s.graph.nodes {
		if n.changes() && n.table.NoLocking {
			needs = append(needs, privilegeNeed{n.table, n.label, db.MayUpdate, "locking its rows"})
		}
	}
	missing, err := missingPrivileges(ctx, conn, needs)
	if err != nil {
		return err
	}
	return refusef("in a pool, undo must lock the rows that it archives\n%s", describeMissing(missing))
}

func refuseUnreadable(ctx context.Context, conn *db.Conn, table *db.Table, label, why string) error {
	missing, err := missingPrivileges(ctx, conn, []privilegeNeed{{table, label, db.MaySelect, "archiving its rows"}})
	if err != nil {
		return err
	}
	return refusef("deleting could not be undone, since %s\n%s\nor turn undo off (--no-undo) to go ahead without it", why,
		describeMissing(missing))
}

func (n *node) whyUnrestorable() string {
	if !n.changes() {
		return ""
	}
	hasAction := func(l *link) bool { return l.isDeclared && l.OnDelete != db.Restrict }
	if n.table.Filtered && slices.ContainsFunc(n.parents, hasAction) {
		return "row security hides rows from this user that a foreign key would change"
	}
	for _, l := range n.parents {
		for _, onward := range n.table.ReferencedBy {
			isReferredTo := func(name string) bool { return slices.Contains(onward.ParentColumns, name) }
			if l.effect.updates() && slices.ContainsFunc(l.Cleared, isReferredTo) {
				return fmt.Sprintf("%s would change a column that %s refers to", l.Name, onward.Name)
			}
		}
	}
	for _, m := range n.members {
		if m.table.Unrestorable != "" && n.table.Unrestorable == "" {
			return m.label + " inherits from it, and " + m.table.Unrestorable
		}
	}
	return n.table.Unrestorable
}

// refuseUnseenTriggers refuses triggers whose changes could not be seen and archived before the commit.
func (s *strategy) refuseUnseenTriggers(ctx context.Context, conn *db.Conn) error {
	for _, n := range s.graph.nodes {
		table := n.table
		switch {
		case n.opaqueTrigger() != "":
			return refuseLoss("the trigger %s may delete or overwrite rows, which this database cannot show", n.opaqueTrigger())
		case n.deleted && table.DeleteEscapes != "":
			return refuseLoss("%s may delete or overwrite rows of %s, which cannot roll back", s.describeTriggers(), table.DeleteEscapes)
		case n.deleted && table.NoRollback && s.triggered:
			return refuseLoss("table %s cannot roll back, so what %s does cannot be tried out", n.label, s.describeTriggers())
		case n.changes() && table.DefersTriggers && s.pooled:
			return refuseLoss("table %s has a deferred trigger, which in a pool fires only at the commit", n.label)
		}
	}
	for _, w := range s.watched {
		label := s.graph.label(w.table.TableName)
		changes := s.describeTriggers() + " deletes or overwrites rows of " + label
		switch {
		case w.table.Unreadable:
			return refuseUnreadable(ctx, conn, w.table, label, changes)
		case w.table.Schema == "pg_catalog":
			return refuseLoss("%s removes large objects", s.describeTriggers())
		case w.table.Filtered:
			return refuseLoss("%s, where row security hides rows from this user", changes)
		case w.table.Inheritance != nil:
			return refuseLoss("%s, which other tables inherit from", changes)
		case w.table.Unrestorable != "":
			return refuseLoss("%s, and %s", changes, w.table.Unrestorable)
		case s.pooled && !conn.Config.IsFile():
			return refuseLoss("%s, which cannot be archived in a pool", changes)
		}
	}
	return nil
}

// opaqueTrigger names one of db.Hazards.OpaqueTriggers that the delete or its undo would fire, if there is one.
func (n *node) opaqueTrigger() (name string) {
	triggers := n.table.OpaqueTriggers
	if n.deleted {
		name = cmp.Or(triggers["DELETE"], triggers["INSERT"])
	}
	if n.isUpdated() {
		name = cmp.Or(name, triggers["UPDATE"])
	}
	return name
}

// describeTriggers names the triggers that may have caused a change which no foreign key explains.
func (s *strategy) describeTriggers() string {
	if names := s.triggers(); names != nil {
		return "the trigger " + strings.Join(names, " or ")
	}
	return "a trigger"
}

// hiddenKeys says which foreign keys the catalogue may be hiding, if any.
func (s *strategy) hiddenKeys() string {
	for _, n := range s.graph.nodes {
		if n.deleted && n.table.HiddenKeys != "" {
			return n.table.HiddenKeys
		}
	}
	return ""
}

// refuseHiddenKeys refuses to promise an undo while the catalogue may be hiding a foreign key that cascades.
func (s *strategy) refuseHiddenKeys() error {
	if hidden := s.hiddenKeys(); hidden != "" && s.settings.Undo {
		return refusef("%s\nundo could miss rows; turn undo off (--no-undo) to go ahead without it", hidden)
	}
	return nil
}

// refuseToBegin holds the refusals that wait until the plan is made, because the plan shows the user their cause.
func (s *strategy) refuseToBegin() error {
	if history := s.keptInHistory(); history != nil && s.settings.isErasure() {
		return refusef("table %s is system-versioned, so turning undo off would erase nothing: the rows stay in its history; "+
			"delete with undo, then empty that (on MariaDB, DELETE HISTORY FROM %[1]s), and prune the run", history[0])
	}
	return s.refuseHiddenKeys()
}

// expectsBrokenRows reports whether a table has an unvalidated constraint that undo could not skip. Rows that break it
// could not be restored, so they are looked for before the first transaction.
func (s *strategy) expectsBrokenRows() bool {
	return s.settings.needsExactUndo() && s.anyNode(func(n *node) bool {
		return slices.ContainsFunc(n.breakable, func(c db.Constraint) bool { return c.Unvalidated && !s.canSkip(c) })
	})
}

func (s *strategy) canSkip(c db.Constraint) bool { return c.Skippable && s.maySkipConstraints }

// checkRestorable refuses a row that could not be put back. The link is nil for a row of the target table.
func (s *strategy) checkRestorable(conn *db.Conn, n *node, via *link, row db.Row) error {
	if !s.settings.needsExactUndo() || via != nil && !via.effect.deletes() && via.effect != Updates {
		return nil
	}
	isUpdate := via != nil && via.effect == Updates
	// Only a long cell, or one that is not text, can be beyond a statement.
	const alwaysFits = 1000
	columns := n.table.Columns
	for i, cell := range row[:len(columns)] {
		if len(cell) <= alwaysFits && (len(cell) == 0 || cell[0] < 0x80) {
			continue
		}
		if isUpdate && !slices.Contains(via.Cleared, columns[i].Name) {
			continue
		}
		if err := conn.CheckRestorable(&columns[i], cell); err != nil {
			return refuseLoss("column %s of %s could not be put back: %v", columns[i].Name,
				nameRow(conn, n.label, n.columns, n.identity, row), err)
		}
	}
	if isUpdate || len(n.breakable) == 0 || row[len(columns)] == nil {
		return nil
	}
	broken := strings.Split(string(row[len(columns)]), db.BrokenSeparator)
	for _, c := range n.breakable {
		if slices.Contains(broken, c.Name) && !s.canSkip(c) {
			return refuseLoss("%s breaks the constraint %s, so this user could not insert it again",
				nameRow(conn, n.label, n.columns, n.identity, row), c.Name)
		}
	}
	return nil
}
