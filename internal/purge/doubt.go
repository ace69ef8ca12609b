package purge

import (
	"context"
	"errors"
	"time"

	"gooseneck/internal/base/pause"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// ErrStillInDoubt means that the database cannot tell what became of a commit.
var ErrStillInDoubt = errors.New("the database cannot tell whether the last transaction committed, since its rows have changed; " +
	"look for yourself, and say which with --assume committed or --assume rolled-back")

// resolveTimeout is how long to wait for a session that was cut off to end its transaction.
const resolveTimeout = time.Minute

// askFate asks the server whether the transaction with a token has committed. It returns db.Unknown if the server keeps
// no such record.
func askFate(ctx context.Context, conn *db.Conn, token string) (db.Fate, error) {
	for start := time.Now(); token != ""; {
		fate, err := conn.Fate(ctx, token)
		if fate != db.InProgress || err != nil {
			return fate, err
		}
		if time.Since(start) > resolveTimeout {
			return db.Unknown, errors.New("the last transaction is still open in the server; end that session, and try again")
		}
		if err := pause.Sleep(ctx, pollInterval/5); err != nil {
			return db.Unknown, err
		}
	}
	return db.Unknown, nil
}

// lockingRead runs a read that locks its rows. A transaction that is still committing holds those locks, so the read
// sees its result.
func lockingRead(ctx context.Context, conn *db.Conn, read func() error) error {
	for start := time.Now(); ; {
		err := conn.Begin(ctx, db.ReadWrite)
		if err == nil {
			err = read()
		}
		conn.Rollback(ctx)
		if db.ClassOf(err) != db.Retry || time.Since(start) > resolveTimeout {
			return err
		}
	}
}

// commitInDoubt is a transaction that has an intent in the journal but no outcome, together with all that is needed to
// look for its rows.
type commitInDoubt struct {
	tx       *record.Transaction
	match    db.Match
	keys     *keyList
	archive  *record.Archive
	sections []record.Section
}

// resolve finds out whether the transaction committed. It asks the server first. Failing that, it counts the rows that
// the keys match now: as many as before means a rollback, and as many fewer as the transaction deleted means a commit.
// Others may have changed the table since, so the rows are also compared with the archive. Rows that are still there,
// cell for cell, point to a rollback.
func (d commitInDoubt) resolve(ctx context.Context, conn *db.Conn) (db.Fate, error) {
	tx := d.tx
	if tx.Matched == 0 && tx.Blocks == nil {
		return db.RolledBack, nil // it changed nothing, so it can be done again
	}
	if fate, err := askFate(ctx, conn, tx.Token); fate != db.Unknown || err != nil {
		return fate, err
	}
	if tx.Matched == 0 { // only its triggers changed anything
		return db.Unknown, ErrStillInDoubt
	}
	var now, same, archived int64
	err := lockingRead(ctx, conn, func() (err error) {
		now, same, archived, err = d.lookForRows(ctx, conn)
		return err
	})
	whole := tx.Before == tx.Matched
	compared := archived > 0
	switch {
	case err != nil:
		return db.Unknown, err
	case now == tx.Before && (!compared || same > 0), whole && 2*same > tx.Matched: // a busy table has changed some
		return db.RolledBack, nil
	case now == tx.Before-tx.Matched, compared && same == 0 && now != tx.Before:
		return db.Committed, nil
	}
	return db.Unknown, ErrStillInDoubt
}

// lookForRows returns three counts: the rows that the transaction's keys match now, those among them that equal an
// archived row, and the rows of the target table that the transaction archived.
func (d commitInDoubt) lookForRows(ctx context.Context, conn *db.Conn) (now, same, archived int64, err error) {
	table := d.match.Table
	tx := d.tx
	lines := map[string]int{}
	for _, block := range tx.Blocks {
		if block.Section < 0 || block.Section >= len(d.sections) {
			return 0, 0, 0, record.ErrNoSection
		}
		section := &d.sections[block.Section]
		if section.Table != table.TableName || !section.IsDeleted() || len(section.Columns) != len(table.Columns) {
			continue
		}
		rows, err := d.archive.Read(block, section.Width())
		if err != nil {
			return 0, 0, 0, err
		}
		for _, row := range rows {
			lines[string(db.AppendLine(nil, row[:len(section.Columns)]))]++
			archived++
		}
	}
	rejected := map[int64]bool{}
	for _, rejection := range tx.Rejected {
		rejected[rejection.Row] = true
	}
	var keys []db.Key
	for from, to := tx.From, max(tx.To, tx.From+1); from < to; {
		c, err := d.keys.read(from, to)
		if err != nil {
			return 0, 0, 0, err
		}
		for i, key := range c.keys {
			if !rejected[c.rows[i]] {
				keys = append(keys, key)
			}
		}
		from += len(c.keys)
	}
	// Keys that are not exact can match one row twice, in two statements.
	seenIn := map[string]int{}
	err = conn.InParts(d.match.For(keys), func(part db.Match, first int) error {
		return conn.Select(ctx, part, db.Fetch{Columns: table.Columns, Lock: true, Each: func(_ int, row db.Row) error {
			line := string(db.AppendLine(nil, row))
			if !part.IsExact() && len(keys) > 1 {
				if statement, seen := seenIn[line]; seen && statement != first {
					return nil
				}
				seenIn[line] = first
			}
			now++
			if lines[line] > 0 {
				lines[line]--
				same++
			}
			return nil
		}})
	})
	return now, same, archived, err
}
