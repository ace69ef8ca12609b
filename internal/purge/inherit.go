package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// A table that others inherit from is one node of the graph, and its rows are found, counted and deleted through it. But
// that shows only the columns that they all share. So once the rows are locked, each is read again from the table that
// stores it, and is archived in a section of that table. Undo then treats those like any other tables.

// addMembers gives a node whose table others inherit from a node for each table that stores its rows.
func (n *node) addMembers(ctx context.Context, conn *db.Conn, g *graph) error {
	if n.table.Inheritance == nil || !n.changes() {
		return nil
	}
	for _, member := range n.table.Inheritance.Members {
		table, err := conn.Examine(ctx, member.TableName)
		if err != nil {
			return err
		}
		m := &node{table: table.Alone(), label: g.label(member.TableName), deleted: n.deleted}
		if err := m.chooseColumns(conn.Traits(), true, false); err != nil {
			return err
		}
		n.members = append(n.members, m)
	}
	return nil
}

// storedIn returns the ID of the member that stores a row of a node whose table others inherit from.
func (n *node) storedIn(row db.Row) string { return string(row[n.identity[len(n.identity)-1]]) }

// parentCells returns the cells by which the link's children refer to a parent row, or nil if none can.
func (l *link) parentCells(row db.Row) db.Key {
	if l.Member.ID != "" && l.parent.table.Inheritance != nil && l.parent.storedIn(row) != l.Member.ID {
		return nil
	}
	return row.Key(l.parentAt)
}

// hasColumns reports whether a table has all of the named columns.
func hasColumns(table *db.Table, names []string) bool {
	own := table.ColumnNames()
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(own, name) })
}

// refuseToCopyMembers refuses to copy rows through their common table if that would leave out some of their columns.
func (n *node) refuseToCopyMembers() error {
	for _, m := range n.members {
		if !hasColumns(n.table, m.table.ColumnNames()) {
			return refusef("archive_to: table %s inherits from %s and has further columns, whose values would be lost; "+
				"archive from each such table by itself", m.label, n.label)
		}
	}
	return nil
}

// memberRows are rows that have been counted and locked, and are still to be read from the table that stores them.
type memberRows struct {
	member    *node
	via       *link
	section   int
	addresses []db.Key
}

// noteMemberRow is given the section of the row's node. Those of the members follow it, in their order.
func (r *removal) noteMemberRow(n *node, via *link, section int, row db.Row) error {
	id := n.storedIn(row)
	at := slices.IndexFunc(n.table.Inheritance.Members, func(m db.Member) bool { return m.ID == id })
	if at < 0 {
		return &staleError{reason: "a further table inherits from " + n.label}
	}
	section += 1 + at
	known := slices.IndexFunc(r.unread, func(rows memberRows) bool { return rows.section == section })
	if known < 0 {
		known = len(r.unread)
		r.unread = append(r.unread, memberRows{member: n.members[at], via: via, section: section})
	}
	r.unread[known].addresses = append(r.unread[known].addresses, row.Key(n.identity[:len(n.identity)-1]))
	return nil
}

// archiveMemberRows archives the rows that have been noted. It must be called before a statement changes them.
func (r *removal) archiveMemberRows(ctx context.Context) error {
	for _, rows := range r.unread {
		n := rows.member
		read := 0
		fetch := db.Fetch{Columns: n.columns, Each: func(_ int, row db.Row) error {
			read++
			return r.archiveRow(n, rows.via, rows.section, row)
		}}
		m := db.Match{Table: n.table, Terms: db.EqualTerms(n.table.RowID...), Keys: rows.addresses}
		if err := selectRows(ctx, r.conn, m, fetch); err != nil {
			return err
		}
		if read != len(rows.addresses) {
			return refuseLoss("only %d of %d rows could be read from %s itself; row security may be hiding the others",
				read, len(rows.addresses), n.label)
		}
	}
	r.unread = nil
	return nil
}
