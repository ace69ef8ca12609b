package db

import (
	"cmp"
	"context"
	"fmt"
)

// Server identifies a database, so that work which is taken up again can be sure to have reached the same one.
type Server struct {
	Address string `json:"address"` // as Config.Place gives it
	// System and Database are the server's own ids of its installation and of the database. A physical copy of the
	// server shares them. Either is empty if the server has none, or hides it from the user.
	System   string `json:"system,omitempty"`
	Database string `json:"database,omitempty"`
	// Instance tells a running server from its copies. It may change at a restart.
	Instance string `json:"instance,omitempty"`

	User     string `json:"-"` // as a GRANT names them
	ReadOnly string `json:"-"` // the setting that keeps the session from writing, if there is one
}

// IsSame reports whether two descriptions are certainly of one database.
func (s Server) IsSame(other Server) bool {
	sameSystem := s.System == other.System || s.System == "" || other.System == ""
	samePlace := s.Address == other.Address || s.Instance != "" && s.Instance == other.Instance
	return sameSystem && s.Database == other.Database && samePlace
}

// ID gives the server's own identity for people to compare. It is empty where there is none.
func (s Server) ID() string {
	if s.System == "" || s.Database == "" {
		return cmp.Or(s.System, s.Database)
	}
	return s.System + "/" + s.Database
}

func (s Server) String() string {
	if s.ID() == "" {
		return s.Address
	}
	return s.Address + " (server " + s.ID() + ")"
}

// Server asks the database for its identity. From then on, Reconnect and Another refuse to reach any other.
func (c *Conn) Server(ctx context.Context) (Server, error) {
	if c.server == nil {
		server, err := c.Identify(ctx)
		if err != nil {
			return server, err
		}
		server.Address = c.Config.Place()
		c.server = &server
	}
	return *c.server, nil
}

// Another opens a further connection to the same database, tuned in the same way.
func (c *Conn) Another(ctx context.Context) (*Conn, error) {
	other, err := Open(ctx, c.Config)
	if err != nil {
		return nil, err
	}
	if c.server != nil {
		err = other.expect(ctx, *c.server)
	}
	if err == nil && c.tuning != nil {
		err = other.Tune(ctx, *c.tuning)
	}
	if err != nil {
		_ = other.Close() // it has done no work
		return nil, err
	}
	return other, nil
}

func (c *Conn) expect(ctx context.Context, wanted Server) error {
	found, err := c.Server(ctx)
	if err == nil && !found.IsSame(wanted) {
		return fmt.Errorf("the work began in %s, and a new connection has reached %s", wanted, found)
	}
	return err
}
