package purge

import (
	"context"
	"fmt"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// removal deletes and archives the rows of one chunk of keys.
type removal struct {
	strategy *strategy
	conn     *db.Conn

	found   []bool  // for each key, if the strategy attributes
	matched int64   // rows that the keys matched
	removed int64   // rows that the statements say they deleted
	rows    []int64 // by section
	// writers is nil without undo. Rows of a watched table are left out, since the database will give them.
	writers     []sectionWriter
	watched     []bool // by section
	rootSection int
}

func newRemoval(s *strategy, conn *db.Conn, a *archiver, keys int) *removal {
	r := &removal{strategy: s, conn: conn, rows: make([]int64, len(s.sections)), rootSection: s.deletedSection[s.graph.root]}
	if s.attributesKeys {
		r.found = make([]bool, keys)
	}
	if s.job.Undo {
		r.writers = a.writers()
		r.watched = make([]bool, len(s.sections))
		for i, section := range s.sections {
			r.watched[i] = s.watcherOf(section.Table) != nil
		}
	}
	return r
}

// addRow counts and archives a row. For a row that a key has matched, via is nil, and key is the number of that key in
// the chunk, or -1 if it is not known.
func (r *removal) addRow(via *link, key int, row db.Row) error {
	section := r.rootSection
	switch {
	case via == nil:
		r.matched++
		if key >= 0 {
			r.found[key] = true
		}
	case via.effect == Clears:
		section = r.strategy.clearedSection[via]
	default:
		section = r.strategy.deletedSection[via.child]
	}
	r.rows[section]++
	if r.writers == nil || r.watched[section] {
		return nil
	}
	if err := r.strategy.checkRestorable(r.conn, via, row); err != nil {
		return err
	}
	return r.writers[section].add(row)
}

// deleteDirectly deletes the rows with one statement, which also returns them if they are needed.
func (r *removal) deleteDirectly(ctx context.Context, m db.Match, limit int64) error {
	fetch := db.Fetch{Attribute: r.found != nil, Limit: limit}
	if r.writers != nil {
		fetch.Columns = r.strategy.graph.root.columns[:r.strategy.sections[r.rootSection].Width()]
	}
	if fetch.Attribute || fetch.Columns != nil {
		fetch.Each = func(key int, row db.Row) error { return r.addRow(nil, key, row) }
	}
	n, err := r.conn.Delete(ctx, m, fetch)
	r.removed += n
	if fetch.Each == nil {
		r.matched += n
		r.rows[r.rootSection] += n
	}
	return err
}

// reached is what a walk has found, as far as deleting it needs that.
type reached struct {
	roots      int64
	identities []db.Key           // of the target's rows, unless they are layered
	layered    map[*node][]db.Row // the rows of the tables that refer to themselves
	parents    map[*link][]db.Key
}

// lockAndArchive locks and archives all rows that the keys reach, and returns the function that deletes them.
func (r *removal) lockAndArchive(ctx context.Context, m db.Match, limit, bound int64) (remove func() error, err error) {
	root := r.strategy.graph.root
	found := reached{layered: map[*node][]db.Row{}}
	w := &walk{conn: r.conn, graph: r.strategy.graph, lock: true, bound: bound}
	w.visit = func(via *link, key int, row db.Row) error {
		n := root
		if via != nil {
			n = via.child
		} else {
			found.roots++
		}
		switch {
		case via != nil && via.effect == Clears:
		case r.strategy.order.layered[n] != nil:
			found.layered[n] = append(found.layered[n], referenceCells(row, r.strategy.order.layered[n], n.identity))
		case via == nil && root.identity != nil:
			found.identities = append(found.identities, row.Key(root.identity))
		}
		return r.addRow(via, key, row)
	}
	if err := w.run(ctx, m, db.Fetch{Attribute: r.found != nil, Limit: limit}); err != nil {
		return nil, err
	}
	found.parents = w.parents
	return func() error { return r.deleteReached(ctx, m, found) }, nil
}

func (r *removal) deleteReached(ctx context.Context, m db.Match, found reached) error {
	root := r.strategy.graph.root
	order := r.strategy.order
	for _, n := range order.deleting {
		before := r.removed
		for _, match := range found.matches(n, order.layered[n], m) {
			err := r.conn.InParts(match, func(part db.Match, _ int) error {
				n, err := r.conn.Delete(ctx, part, db.Fetch{})
				r.removed += n
				return err
			})
			if err != nil {
				return err
			}
		}
		// In a cycle, the database may have cascaded to some of them already.
		canCompare := n == root && !order.rootInCycle && (root.parents == nil || root.identity != nil)
		got := r.removed - before
		want := max(found.roots, int64(len(found.layered[root])))
		if canCompare && got != want {
			return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("the database removed %d of the %d rows that were read; "+
				"a trigger or a policy may have kept them", got, want)}
		}
	}
	return nil
}

// matches gives the statements that delete a table's rows, in their order.
func (found reached) matches(n *node, references []reference, byKeys db.Match) (matches []db.Match) {
	switch {
	case references != nil:
		rows := found.layered[n]
		for _, layer := range dependencyLayers(rows, references) {
			keys := make([]db.Key, len(layer))
			for i, row := range layer {
				keys[i] = rows[row].Key(n.identity)
			}
			matches = append(matches, n.byIdentity(keys))
		}
	case !n.isRoot:
		for _, l := range n.parents {
			matches = append(matches, l.match(found.parents[l]))
		}
	case n.identity != nil:
		matches = append(matches, n.byIdentity(found.identities))
	default:
		matches = append(matches, byKeys)
	}
	return matches
}

// addTo makes the removal part of a transaction.
func (r *removal) addTo(tx *transaction, c chunk) error {
	entry := &tx.entry
	for i, rows := range r.rows {
		tx.sectionRows[i] += rows
		section := &r.strategy.sections[i]
		count := map[string]int64{section.Label: rows}
		switch {
		case rows == 0:
		case section.Cleared != nil:
			entry.Cleared = record.AddCounts(entry.Cleared, count)
		default:
			entry.Tables = record.AddCounts(entry.Tables, count)
		}
	}
	tx.removed += r.removed
	entry.Matched += r.matched
	entry.Before += r.matched
	if r.found == nil {
		entry.NotFound += int64(len(c.keys)) - r.matched
	}
	for i, found := range r.found {
		if found {
			continue
		}
		entry.NotFound++
		if r.strategy.wantsOutcomes {
			entry.Missing = append(entry.Missing, c.rows[i])
		}
	}
	return r.addBlocks(entry)
}

// addBlocks lists the blocks in the journal entry: cleared rows first, then children, then parents. Undo reads the list
// backwards.
func (r *removal) addBlocks(entry *record.Transaction) error {
	if r.writers == nil {
		return nil
	}
	for i := range r.writers {
		if err := r.writers[i].close(); err != nil {
			return err
		}
		if r.strategy.sections[i].Cleared != nil {
			entry.Blocks = append(entry.Blocks, r.writers[i].blocks...)
		}
	}
	for _, group := range r.strategy.order.archiving {
		first := len(entry.Blocks)
		for _, n := range group {
			entry.Blocks = append(entry.Blocks, r.writers[r.strategy.deletedSection[n]].blocks...)
		}
		if len(group) > 1 || group[0].selfReferences(anyLink) != nil {
			markJoined(entry.Blocks[first:])
		}
	}
	return nil
}
