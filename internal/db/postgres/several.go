package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

// mostTogether is how many commands go in one round trip.
const mostTogether = 1000

// RunSeveral relies on the server, which skips the rest of a pipeline after an error.
func (s *session) RunSeveral(ctx context.Context, commands []db.Command, done func(int64) error) error {
	for len(commands) > 0 {
		n, err := s.countTogether(commands), error(nil)
		if n < 2 {
			n = 1
			err = db.RunInTurn(ctx, s, commands[:n], done)
		} else {
			err = s.runTogether(ctx, commands[:n], done)
		}
		if err != nil {
			return err
		}
		commands = commands[n:]
	}
	return nil
}

// countTogether returns how many of the first commands can neither begin nor end a transaction, nor refuse to be in one.
func (s *session) countTogether(commands []db.Command) (n int) {
	if s.lacksSettings() {
		return 0
	}
	verbs := []string{"INSERT", "UPDATE", "DELETE", "MERGE", "SELECT", "WITH"}
	if s.conn.TxStatus() == 'T' {
		verbs = append(verbs, "SAVEPOINT", "RELEASE")
	}
	syntax := s.Traits().Syntax
	for n < min(mostTogether, len(commands)) && slices.Contains(verbs, syntax.Verb(commands[n].SQL)) {
		n++
	}
	return n
}

// runTogether gives each command a transaction of its own if none is open, since a pipeline would make one for them all.
func (s *session) runTogether(ctx context.Context, commands []db.Command, done func(int64) error) error {
	commitsEach := s.conn.TxStatus() == 'I'
	var runs pgconn.Batch
	for _, command := range commands {
		if commitsEach {
			runs.ExecParams("BEGIN", nil, nil, nil, nil)
		}
		texts, types := arguments(command.Args)
		runs.ExecParams(command.SQL, texts, types, nil, nil)
		if commitsEach {
			runs.ExecParams("COMMIT", nil, nil, nil, nil)
		}
	}
	results := s.conn.ExecBatch(ctx, &runs)
	var failure error
	next := func(reader db.Reader) (changed int64, ok bool) {
		if !results.NextResult() {
			return 0, false
		}
		failure = s.read(results.ResultReader(), reader)
		tag, err := results.ResultReader().Close() // closing the results gives its error too
		return tag.RowsAffected(), err == nil && failure == nil
	}
	passControl := func() (ok bool) {
		if commitsEach {
			_, ok = next(nil)
		}
		return ok || !commitsEach
	}
	for i := 0; i < len(commands) && failure == nil && passControl(); i++ {
		changed, ok := next(commands[i].Reader)
		if !ok || !passControl() {
			break
		}
		if done != nil {
			failure = done(changed)
		}
	}
	err := s.wrapError(ctx, results.Close())
	if commitsEach && s.conn.TxStatus() == 'E' {
		_ = s.execSimple(ctx, "ROLLBACK") // it fails only if the connection is gone
	}
	return cmp.Or(failure, err)
}
