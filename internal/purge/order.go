package purge

import (
	"context"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// Children are deleted before their parents. Where foreign keys form a cycle, no table can go first, so one link of the
// cycle is cut: inside the transaction, it is made harmless to delete its parent before its children. The archive holds
// the rows as they were before that, and undo inserts the rows of a cycle together (see insertCycle).

// cut is a way to take a link out of a cycle. A later one is preferred.
type cut int

const (
	notCut cut = iota
	// cutByNotChecking deletes the parent with the database's foreign keys switched off. Gooseneck then has to do the
	// work of every key that refers to the parent.
	cutByNotChecking
	// cutByDeferring has the database check the foreign key only when all rows have gone.
	cutByDeferring
	// cutByUpdate first removes the reference from the children that are about to be deleted.
	cutByUpdate
	// cutFreely is for a relation that the database does not check.
	cutFreely
)

// breakCycles cuts links until the tables have an order, and refuses the delete if they cannot be given one.
func (g *graph) breakCycles(ctx context.Context, conn *db.Conn) error {
	for {
		g.takeOverCascades()
		if !slices.ContainsFunc(g.links, changesChildren) {
			return nil
		}
		var chosen *link
		best := notCut
		// Of equal links, the one found last is cut. It tends to lead back up, as from a team to its head.
		for _, l := range slices.Backward(g.links) {
			if !g.hindersOrder(l) {
				continue
			}
			way, err := l.bestCut(ctx, conn)
			if err != nil {
				return err
			}
			if way > best {
				chosen = l
				best = way
			}
		}
		if chosen == nil {
			return g.refuseCycles()
		}
		chosen.cut = best
		if best == cutByNotChecking {
			chosen.parent.takeOverKeys()
		}
	}
}

// takeOverCascades has Gooseneck delete the rows of managed tables itself.
func (g *graph) takeOverCascades() {
	for _, l := range g.links {
		if l.effect == Cascades && l.child.isManaged() {
			l.effect = Follows
		}
	}
}

// changesChildren reports whether Gooseneck itself deletes or updates the children of a link.
func changesChildren(l *link) bool { return l.effect == Follows || l.assignment != nil }

// hindersOrder reports whether a link is on a cycle that has to be cut. A cycle of the database's own cascades need not
// be, and the rows of a table that refers to itself are put in order one by one (see dependencyLayers).
func (g *graph) hindersOrder(l *link) bool {
	if !needsChildrenFirst(l) || l.child == l.parent {
		return needsChildrenFirst(l) && l.assignment != nil
	}
	below := l.child.reach(needsChildrenFirst)
	return below[l.parent] && slices.ContainsFunc(g.links, func(other *link) bool {
		return changesChildren(other) && needsChildrenFirst(other) && other.child != other.parent &&
			below[other.parent] && other.child.reach(needsChildrenFirst)[l.parent]
	})
}

func (l *link) bestCut(ctx context.Context, conn *db.Conn) (cut, error) {
	switch {
	case !l.child.hasStableIdentity():
		return notCut, nil
	case !l.isDeclared:
		return cutFreely, nil
	case l.detachment().Columns != nil:
		return cutByUpdate, nil
	}
	canDefer, err := conn.CanDefer(ctx, l.ForeignKey)
	if err != nil || canDefer {
		return cutByDeferring, err
	}
	maySkip, err := conn.MayOverride(ctx, db.SkipConstraints)
	if err != nil || !maySkip || !l.parent.canGoUnchecked() {
		return notCut, err
	}
	return cutByNotChecking, nil
}

// canGoUnchecked reports whether Gooseneck can see and do all that the database would when it deletes the table's rows.
func (n *node) canGoUnchecked() bool {
	t := n.table
	if len(t.DeleteTriggers) > 0 || t.HiddenKeys != "" || t.Parts != nil {
		return false
	}
	return !slices.ContainsFunc(n.children, func(l *link) bool {
		child := l.child.table
		cannotSetNull := l.effect == Clears && l.assignment == nil && (l.OnDelete != db.SetNull || l.child.identity == nil)
		return child.Unreadable || child.Filtered || l.isRemainder || cannotSetNull
	})
}

// takeOverKeys has Gooseneck block, cascade and set null for the foreign keys that refer to the table.
func (n *node) takeOverKeys() {
	n.isUnchecked = true
	for _, l := range n.children {
		if l.effect != Clears || l.assignment != nil {
			continue
		}
		l.assignment = &db.Assignment{}
		for i, column := range pick(l.child.columns, l.childAt) {
			if slices.Contains(l.Cleared, l.Columns[i]) {
				l.assignment.Columns = append(l.assignment.Columns, column)
				l.assignment.Cells = append(l.assignment.Cells, nil)
			}
		}
	}
}

// detachment returns the update that removes the link's reference from a child: null where a column allows it, and
// otherwise the value that the link's rule reassigns rows to. It has no columns if there is no such update.
func (l *link) detachment() db.Assignment {
	var nulls, reassigned db.Assignment
	for i, column := range pick(l.child.columns, l.childAt) {
		isReferredTo := slices.ContainsFunc(l.child.table.ReferencedBy, func(key db.ForeignKey) bool {
			return slices.Contains(key.ParentColumns, column.Name)
		})
		at := slices.Index(l.Cleared, column.Name)
		switch {
		case column.Generated || isReferredTo || slices.Contains(l.child.identity, l.childAt[i]):
		case column.Nullable:
			nulls.Columns = append(nulls.Columns, column)
			nulls.Cells = append(nulls.Cells, nil)
		case l.assignment != nil && at >= 0:
			reassigned.Columns = append(reassigned.Columns, column)
			reassigned.Cells = append(reassigned.Cells, l.assignment.Cells[at])
		}
	}
	if nulls.Columns != nil {
		return nulls
	}
	return reassigned
}

// refuseCycles refuses the cycles of deleting links that could not be cut.
func (g *graph) refuseCycles() error {
	isUncut := func(l *link) bool { return isDeleting(l) && l.cut == notCut }
	for _, l := range g.links {
		if l.effect != Follows || l.cut != notCut {
			continue
		}
		needsIdentity := l.child == l.parent && l.child.identity == nil ||
			l.child != l.parent && l.child.isRoot && !l.child.hasStableIdentity()
		if needsIdentity {
			return refusef("table %s refers to itself and has no primary key, so its rows cannot be put in order; add one", l.child.label)
		}
		below := l.child.reach(isUncut)
		if l.child == l.parent || !below[l.parent] {
			continue
		}
		var names []string
		for _, n := range g.nodes {
			if below[n] && n.reach(isUncut)[l.parent] {
				names = append(names, n.label)
			}
		}
		return refusef("the foreign keys of %s form a cycle through %s, and none of them can be set to null, deferred or skipped, "+
			"so no table can go first; make one nullable or deferrable, or give it a rule that reassigns its rows (--rules)",
			strings.Join(names, ", "), l.Name)
	}
	return nil
}

// order is the order in which a graph's tables lose their rows.
type order struct {
	deleting  []*node // the tables that get a DELETE statement
	archiving [][]*node
	// byIdentity has an entry for each table whose rows are deleted by their identities, and not by their parents' keys.
	// The entry lists the table's references to itself, by which those rows are put in order.
	byIdentity  map[*node][]reference
	rootInCycle bool
	defers      bool // some link is cut by deferring it
	assigns     bool // some rule has Gooseneck update rows
}

func newOrder(g *graph) order {
	o := order{archiving: g.childrenFirst(anyLink), byIdentity: map[*node][]reference{}, rootInCycle: g.root.inCycle(isDeleting)}
	for _, n := range slices.Concat(g.childrenFirst(needsChildrenFirst)...) {
		if !n.isRoot && !n.has(Follows) {
			continue // the database cascades to it
		}
		o.deleting = append(o.deleting, n)
		references := n.selfReferences(needsChildrenFirst)
		isFoundByLinks := n.isManaged() || n.isRoot && n.has(Follows)
		if n.identity != nil && references != nil || isFoundByLinks && n.hasStableIdentity() {
			o.byIdentity[n] = references
		}
	}
	for _, l := range g.links {
		o.defers = o.defers || l.cut == cutByDeferring
		o.assigns = o.assigns || l.assignment != nil
	}
	return o
}
