// Package postgres is the dialect of PostgreSQL. Its cells are the server's text output.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

func init() {
	db.Register(db.Product{
		Schemes: []string{"postgres", "postgresql"}, Syntax: sqltext.Syntax{Postgres: true}, Resolve: resolve, Parse: parse,
	})
}

// jdbcNames are the JDBC options that libpq has under another name.
var jdbcNames = map[string]string{
	"currentSchema": "search_path", "ApplicationName": "application_name",
	"connectTimeout": "connect_timeout", "loginTimeout": "connect_timeout",
}

// driverTuning are JDBC options about the Java driver's own workings.
var driverTuning = []string{
	"stringtype", "defaultRowFetchSize", "defaultFetchSize", "prepareThreshold", "preparedStatementCacheQueries",
	"reWriteBatchedInserts", "tcpKeepAlive", "socketTimeout", "binaryTransfer", "loggerLevel", "logLevel", "autosave",
	"useCursorFetch", "useUnicode", "characterEncoding", "charSet", "assumeMinServerVersion", "preferQueryMode",
}

func parse(a db.Address) (db.Connector, error) {
	if err := translateOptions(a); err != nil {
		return nil, err
	}
	// What is left goes to the server, which refuses what it does not know.
	a.RawQuery = encodeOptions(a.Options)
	return func(ctx context.Context) (db.Dialect, error) { return connect(ctx, a) }, nil
}

// translateOptions turns JDBC's options into libpq's.
func translateOptions(a db.Address) error {
	if err := a.NormaliseSwitches("ssl", "readOnly"); err != nil {
		return err
	}
	a.Take(driverTuning...)
	for jdbc, native := range jdbcNames {
		if given := a.Take(jdbc); given != "" {
			a.Options.Set(native, given)
		}
	}
	mode := a.Take("sslmode")
	ssl := a.Take("ssl")
	switch factory := a.Take("sslfactory"); {
	case strings.HasSuffix(factory, ".NonValidatingFactory"):
		mode = cmp.Or(mode, "require")
	case factory != "" && !strings.HasSuffix(factory, ".LibPQFactory"):
		return errors.New("the connection option sslfactory names Java code; use sslmode and sslrootcert")
	case ssl == "true":
		mode = cmp.Or(mode, "verify-full")
	}
	if mode != "" {
		a.Options.Set("sslmode", mode)
	}
	if a.Take("readOnly") == "true" {
		a.Options.Set("default_transaction_read_only", "on")
	}
	// The names of libpq's options and of the server's settings are in lower case, but for these three settings.
	a.DropInertOptions(func(name string) bool {
		return name == strings.ToLower(name) || db.HasName([]string{"DateStyle", "IntervalStyle", "TimeZone", "targetServerType"}, name)
	})
	return nil
}

func connect(ctx context.Context, a db.Address) (db.Dialect, error) {
	config, err := libpqConfig(a)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 30*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "gooseneck")
	config.RuntimeParams["client_encoding"] = "UTF8"
	if zone := value.MachineZone(); a.Config.LocalTimes && zone != "" {
		config.RuntimeParams["timezone"] = zone
	}
	// Stop the statement in the server, rather than only hang up on it.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: 3 * time.Second}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectError(ctx, err)
	}
	s := &session{conn: conn, uses: map[string]int{}, config: a.Config, database: cmp.Or(config.Database, config.User)}
	s.outlines = map[string]outline{}
	s.Self = s
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
