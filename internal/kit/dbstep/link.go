package dbstep

import (
	"context"
	"sync"
	"sync/atomic"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	_ "gooseneck/internal/db/all" // the dialects that these steps speak
	"gooseneck/internal/engine"
)

// Link is the part of a step's settings that reaches its database. Embedding it makes the step open and close it.
type Link struct {
	Connection string `setting:"required" role:"connection" doc:"The name of a connection, or a URL."`
	Pool       string `setting:"advanced" doc:"Steps that name the same pool share one connection and one transaction, which is committed when the whole run has ended well."`

	Env    *engine.Env `setting:"-"`
	Conn   *db.Conn    `setting:"-"`
	PoolTx *db.Shared  `setting:"-"` // the pool's transaction; nil unless the step is in a pool

	connLock     sync.Locker // nil unless other steps need the same connection, or the same file
	snapshot     *snapshot   // nil unless the step reads in one
	uncommitted  uncommitted
	missingKey   string    // the statement that FinishTables has yet to run
	serialsGiven []*Target // those whose serial columns FinishTables must advance
}

// Open connects, or joins the step's pool.
func (l *Link) Open(ctx context.Context, env *engine.Env) (err error) {
	l.Env = env
	l.uncommitted.env = env
	config := env.Database(l.Connection)
	if l.Pool != "" && l.MayWrite() {
		return l.joinPool(ctx, config)
	}
	if config.IsFile() && env.RunWrites() {
		l.connLock = &l.database().fileLock
	}
	return l.WithConn(func() error {
		l.Conn, err = env.Connect(ctx, l.Connection)
		return err
	})
}

// JoinStatements is called before Open, by a step that may have a statement for each row. A pool's connection is left as
// its other steps expect it.
func (l *Link) JoinStatements(env *engine.Env) {
	if l.Pool == "" {
		env.MayJoinStatements(l.Connection)
	}
}

func (l *Link) joinPool(ctx context.Context, config db.Config) (err error) {
	l.Env.CommitsAtEnd()
	type pool struct {
		name   string
		config db.Config
	}
	key := pool{l.Pool, config}
	key.config.CreatesFile = false // which only some of its steps may ask for
	l.PoolTx, err = engine.Shared(l.Env, key, func() (*db.Shared, error) {
		conn, err := l.Env.Services.Connections.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		shared, err := db.Share(ctx, conn)
		if err != nil {
			return nil, err
		}
		l.Env.AtEnd(shared.End)
		return shared, nil
	})
	if err != nil {
		return err
	}
	l.Conn = l.PoolTx.Conn
	l.connLock = l.PoolTx
	l.uncommitted.follow(l.PoolTx)
	return nil
}

// Close ends the step's own connection. A pool's or a snapshot's ends with the run.
func (l *Link) Close() error {
	if l.PoolTx != nil || l.snapshot != nil {
		return nil
	}
	return l.Conn.Close()
}

// CountOutput counts rows that were inserted. In a pool they are taken off again if its transaction is not committed.
func (l *Link) CountOutput(rows int64) {
	l.Env.Output.Add(rows)
	l.uncommitted.output += rows
}

// CountUpdated is CountOutput for rows that were updated or deleted.
func (l *Link) CountUpdated(rows int64) {
	l.Env.Updated.Add(rows)
	l.uncommitted.updated += rows
}

// NoteWritten is called after rows are emitted whose transaction is still open. If no step takes them, their count means
// only that they were stored. So it is taken off again if the transaction is rolled back.
func (l *Link) NoteWritten(port *engine.Port, rows int) {
	if !l.Env.HasOutput {
		l.uncommitted.port = port
		l.uncommitted.written += rows
	}
}

// WithConn runs work while no other step uses the connection. The work must not wait for a hop, since the step at its
// other end may need the connection.
func (l *Link) WithConn(work func() error) error {
	defer l.lockConn()()
	return work()
}

func (l *Link) lockConn() (release func()) {
	if l.connLock == nil {
		return func() {}
	}
	l.connLock.Lock()
	return l.connLock.Unlock
}

// MayWrite is false in a preview. The connection is then read-only, so a step that did not ask would fail, and still
// change nothing. A Task need not ask, nor need a step that writes by Send.
func (l *Link) MayWrite() bool { return !l.Env.Preview }

// TakesTurns reports whether other steps need the same connection, or the same SQLite file.
func (l *Link) TakesTurns() bool { return l.connLock != nil && !l.hasSnapshotToItself() }

// NoteQuery records that the step may leave a query open while it waits for a hop.
func (l *Link) NoteQuery() { l.database().queried.Store(true) }

// IsQueried reports whether any step of the run has called NoteQuery for this database.
func (l *Link) IsQueried() bool { return l.database().queried.Load() }

// databaseUse is what the steps of a run that use one database know of each other.
type databaseUse struct {
	fileLock sync.Mutex  // steps queue for an SQLite file here, since its own lock makes them poll and then give up
	creating sync.Mutex  // held while a step makes a table
	queried  atomic.Bool // a query may be left open while its step waits for a hop
}

func (l *Link) database() *databaseUse {
	type key string
	// Resolving an address reads files, so a job that runs a pipeline for each row does it only once.
	type placeOf struct{ config db.Config }
	config := l.Env.Database(l.Connection)
	place, _ := engine.SharedByAll(l.Env, placeOf{config}, func() (string, error) { return config.Place(), nil })
	use, _ := engine.Shared(l.Env, key(place), func() (*databaseUse, error) { return new(databaseUse), nil })
	return use
}

// AddColumn passes each incoming batch on with one more column. It calls ask for that column, as WithConn would.
func (l *Link) AddColumn(ctx context.Context, port *engine.Port, ask func(*batch.Batch) (batch.Column, error)) error {
	for b, err := range port.In.Batches(ctx) {
		if err != nil {
			return err
		}
		var added batch.Column
		err = l.WithConn(func() (err error) {
			added, err = ask(b)
			return err
		})
		if err != nil {
			return err
		}
		if err := port.Emit(ctx, b.Append(added)); err != nil {
			return err
		}
	}
	return nil
}
