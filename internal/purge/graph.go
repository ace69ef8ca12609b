package purge

import (
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// Effect is what deleting a parent does to the rows that refer to it.
type Effect string

// The effects.
const (
	Blocks   Effect = "block"
	Cascades Effect = "cascade"  // the database deletes them
	Follows  Effect = "delete"   // Gooseneck deletes them first
	Clears   Effect = "set null" // or to their default
	Updates  Effect = "update"   // a rule gives them new values
)

func (e Effect) deletes() bool { return e == Cascades || e == Follows }
func (e Effect) updates() bool { return e == Clears || e == Updates }

// graph is the target table, and every table that deleting from it can touch.
type graph struct {
	root  *node
	nodes []*node
	links []*link
	// update is nil unless the delete updates the rows of its keys; see update.go.
	update *link
	// unrelatedRules refer to a table that no relation leads to from the target table.
	unrelatedRules []*boundRule
}

// node is a table in the graph.
type node struct {
	table   *db.Table
	label   string
	isRoot  bool
	deleted bool // rows can go from it
	// isUnchecked means that its rows are deleted with foreign keys switched off; see cutByNotChecking.
	isUnchecked bool
	children    []*link
	parents     []*link
	uncovered   []*uncoveredKey
	// members is nil unless other tables inherit from it, and whole rows are needed; see inherit.go.
	members []*node

	columns  []db.Column // what is read of a row; with undo, the table's columns come first
	identity []int       // the places in columns of what tells rows apart; nil if nothing does
	// breakable holds the constraints that its rows are tested against, in the column after the table's own.
	breakable []db.Constraint
}

// label gives a table's name in plans and receipts.
func (g *graph) label(name db.TableName) string {
	if name.Schema == g.root.table.Schema {
		return name.Name
	}
	return name.String()
}

// nodeOf returns the node of the rows that a link leads to. With no link, those are the rows of the keys.
func (g *graph) nodeOf(via *link) *node {
	if via == nil {
		return g.root
	}
	return via.child
}

// includesTable reports whether a table is the named one, or has it as a part.
func includesTable(table *db.Table, name db.TableName) bool {
	return table.TableName == name || slices.Contains(table.Parts, name)
}

// changes reports whether the delete can remove or update rows of the table.
func (n *node) changes() bool { return n.deleted || n.isUpdated() }

// changes reports whether the delete can remove or update rows of a table, other than by triggers.
func (g *graph) changes(table *db.Table) bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool { return n.changes() && sharesRows(n.table, table) })
}

// chooseColumns decides what to read of each row. It reads whole rows only to archive or copy them, or if the table has no
// identity.
func (n *node) chooseColumns(traits db.Traits, undo, isCopied bool) (err error) {
	names := n.table.Identity()
	if undo || isCopied || names == nil && n.table.RowID == nil {
		n.columns = slices.Clone(n.table.Columns)
	}
	if undo && n.deleted && n.table.Inheritance == nil {
		n.breakable = slices.DeleteFunc(slices.Clone(n.table.Constraints), func(c db.Constraint) bool {
			if !c.Skippable && !c.Unvalidated { // no row can have got past it
				return true
			}
			return n.isFoundOnlyBy(c.Name)
		})
	}
	if len(n.breakable) > 0 {
		n.columns = append(n.columns, db.BrokenColumn(traits, n.breakable))
	}
	if names != nil {
		n.identity, err = n.places(names)
		return err
	}
	for _, column := range n.table.RowID {
		n.identity = append(n.identity, len(n.columns))
		n.columns = append(n.columns, column)
	}
	return nil
}

// isFoundOnlyBy reports whether each row is found from its parent, through the named foreign key. It then does not break that key.
func (n *node) isFoundOnlyBy(key string) bool {
	return !n.isRoot && !slices.ContainsFunc(n.parents, func(l *link) bool {
		isWhole := l.isDeclared && l.inPart == "" && l.cut == notCut && !l.parent.isUnchecked && l.parent.table.Inheritance == nil
		return l.Name != key || !isWhole || l.parent == n
	})
}

// places returns where the named columns are in a row as it is read, and adds those that are not read yet.
func (n *node) places(names []string) ([]int, error) {
	places := make([]int, len(names))
	for i, name := range names {
		column, err := n.table.Column(name)
		if err != nil {
			return nil, err
		}
		places[i] = slices.IndexFunc(n.columns, func(c db.Column) bool { return c.Name == column.Name })
		if places[i] < 0 {
			places[i] = len(n.columns)
			n.columns = append(n.columns, *column)
		}
	}
	return places, nil
}

// byIdentity returns the match that finds rows by the cells at n.identity.
func (n *node) byIdentity(keys []db.Key) db.Match {
	return db.Match{Table: n.table, Terms: db.EqualTerms(pick(n.columns, n.identity)...), Keys: keys}
}

func pick[S ~[]T, T any](items S, places []int) S {
	picked := make(S, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}

// has reports whether the node is the child of a link with this effect.
func (n *node) has(effect Effect) bool {
	return slices.ContainsFunc(n.parents, func(l *link) bool { return l.effect == effect })
}

// isUpdated reports whether the delete updates rows of the table, if only to cut a cycle.
func (n *node) isUpdated() bool {
	return slices.ContainsFunc(n.parents, func(l *link) bool { return l.effect.updates() || l.cut == cutByUpdate })
}

// isUpdatedDirectly reports whether Gooseneck sends UPDATE statements to the table, and does not leave that to a foreign key.
func (n *node) isUpdatedDirectly() bool {
	return slices.ContainsFunc(n.parents, func(l *link) bool { return l.assignment != nil || l.cut == cutByUpdate })
}

// isManaged reports whether a rule or a cut cycle makes the table's foreign keys an unsafe guide to its rows. Gooseneck
// then leaves no row of it to a cascade, and deletes exactly those that it has read.
func (n *node) isManaged() bool {
	return slices.ContainsFunc(n.parents, func(l *link) bool {
		return l.isCustom || l.inPart != "" || l.cut != notCut || l.parent.isUnchecked
	})
}

// hasStableIdentity reports whether a row keeps its identity when it is updated. PostgreSQL's row address does not.
func (n *node) hasStableIdentity() bool {
	return n.table.Identity() != nil || n.table.RowID != nil && n.table.RowID[0].Kind == db.KindInteger
}

// updatingLinks returns the links that keep their children, in the order in which those change: Gooseneck's own updates
// come before those that the database makes when the parents go.
func (g *graph) updatingLinks() []*link {
	if g.update != nil {
		return []*link{g.update}
	}
	var own, byDatabase []*link
	for _, l := range g.links {
		if l.assignment != nil {
			own = append(own, l)
		} else if l.effect == Clears {
			byDatabase = append(byDatabase, l)
		}
	}
	return append(own, byDatabase...)
}

// reach returns the node and its descendants, along the links that follow accepts.
func (n *node) reach(follow func(*link) bool) map[*node]bool {
	reached := map[*node]bool{n: true}
	for pending := []*node{n}; len(pending) > 0; pending = pending[1:] {
		for _, l := range pending[0].children {
			if follow(l) && !reached[l.child] {
				reached[l.child] = true
				pending = append(pending, l.child)
			}
		}
	}
	return reached
}

// inCycle reports whether the links that follow accepts lead from the node through another node and back.
func (n *node) inCycle(follow func(*link) bool) bool {
	return slices.ContainsFunc(n.children, func(l *link) bool { return follow(l) && l.child != n && l.child.reach(follow)[n] })
}

// childrenFirst returns the nodes that lose rows, children before their parents. The nodes of a cycle form one group,
// and every other node is a group by itself. Sorting by the number of descendants gives this order, because outside a
// cycle a child has fewer than its parent.
func (g *graph) childrenFirst(follow func(*link) bool) [][]*node {
	reach := map[*node]map[*node]bool{}
	var groups [][]*node
	for _, n := range slices.Backward(g.nodes) {
		if !n.deleted {
			continue
		}
		reach[n] = n.reach(follow)
		if i := slices.IndexFunc(groups, func(group []*node) bool { return reach[n][group[0]] && reach[group[0]][n] }); i >= 0 {
			groups[i] = append(groups[i], n)
		} else {
			groups = append(groups, []*node{n})
		}
	}
	slices.SortStableFunc(groups, func(a, b []*node) int { return len(reach[a[0]]) - len(reach[b[0]]) })
	return groups
}

// selfReferences returns the links from the node to itself that follow accepts.
func (n *node) selfReferences(follow func(*link) bool) []reference {
	var references []reference
	for _, l := range n.children {
		if l.child == n && follow(l) {
			references = append(references, reference{l.parentAt, l.childAt})
		}
	}
	return references
}

func byName(a, b db.TableName) int { return strings.Compare(a.String(), b.String()) }
