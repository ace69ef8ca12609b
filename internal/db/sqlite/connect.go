package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"gooseneck/internal/db"
)

// options are what a URL asks for.
type options struct {
	flags       sqlite3.OpenFlag
	foreignKeys bool
}

func parse(a db.Address) (db.Connector, error) {
	o := options{flags: sqlite3.OPEN_READWRITE, foreignKeys: !a.Config.IgnoreForeignKeys}
	if err := a.NormaliseSwitches("foreign_keys"); err != nil {
		return nil, err
	}
	if given := a.Take("foreign_keys"); given != "" {
		o.foreignKeys = given == "true"
	}
	switch mode := a.Take("mode"); mode {
	case "":
		if a.Config.CreatesFile {
			o.flags |= sqlite3.OPEN_CREATE
		}
	case "rw":
	case "ro":
		o.flags = sqlite3.OPEN_READONLY
	case "rwc":
		o.flags |= sqlite3.OPEN_CREATE
	default:
		return nil, fmt.Errorf("mode %q is none of ro, rw and rwc", mode)
	}
	a.Take("busy_timeout", "cache_size", "shared_cache")
	return func(ctx context.Context) (db.Dialect, error) { return connect(ctx, a, o) }, a.RefuseRest()
}

func connect(ctx context.Context, a db.Address, o options) (db.Dialect, error) {
	path := a.Path
	if _, err := os.Stat(path); err != nil && path != inMemory {
		if o.flags&sqlite3.OPEN_CREATE == 0 {
			return nil, errors.New("there is no such file; check the path, or end the URL in ?mode=rwc to create it")
		}
		if a.Config.ReadOnly { // it is as empty as the file that a real run would create
			path = inMemory
		}
	}
	conn, err := sqlite3.OpenFlags(path, o.flags)
	if err != nil {
		return nil, wrapError(ctx, err)
	}
	s := &session{conn: conn, config: a.Config}
	s.Self = s
	if a.Config.ReadOnly {
		if err := s.reopenForReading(path); err != nil {
			return nil, wrapError(ctx, err)
		}
	}
	if err := s.start(ctx, a.Path, o.foreignKeys); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

const inMemory = ":memory:"

func (s *session) start(ctx context.Context, path string, foreignKeys bool) error {
	if err := s.conn.BusyTimeout(defaultWait); err != nil {
		return err
	}
	// Schemas written for other builds of SQLite may have "text" in their triggers and checks.
	if _, err := s.conn.Config(sqlite3.DBCONFIG_DQS_DDL, true); err != nil {
		return err
	}
	if err := errors.Join(fts5.Register(s.conn), rtree.Register(s.conn)); err != nil {
		return err
	}
	if err := s.execute(ctx, fmt.Sprintf("PRAGMA foreign_keys = %t", foreignKeys)); err != nil {
		return err
	}
	rows, err := s.texts(ctx, "SELECT sqlite_version(), (SELECT 1 FROM sqlite_schema LIMIT 1)")
	if err != nil {
		return err
	}
	s.traits = db.Traits{
		Server: "SQLite " + rows[0][0], Database: filepath.Base(path), Syntax: syntax, Quote: `"`,
		Marker: func(int) string { return "?" }, ReadsForeignKeys: true,
		QueryTraits: db.QueryTraits{
			SelectLimit: true, ValuesRow: "(", KeyFilter: "({} OR 0)", MaxKeys: 10_000, MaxTuples: 10_000, LongLists: true,
			TupleList: "(SELECT * FROM (VALUES {}))", // only a subquery is matched by an index
		},
		WriteTraits: db.WriteTraits{Returning: true, ReturnKey: " RETURNING {}", OverridesSerial: true},
		TransactionTraits: db.TransactionTraits{
			Savepoints: db.StandardSavepoints, Counting: db.CountsByTable,
			LeastTransaction: time.Second, // each writes every page that it changes twice, however few of the page's rows that is
		},
		ValueTraits: db.ValueTraits{DynamicTypes: true},
	}
	return nil
}

func (s *session) Close() error {
	path := s.conn.Filename("main").String()
	err := s.conn.Close()
	if s.writable && path != "" {
		removeEmptyLog(path)
	}
	return err
}

// removeEmptyLog tidies up after a connection that only reads. In WAL mode it makes two files beside the database and
// cannot remove them. A connection that may write does so when it closes, unless another is using them.
func removeEmptyLog(path string) {
	if log, err := os.Stat(path + "-wal"); err != nil || log.Size() > 0 {
		return
	}
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return // the files do no harm
	}
	_ = conn.Exec("PRAGMA schema_version") // it opens the log
	_ = conn.Close()
}
