package purge

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gooseneck/internal/db"
)

// An archive table on another server cannot share the delete's transaction. So the copies are committed there first,
// while the delete still holds its locks. A crash between the two commits leaves rows in both places, and never in
// neither. The next try finds those copies by their keys, sees that they equal the rows, and does not insert them again.

// openArchiveDatabase connects to Setup.ArchiveDatabase, and checks that it can take rows from conn.
func openArchiveDatabase(ctx context.Context, conn *db.Conn, config db.Config) (*db.Conn, error) {
	other, err := db.Open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("archive_db: %w", err)
	}
	server, err := other.Server(ctx)
	switch {
	case err != nil:
	case reflect.TypeOf(other.Dialect) != reflect.TypeOf(conn.Dialect):
		err = refusef("archive_db: %s cannot take the rows of %s unchanged; archive to the same kind of database",
			other.Traits().Server, conn.Traits().Server)
	case server.ReadOnly != "": // on a replica, the rows themselves would pass for their copies
		err = refusef("archive_db: the database is read-only (%s)", server.ReadOnly)
	default:
		err = other.Tune(ctx, db.Tuning{Purging: true})
	}
	if err != nil {
		other.Close()
		return nil, err
	}
	return other, nil
}

// bindRemote prepares the comparison of rows with their copies on another server.
func (a *archiveTable) bindRemote(conn *db.Conn, source *db.Table) error {
	a.remote = conn
	a.dest = newDestination(sectionOf(source, a.table.Name), -1, a.table)
	a.dest.compared = a.dest.stored
	a.dest.identity = a.dest.places(source.Identity())
	if a.dest.identity == nil && source.IsUnique(source.PrimaryKey) { // SQLite's may be nullable
		a.dest.identity = a.dest.places(source.PrimaryKey)
	}
	if a.dest.identity == nil {
		return refusef("archive_db: table %s has no primary key, so a rerun could not tell which rows have been copied; add one",
			source.Name)
	}
	return nil
}

// withoutCopied returns the rows that the archive table lacks. It fails if that has another row under one of their keys.
func (a *archiveTable) withoutCopied(ctx context.Context, rows []archivedRow) (missing []archivedRow, _ error) {
	if slices.ContainsFunc(rows, func(row archivedRow) bool { return row.Key(a.dest.identity) == nil }) {
		return nil, &db.Error{Class: db.BadRow, Message: "its primary key is null, so its copy could not be found again"}
	}
	found, err := readBack(ctx, a.remote, a.dest, rows)
	if err != nil {
		return nil, a.explain(ctx, err)
	}
	for i, row := range rows {
		if found[i].missing {
			missing = append(missing, row)
		} else if found[i].differences != nil {
			return nil, &db.Error{Class: db.BadRow, Message: fmt.Sprintf("%s has a row with the same key that differs in %s; "+
				"remove that if it is a stale copy", a.table.Name, a.dest.columnNames(found[i].differences))}
		}
	}
	return missing, nil
}

// commitCopies inserts rows on the other server, reads them back, and commits.
func (a *archiveTable) commitCopies(ctx context.Context, rows []archivedRow) error {
	if err := a.remote.Begin(ctx, db.ReadWrite); err != nil {
		return a.explain(ctx, err)
	}
	cells := make([]db.Row, len(rows))
	for i, row := range rows {
		cells[i] = pick(row.Row, a.dest.stored)
	}
	err := a.remote.Override(ctx, db.AcceptFittingCell, func() error {
		return a.remote.Load(ctx, a.table, pick(a.dest.columns, a.dest.stored), cells)
	})
	var found []foundRow
	if err == nil {
		found, err = readBack(ctx, a.remote, a.dest, rows)
	}
	if err == nil && slices.ContainsFunc(found, func(f foundRow) bool { return f.missing || f.differences != nil }) {
		err = fmt.Errorf("%s does not hold the rows as they were given; give its columns the same types, and no triggers", a.table.Name)
	}
	if err == nil {
		err = a.remote.Commit(ctx)
	}
	if err != nil {
		a.remote.Rollback(ctx)
	}
	return a.explain(ctx, err)
}

// explain gives an error of the other server the class that suits the delete's own transaction. That can be tried again
// whatever became of the copies.
func (a *archiveTable) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	failure := &db.Error{Message: "archive_db: " + err.Error()}
	if cause, ok := errors.AsType[*db.Error](err); ok {
		failure.Message = "archive_db: " + cause.Message
		failure.Detail = cause.Detail
	}
	switch db.ClassOf(err) {
	case db.Lost, db.InDoubt:
		_ = a.remote.Reconnect(ctx) // if it fails, so does the next try
		failure.Class = db.Retry
	case db.Retry:
		failure.Class = db.Retry
	}
	return failure
}
