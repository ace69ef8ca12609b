package sqlite

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Any column can hold any type, so a cell's first byte tells which: a digit or minus for a number, one of these
// marks, or anything else for text.
const (
	textMark = '\'' // text that would otherwise be mistaken
	blobMark = 0
	// anyMark is for keys only. It starts a list of literals, split by NUL, any of which is the key.
	anyMark = 1
)

func isNumber(first byte) bool { return first == '-' || first-'0' <= 9 }

func needsMark(first byte) bool { return isNumber(first) || first == textMark || first <= anyMark }

// columns is a row that SQLite holds: a statement's, or one that is about to change.
type columns interface {
	ColumnType(i int) sqlite3.Datatype
	ColumnInt64(i int) int64
	ColumnFloat(i int) float64
	ColumnRawBlob(i int) []byte
	ColumnRawText(i int) []byte
}

func readCell(dst []byte, statement columns, i int) []byte {
	switch statement.ColumnType(i) {
	case sqlite3.INTEGER:
		return strconv.AppendInt(dst, statement.ColumnInt64(i), 10)
	case sqlite3.FLOAT:
		return appendFloat(dst, statement.ColumnFloat(i))
	case sqlite3.BLOB:
		return append(append(dst, blobMark), statement.ColumnRawBlob(i)...)
	case sqlite3.TEXT:
		text := statement.ColumnRawText(i)
		if len(text) == 0 {
			return []byte{}
		}
		if needsMark(text[0]) {
			dst = append(dst, textMark)
		}
		return append(dst, text...)
	}
	return nil
}

func appendFloat(dst []byte, v float64) []byte {
	switch {
	case math.IsInf(v, 1):
		return append(dst, "9e999"...)
	case math.IsInf(v, -1):
		return append(dst, "-9e999"...)
	default:
		return withPoint(strconv.AppendFloat(dst, v, 'g', -1, 64), len(dst))
	}
}

// withPoint keeps the real that ends dst from looking like an integer.
func withPoint(dst []byte, start int) []byte {
	if isWhole(dst[start:]) {
		return append(dst, ".0"...)
	}
	return dst
}

func isWhole(number []byte) bool {
	for _, c := range number {
		if !isNumber(c) {
			return false
		}
	}
	return true
}

func bindCell(statement *sqlite3.Stmt, position int, cell []byte) error {
	switch {
	case cell == nil:
		return statement.BindNull(position)
	case len(cell) > 0 && cell[0] == blobMark && len(cell) == 1:
		return statement.BindZeroBlob(position, 0)
	case len(cell) > 0 && cell[0] == blobMark:
		return statement.BindBlob(position, cell[1:])
	case len(cell) == 0:
		return statement.BindText(position, "")
	case !isNumber(cell[0]):
		return statement.BindRawText(position, plain(cell))
	case isWhole(cell):
		if n, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return statement.BindInt64(position, n)
		}
	}
	v, _ := strconv.ParseFloat(string(cell), 64) // out of range gives the infinity that is meant
	return statement.BindFloat(position, v)
}

// plain takes off a cell's mark, and writes out a real of less than 1e15, as SQLite does.
func plain(cell []byte) []byte {
	const exponentLength = len("e+06")
	switch {
	case len(cell) > 0 && (cell[0] == textMark || cell[0] == blobMark):
		return cell[1:]
	case len(cell) <= exponentLength || !isNumber(cell[0]):
		return cell
	}
	if exponent := cell[len(cell)-exponentLength:]; string(exponent) >= "e+06" && string(exponent) < "e+15" {
		v, _ := strconv.ParseFloat(string(cell), 64) // appendFloat wrote it
		return withPoint(strconv.AppendFloat(nil, v, 'f', -1, 64), 0)
	}
	return cell
}

// plainTime reads a time that JDBC may have stored as milliseconds.
func plainTime(cell []byte) []byte {
	if ms, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
		return time.UnixMilli(ms).UTC().AppendFormat(nil, time.RFC3339Nano)
	}
	return plain(cell)
}

func (*session) Cell(c *db.Column, key string) string {
	switch c.Kind {
	case db.KindInteger, db.KindDecimal, db.KindBoolean:
		return key
	case db.KindFloat:
		v, _ := strconv.ParseFloat(key, 64) // it is canonical
		return string(appendFloat(nil, v))
	case db.KindBinary:
		return anyOf(blobLiteral(key), textLiteral(key))
	case db.KindTimestamp:
		return anyOf(timeSpellings(key)...)
	case db.KindOther:
		// A column with no type may hold 7 as a number or as text, and both show as 7.
		if n, err := strconv.ParseInt(key, 10, 64); c.Type == "" && err == nil && strconv.FormatInt(n, 10) == key {
			return anyOf(key, textLiteral(key))
		}
	}
	if key != "" && needsMark(key[0]) {
		return string(textMark) + key
	}
	return key
}

func (s *session) TypedCell(t value.Type, text string) string {
	switch t {
	case value.Integer:
		return text
	case value.Number:
		if text == "NaN" {
			return text
		}
		return s.Cell(&db.Column{Kind: db.KindFloat}, text)
	case value.Binary:
		return string(rune(blobMark)) + text
	}
	return s.Cell(&db.Column{Kind: db.KindText}, text)
}

func (s *session) TypedKeys(c *db.Column, t value.Type) func(text string) string {
	takesBlob := t == value.Binary && c.Kind <= db.KindText
	if hasAffinity(c.Type) && !takesBlob || c.Kind == db.KindInteger {
		return nil
	}
	return func(text string) string { return s.TypedCell(t, text) }
}

func anyOf(literals ...string) string { return string(rune(anyMark)) + strings.Join(literals, "\x00") }

// timeSpellings gives the usual ways in which a time is stored, since SQLite has no type for one.
func timeSpellings(key string) []string {
	if at, err := time.Parse(db.WallClock+"-07", key); err == nil { // an instant, which may also be there on the machine's clock
		utc := at.UTC().Format(db.WallClock)
		withT := strings.Replace(utc, " ", "T", 1)
		local := timeSpellings(at.Local().Format(db.WallClock))
		return append(local, textLiteral(utc+"+00:00"), textLiteral(withT+"+00:00"), textLiteral(withT+"Z"))
	}
	literals := []string{textLiteral(key), textLiteral(strings.Replace(key, " ", "T", 1))}
	if day, isMidnight := strings.CutSuffix(key, " 00:00:00"); isMidnight {
		literals = append(literals, textLiteral(day))
	}
	if at, err := time.ParseInLocation(db.WallClock, key, time.Local); err == nil && at.Nanosecond()%1e6 == 0 {
		literals = append(literals, at.Format("'"+time.DateTime+".000'"), strconv.FormatInt(at.UnixMilli(), 10))
	}
	return literals
}

func blobLiteral(bytes string) string { return "x'" + hex.EncodeToString([]byte(bytes)) + "'" }

func textLiteral(text string) string {
	if strings.Contains(text, "\x00") {
		return "(" + blobLiteral(text) + " || '')"
	}
	return syntax.Quote(text)
}

func (*session) Literals(dst []string, _ *db.Column, cell string) []string {
	switch {
	case cell == "" || !needsMark(cell[0]):
		return append(dst, textLiteral(cell))
	case cell[0] == textMark:
		return append(dst, textLiteral(cell[1:]))
	case cell[0] == blobMark:
		return append(dst, blobLiteral(cell[1:]))
	case cell[0] == anyMark:
		return append(dst, strings.Split(cell[1:], "\x00")...)
	}
	return append(dst, cell)
}

func (*session) Display(_ *db.Column, cell []byte) string {
	switch {
	case len(cell) > 0 && cell[0] == blobMark:
		return "0x" + hex.EncodeToString(cell[1:])
	case len(cell) > 0 && cell[0] == anyMark:
		first, _, _ := strings.Cut(string(cell[1:]), "\x00")
		return strings.Trim(first, "'")
	}
	return string(plain(cell))
}
