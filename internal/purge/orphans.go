package purge

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// uncoveredKey is a foreign key that leaves rows behind: the database applies it to only some of its table or to none,
// and no rule makes up for that. The delete does not change those rows, but counts them for the receipt.
type uncoveredKey struct {
	link   *link // it is not in the graph
	reason string
}

// findUncoveredKeys gives each node that loses rows its uncovered keys. Keys that the database does not act on are left
// out with rowByRow, since a Kettle file runs with SQLite's foreign keys off as a matter of course.
func (g *graph) findUncoveredKeys(ctx context.Context, conn *db.Conn, rowByRow bool) error {
	var children []db.TableName
	for _, l := range g.links {
		children = append(children, l.Child)
	}
	wholes, err := conn.PartitionedTables(ctx, children)
	if err != nil {
		return err
	}
	tables := newTableCache(conn, g.root.table)
	for _, n := range g.nodes {
		for i, key := range slices.Concat(n.table.ReferencedBy, n.table.Unenforced) {
			name, isPart := wholes[key.Child]
			reason := "only some of its partitions have the foreign key"
			switch {
			case i >= len(n.table.ReferencedBy) && !rowByRow:
				name = key.Child
				reason = "the database does not act on the foreign key"
			case n.isReferredToByOwnRowsOf(key):
				name = key.Child
				reason = "the tables that inherit from it do not inherit its foreign key"
			case !isPart:
				continue
			}
			if !n.deleted || n.accountsFor(name, key.Columns) {
				continue
			}
			child, err := tables.examine(ctx, name)
			if err != nil {
				return err
			}
			if i < len(n.table.ReferencedBy) && n.isReferredToByAllParts(child, key.Columns) {
				continue
			}
			l := &link{ForeignKey: key, parent: n, child: &node{table: child, label: g.label(name)}, isDeclared: true}
			if l.bind(conn) == nil { // SQLite accepts a foreign key to a column that does not exist, and no row refers by that
				n.uncovered = append(n.uncovered, &uncoveredKey{link: l, reason: reason})
			}
		}
	}
	return nil
}

// accountsFor reports whether a rule or an uncovered key already takes in all of a table's references to the node.
func (n *node) accountsFor(child db.TableName, columns []string) bool {
	joins := func(l *link) bool { return l.child.table.TableName == child && slices.Equal(l.Columns, columns) }
	return slices.ContainsFunc(n.children, func(l *link) bool { return l.rule != nil && l.where == "" && joins(l) }) ||
		slices.ContainsFunc(n.uncovered, func(k *uncoveredKey) bool { return joins(k.link) })
}

// isReferredToByOwnRowsOf reports whether a foreign key to the node is that of a table which others inherit from.
func (n *node) isReferredToByOwnRowsOf(key db.ForeignKey) bool {
	return slices.ContainsFunc(n.children, func(l *link) bool {
		child := l.child.table
		return l.Name == key.Name && child.TableName == key.Child && (child.IsAlone() || child.Inheritance != nil)
	})
}

func (n *node) isReferredToByAllParts(child *db.Table, columns []string) bool {
	return !slices.ContainsFunc(child.Parts, func(part db.TableName) bool {
		return !slices.ContainsFunc(n.table.ReferencedBy, func(key db.ForeignKey) bool {
			return key.Child == part && slices.Equal(key.Columns, columns)
		})
	})
}

// count returns the rows that refer to some parents, which have just been deleted.
func (k *uncoveredKey) count(ctx context.Context, conn *db.Conn, parents []db.Key) (record.Orphans, error) {
	l := k.link
	columns := make([]string, len(l.Columns))
	for i, column := range l.Columns {
		columns[i] = yamlName(column)
	}
	orphans := record.Orphans{
		Table: l.child.label, Columns: l.Columns, Parent: l.parent.label, Reason: k.reason, Uncounted: l.child.table.Unreadable,
		Rule: fmt.Sprintf("{table: %s, columns: [%s], action: delete}", yamlName(l.child.label), strings.Join(columns, ", ")),
	}
	if orphans.Uncounted {
		return orphans, nil
	}
	rows, err := countRows(ctx, conn, l.match(parents))
	orphans.Rows = rows
	return orphans, err
}

// yamlName quotes a name unless it is plain.
func yamlName(name string) string {
	if isPlain, _ := regexp.MatchString(`^[A-Za-z_][\w.]*$`, name); isPlain { // the pattern is valid
		return name
	}
	return strconv.Quote(name)
}

// logOrphans warns of the rows that stay behind, since a delete that nobody confirms has shown no plan.
func (d *Delete) logOrphans(all []record.Orphans) {
	for _, orphans := range all {
		d.environment.Log.Warn(orphans.String() + "; " + orphans.Cure())
	}
}
