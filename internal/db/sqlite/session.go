// Package sqlite is the dialect of SQLite, which is built in. Its cells say their own type; see spelling.go.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

var syntax = sqltext.Syntax{Backticks: true, Brackets: true}

func init() {
	db.Register(db.Product{Schemes: []string{"sqlite", "sqlite3"}, Syntax: syntax, IsFile: true, Parse: parse})
}

// defaultWait is how long a statement waits for another connection's lock.
const defaultWait = 30 * time.Second

type session struct {
	conn    *sqlite3.Conn
	config  db.Config
	traits  db.Traits
	enforce bool // foreign keys

	listeners []func(*sqlite3.PreUpdateData) // see audit.go
}

func parse(a db.Address) (db.Connector, error) {
	enforce := !a.Config.IgnoreForeignKeys
	if given := strings.ToLower(a.Take("foreign_keys")); given != "" {
		enforce = given == "on" || given == "true" || given == "1"
	}
	flags := sqlite3.OPEN_READWRITE
	switch mode := a.Take("mode"); mode {
	case "", "rw":
	case "ro":
		flags = sqlite3.OPEN_READONLY
	case "rwc":
		flags |= sqlite3.OPEN_CREATE
	default:
		return nil, fmt.Errorf("mode %q is none of ro, rw and rwc", mode)
	}
	a.Take("busy_timeout", "cache_size", "shared_cache")
	return func(ctx context.Context) (db.Dialect, error) {
		if _, err := os.Stat(a.Path); err != nil && flags&sqlite3.OPEN_CREATE == 0 && a.Path != ":memory:" {
			return nil, errors.New("there is no such file; check the path, or end the URL in ?mode=rwc to create it")
		}
		conn, err := sqlite3.OpenFlags(a.Path, flags)
		if err != nil {
			return nil, wrapError(ctx, err)
		}
		s := &session{conn: conn, config: a.Config, enforce: enforce}
		if err := s.start(ctx, a.Path); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return s, nil
	}, a.RefuseRest()
}

func (s *session) start(ctx context.Context, path string) error {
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
	if err := s.execute(ctx, fmt.Sprintf("PRAGMA foreign_keys = %t", s.enforce)); err != nil {
		return err
	}
	rows, err := s.texts(ctx, "SELECT sqlite_version(), (SELECT 1 FROM sqlite_schema LIMIT 1)")
	if err != nil {
		return err
	}
	s.traits = db.Traits{
		Server: "SQLite " + rows[0][0], Database: filepath.Base(path), Syntax: syntax, Quote: `"`,
		Marker: func(int) string { return "?" }, Returning: true, MaxKeys: 10_000, MaxTuples: 10_000, ReturnKey: " RETURNING {}",
		Savepoints: db.StandardSavepoints, ValuesRow: "(", KeyFilter: "({} OR 0)", Counting: db.CountsByTable, ReadsForeignKeys: true,
	}
	return nil
}

func (s *session) Traits() db.Traits { return s.traits }

func (s *session) execute(ctx context.Context, sql string) error {
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	return wrapError(ctx, s.conn.Exec(sql))
}

func (s *session) prepare(ctx context.Context, sql string, use func(*sqlite3.Stmt) error) error {
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	statement, tail, err := s.conn.Prepare(sql)
	if err != nil {
		return wrapError(ctx, err)
	} else if statement == nil {
		return errors.New("the SQL holds no statement")
	}
	defer statement.Close() // it repeats the error of the last step
	if len(syntax.Statements(tail)) > 0 {
		return errors.New("the SQL holds more than one statement")
	}
	return use(statement)
}

func (s *session) Run(ctx context.Context, sql string, args []any, reader db.Reader) (changed int64, err error) {
	err = s.Pipeline(ctx, sql, [][]any{args}, reader, func(n int64) error {
		changed = n
		return nil
	})
	return changed, err
}

func (s *session) Pipeline(ctx context.Context, sql string, args [][]any, reader db.Reader, done func(changed int64) error) error {
	return s.prepare(ctx, sql, func(statement *sqlite3.Stmt) error {
		for _, list := range args {
			changed, err := s.run(ctx, statement, list, reader)
			if err == nil {
				err = done(changed)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *session) run(ctx context.Context, statement *sqlite3.Stmt, args []any, reader db.Reader) (changed int64, err error) {
	for i, arg := range args {
		if err := s.bind(statement, i+1, arg); err != nil {
			return 0, wrapError(ctx, err)
		}
	}
	before := s.conn.TotalChanges()
	if reader == nil || statement.ColumnCount() == 0 {
		err = wrapError(ctx, statement.Exec())
	} else if err = s.read(ctx, statement, reader); err == nil {
		err = wrapError(ctx, statement.Reset())
	}
	if err != nil || s.conn.TotalChanges() == before {
		return 0, err
	}
	return s.conn.Changes(), nil
}

func (s *session) read(ctx context.Context, statement *sqlite3.Stmt, reader db.Reader) error {
	more := statement.Step()
	if statement.Err() != nil {
		return wrapError(ctx, statement.Err())
	}
	var ahead []db.Row
	describe := func() []db.ResultColumn {
		columns := s.resultColumns(statement, more)
		if _, wantsValues := reader.(db.ValueReader); wantsValues && !s.config.LocalTimes {
			ahead, more = readAhead(statement, more)
			for i := range columns {
				found := classesIn(ahead, i)
				if found == 0 && more && columns[i].Type == value.String && statement.ColumnOriginName(i) != "" {
					found = texts // so that a table's later numbers and blobs do not pass for text
				}
				fitToClasses(&columns[i], statement.ColumnDeclType(i), found)
			}
		}
		return columns
	}
	if err := reader.Columns(describe); err != nil {
		return err
	}
	for _, row := range ahead {
		if err := reader.Row(row); err != nil {
			return err
		}
	}
	row := make(db.Row, statement.ColumnCount())
	buffers := make([][]byte, statement.ColumnCount())
	for ; more; more = statement.Step() {
		for i := range row {
			if row[i] = readCell(buffers[i][:0], statement, i); row[i] != nil {
				buffers[i] = row[i]
			}
		}
		if err := reader.Row(row); err != nil {
			return err
		}
	}
	return wrapError(ctx, statement.Err())
}

func (s *session) bind(statement *sqlite3.Stmt, position int, arg any) error {
	switch v := arg.(type) {
	case string:
		return statement.BindText(position, v)
	case int64:
		return statement.BindInt64(position, v)
	case float64:
		return statement.BindFloat(position, v)
	case bool:
		return statement.BindBool(position, v)
	case []byte:
		return statement.BindBlob(position, append([]byte{}, v...))
	case db.Decimal:
		return statement.BindText(position, string(v))
	case db.Instant:
		return statement.BindText(position, v.UTC().Format(db.WallClock+"-07:00"))
	case time.Time:
		if s.config.LocalTimes { // as JDBC stores them
			return statement.BindInt64(position, v.UnixMilli())
		}
		return statement.BindText(position, v.Format(db.WallClock))
	}
	return statement.BindNull(position)
}

func (s *session) Shape(ctx context.Context, sql string, _ int) (columns []db.ResultColumn, err error) {
	err = s.prepare(ctx, sql, func(statement *sqlite3.Stmt) error {
		columns = s.resultColumns(statement, false)
		return nil
	})
	return columns, err
}

// resultColumns goes by declared types, and for an expression by its value in the first row.
func (s *session) resultColumns(statement *sqlite3.Stmt, hasRow bool) []db.ResultColumn {
	columns := make([]db.ResultColumn, statement.ColumnCount())
	for i := range columns {
		c := &columns[i]
		declared := statement.ColumnDeclType(i)
		c.Field = value.NewField(statement.ColumnName(i), value.String)
		c.Plain = plain
		kind := kindOf(declared)
		if declared == "" && hasRow {
			kind = kindOf(statement.ColumnType(i).String())
		}
		switch {
		case kind == db.KindInteger:
			c.Type = value.Integer
		case kind == db.KindFloat, kind == db.KindDecimal && s.config.ApproximateDecimals:
			c.Type = value.Number
		case kind == db.KindDecimal:
			c.Type = value.BigNumber
		case kind == db.KindBoolean:
			c.Type = value.Boolean
		case kind == db.KindBinary && !s.config.LocalTimes:
			c.Type = value.Binary
		case isTime(declared) && s.config.LocalTimes:
			c.Field = s.config.TimeField(c.Name, db.KindDate)
			c.Plain = plainTime
		}
	}
	return columns
}

// Reset declines: opening a file again is as quick as clearing a session.
func (*session) Reset(context.Context) bool { return false }

func (s *session) Close() error { return s.conn.Close() }

func wrapError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	e := &db.Error{Message: strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, sqlite3.CONSTRAINT), errors.Is(err, sqlite3.MISMATCH):
		e.Class = db.BadRow
		e.Message = strings.TrimPrefix(e.Message, "constraint failed: ")
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		e.Class = db.Retry
	default:
		e.General = !errors.Is(err, sqlite3.ERROR) && !errors.Is(err, sqlite3.TOOBIG)
	}
	return e
}

func (s *session) Begin(ctx context.Context, mode db.Mode) error {
	if mode == db.ReadOnly {
		return s.execute(ctx, "PRAGMA query_only = true; BEGIN")
	}
	return s.execute(ctx, "PRAGMA query_only = false; BEGIN IMMEDIATE")
}

func (s *session) Tune(ctx context.Context, tuning db.Tuning) error {
	// A transaction that fits the cache writes each page once. A pipeline's step must leave room for its rows.
	cache := "PRAGMA cache_size = -32768"
	if tuning.LockWait == 0 {
		cache = "PRAGMA cache_size = -16384"
	}
	return cmp.Or(s.conn.BusyTimeout(cmp.Or(tuning.LockWait, defaultWait)), s.execute(ctx, cache))
}

func (s *session) CheckDeferred(context.Context) error {
	violated, _, err := s.conn.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if violated != 0 {
		return &db.Error{Class: db.BadRow, Message: "FOREIGN KEY constraint failed"}
	}
	return err
}

func (*session) Token(context.Context) (string, error) { return "", nil }

func (*session) Fate(context.Context, string) (db.Fate, error) { return db.Unknown, nil }
