package sqlite

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/db"
)

// A read-only session opens each file with mode=ro. The flag OPEN_READONLY would also cover the databases in memory that it attaches.

// reopenForReading replaces a connection that has done nothing but find out whether the file can be written.
func (s *session) reopenForReading(path string) (err error) {
	s.writable = !s.isReadOnly("main")
	if err := s.conn.Close(); err != nil {
		return err
	}
	s.conn, err = sqlite3.OpenFlags(readOnlyName(path), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	return err
}

// isReadOnly reports whether a real run would be unable to write to a schema's file.
func (s *session) isReadOnly(schema string) bool {
	readOnly, _ := s.conn.ReadOnly(schema)
	return readOnly && !s.writable
}

// SetReadOnly has nothing to do. The file has been opened only for reading, and that still allows temporary tables.
func (*session) SetReadOnly(context.Context) error { return nil }

var uriEscapes = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")

// readOnlyName gives the URI that opens a file only for reading. A database that has no file keeps its name.
func readOnlyName(path string) string {
	if path == inMemory || path == "" {
		return path
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return "file:///" + uriEscapes.Replace(strings.TrimPrefix(filepath.ToSlash(path), "/")) + "?mode=ro"
}

// readOnlyStatement refuses or rewrites the two statements that open another file.
func (s *session) readOnlyStatement(ctx context.Context, sql string) (string, error) {
	if verb := syntax.Verb(sql); verb != "" && verb != "VACUUM" && verb != "ATTACH" {
		return sql, nil
	}
	words := db.SplitWords(syntax, sql)
	if words.At(0) == "VACUUM" { // with INTO it would write another file
		return "", db.ErrReadOnly
	} else if words.At(0) != "ATTACH" {
		return sql, nil
	}
	words = words.Skip("ATTACH", "DATABASE")
	as := len(words) - 1
	for as > 0 && words.At(as) != "AS" {
		as--
	}
	if as <= 0 {
		return "", db.ErrReadOnly
	}
	expression := sql[words[0].Offset:words[as].Offset]
	if as == 1 && expression[0] == '"' { // ATTACH takes a name for a string, and SELECT does not
		expression = syntax.Quote(strings.Trim(words[0].Text, `"`))
	}
	var path string
	err := s.prepare(ctx, "SELECT "+expression, func(statement *sqlite3.Stmt) error {
		if statement.Step() {
			path = statement.ColumnText(0)
		}
		return wrapError(ctx, statement.Err())
	})
	return "ATTACH " + syntax.Quote(readOnlyName(path)) + " " + sql[words[as].Offset:], err
}
