package db

import "sort"

// Verb is what a Statement does.
type Verb int

// The verbs.
const (
	Inserts Verb = iota
	Updates
	Deletes
)

// Statement is an insert, an update or a delete, without its values. An insert needs no terms, and a delete no columns.
type Statement struct {
	Verb Verb
	Match
	Columns []Column
}

// Change is one row's statement.
type Change struct {
	Statement  *Statement
	Key, Cells Row
	// Member names the rows that it may touch, as Conn.GroupKeys numbers them. Changes to one member keep their order.
	Member int
	// Ordered changes, and all inserts, also keep their order among themselves, as when they compete for a unique value.
	Ordered bool
	// Number, for an insert, is a row of one cell that takes the number which the database gives. It may be the Key of a
	// later change. All inserts of a Statement have one, or none.
	Number Row
}

// Changes gathers changes to one table. Conn.Send sends them as a few sets, with the result of sending them one by one.
type Changes struct {
	sets              []*changeSet
	count             int
	openSets          map[*Statement][]int // the places of each statement's sets
	setsBeforeMember  map[int]int          // for each member, how many sets must be sent before its next change
	setsBeforeOrdered int                  // how many sets must be sent before the next ordered change
}

type changeSet struct {
	statement            *Statement
	keys, cells, numbers []Row
	places               []int // of its changes among all; kept only for a table that cannot roll back
}

// Len returns how many changes have been added.
func (c *Changes) Len() int { return c.count }

// Add puts a change in the first set that it can join.
func (c *Changes) Add(change Change) {
	if c.openSets == nil {
		c.openSets = map[*Statement][]int{}
		c.setsBeforeMember = map[int]int{}
	}
	statement := change.Statement
	open := c.openSets[statement]
	at := len(c.sets)
	if i := sort.SearchInts(open, c.earliestSet(change)); i < len(open) {
		at = open[i]
	} else {
		c.sets = append(c.sets, &changeSet{statement: statement})
		c.openSets[statement] = append(open, at)
	}
	set := c.sets[at]
	set.keys = append(set.keys, change.Key)
	set.cells = append(set.cells, change.Cells)
	if statement.Table.NoRollback {
		set.places = append(set.places, c.count)
	}
	if change.Number != nil {
		set.numbers = append(set.numbers, change.Number)
	}
	if change.Member >= 0 {
		c.setsBeforeMember[change.Member] = at + 1
	}
	if change.Ordered || statement.Verb == Inserts {
		c.setsBeforeOrdered = at + 1
	}
	c.count++
}

// earliestSet returns the place of the first set that a change may join.
func (c *Changes) earliestSet(change Change) int {
	switch {
	case change.Statement.Verb == Inserts: // a set of inserts keeps its own order
		return max(c.setsBeforeMember[change.Member], c.setsBeforeOrdered-1)
	case change.Ordered:
		return len(c.sets)
	}
	return c.setsBeforeMember[change.Member]
}
