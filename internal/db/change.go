package db

import "sort"

// Verb is what a Form does.
type Verb int

// The verbs.
const (
	Inserts Verb = iota
	Updates
	Deletes
)

// Statement is a statement without its values. An insert needs no terms, and a delete no columns.
type Statement struct {
	Verb Verb
	Match
	Columns []Column
}

// Change is one row's statement.
type Change struct {
	Statement  *Statement
	Key, Cells Row
	// Member names the rows that it may touch, as Members numbers them. Changes to one member keep their order.
	Member int
	// Ordered changes, and all inserts, also keep their order among themselves, as when they vie for a unique value.
	Ordered bool
	// Number, for an insert, is a row of one cell that takes the number which the database gives. It may be the Key of a
	// later change. All inserts of a Form have one, or none.
	Number Row
}

// Changes gathers statements, and sends them as few sets that have the result of sending them one by one.
type Changes struct {
	sets              []*changeSet
	openSets          map[*Statement][]int // the sets that others may join
	setsBeforeMember  map[int]int          // for each member, how many sets must have gone before its next change
	setsBeforeOrdered int                  // how many sets must have gone before the next ordered change
}

type changeSet struct {
	statement            *Statement
	keys, cells, numbers []Row
}

// Add puts a change in the first set that it can join.
func (c *Changes) Add(change Change) {
	if c.openSets == nil {
		c.openSets, c.setsBeforeMember = map[*Statement][]int{}, map[int]int{}
	}
	form, earliest := change.Statement, c.setsBeforeMember[change.Member]
	switch {
	case form.Verb == Inserts: // a set of inserts keeps its order
		earliest = max(earliest, c.setsBeforeOrdered-1)
	case change.Ordered:
		earliest = len(c.sets)
	}
	open, at := c.openSets[form], len(c.sets)
	if i := sort.SearchInts(open, earliest); i < len(open) {
		at = open[i]
	} else {
		c.sets = append(c.sets, &changeSet{statement: form})
		c.openSets[form] = append(open, at)
	}
	set := c.sets[at]
	set.keys = append(set.keys, change.Key)
	set.cells = append(set.cells, change.Cells)
	if change.Number != nil {
		set.numbers = append(set.numbers, change.Number)
	}
	if change.Member >= 0 {
		c.setsBeforeMember[change.Member] = at + 1
	}
	if change.Ordered || form.Verb == Inserts {
		c.setsBeforeOrdered = at + 1
	}
}
