package purge

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"gooseneck/internal/db"
)

// A delete with Set updates the rows that its keys match, and deletes nothing. Its match leaves out the rows that hold the
// new values already. An updated row thus drops out of the match just as a deleted one does, so the chunks, the commit
// protocol and resume work unchanged.

// newUpdateGraph returns the graph for such a delete: the target table, with a link that stands for the update. The link
// is in no node's children, so no walk follows it.
func newUpdateGraph(conn *db.Conn, table *db.Table, settings *Settings) (*graph, error) {
	assignment, _, err := bindValues(conn, table, settings.Set)
	if err != nil {
		return nil, fmt.Errorf("set: %w", err)
	}
	root := &node{table: table, label: table.Name, isRoot: true}
	l := &link{parent: root, child: root, effect: Updates, assignment: assignment}
	l.Name = "the update"
	for _, column := range assignment.Columns {
		l.Cleared = append(l.Cleared, column.Name)
	}
	root.parents = []*link{l}
	return &graph{root: root, nodes: []*node{root}, update: l}, root.chooseColumns(conn.Traits(), settings.Undo, false)
}

// lockForUpdate is lockAndArchive for such a delete.
func lockForUpdate(ctx context.Context, r *removal, m db.Match, limit, _ int64) (update func() error, _ error) {
	g := r.strategy.graph
	var identities []db.Key
	var read int64
	fetch := db.Fetch{Columns: g.root.columns, Attribute: r.found != nil, Lock: true, Limit: limit}
	fetch.Each = func(key int, row db.Row) error {
		read++
		identities = append(identities, row.Key(g.root.identity))
		return r.addRow(nil, key, row)
	}
	if err := r.conn.Select(ctx, m, fetch); err != nil {
		return nil, err
	}
	if err := r.archiveMemberRows(ctx); err != nil {
		return nil, err
	}
	return func() (err error) {
		locked := m
		if g.root.identity != nil {
			locked = g.root.byIdentity(identities)
		}
		before := read
		if limit > 0 {
			if before, err = r.conn.Count(ctx, m, 0); err != nil {
				return err
			}
		}
		if err := r.assign(ctx, g.update, locked, read); err != nil || read == 0 {
			return err
		}
		// If the rows still matched, a resume could not tell that they are done, and a key in parts would never end.
		after, err := r.conn.Count(ctx, m, 0)
		if err == nil && after >= before {
			return refusef("the rows of %s do not hold the new values after the update; a column has rounded or cut one, "+
				"or a trigger has changed it; give each value as its column stores it", g.root.label)
		}
		return err
	}, nil
}

// assign applies a link's assignment to the rows that m matches, of which so many have been read and archived.
func (r *removal) assign(ctx context.Context, l *link, m db.Match, read int64) error {
	if read == 0 {
		return nil
	}
	others, err := r.columnsThatTriggersCouldRewrite(l)
	if err != nil {
		return err
	}
	before, err := checksumOf(ctx, r.conn, m, others)
	if err != nil {
		return err
	}
	updated, err := r.set(ctx, m, *l.assignment)
	if err != nil {
		return err
	}
	if updated != read {
		return errCountDiffers(l.child, "updated", updated, read)
	}
	after, err := checksumOf(ctx, r.conn, m, others)
	if err == nil && after != before {
		return refuseLoss("%s rewrites other columns of %s as it is updated", r.strategy.describeTriggers(), l.child.label)
	}
	return err
}

// columnsThatTriggersCouldRewrite is for a database whose counts do not show that a trigger has rewritten a row. It
// returns the columns that must be the same after an update, or nil if there is no need to look.
func (r *removal) columnsThatTriggersCouldRewrite(l *link) ([]db.Column, error) {
	n := l.child
	hasTriggers := len(n.table.UpdateTriggers) > 0
	if !r.strategy.settings.needsExactUndo() || r.conn.Traits().Counting == db.CountsByTable || !hasTriggers && !n.table.HiddenTriggers {
		return nil, nil
	}
	isAssigned := func(c db.Column) bool { return slices.Contains(l.Cleared, c.Name) }
	canFindAgain := n.identity != nil && !slices.ContainsFunc(pick(n.columns, n.identity), isAssigned)
	switch {
	case canFindAgain:
		return slices.DeleteFunc(slices.Clone(n.table.Columns), func(c db.Column) bool { return c.Generated || isAssigned(c) }), nil
	case hasTriggers:
		return nil, refuseLoss("%s may rewrite rows of %s, which have no key to be checked by", r.strategy.describeTriggers(), n.label)
	}
	return nil, nil
}

// checksumOf returns a number for some columns of the matched rows, whatever the order of the rows.
func checksumOf(ctx context.Context, conn *db.Conn, m db.Match, columns []db.Column) (sum uint64, _ error) {
	if len(columns) == 0 {
		return 0, nil
	}
	fetch := db.Fetch{Columns: columns, Each: func(_ int, row db.Row) error {
		sum += maphash.Bytes(checksumSeed, db.AppendLine(nil, row))
		return nil
	}}
	err := selectRows(ctx, conn, m, fetch)
	return sum, err
}

// set runs the UPDATE statements for a match, and counts them as Gooseneck's own.
func (r *removal) set(ctx context.Context, m db.Match, assignment db.Assignment) (total int64, _ error) {
	err := r.conn.InParts(m, func(part db.Match, _ int) error {
		rows, err := r.conn.Set(ctx, part, assignment)
		r.updates.add(ownUpdates{statements: 1, rows: rows})
		total += rows
		return err
	})
	return total, err
}
