package purge

import (
	"slices"

	"gooseneck/internal/purge/record"
)

// keptRow is a row that a link unlinks or updates, in a table where another link may do so too.
type keptRow struct {
	via  *link
	hash rowHash
}

// keptRows counts such rows once each. A row that is both unlinked and updated counts as updated.
type keptRows map[rowHash]keptBy

// keptBy holds the first link that reached a row, and the first that gave it new values.
type keptBy struct{ first, updater *link }

// count adds the rows that are new to a transaction's counts. A row that was counted as unlinked is taken out of that
// count if it is updated now.
func (k keptRows) count(rows []keptRow, tx *record.Transaction) {
	for _, row := range rows {
		via := row.via
		by := k[row.hash]
		// Identical rows with no identity share a hash, and a link reaches each of them once.
		isFirstAs := func(known *link) bool { return known == nil || known == via && via.child.identity == nil }
		isNew := isFirstAs(by.first)
		if isNew {
			by.first = via
		}
		switch {
		case via.effect == Updates && isFirstAs(by.updater):
			by.updater = via
			addCount(&tx.Updated, via.child.label, 1)
			if !isNew {
				addCount(&tx.Cleared, via.child.label, -1)
			}
		case isNew:
			addCount(&tx.Cleared, via.child.label, 1)
		}
		k[row.hash] = by
	}
}

// repeats returns, for each table, how many more updates the links have made than the transaction counts rows.
func (tx *transaction) repeats(s *strategy) map[*node]int64 {
	repeats := map[*node]int64{}
	for l, section := range s.clearedSection {
		if l.mayRepeatRows() {
			repeats[l.child] += tx.sectionRows[section]
		}
	}
	for n := range repeats {
		repeats[n] -= tx.entry.Cleared[n.label] + tx.entry.Updated[n.label]
	}
	return repeats
}

// addCount changes a table's count, and leaves no entry for a count of 0.
func addCount(counts *map[string]int64, table string, rows int64) {
	if *counts == nil {
		*counts = map[string]int64{}
	}
	(*counts)[table] += rows
	if (*counts)[table] == 0 {
		delete(*counts, table)
	}
}

// mayRepeatRows reports whether the link keeps its children, and another link may change the same ones.
func (l *link) mayRepeatRows() bool {
	return l.effect.updates() && slices.ContainsFunc(l.child.parents, func(other *link) bool {
		return other != l && other.effect.updates()
	})
}

// keepsIdentity reports whether a row can be recognised after the delete's own updates of it.
func (n *node) keepsIdentity() bool {
	return !slices.ContainsFunc(n.parents, func(l *link) bool {
		return l.assignment != nil && (!n.hasStableIdentity() || overlap(l.Cleared, n.table.Identity()))
	})
}
