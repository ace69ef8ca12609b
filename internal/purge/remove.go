package purge

import (
	"context"
	"fmt"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// removal takes away the rows of one chunk of keys, and archives them.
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
	if s.attributes {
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

// note counts and archives a row. The link is nil, and key is the number of its key or -1, if a key has matched it.
func (r *removal) note(via *link, key int, row db.Row) error {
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

// direct deletes in one statement.
func (r *removal) direct(ctx context.Context, m db.Match, limit int64) error {
	fetch := db.Fetch{Attribute: r.found != nil, Limit: limit}
	if r.writers != nil {
		fetch.Columns = r.strategy.graph.root.columns[:r.strategy.sections[r.rootSection].Width()]
	}
	if fetch.Attribute || fetch.Columns != nil {
		fetch.Each = func(key int, row db.Row) error { return r.note(nil, key, row) }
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
	identities []db.Key               // of the target's rows, unless they are layered
	layered    map[*relation][]db.Row // the rows of the tables that refer to themselves
	parents    map[*link][]db.Key
}

// read locks and archives all that the keys reach, and returns the way to delete it.
func (r *removal) read(ctx context.Context, m db.Match, limit, bound int64) (remove func() error, err error) {
	root := r.strategy.graph.root
	found := reached{layered: map[*relation][]db.Row{}}
	w := &walk{conn: r.conn, graph: r.strategy.graph, lock: true, bound: bound}
	w.visit = func(via *link, key int, row db.Row) error {
		to := root
		if via != nil {
			to = via.child
		} else {
			found.roots++
		}
		switch {
		case via != nil && via.effect == Clears:
		case r.strategy.order.layered[to] != nil:
			found.layered[to] = append(found.layered[to], outline(row, r.strategy.order.layered[to], to.identity))
		case via == nil && root.identity != nil:
			found.identities = append(found.identities, row.Key(root.identity))
		}
		return r.note(via, key, row)
	}
	if err := w.run(ctx, m, db.Fetch{Attribute: r.found != nil, Limit: limit}); err != nil {
		return nil, err
	}
	found.parents = w.parents
	return func() error { return r.deleteReached(ctx, m, found) }, nil
}

func (r *removal) deleteReached(ctx context.Context, m db.Match, found reached) error {
	root, order := r.strategy.graph.root, r.strategy.order
	for _, to := range order.deleting {
		before := r.removed
		for _, match := range found.matches(to, order.layered[to], m) {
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
		canCompare := to == root && !order.rootInCycle && (root.parents == nil || root.identity != nil)
		got := r.removed - before
		want := max(found.roots, int64(len(found.layered[root])))
		if canCompare && got != want {
			return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("the database removed %d of the %d rows that were read; "+
				"a trigger or a policy may have kept them", got, want)}
		}
	}
	return nil
}

// matches gives the statements that delete a relation's rows, in their order.
func (found reached) matches(to *relation, references []reference, byKeys db.Match) (matches []db.Match) {
	switch {
	case references != nil:
		rows := found.layered[to]
		for _, layer := range layers(rows, references) {
			keys := make([]db.Key, len(layer))
			for i, row := range layer {
				keys[i] = rows[row].Key(to.identity)
			}
			matches = append(matches, to.byIdentity(keys))
		}
	case !to.isRoot:
		for _, l := range to.parents {
			matches = append(matches, l.match(found.parents[l]))
		}
	case to.identity != nil:
		matches = append(matches, to.byIdentity(found.identities))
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

// addBlocks lists the blocks in the reverse of the order that undo needs: cleared rows, then children, then parents.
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
		for _, to := range group {
			entry.Blocks = append(entry.Blocks, r.writers[r.strategy.deletedSection[to]].blocks...)
		}
		if len(group) > 1 || group[0].selfReferences(anyLink) != nil {
			join(entry.Blocks[first:])
		}
	}
	return nil
}
