package db

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// endTimeout bounds a commit or rollback, which go on when the run is cancelled.
const endTimeout = time.Minute

// Conn is a connection. It is not safe for concurrent use.
type Conn struct {
	Dialect
	Config Config
	cache  *Cache
	depth  int     // of savepoints
	server *Server // nil until it is asked for
	tuning *Tuning // nil until it is tuned
}

// Open connects to a database.
func Open(ctx context.Context, config Config) (*Conn, error) { return (*Cache)(nil).Open(ctx, config) }

// Close ends the connection, and rolls back what it has not committed. It may be called on nil, and twice.
func (c *Conn) Close() error {
	if c == nil || c.Dialect == nil {
		return nil
	}
	session := c.Dialect
	c.Dialect = nil
	if c.cache.put(c.Config, session) {
		return nil
	}
	return session.Close()
}

// Tune prepares the session for a purpose, and so any that replaces it.
func (c *Conn) Tune(ctx context.Context, tuning Tuning) error {
	c.tuning = &tuning
	return c.Dialect.Tune(ctx, tuning)
}

// Reconnect replaces a session that is lost or closed. If it fails, the old one stays.
func (c *Conn) Reconnect(ctx context.Context) error {
	fresh, err := c.Another(ctx)
	if err != nil {
		return err
	}
	if c.Dialect != nil {
		_ = c.Dialect.Close() // it is broken already
	}
	c.Dialect = fresh.Dialect
	return nil
}

// Exec runs a statement, and returns how many rows it changed.
func (c *Conn) Exec(ctx context.Context, sql string, args ...any) (int64, error) {
	return c.Run(ctx, sql, args, nil)
}

// Commit is never cancelled half way, which would leave its outcome unknown. After an error of the class
// InDoubt the transaction may have committed; after any other it has not.
func (c *Conn) Commit(ctx context.Context) error {
	err := c.end(ctx, "COMMIT")
	if class := ClassOf(err); err == nil || class == BadRow || class == Retry || errors.Is(err, ErrRolledBack) {
		return err
	}
	return &Error{Class: InDoubt, Message: "a commit is in doubt: " + err.Error()}
}

// CommitAndBegin commits the open transaction, and begins another that may write.
func (c *Conn) CommitAndBegin(ctx context.Context) error {
	if err := c.Commit(ctx); err != nil {
		return err
	}
	return c.Begin(ctx, ReadWrite)
}

// ErrRolledBack is a server's answer to a commit after a statement has failed.
var ErrRolledBack = errors.New("the transaction had failed, and was rolled back")

// Rollback abandons the open transaction, if there is one. It can fail only when the connection is lost, and then
// the server rolls back by itself.
func (c *Conn) Rollback(ctx context.Context) { _ = c.end(ctx, "ROLLBACK") }

func (c *Conn) end(ctx context.Context, sql string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
	defer cancel()
	_, err := c.Exec(ctx, sql)
	if errors.Is(err, context.DeadlineExceeded) {
		return &Error{Class: Lost, Message: fmt.Sprintf("the database did not answer %s within %s", sql, endTimeout)}
	}
	return err
}

// Texts runs a small query, such as one on the catalogue. NULL is "".
func Texts(ctx context.Context, s Session, sql string, args ...any) ([][]string, error) {
	var rows [][]string
	_, err := s.Run(ctx, sql, args, EachRow(func(row Row) error {
		rows = append(rows, row.Strings())
		return nil
	}))
	return rows, err
}

// RunAll runs statements that take no arguments, and stops at the first error.
func RunAll(ctx context.Context, s Session, statements ...string) error {
	for _, sql := range statements {
		if _, err := s.Run(ctx, sql, nil, nil); err != nil {
			return err
		}
	}
	return nil
}
