package purge

import (
	"cmp"
	"context"
	"fmt"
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
	Follows  Effect = "delete"   // they would block, and the job deletes them first
	Clears   Effect = "set null" // or to their default
)

func (e Effect) deletes() bool { return e == Cascades || e == Follows }

// graph is the target table, and every table that deleting from it can touch.
type graph struct {
	root  *node
	nodes []*node
	links []*link
}

// node is a table in the graph.
type node struct {
	table    *db.Table
	label    string
	isRoot   bool
	deleted  bool // rows can go from it
	children []*link
	parents  []*link

	columns  []db.Column // what is read of a row; with undo, the table's columns come first
	identity []int       // the places in columns of what tells rows apart; nil if nothing does
	// breakable holds the constraints that its rows are tested against, in the column after the table's own.
	breakable []db.Constraint
}

// link is a foreign key from a child node to a parent node.
type link struct {
	db.ForeignKey
	parent, child     *node
	effect            Effect
	parentAt, childAt []int
	terms             []db.Term // they find the children by their parent's cells
}

// newGraph follows the foreign keys that refer to the table, and goes on from each table that can lose rows.
func newGraph(ctx context.Context, conn *db.Conn, table *db.Table, job *Job) (*graph, error) {
	g := &graph{root: &node{table: table, label: table.Name, isRoot: true, deleted: true}}
	g.nodes = []*node{g.root}
	for pending := []*node{g.root}; len(pending) > 0; pending = pending[1:] {
		for _, fk := range pending[0].table.ReferencedBy {
			child, err := g.nodeFor(ctx, conn, fk.Child)
			if err != nil {
				return nil, err
			}
			l := &link{ForeignKey: fk, parent: pending[0], child: child, effect: effectOf(fk.OnDelete, job.Cascade)}
			g.links = append(g.links, l)
			l.parent.children = append(l.parent.children, l)
			child.parents = append(child.parents, l)
			if l.effect.deletes() && !child.deleted {
				child.deleted = true
				pending = append(pending, child)
			}
		}
	}
	for _, n := range g.nodes {
		if err := n.chooseColumns(conn.Traits(), job.Undo); err != nil {
			return nil, err
		}
	}
	for _, l := range g.links {
		if err := l.bind(); err != nil {
			return nil, err
		}
	}
	return g, g.refuseCycles()
}

func effectOf(action db.Action, cascade bool) Effect {
	switch {
	case action == db.Cascade:
		return Cascades
	case action != db.Restrict:
		return Clears
	case cascade:
		return Follows
	}
	return Blocks
}

func (g *graph) nodeFor(ctx context.Context, conn *db.Conn, name db.TableName) (*node, error) {
	if i := slices.IndexFunc(g.nodes, func(n *node) bool { return n.table.TableName == name }); i >= 0 {
		return g.nodes[i], nil
	}
	table, err := conn.Examine(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("table %s refers to the target: %w", name, err)
	}
	n := &node{table: table, label: g.label(name)}
	g.nodes = append(g.nodes, n)
	return n, nil
}

// label gives a table's name in plans and receipts.
func (g *graph) label(name db.TableName) string {
	if name.Schema == g.root.table.Schema {
		return name.Name
	}
	return name.String()
}

// includesTable reports whether a table is the named one, or has it as a part.
func includesTable(table *db.Table, name db.TableName) bool {
	return table.TableName == name || slices.Contains(table.Parts, name)
}

// changes reports whether the delete can remove or update rows of the table.
func (n *node) changes() bool { return n.deleted || n.has(Clears) }

// chooseColumns decides what to read of each row. It reads whole rows only for the archive, or if the table has no
// identity.
func (n *node) chooseColumns(traits db.Traits, undo bool) (err error) {
	names := n.table.Identity()
	if undo || names == nil && n.table.RowID == nil {
		n.columns = slices.Clone(n.table.Columns)
	}
	if undo && n.deleted {
		// A row that was found by way of its parent does not break that key.
		n.breakable = slices.DeleteFunc(slices.Clone(n.table.Constraints), func(c db.Constraint) bool {
			return len(n.parents) == 1 && n.parents[0].parent != n && n.parents[0].Name == c.Name && !n.isRoot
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

func (l *link) bind() (err error) {
	if l.parentAt, err = l.parent.places(l.ParentColumns); err != nil {
		return err
	}
	if l.childAt, err = l.child.places(l.Columns); err != nil {
		return err
	}
	l.terms = childTerms(l.ForeignKey, pick(l.child.columns, l.childAt), pick(l.parent.columns, l.parentAt))
	return nil
}

// childTerms finds children by their parent's cells. It compares as the database does when it follows the key: in the
// parent's type and collation, and by the key's own operator.
func childTerms(fk db.ForeignKey, children, parents []db.Column) (terms []db.Term) {
	for i, column := range children {
		parent := parents[i]
		column.Exact = column.Exact && parent.Exact && column.Kind == parent.Kind && column.Scale == parent.Scale
		column.Kind = parent.Kind
		column.Cast = parent.Cast
		column.Read = cmp.Or(column.Read, column.SQL)
		if fk.Comparisons != nil {
			column.Operator = fk.Comparisons[i].Operator
			if cast := fk.Comparisons[i].Cast; cast != "" {
				column.SQL += "::" + cast
			}
		}
		if column.Collate != parent.Collate {
			column.SQL += parent.Collate
		}
		terms = append(terms, db.Term{Column: column, Condition: db.Equal})
	}
	return terms
}

// sharesChildren reports whether one row can refer to several parents by the link.
func (l *link) sharesChildren() bool {
	overlaps := slices.ContainsFunc(l.Comparisons, func(c db.Comparison) bool { return c.Overlaps })
	return overlaps || !l.parent.table.IsUnique(l.ParentColumns)
}

func (l *link) match(parents []db.Key) db.Match {
	return db.Match{Table: l.child.table, Terms: l.terms, Keys: parents}
}

// refuseCycles refuses a cascade in which no table can go first, because each is referred to by another.
func (g *graph) refuseCycles() error {
	for _, l := range g.links {
		if l.effect != Follows {
			continue
		}
		if l.child == l.parent && l.child.identity == nil {
			return refusef("table %s refers to itself and has no primary key, so its rows cannot be put in order; add one", l.child.label)
		}
		if below := l.child.reach(isDeleting); l.child != l.parent && below[l.parent] {
			var names []string
			for _, n := range g.nodes {
				if below[n] && n.reach(isDeleting)[l.parent] {
					names = append(names, n.label)
				}
			}
			return refusef("the foreign keys of %s form a cycle through %s, so none of them can go first; "+
				"set one of the references to null beforehand, or declare it ON DELETE SET NULL", strings.Join(names, ", "), l.Name)
		}
	}
	return nil
}

// has reports whether the node is the child of a link with this effect.
func (n *node) has(effect Effect) bool {
	return slices.ContainsFunc(n.parents, func(l *link) bool { return l.effect == effect })
}

func isDeleting(l *link) bool         { return l.effect.deletes() }
func needsChildrenFirst(l *link) bool { return l.effect != Clears }
func anyLink(*link) bool              { return true }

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
