package portable

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// Not every database can make a session read-only. So a read-only session here refuses each statement whose verb is
// one that writes, and runs the others in a transaction that it never commits.

var writingVerbs = []string{
	"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "TRUNCATE", "CREATE", "ALTER", "DROP", "RENAME", "COMMENT", "GRANT", "REVOKE",
}

func (s *session) SetReadOnly(context.Context) error {
	s.readOnly = true
	return nil
}

func (s *session) RunSetup(ctx context.Context, statement string) error {
	if !changesOnlyTemporary(db.SplitWords(s.traits.Syntax, statement)) {
		return db.RunAll(ctx, s, statement)
	}
	_, err := s.run(ctx, statement, nil)
	return err
}

// changesOnlyTemporary goes by SQL Server's names for temporary tables, which start with #. That server needs no semicolon
// between statements, so there must be no second verb that writes.
func changesOnlyTemporary(words db.Words) bool {
	for i := 1; i < len(words); i++ {
		word := words.At(i)
		isFunction := word == "REPLACE"
		fillsRealTable := word == "INTO" && !strings.HasPrefix(words.At(i+1), "#")
		if slices.Contains(writingVerbs, word) && !isFunction || fillsRealTable || word == "EXEC" || word == "EXECUTE" {
			return false
		}
	}
	if words.At(0) == "SELECT" && words.Index("INTO") > 0 {
		return true
	}
	target := words.Skip(writingVerbs...).Skip("INTO", "FROM", "TABLE", "IF", "EXISTS").At(0)
	return words.CreatesTemporary() || strings.HasPrefix(target, "#")
}

func (s *session) runReadOnly(ctx context.Context, statement string, reader db.Reader) (int64, error) {
	for _, part := range s.traits.Syntax.Statements(statement) {
		if !s.setsSession(part) && slices.Contains(writingVerbs, s.traits.Syntax.Verb(part)) {
			return 0, db.ErrReadOnly
		}
	}
	if s.tx != nil || s.setsSession(statement) || statement == "ROLLBACK" {
		return s.run(ctx, statement, reader)
	}
	if err := s.Begin(ctx, db.ReadOnly); err != nil {
		return 0, err
	}
	changed, failure := s.run(ctx, statement, reader)
	_, err := s.run(ctx, "ROLLBACK", nil)
	return changed, cmp.Or(failure, err)
}

// setsSession reports whether a statement changes only the session, which a rollback must not undo.
func (s *session) setsSession(statement string) bool {
	verb := s.traits.Syntax.Verb(statement)
	words := strings.Fields(strings.ToUpper(statement))
	return verb == "SET" || verb == "USE" || len(words) > 1 && words[0] == "ALTER" && words[1] == "SESSION"
}
