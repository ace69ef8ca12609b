package mysql

import (
	"context"
	"database/sql/driver"
	"time"

	"gooseneck/internal/db"
)

// serverName tells apart the servers behind one address, each of which numbers its own sessions.
const serverName = "concat(@@hostname, ':', @@port)"

// canceller stops a session's statement. The driver only hangs up, and the server would go on working and holding locks.
type canceller struct {
	connector       driver.Connector
	server, session string
}

// cancel does what it can in a short time. The caller is stopping, and has an error to report already.
func (c canceller) cancel() {
	if c.session == "" { // it is still being opened, or is itself for cancelling
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Second)
	defer stop()
	conn, err := c.connector.Connect(ctx)
	if err != nil {
		return
	}
	other := &session{conn: conn.(driverConn)}
	defer other.Close()
	if rows, err := db.Texts(ctx, other, "SELECT "+serverName); err == nil && rows[0][0] == c.server {
		_ = other.execute(ctx, "KILL QUERY "+c.session)
	}
}
