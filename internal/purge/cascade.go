package purge

import (
	"context"
	"fmt"
	"slices"

	"gooseneck/internal/db"
)

// cascade deletes a chunk whose rows have to be read first. It takes these steps:
//
//  1. It locks and archives all rows that will go, parents first, and rejects the chunk if a rule blocks one of them.
//  2. It copies the rows of the target table to the table of Settings.ArchiveTo. It archives and updates the rows that
//     rules keep, one link at a time.
//  3. It removes the references that close a cycle from the rows that will go.
//  4. It deletes the rows, children first, and counts those that still refer to them.
//
// Nothing is written in step 1, so the caller can still choose a smaller chunk without a rollback.
type cascade struct {
	removal *removal
	conn    *db.Conn
	graph   *graph
	order   *order
	walk    *walk
	bound   int64 // the most rows that may go; 0 is no bound
	byKeys  db.Match

	doomed     map[*node]int64    // how many rows of each table will go
	rows       map[*node][]db.Row // those rows, with only their identities and references, for the tables in order.byIdentity
	identities []db.Key           // those of the target table, if it is not in order.byIdentity
	kept       map[*link]int64    // how many children of each link stay, and are updated
	moving     []db.Key           // the identities of all rows that go to the table of Settings.ArchiveTo
	updating   []db.Key           // the identities of the rows that the current link updates
	// orphaning holds, for each uncovered key, the cells by which rows could refer to those that will go.
	orphaning map[*uncoveredKey][]db.Key
}

// ownUpdates counts the UPDATE and INSERT statements that Gooseneck has sent, to tell their rows from those of triggers.
type ownUpdates struct {
	statements, rows int64
	detached         map[db.TableName]int64 // the rows that were updated only to cut a cycle, and then deleted
}

func (u *ownUpdates) add(more ownUpdates) {
	u.statements += more.statements
	u.rows += more.rows
	for table, rows := range more.detached {
		if u.detached == nil {
			u.detached = map[db.TableName]int64{}
		}
		u.detached[table] += rows
	}
}

// lockAndArchive takes the first step for the rows that m matches, and returns the function that takes the others.
func lockAndArchive(ctx context.Context, r *removal, m db.Match, limit, bound int64) (remove func() error, _ error) {
	s := r.strategy
	c := &cascade{
		removal: r, conn: r.conn, graph: s.graph, order: &s.order, byKeys: m,
		doomed: map[*node]int64{}, rows: map[*node][]db.Row{}, kept: map[*link]int64{}, orphaning: map[*uncoveredKey][]db.Key{},
	}
	c.walk = &walk{conn: r.conn, graph: s.graph, lock: true, bound: bound, postponeUpdates: s.order.assigns, visit: c.visit}
	c.walk.leaves = s.leaves
	c.walk.countsLeaves = r.countsLeaves
	c.bound = bound
	c.walk.block = func(via *link, _ int) error { return &db.Error{Class: db.BadRow, Message: via.describeBlock()} }
	if err := c.walk.run(ctx, m, db.Fetch{Attribute: r.found != nil, Limit: limit}); err != nil {
		return nil, err
	}
	if err := r.archiveMemberRows(ctx); err != nil {
		return nil, err
	}
	return func() error {
		if err := c.apply(ctx); err != nil {
			return err
		}
		return c.countOrphans(ctx)
	}, nil
}

func (c *cascade) visit(via *link, key int, row db.Row) error {
	n := c.graph.nodeOf(via)
	if via != nil && via.effect.updates() {
		c.kept[via]++
		if via.mayRepeatRows() && n.keepsIdentity() {
			c.noteKept(via, row)
		}
		if via.assignment != nil && n.identity != nil {
			c.updating = append(c.updating, row.Key(n.identity))
		}
		return c.removal.addRow(via, key, row)
	}
	for _, k := range n.uncovered {
		if cells := k.link.parentCells(row); cells != nil {
			c.orphaning[k] = append(c.orphaning[k], cells)
		}
	}
	if n.isRoot {
		if err := c.noteCopy(row); err != nil {
			return err
		}
	}
	references, isByIdentity := c.order.byIdentity[n]
	switch {
	case isByIdentity:
		kept := n.identity
		for _, l := range n.parents {
			if l.cut == cutByUpdate {
				kept = slices.Concat(kept, l.childAt)
			}
		}
		c.rows[n] = append(c.rows[n], referenceCells(row, references, kept))
	case via == nil && n.identity != nil:
		c.identities = append(c.identities, row.Key(n.identity))
	}
	if via == nil || isByIdentity || !n.isRoot {
		c.doomed[n]++
	}
	return c.removal.addRow(via, key, row)
}

// noteCopy prepares to copy a row of the target table to Settings.ArchiveTo.
func (c *cascade) noteCopy(row db.Row) error {
	r := c.removal
	switch table := r.strategy.archiveTable; {
	case r.strategy.archiveFile != nil:
		line, err := r.strategy.archiveFile.line(row)
		r.lines = append(r.lines, line)
		return err
	case table.isLocal():
		c.moving = append(c.moving, row.Key(c.graph.root.identity))
	case table != nil:
		copied, err := table.copyOf(row)
		r.copies = append(r.copies, copied)
		return err
	}
	return nil
}

func (c *cascade) apply(ctx context.Context) error {
	c.walk.bound = 0
	if err := c.copyTargetRows(ctx); err != nil {
		return err
	}
	// In a table with no identity, an update cannot spare the rows that will go, so those go first.
	var remaining []*node
	for _, n := range c.order.deleting {
		if n.identity != nil || !slices.ContainsFunc(n.parents, func(l *link) bool { return l.assignment != nil }) {
			remaining = append(remaining, n)
		} else if err := c.deleteFrom(ctx, n); err != nil {
			return err
		}
	}
	if err := c.applyUpdates(ctx); err != nil {
		return err
	}
	if err := c.checkRemainders(ctx); err != nil {
		return err
	}
	if err := c.detach(ctx); err != nil {
		return err
	}
	deleteAll := func() error {
		for _, n := range remaining {
			if err := c.deleteFrom(ctx, n); err != nil {
				return err
			}
		}
		return nil
	}
	if c.order.defers {
		return c.conn.Override(ctx, db.DeferConstraints, deleteAll)
	}
	return deleteAll()
}

func (c *cascade) countOrphans(ctx context.Context) error {
	for _, n := range c.graph.nodes {
		for _, k := range n.uncovered {
			if c.orphaning[k] == nil {
				continue
			}
			orphans, err := k.count(ctx, c.conn, c.orphaning[k])
			if err != nil {
				return err
			}
			if orphans.Rows > 0 || orphans.Uncounted {
				c.removal.orphans = append(c.removal.orphans, orphans)
			}
		}
	}
	return nil
}

func (c *cascade) noteKept(via *link, row db.Row) {
	c.removal.kept = append(c.removal.kept, keptRow{via, c.walk.hash(via.child, row)})
}

// noteKeptBeforeUpdates reads the rows that could not be recognised once a link has updated them.
func (c *cascade) noteKeptBeforeUpdates(ctx context.Context) error {
	reader := *c.walk
	reader.visit = func(via *link, _ int, row db.Row) error {
		c.noteKept(via, row)
		return nil
	}
	for _, l := range c.graph.updatingLinks() {
		from := c.walk.pending[l]
		if from == nil || !l.mayRepeatRows() || l.child.keepsIdentity() {
			continue
		}
		if err := reader.read(ctx, l, l.match(from.parents), from.keys); err != nil {
			return err
		}
	}
	return nil
}

// copyTargetRows copies the locked rows to a local archive table. For one on another server, it notes which rows that lacks.
func (c *cascade) copyTargetRows(ctx context.Context) (err error) {
	r := c.removal
	switch {
	case r.copies != nil:
		r.copies, err = r.strategy.archiveTable.withoutCopied(ctx, r.copies)
		return err
	case c.moving == nil:
		return nil
	case c.graph.root.identity == nil:
		return r.copyToArchiveTable(ctx, c.byKeys, int64(len(c.moving)))
	}
	return r.copyToArchiveTable(ctx, c.targetRows(c.moving), int64(len(c.moving)))
}

// applyUpdates reads each link's children only just before it updates them. A row that two links update is thus
// archived in both of its earlier states, and undo can take it back through them.
func (c *cascade) applyUpdates(ctx context.Context) error {
	if !c.order.assigns {
		return nil
	}
	if err := c.noteKeptBeforeUpdates(ctx); err != nil {
		return err
	}
	for _, l := range c.graph.updatingLinks() {
		c.updating = nil
		if err := c.walk.follow(ctx, l); err != nil {
			return err
		}
		if err := c.removal.archiveMemberRows(ctx); err != nil {
			return err
		}
		if l.assignment == nil {
			continue
		}
		m := l.match(c.walk.parents[l])
		if l.child.identity != nil {
			m = l.child.byIdentity(c.updating)
		}
		if err := c.removal.assign(ctx, l, m, c.kept[l]); err != nil {
			return err
		}
	}
	return nil
}

// checkRemainders covers a foreign key whose rule has a where. Its rows are read by two queries, one for each answer
// of the condition. If that answer has changed in between, a row has escaped both, and the database would cascade to it
// or clear it without an archive. So all rows that still refer to the parents must be accounted for.
func (c *cascade) checkRemainders(ctx context.Context) error {
	for _, l := range c.graph.links {
		if !l.isRemainder || l.OnDelete == db.Restrict {
			continue
		}
		var staying int64
		m := l.match(c.walk.parents[l])
		m.Where = l.inPart
		err := selectRows(ctx, c.conn, m, db.Fetch{Columns: l.child.columns, Lock: true, Each: func(_ int, row db.Row) error {
			if _, goes := c.walk.seen[c.walk.hash(l.child, row)]; !goes {
				staying++
			}
			return nil
		}})
		if err != nil {
			return err
		}
		if staying != c.kept[l] {
			return &db.Error{Class: db.Retry, Message: "the where of the rule for " + l.Name + " changed its answer for some rows of " +
				l.child.label + " during the transaction; it must not depend on what other rules change"}
		}
	}
	return nil
}

// detach cuts the cycles. It changes only rows that are archived already, and that are about to be deleted.
func (c *cascade) detach(ctx context.Context) error {
	for _, l := range c.graph.links {
		if l.cut != cutByUpdate {
			continue
		}
		var referring []db.Key
		for _, row := range c.rows[l.child] {
			if row.Key(l.childAt) != nil {
				referring = append(referring, row.Key(l.child.identity))
			}
		}
		rows, err := c.removal.set(ctx, l.child.byIdentity(referring), l.detachment())
		if err != nil {
			return err
		}
		c.removal.updates.add(ownUpdates{detached: map[db.TableName]int64{l.child.table.TableName: rows}})
	}
	return nil
}

func (c *cascade) deleteFrom(ctx context.Context, n *node) error {
	var deleted int64
	var fetch db.Fetch
	isLeaf := len(n.parents) == 1 && c.walk.leaves[n.parents[0]]
	if isLeaf && c.removal.writers != nil {
		fetch.Columns = n.columns
		fetch.Each = func(_ int, row db.Row) error { return c.visit(n.parents[0], -1, row) }
	}
	send := func() error {
		for _, match := range c.matches(n) {
			err := c.conn.InParts(match, func(part db.Match, _ int) error {
				rows, err := c.conn.Delete(ctx, part, fetch)
				deleted += rows
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	if n.isUnchecked {
		err = c.conn.Override(ctx, db.SkipConstraints, send)
	} else {
		err = send()
	}
	if err != nil {
		return err
	}
	c.removal.removed += deleted
	if isLeaf && fetch.Each == nil {
		c.removal.rows[c.removal.strategy.deletedSection[n]] += deleted
	}
	if isLeaf && !c.walk.countsLeaves {
		c.walk.rows += deleted
		if c.bound > 0 && c.walk.rows > c.bound {
			return errUncountedLeaves
		}
	}
	_, isByIdentity := c.order.byIdentity[n]
	mustAgree := n.isManaged() && !isByIdentity
	if n.isRoot {
		// In a cycle, the database may have cascaded to some of the rows already.
		mustAgree = !c.order.rootInCycle && (n.parents == nil || n.identity != nil)
	}
	if mustAgree && deleted != c.doomed[n] {
		return errCountDiffers(n, "removed", deleted, c.doomed[n])
	}
	return nil
}

// errCountDiffers is the error for a statement that has not changed the very rows that were read. There can be more
// where no foreign key keeps others from adding a child to a locked parent. Another try will read those too.
func errCountDiffers(n *node, verb string, changed, read int64) error {
	if changed > read && !n.isRoot {
		return &db.Error{Class: db.Retry, Message: "rows were added to " + n.label + " after it was read"}
	}
	return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("the database %s %d of the %d rows that were read; "+
		"a trigger or a policy may have kept them", verb, changed, read)}
}

// matches returns the match for each statement that deletes rows of a table, in their order.
func (c *cascade) matches(n *node) (matches []db.Match) {
	references, isByIdentity := c.order.byIdentity[n]
	switch {
	case isByIdentity:
		rows := c.rows[n]
		for _, layer := range dependencyLayers(rows, references) {
			keys := make([]db.Key, len(layer))
			for i, row := range layer {
				keys[i] = rows[row].Key(n.identity)
			}
			matches = append(matches, n.byIdentity(keys))
		}
	case !n.isRoot:
		for _, l := range n.parents {
			if l.effect == Follows {
				matches = append(matches, l.match(c.walk.parents[l]))
			}
		}
	case n.identity != nil:
		matches = append(matches, c.targetRows(c.identities))
	default:
		matches = append(matches, c.byKeys)
	}
	return matches
}

// targetRows returns the match for rows of the target table that have been read. If each key has found its row, they
// are as dense as the keys.
func (c *cascade) targetRows(identities []db.Key) db.Match {
	m := c.graph.root.byIdentity(identities)
	m.Dense = c.byKeys.Dense && len(identities) == len(c.byKeys.Keys) && slices.Equal(m.ColumnNames(), c.byKeys.ColumnNames())
	return m
}
