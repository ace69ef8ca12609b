package purge

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// Decisions are what the user has said about a past run.
type Decisions struct {
	Assumed db.Fate // for a commit that the database cannot settle
	// Moved says that the database which is reached now is the run's own, though it has another address or identity.
	Moved bool
	// OtherDatabase allows an undo into a database that is not the run's own. The run's own undo is left as it is.
	OtherDatabase bool
	// AcceptChanges restores what can be, although a column has gone or has another type.
	AcceptChanges bool
}

// checkServer makes sure that a connection leads to the database where a delete was made, or to one that the user has
// chosen on purpose. It reports whether that is the delete's own.
func checkServer(ctx context.Context, conn *db.Conn, stored *record.Delete, decided Decisions, secrets *vars.Secrets) (isOwn bool,
	_ error) {
	isOwn, hasMoved, err := recogniseServer(ctx, conn, stored, decided)
	if !hasMoved {
		return isOwn, err
	}
	now, err := conn.Server(ctx)
	if err != nil {
		return false, err
	}
	return true, stored.Move(conn.Config.Storable().MapSQL(secrets.Withhold), now)
}

// recogniseServer is checkServer without recording that the database has moved.
func recogniseServer(ctx context.Context, conn *db.Conn, stored *record.Delete, decided Decisions) (isOwn, hasMoved bool, _ error) {
	now, err := conn.Server(ctx)
	if err != nil {
		return false, false, err
	}
	if stored.Server == nil { // format 1 has only the URL
		return !decided.OtherDatabase || now.Address == stored.Database.Place(), false, nil
	}
	switch {
	case stored.Server.IsSame(now):
		return true, false, nil
	case decided.OtherDatabase:
		return false, false, nil
	case decided.Moved, stored.Database.IsFile() && isGone(stored.Server.Address):
		return true, true, nil
	}
	return false, false, refusef("run %s deleted from %s, and this is another database: %s\n"+
		"if it is the same one, moved or restored, say --moved; to undo into it and keep the run's own undo, say --other-database",
		stored.Receipt.Run, stored.Server, now)
}

// isGone reports whether the file at an address no longer exists.
func isGone(address string) bool {
	_, path, _ := strings.Cut(address, ":")
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// RevealedDatabase returns a delete's database, with the secrets in its SQL taken from the variables again.
func RevealedDatabase(stored *record.Delete, scope *vars.Scope) (db.Config, error) {
	secrets := scope.NewRevealer()
	config := stored.Database.MapSQL(secrets.Reveal)
	return config, secrets.Err()
}
