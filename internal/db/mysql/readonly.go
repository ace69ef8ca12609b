package mysql

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/db"
)

// plainVerbs start the statements that can run neither a procedure nor dynamic SQL.
var plainVerbs = []string{"SELECT", "WITH", "SHOW", "EXPLAIN", "USE", "SET", "SAVEPOINT", "RELEASE", "ROLLBACK"}

// administrativeVerbs start the statements that change the server, and that a read-only session does not refuse.
var administrativeVerbs = []string{"FLUSH", "KILL", "PURGE", "RESET", "STOP", "CHANGE", "SHUTDOWN", "RESTART", "CLONE"}

var setsServer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(GLOBAL|PERSIST|PERSIST_ONLY|PASSWORD|@@(GLOBAL|PERSIST|PERSIST_ONLY)\..*)$`)
})

// notInXA is the server's error for a statement that would end an XA transaction, as DDL and COMMIT would.
const notInXA = 1399

var errEndsTransaction = &db.Error{
	Message: "the statement would change the database, or end its read-only transaction", General: true, WriteRefused: true,
}

const readOnlySQL = "SET SESSION TRANSACTION READ ONLY"

func (s *session) SetReadOnly(ctx context.Context) error {
	return s.execute(ctx, readOnlySQL)
}

// Confine uses an XA transaction, because that is the only kind which a procedure cannot end in order to begin one that writes.
func (s *session) Confine(ctx context.Context, sql string, run func() error) error {
	if s.changesServer(sql) {
		return db.ErrReadOnly
	}
	verb := s.traits.Syntax.Verb(sql)
	holdsStatement := verb == "SET" && db.SplitWords(s.traits.Syntax, sql).Index("STATEMENT") > 0
	if slices.Contains(plainVerbs, verb) && !holdsStatement {
		return run()
	}
	if err := s.execute(ctx, "COMMIT", readOnlySQL); err != nil {
		return err
	}
	name := "'gooseneck " + s.canceller.session + "'"
	end := []string{"XA END " + name, "XA COMMIT " + name + " ONE PHASE", readOnlySQL}
	_ = s.execute(ctx, "SET xa_detach_on_prepare = OFF")     // only a server that has this setting needs it, to allow temporary tables
	if err := s.execute(ctx, "XA START "+name); err != nil { // Galera has no XA
		end = []string{"COMMIT", readOnlySQL}
		if err := s.Begin(ctx, db.ReadOnly); err != nil {
			return err
		}
	}
	failure := run()
	if e, ok := errors.AsType[*db.Error](failure); ok && e.Number == notInXA {
		failure = errEndsTransaction
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err := s.execute(ctx, end...)
	return cmp.Or(failure, err)
}

// changesServer reports whether a statement writes a file on the server, or changes the server's own state.
func (s *session) changesServer(sql string) bool {
	verb := s.traits.Syntax.Verb(sql)
	if slices.Contains(administrativeVerbs, verb) {
		return true
	}
	upper := strings.ToUpper(sql)
	if verb != "SET" && !strings.Contains(upper, "OUTFILE") && !strings.Contains(upper, "DUMPFILE") {
		return false
	}
	words := db.SplitWords(s.traits.Syntax, sql)
	depth := 0
	for i := range words {
		depth += map[string]int{"(": 1, ")": -1}[words.At(i)]
		startsAssignment := verb == "SET" && (i == 0 || depth == 0 && words.At(i) == ",")
		if startsAssignment && setsServer().MatchString(words.At(i+1)) {
			return true
		}
	}
	isDynamic := verb == "PREPARE" || verb == "EXECUTE" // the statement is then inside a string
	return isDynamic && strings.Contains(upper, "INTO") || words.Index("INTO", "OUTFILE") >= 0 || words.Index("INTO", "DUMPFILE") >= 0
}

// RunSetup allows writes only for a statement that defines temporary tables. A read-only session may change their rows.
func (s *session) RunSetup(ctx context.Context, sql string) error {
	words := db.SplitWords(s.traits.Syntax, sql)
	switch {
	case s.changesServer(sql):
		return db.ErrReadOnly
	case words.CreatesTemporary():
		if err := s.checkOnlyReads(ctx, sql); err != nil {
			return err
		}
	case words.Index("DROP", "TEMPORARY") == 0, s.areTemporary(ctx, words.Targets()):
	default:
		return s.Confine(ctx, sql, func() error { return s.execute(ctx, sql) })
	}
	err := s.execute(ctx, "COMMIT", "SET SESSION TRANSACTION READ WRITE", sql, "COMMIT")
	return cmp.Or(s.SetReadOnly(ctx), err)
}

// checkOnlyReads prepares a CREATE TEMPORARY in the read-only session. The server then opens each table that its functions
// and views could write to, and refuses if there is one.
func (s *session) checkOnlyReads(ctx context.Context, sql string) error {
	return s.execute(ctx, "PREPARE gooseneck_check FROM "+s.traits.Syntax.Quote(sql), "DEALLOCATE PREPARE gooseneck_check")
}

func (s *session) areTemporary(ctx context.Context, tables []string) bool {
	for _, table := range tables {
		rows, err := db.Texts(ctx, s, "SHOW CREATE TABLE "+table)
		if err != nil || !strings.HasPrefix(rows[0][1], "CREATE TEMPORARY") {
			return false
		}
	}
	return tables != nil
}
