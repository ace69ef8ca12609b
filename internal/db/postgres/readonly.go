package postgres

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/db"
)

// SQL can switch a session's read-only setting off, but no routine can commit a transaction that the client has begun.
// So each statement runs in such a transaction, and only those of the setup are committed, once they have been checked.

func (s *session) SetReadOnly(ctx context.Context) error {
	s.readOnly = true
	if s.pooled {
		return nil
	}
	return s.execSimple(ctx, "SET default_transaction_read_only = on")
}

func (s *session) Confine(ctx context.Context, sql string, run func() error) error {
	switch verb := s.Traits().Syntax.Verb(sql); {
	case verb == "COPY", verb == "" && db.SplitWords(s.Traits().Syntax, sql).At(0) == "COPY": // it may write a file on the server
		return db.ErrReadOnly
	case verb == "SET", verb == "RESET", s.conn.TxStatus() != 'I':
		return run()
	}
	if err := s.Begin(ctx, db.ReadOnly); err != nil {
		return err
	}
	err := run()
	return cmp.Or(err, s.rollBack(ctx))
}

func (s *session) rollBack(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return s.execSimple(ctx, "ROLLBACK")
}

// RunSetup first tries a read-only transaction, which may change the rows of temporary tables but not their definitions.
func (s *session) RunSetup(ctx context.Context, sql string) error {
	words := db.SplitWords(s.Traits().Syntax, sql)
	switch verb := words.At(0); {
	case verb == "COPY", words.Index("SET", "LOCAL") == 0: // the second would end with its own transaction
		return db.ErrReadOnly
	case verb == "SET", verb == "RESET":
		return db.RunAll(ctx, s, sql)
	case definesTemporaryRoutine(words): // which runs nothing
		return s.commitIf(ctx, "BEGIN READ WRITE", func() error { return db.RunAll(ctx, s, sql) })
	}
	checked := func() error { return s.runAndCheck(ctx, sql) }
	refusal := s.commitIf(ctx, "BEGIN READ ONLY", checked)
	if !db.IsRefusedWrite(refusal) {
		return refusal
	}
	mayBe, err := s.mayBeTemporary(ctx, words, refusal)
	if err != nil || !mayBe {
		return cmp.Or(err, refusal)
	}
	return s.commitIf(ctx, "BEGIN READ WRITE", checked)
}

func definesTemporaryRoutine(words db.Words) bool {
	rest := words.Skip("CREATE", "OR", "REPLACE")
	isRoutine := rest.At(0) == "FUNCTION" || rest.At(0) == "PROCEDURE"
	return words.At(0) == "CREATE" && isRoutine && strings.HasPrefix(rest.At(1), "PG_TEMP.")
}

// mayBeTemporary keeps a statement that plainly changes a real table from being tried, since it would lock that table.
func (s *session) mayBeTemporary(ctx context.Context, words db.Words, refusal error) (bool, error) {
	targets := words.Targets()
	for _, name := range targets {
		found, err := db.Texts(ctx, s, "SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relpersistence <> 't'", name)
		if err != nil || len(found) > 0 {
			return false, err
		}
	}
	if targets != nil || words.CreatesTemporary() {
		return true, nil
	}
	if words.At(0) == "CREATE" {
		return strings.HasPrefix(words.Skip("CREATE", "TABLE", "VIEW", "SEQUENCE", "IF", "NOT", "EXISTS").At(0), "PG_TEMP."), nil
	}
	if into := words.Index("INTO"); into > 0 && words.At(into-1) != "INSERT" && words.At(into-1) != "MERGE" {
		target := words[into+1:].Skip("LOCAL", "GLOBAL").At(0)
		return target == "TEMP" || target == "TEMPORARY" || strings.HasPrefix(target, "PG_TEMP."), nil
	}
	// Inside a routine, all that is known is the command which the server has refused. Its name is never translated.
	isRefused := func(command string) bool { return strings.Contains(refusal.Error(), command) }
	return slices.ContainsFunc([]string{"CREATE TABLE", "CREATE VIEW", "SELECT INTO", "DROP TABLE"}, isRefused), nil
}

// otherCatalogueChanges counts the changes to the catalogues in which a temporary table or view has no rows.
const otherCatalogueChanges = `(SELECT sum(pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
		+ pg_stat_get_xact_tuples_deleted(oid))
	FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND relname NOT IN ('pg_class', 'pg_attribute',
		'pg_attrdef', 'pg_type', 'pg_depend', 'pg_shdepend', 'pg_index', 'pg_constraint', 'pg_statistic', 'pg_rewrite', 'pg_sequence',
		'pg_trigger', 'pg_namespace', 'pg_description', 'pg_inherits', 'pg_partitioned_table'))`

const realObjectsSQL = "SELECT array_agg(oid), " + otherCatalogueChanges + " FROM pg_class WHERE relpersistence <> 't'"

// changedRealObjectsSQL takes the row of realObjectsSQL from before a statement. Whatever changes, creates or drops a table
// holds a lock on it until the transaction ends, except for GRANT, which shows in the table's row of pg_class.
const changedRealObjectsSQL = `SELECT EXISTS (SELECT FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
		WHERE l.pid = pg_backend_pid() AND l.mode NOT IN ('AccessShareLock', 'RowShareLock', 'SIReadLock') AND l.relation >= 16384
			AND (c.relpersistence <> 't' OR l.relation = ANY ($1::oid[])))
	OR EXISTS (SELECT FROM pg_class WHERE relpersistence <> 't' AND xmin::text = (txid_current_if_assigned() % 4294967296)::text)
	OR ` + otherCatalogueChanges + ` <> $2::numeric`

// commitIf does work in a transaction, which it commits only if the work succeeds.
func (s *session) commitIf(ctx context.Context, begin string, work func() error) error {
	if err := s.execSimple(ctx, begin); err != nil {
		return err
	}
	s.begun = true
	if err := work(); err != nil {
		return cmp.Or(s.rollBack(ctx), err)
	}
	return s.execSimple(ctx, "COMMIT")
}

// runAndCheck runs a statement, and fails if the server then shows a change to anything that is not temporary.
func (s *session) runAndCheck(ctx context.Context, sql string) error {
	before, err := db.Texts(ctx, s, realObjectsSQL)
	if err != nil {
		return err
	}
	if err := db.RunAll(ctx, s, sql); err != nil {
		return err
	}
	if err := s.CheckDeferred(ctx); err != nil { // or a deferred trigger would run after the check
		return err
	}
	changed, err := db.Texts(ctx, s, changedRealObjectsSQL, before[0][0], before[0][1])
	if err == nil && changed[0][0] != "f" {
		return db.ErrReadOnly
	}
	return err
}
