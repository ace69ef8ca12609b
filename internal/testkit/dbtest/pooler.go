package dbtest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// pgBouncer is no database, but it is started and stopped like one.
const pgBouncer Kind = "pgbouncer"

// ThroughPooler starts a PgBouncer in transaction mode in front of a PostgreSQL database, and returns the URL through it.
// All clients share poolSize connections, which nothing resets between them. The pooler stops when the test ends.
func (d *Database) ThroughPooler(poolSize int) string {
	d.t.Helper()
	if d.Kind != Postgres {
		d.t.Fatalf("PgBouncer cannot stand in front of %s", d.Kind)
	}
	address, err := url.Parse(d.URL)
	if err != nil {
		d.t.Fatal(err)
	}
	pooler, err := startPooler(address, poolSize)
	skipOrFail(d.t, err)
	d.t.Cleanup(pooler.Stop)

	options := address.Query()
	options.Set("sslmode", "disable")
	address.Host, address.RawQuery = pooler.URL, options.Encode()
	return address.String()
}

// startPooler starts a PgBouncer for one database. Its URL is HOST:PORT.
func startPooler(database *url.URL, poolSize int) (_ *Server, err error) {
	s := &Server{Kind: pgBouncer}
	program, err := Program("pgbouncer")
	if err != nil {
		return nil, err
	}
	if s.Port, err = freePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "gooseneck-pgbouncer"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	s.URL = "127.0.0.1:" + strconv.Itoa(s.Port)
	settings := filepath.Join(s.dir, "pgbouncer.ini")
	s.command = []string{program, settings}
	// Under root the pooler runs as another user, who must be able to read this. The folder keeps everyone else out.
	if err = os.WriteFile(settings, []byte(poolerSettings(database, s.Port, poolSize)), 0o644); err != nil {
		return nil, err
	}
	return s, s.Launch()
}

func poolerSettings(database *url.URL, port, poolSize int) string {
	target := fmt.Sprintf("host=%s user=%s", database.Hostname(), database.User.Username())
	if database.Port() != "" {
		target += " port=" + database.Port()
	}
	if password, _ := database.User.Password(); password != "" {
		target += " password='" + strings.ReplaceAll(password, "'", "''") + "'"
	}
	return fmt.Sprintf(`[databases]
%s = %s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_reset_query =
`, strings.TrimPrefix(database.Path, "/"), target, port, poolSize)
}

// isListening opens no session, so that the pool's connections are still untouched when the test starts.
func (s *Server) isListening() error {
	conn, err := net.Dial("tcp", s.URL)
	if err != nil {
		return err
	}
	return conn.Close()
}
