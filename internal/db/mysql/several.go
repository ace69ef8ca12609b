package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

// With Config.JoinsStatements the server takes several statements in one query. It runs them in turn, and stops at the
// first that fails. Only the semicolons that are written here may separate them:
//
//   - A statement joins others only if its quotes and comments are closed, and it has no semicolon outside them.
//   - The server could see the quotes elsewhere than we do only through a backslash, whose meaning depends on its mode and
//     its character set. So no query has both a backslash and a semicolon that is not ours.
//   - Any other text with a semicolon goes alone, once the server has confirmed that it is one statement.

// sqlFacts is what decides whether some SQL may share a query.
type sqlFacts struct {
	isOpen                     bool // it may reach past its own end, or hold a second statement
	hasBackslash, hasSemicolon bool
	code                       string // all but its quotes and comments, in lower case
}

func factsOf(sql string, syntax sqltext.Syntax) sqlFacts {
	f := sqlFacts{hasBackslash: strings.Contains(sql, `\`), hasSemicolon: strings.Contains(sql, ";")}
	var code strings.Builder
	for span := range syntax.Spans(sql) {
		f.isOpen = f.isOpen || span.Unclosed
		if span.Kind == sqltext.Code {
			code.WriteString(span.Text)
		}
	}
	f.code = strings.ToLower(code.String())
	// An executable comment is code or not by the server's version, and a zero byte ends a line's comment.
	f.isOpen = f.isOpen || f.mentions(";", "/*") || strings.Contains(sql, "\x00")
	return f
}

func (f sqlFacts) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.code, word) })
}

func (f sqlFacts) isOneStatement() bool { return !f.isOpen && (!f.hasBackslash || !f.hasSemicolon) }

func withoutEnd(sql string) string { return strings.TrimRight(sql, "; \t\r\n") }

// checkIsOneStatement gives the error that a server which takes one statement at a time would give for several.
func (s *session) checkIsOneStatement(sql string) error {
	const syntaxError = 1064
	sql = withoutEnd(sql)
	if !s.config.JoinsStatements || !strings.Contains(sql, ";") || factsOf(sql, s.traits.Syntax).isOneStatement() {
		return nil
	}
	statement, err := s.conn.Prepare(sql)
	if err == nil {
		return statement.Close()
	}
	// A statement may be sound though it cannot be prepared.
	server, answered := errors.AsType[*mysql.MySQLError](err)
	if answered && server.Number != syntaxError && len(s.traits.Syntax.Statements(sql)) < 2 {
		return nil
	}
	return err
}

// execText and queryText send any SQL that may hold a user's text.
func (s *session) execText(ctx context.Context, sql string) (driver.Result, error) {
	if err := s.checkIsOneStatement(sql); err != nil {
		return nil, err
	}
	return s.conn.ExecContext(ctx, sql, nil)
}

func (s *session) queryText(ctx context.Context, sql string) (driver.Rows, error) {
	if err := s.checkIsOneStatement(sql); err != nil {
		return nil, err
	}
	return s.conn.QueryContext(ctx, sql, nil)
}

func (s *session) RunEach(ctx context.Context, sql string, args [][]any, reader db.Reader, done func(int64) error) error {
	commands := make([]db.Command, len(args))
	for i, list := range args {
		commands[i] = db.Command{SQL: sql, Args: list, Reader: reader}
	}
	return s.RunSeveral(ctx, commands, done)
}

func (s *session) RunSeveral(ctx context.Context, commands []db.Command, done func(int64) error) error {
	for len(commands) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		sql, n := s.join(commands, done != nil)
		var err error
		if n < 2 {
			n = 1
			err = db.RunInTurn(ctx, s, commands[:n], done)
		} else {
			err = s.stopIfCancelled(ctx, s.runJoined(ctx, sql, commands[:n], done))
		}
		if err != nil {
			return err
		}
		commands = commands[n:]
	}
	return nil
}

// joinedBytes bounds a query of several statements. What follows one that fails has been sent in vain.
const joinedBytes = 64 << 10

// join gives one query for as many of the first commands as can share it. The driver drops the counts of all statements if one
// fails, so where they are wanted, a query for its count follows each that gives no rows.
func (s *session) join(commands []db.Command, counts bool) (sql string, n int) {
	if !s.config.JoinsStatements || len(commands) < 2 {
		return "", 0
	}
	var text strings.Builder
	var all sqlFacts
	for _, command := range commands {
		one := withoutEnd(s.withArguments(command.SQL, command.Args))
		if text.Len()+len(one) > joinedBytes {
			break
		}
		facts := factsOf(one, s.traits.Syntax)
		all.isOpen = facts.isOpen
		all.hasBackslash = all.hasBackslash || facts.hasBackslash
		all.hasSemicolon = all.hasSemicolon || facts.hasSemicolon
		if !all.isOneStatement() || !s.canJoin(command, one, facts) {
			break
		}
		text.WriteString(one)
		text.WriteString("\n;") // the line break ends a comment
		if counts && command.Reader == nil {
			text.WriteString("SELECT ROW_COUNT() LIMIT 1;")
		}
		n++
	}
	return text.String(), n
}

// canJoin reports whether a command gives one result if it has a reader and else none, and needs no other statement around it.
func (s *session) canJoin(command db.Command, sql string, facts sqlFacts) bool {
	isInstant := func(arg any) bool {
		_, is := arg.(db.Instant)
		return is
	}
	if s.zone.fixed == nil && (strings.Contains(sql, instantMark) || slices.ContainsFunc(command.Args, isInstant)) {
		return false
	}
	if facts.mentions("row_count", "found_rows") { // which would tell of our own query
		return false
	}
	verb := s.traits.Syntax.Verb(sql)
	if command.Reader == nil {
		return slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "REPLACE"}, verb) && !facts.mentions("returning")
	}
	_, wantsValues := command.Reader.(db.ValueReader)
	return verb == "SELECT" && !facts.mentions("into") && (!wantsValues || command.SQL == s.losslessQuery)
}

func (s *session) runJoined(ctx context.Context, sql string, commands []db.Command, done func(int64) error) error {
	result, err := s.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		return wrapError(ctx, err)
	}
	rows := result.(resultRows)
	var changed int64
	readCount := db.EachRow(func(row db.Row) (err error) {
		changed, err = strconv.ParseInt(string(row[0]), 10, 64)
		return err
	})
	isFirst := true
	for i := 0; i < len(commands) && err == nil; i++ {
		reader := commands[i].Reader
		if reader == nil && done == nil {
			continue
		} else if reader == nil {
			reader = readCount
		}
		if !isFirst {
			err = wrapError(ctx, rows.NextResultSet())
		}
		isFirst = false
		changed = 0
		if err == nil {
			err = s.read(ctx, rows, reader)
		}
		if err == nil && done != nil {
			err = done(changed)
		}
	}
	return s.finishReading(ctx, rows, err)
}
