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
	root      *relation
	relations []*relation
	links     []*link
}

type relation struct {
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

type link struct {
	db.ForeignKey
	parent, child     *relation
	effect            Effect
	parentAt, childAt []int
	terms             []db.Term // they find the children by their parent's cells
}

func newGraph(ctx context.Context, conn *db.Conn, table *db.Table, job *Job) (*graph, error) {
	g := &graph{root: &relation{table: table, label: table.Name, isRoot: true, deleted: true}}
	g.relations = []*relation{g.root}
	for pending := []*relation{g.root}; len(pending) > 0; pending = pending[1:] {
		for _, fk := range pending[0].table.ReferencedBy {
			child, err := g.relation(ctx, conn, fk.Child)
			if err != nil {
				return nil, err
			}
			l := &link{ForeignKey: fk, parent: pending[0], child: child, effect: effectOf(fk.OnDelete, job.Cascade)}
			g.links = append(g.links, l)
			l.parent.children = append(l.parent.children, l)
			child.parents = append(child.parents, l)
			if l.effect.deletes() && !child.deleted {
				child.deleted, pending = true, append(pending, child)
			}
		}
	}
	for _, r := range g.relations {
		if err := r.chooseColumns(conn.Traits(), job.Undo); err != nil {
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

func (g *graph) relation(ctx context.Context, conn *db.Conn, name db.TableName) (*relation, error) {
	if i := slices.IndexFunc(g.relations, func(r *relation) bool { return r.table.TableName == name }); i >= 0 {
		return g.relations[i], nil
	}
	table, err := conn.Examine(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("table %s refers to the target: %w", name, err)
	}
	r := &relation{table: table, label: g.label(name)}
	g.relations = append(g.relations, r)
	return r, nil
}

// label gives a table's name in plans and receipts.
func (g *graph) label(name db.TableName) string {
	if name.Schema == g.root.table.Schema {
		return name.Name
	}
	return name.String()
}

// holds reports whether a table is the named one, or has it as a part.
func holds(table *db.Table, name db.TableName) bool {
	return table.TableName == name || slices.Contains(table.Parts, name)
}

// changes reports whether the delete can remove or update rows of the relation.
func (r *relation) changes() bool { return r.deleted || r.has(Clears) }

// chooseColumns reads whole rows only for the archive, or where nothing less tells them apart.
func (r *relation) chooseColumns(traits db.Traits, undo bool) (err error) {
	names := r.table.Identity()
	if undo || names == nil && r.table.RowID == nil {
		r.columns = slices.Clone(r.table.Columns)
	}
	if undo && r.deleted {
		// A row that was found by way of its parent does not break that key.
		r.breakable = slices.DeleteFunc(slices.Clone(r.table.Constraints), func(c db.Constraint) bool {
			return len(r.parents) == 1 && r.parents[0].parent != r && r.parents[0].Name == c.Name && !r.isRoot
		})
	}
	if len(r.breakable) > 0 {
		r.columns = append(r.columns, db.BrokenColumn(traits, r.breakable))
	}
	if names != nil {
		r.identity, err = r.places(names)
		return err
	}
	for _, column := range r.table.RowID {
		r.identity = append(r.identity, len(r.columns))
		r.columns = append(r.columns, column)
	}
	return nil
}

// places returns where the named columns are in a row as it is read, and adds those that are not read yet.
func (r *relation) places(names []string) ([]int, error) {
	places := make([]int, len(names))
	for i, name := range names {
		column, err := r.table.Column(name)
		if err != nil {
			return nil, err
		}
		places[i] = slices.IndexFunc(r.columns, func(c db.Column) bool { return c.Name == column.Name })
		if places[i] < 0 {
			places[i] = len(r.columns)
			r.columns = append(r.columns, *column)
		}
	}
	return places, nil
}

// byIdentity is the match that finds rows by what Row.Key gives for r.identity.
func (r *relation) byIdentity(keys []db.Key) db.Match {
	return db.Match{Table: r.table, Terms: db.EqualTerms(pick(r.columns, r.identity)...), Keys: keys}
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
		column.Kind, column.Cast = parent.Kind, parent.Cast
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

// refuseCycles stops a cascade that has no order.
func (g *graph) refuseCycles() error {
	for _, l := range g.links {
		if l.effect != Follows {
			continue
		}
		if l.child == l.parent && l.child.identity == nil {
			return refusef("table %s refers to itself and has no primary key, so its rows cannot be put in order; add one", l.child.label)
		}
		if below := l.child.reach(deleting); l.child != l.parent && below[l.parent] {
			var names []string
			for _, r := range g.relations {
				if below[r] && r.reach(deleting)[l.parent] {
					names = append(names, r.label)
				}
			}
			return refusef("the foreign keys of %s form a cycle through %s, so none of them can go first; "+
				"set one of the references to null beforehand, or declare it ON DELETE SET NULL", strings.Join(names, ", "), l.Name)
		}
	}
	return nil
}

// has reports whether a link with this effect leads to the relation.
func (r *relation) has(effect Effect) bool {
	return slices.ContainsFunc(r.parents, func(l *link) bool { return l.effect == effect })
}

func deleting(l *link) bool { return l.effect.deletes() }
func binding(l *link) bool  { return l.effect != Clears }
func anyLink(*link) bool    { return true }

// reach returns the relation and those below it, along the links that follow accepts.
func (r *relation) reach(follow func(*link) bool) map[*relation]bool {
	reached := map[*relation]bool{r: true}
	for pending := []*relation{r}; len(pending) > 0; pending = pending[1:] {
		for _, l := range pending[0].children {
			if follow(l) && !reached[l.child] {
				reached[l.child] = true
				pending = append(pending, l.child)
			}
		}
	}
	return reached
}

// inCycle reports whether links that follow accepts lead from the relation through another and back.
func (r *relation) inCycle(follow func(*link) bool) bool {
	return slices.ContainsFunc(r.children, func(l *link) bool { return follow(l) && l.child != r && l.child.reach(follow)[r] })
}

// childrenFirst returns the relations that lose rows, in groups: those of a cycle together, and each group before
// those that it refers to. A child reaches fewer tables than its parent, unless they share a cycle.
func (g *graph) childrenFirst(follow func(*link) bool) [][]*relation {
	reach := map[*relation]map[*relation]bool{}
	var groups [][]*relation
	for _, r := range slices.Backward(g.relations) {
		if !r.deleted {
			continue
		}
		reach[r] = r.reach(follow)
		if i := slices.IndexFunc(groups, func(group []*relation) bool { return reach[r][group[0]] && reach[group[0]][r] }); i >= 0 {
			groups[i] = append(groups[i], r)
		} else {
			groups = append(groups, []*relation{r})
		}
	}
	slices.SortStableFunc(groups, func(a, b []*relation) int { return len(reach[a[0]]) - len(reach[b[0]]) })
	return groups
}

// selfReferences returns the links from the relation to itself that follow accepts.
func (r *relation) selfReferences(follow func(*link) bool) []reference {
	var references []reference
	for _, l := range r.children {
		if l.child == r && follow(l) {
			references = append(references, reference{l.parentAt, l.childAt})
		}
	}
	return references
}

func byName(a, b db.TableName) int { return strings.Compare(a.String(), b.String()) }
