package purge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/db"
)

// archiveTable is the table of Settings.ArchiveTo. The deleted rows of the target table are copied to it, in the transaction
// that deletes them. It has nothing to do with the undo archive, which is a file.
type archiveTable struct {
	table    *db.Table
	from, to []db.Column
	// These are nil unless the table is on another server; see archive_db.go.
	remote *db.Conn
	source *db.Table
	dest   *destination
	// translatesFrom is the delete's connection if that server is of another kind; see translate.go.
	translatesFrom *db.Conn
}

// isLocal reports whether there is an archive table, and it shares the delete's connection.
func (a *archiveTable) isLocal() bool { return a != nil && a.remote == nil }

func newArchiveTable(ctx context.Context, conn, remote *db.Conn, g *graph, name string) (*archiveTable, error) {
	source := g.root.table
	if err := g.root.refuseToCopyMembers(); err != nil {
		return nil, err
	}
	table, isSameDatabase, err := findArchiveTable(ctx, conn, remote, source, name)
	if is[*db.MissingTableError](err) && isSameDatabase {
		return nil, refusef("archive_to: %v\nto make it: CREATE TABLE %s AS SELECT * FROM %s WHERE 1 = 0;", err, name, source.SQL)
	} else if err != nil {
		return nil, fmt.Errorf("archive_to: %w", err)
	}
	switch {
	case isSameDatabase && g.changes(table):
		return nil, refusef("archive_to: the delete itself changes %s; archive to a table that has no foreign key to these rows",
			table.Name)
	case table.NoRollback || source.NoRollback:
		return nil, refusef("archive_to: %s and %s must both be able to roll back; move them to InnoDB", source.Name, table.Name)
	case g.root.identity == nil && g.root.parents != nil:
		return nil, refusef("archive_to: table %s refers to itself and has no primary key; add one", source.Name)
	}
	a := &archiveTable{table: table}
	if remote != nil && !areOfOneKind(conn, remote) {
		a.translatesFrom = conn
	}
	for _, from := range source.Columns {
		to, err := table.Column(from.Name)
		switch {
		case err != nil && from.Generated, err == nil && to.Generated && from.Generated:
			continue
		case err != nil:
			return nil, refusef("archive_to: table %s has no column %s, so its values would be lost; add it", table.Name, from.Name)
		case to.Generated || a.translatesFrom == nil && !holdsAllValues(conn, *to, from):
			return nil, refusef("archive_to: column %s is %s in %s and %s in %s, so its values could change; give it the same type",
				from.Name, from.Type, source.Name, to.Type, table.Name)
		}
		a.from = append(a.from, from)
		a.to = append(a.to, *to)
	}
	if remote != nil {
		return a, a.bindRemote(remote, source)
	}
	return a, nil
}

// findArchiveTable looks on the remote connection if there is one. That may still lead to the target's own database.
func findArchiveTable(ctx context.Context, conn, remote *db.Conn, source *db.Table, name string) (_ *db.Table, isSame bool, _ error) {
	if remote == nil {
		table, err := newTableCache(conn, source).find(ctx, name)
		return table, true, err
	}
	here, err := conn.Server(ctx)
	if err != nil {
		return nil, false, err
	}
	there, err := remote.Server(ctx)
	if err != nil {
		return nil, false, err
	}
	table, err := remote.ExamineTable(ctx, db.TableName{Name: name})
	if err != nil {
		return nil, false, err
	}
	// One MySQL server shows a table under the same full name to the connections of all its databases.
	sharesTables := here.System == there.System && areOfOneKind(conn, remote) && conn.Traits().CatalogIsSchema
	return table, here.IsSame(there) || sharesTables, nil
}

// holdsAllValues reports whether a column takes each value of another either unchanged or not at all.
func holdsAllValues(conn *db.Conn, to, from db.Column) bool {
	switch {
	case strings.EqualFold(to.Type, from.Type):
		return true
	case conn.Traits().DynamicTypes: // CREATE TABLE AS declares all of these NUM, which treats values in the same way
		numeric := []db.Kind{db.KindDecimal, db.KindBoolean, db.KindOther}
		bothNumeric := slices.Contains(numeric, to.Kind) && slices.Contains(numeric, from.Kind) && from.Type != ""
		return to.Type == "" || bothNumeric || to.Kind == from.Kind && from.Type != ""
	case to.Kind == db.KindDecimal && from.Kind == db.KindDecimal:
		return from.Exact && to.Scale >= from.Scale
	}
	// These pad a text, take it for one of their members or its number, or take 5 for 2005.
	name, _, _ := strings.Cut(to.Type, "(")
	altersValues := slices.Contains([]string{"char", "character", "enum", "set", "year"}, name)
	return to.Kind == from.Kind && (to.Kind == db.KindInteger || to.Kind == db.KindText) && !altersValues
}

// declaredLength returns the 20 of varchar(20), or 0 for a column that is no text or has no such limit.
func declaredLength(c db.Column) (length int) {
	if c.Kind == db.KindText {
		_, size, _ := strings.Cut(c.Type, "(")
		length, _ = strconv.Atoi(strings.TrimSuffix(size, ")")) // 0 for max
	}
	return length
}

// checkLengths is for rows that have been copied. A server refuses a text that is too long for its column, unless the excess is
// all blanks. Those it cuts off with no error.
func (a *archiveTable) checkLengths(ctx context.Context, conn *db.Conn, m db.Match) error {
	for i, from := range a.from {
		limit, own := declaredLength(a.to[i]), declaredLength(from)
		if limit == 0 || 0 < own && own <= limit || conn.Traits().DynamicTypes {
			continue
		}
		tooLong := m
		tooLong.Where = allOf(m.Where, fmt.Sprintf("ascii(substring(%s, %d, 1)) > 0", from.SQL, limit+1))
		if rows, err := countRows(ctx, conn, tooLong); err != nil {
			return err
		} else if rows > 0 {
			return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("its %s is too long for %s", from.Name, a.table.Name)}
		}
	}
	return nil
}

// copyToArchiveTable copies the locked rows that m matches, of which there must be so many.
func (r *removal) copyToArchiveTable(ctx context.Context, m db.Match, read int64) error {
	a := r.strategy.archiveTable
	var copied int64
	copyAll := func() error {
		return r.conn.InParts(m, func(part db.Match, _ int) error {
			rows, err := r.conn.CopyRows(ctx, part, a.from, a.table, a.to)
			r.updates.statements++
			copied += rows
			return err
		})
	}
	var err error
	if r.strategy.graph.root.identity == nil { // then m holds the user's condition, which needs the session as it is
		err = copyAll()
	} else {
		err = r.conn.Override(ctx, db.AcceptFittingCell, copyAll)
	}
	switch {
	case err != nil:
		return err
	case copied != read:
		return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("%s took %d of the %d rows that were read", a.table.Name, copied, read)}
	}
	return a.checkLengths(ctx, r.conn, m)
}
