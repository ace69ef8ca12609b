// Package portable is one plain dialect over database/sql, which sends only what nearly any database understands.
// A Flavour holds the little that differs. Its cells are the canonical text of their column's Kind.
package portable

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"

	"gooseneck/internal/db"
)

type session struct {
	db.Defaults
	flavour  *Flavour
	readOnly bool
	config   db.Config
	traits   db.Traits
	pool     *sql.DB
	conn     *sql.Conn
	tx       *sql.Tx
}

// Open starts a session.
func (f *Flavour) Open(ctx context.Context, connector driver.Connector, config db.Config) (db.Dialect, error) {
	s := &session{flavour: f, config: config, traits: f.Traits, pool: sql.OpenDB(connector)}
	s.Self = s
	s.traits.Marker = func(int) string { return "?" }
	s.traits.MaxKeys, s.traits.MaxTuples = 1000, 200 // Oracle takes no longer a list
	var err error
	if s.conn, err = s.pool.Conn(ctx); err != nil {
		return nil, errors.Join(s.wrapError(ctx, err), s.pool.Close())
	}
	var rows [][]string
	if err = db.RunAll(ctx, s, f.Setup...); err == nil {
		rows, err = db.Texts(ctx, s, f.Database)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.traits.Database = rows[0][0]
	return s, nil
}

func (s *session) Traits() db.Traits { return s.traits }

// Run writes the arguments into the statement, so that no driver's ideas of types come into it.
func (s *session) Run(ctx context.Context, statement string, args []any, reader db.Reader) (int64, error) {
	if len(args) > 0 {
		statement, _ = s.traits.Syntax.ReplaceMarkers(statement, func(i int) string { return s.argument(args[i]) })
	}
	if s.readOnly {
		return s.runReadOnly(ctx, statement, reader)
	}
	return s.run(ctx, statement, reader)
}

func (s *session) run(ctx context.Context, statement string, reader db.Reader) (int64, error) {
	var runner interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	} = s.conn
	// The drivers must be told of a transaction's end, or they would not go back to committing each statement.
	switch tx := s.tx; {
	case tx == nil:
	case statement == "COMMIT":
		s.tx = nil
		return 0, s.wrapError(ctx, tx.Commit())
	case statement == "ROLLBACK":
		s.tx = nil
		return 0, s.wrapError(ctx, tx.Rollback())
	default:
		runner = tx
	}
	if reader == nil {
		result, err := runner.ExecContext(ctx, statement)
		if err != nil {
			return 0, s.wrapError(ctx, err)
		}
		changed, _ := result.RowsAffected() // a statement that has no count changed no row
		return changed, nil
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	rows, err := runner.QueryContext(reading, statement)
	if err != nil {
		return 0, s.wrapError(ctx, err)
	}
	if err = s.read(rows, reader); errors.Is(err, db.ErrAbandon) {
		stop()
	}
	return 0, cmp.Or(err, s.wrapError(ctx, cmp.Or(rows.Close(), rows.Err())))
}

func (s *session) read(rows *sql.Rows, reader db.Reader) error {
	types, err := rows.ColumnTypes()
	if err != nil || len(types) == 0 {
		return nil // Close tells the error
	}
	if err := reader.Columns(func() []db.ResultColumn { return s.resultColumns(types) }); err != nil {
		return err
	}
	values := make([]any, len(types))
	places := make([]any, len(types))
	kinds := make([]db.Kind, len(types))
	row := make(db.Row, len(types))
	buffers := make([][]byte, len(types))
	for i, t := range types {
		places[i] = &values[i]
		kinds[i] = s.flavour.kindOf(t.DatabaseTypeName())
		buffers[i] = []byte{}
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		for i, v := range values {
			row[i] = nil
			if v == nil {
				continue
			} else if s.flavour.Value != nil {
				v = s.flavour.Value(kinds[i], v)
			}
			buffers[i] = appendCell(buffers[i][:0], kinds[i], v)
			row[i] = buffers[i]
		}
		if err := reader.Row(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) Shape(ctx context.Context, query string, markers int) ([]db.ResultColumn, error) {
	var shape db.ShapeReader
	if s.flavour.Describing[0] == "" {
		for _, statement := range s.traits.Syntax.Statements(query) { // which takes off a semicolon
			query = statement
		}
		_, err := s.Run(ctx, "SELECT * FROM ("+query+"\n) shape WHERE 1 = 0", make([]any, markers), &shape)
		return shape, err
	}
	if err := db.RunAll(ctx, s, s.flavour.Describing[0]); err != nil {
		return nil, err
	}
	_, err := s.Run(ctx, query, make([]any, markers), &shape)
	return shape, cmp.Or(err, db.RunAll(ctx, s, s.flavour.Describing[1]))
}

// Close rolls back first, since Oracle commits when a session ends in good order. What fails here is gone already.
func (s *session) Close() error {
	if s.tx != nil {
		_ = s.tx.Rollback()
	}
	_ = s.conn.Close()
	_ = s.pool.Close()
	return nil
}

func (s *session) wrapError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if known := s.flavour.Classify(err); known != nil {
		return known
	}
	_, isNetwork := errors.AsType[net.Error](err)
	for _, lost := range []error{driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF} {
		isNetwork = isNetwork || errors.Is(err, lost)
	}
	if isNetwork {
		return &db.Error{Class: db.Lost, Message: fmt.Sprint("the connection was lost: ", err)}
	}
	return err
}

// Begin is never cancelled with its context, since database/sql would then roll back behind the caller's back.
func (s *session) Begin(ctx context.Context, mode db.Mode) (err error) {
	readOnly := mode == db.ReadOnly || s.readOnly
	s.tx, err = s.conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: readOnly && s.flavour.ReadOnly})
	return s.wrapError(ctx, err)
}

func (s *session) Tune(ctx context.Context, tuning db.Tuning) error {
	if tuning.LockWait > 0 && s.flavour.LockWait != nil {
		if err := db.RunAll(ctx, s, s.flavour.LockWait(tuning.LockWait)); err != nil {
			return err
		}
	}
	return db.RunAll(ctx, s, s.flavour.Writing...)
}

func (s *session) CheckDeferred(ctx context.Context) error {
	if s.flavour.Deferred == "" {
		return nil
	}
	return db.RunAll(ctx, s, s.flavour.Deferred)
}
