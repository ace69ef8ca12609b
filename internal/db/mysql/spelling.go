package mysql

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/db"
)

// epochMark starts the cell of a TIMESTAMP that was read from a row. Seconds since 1970 follow, which unlike its
// text do not depend on the session's zone.
const epochMark = "@"

func (s *session) Literals(dst []string, c *db.Column, cell string) []string {
	var room [64]byte
	literal := string(s.AppendLiteral(room[:0], c, []byte(cell)))
	if c.Type == "json" && c.Kind == db.KindOther && !s.isMariaDB && json.Valid([]byte(cell)) {
		literal = "CAST(" + literal + " AS JSON)" // bare text would be compared as a JSON string
	}
	return append(dst, literal)
}

func (s *session) AppendLiteral(dst []byte, c *db.Column, cell []byte) []byte {
	if isMarked(c, cell) {
		return append(dst, s.markedLiteral(c, cell)...)
	}
	switch c.Kind {
	case db.KindInteger, db.KindDecimal, db.KindFloat, db.KindFloat32:
		if db.IsNumber(string(cell)) {
			return append(dst, cell...)
		}
	case db.KindBinary:
		return append(hex.AppendEncode(append(dst, "x'"...), cell), '\'')
	case db.KindTimestamp:
		if seconds, marked := bytes.CutPrefix(cell, []byte(epochMark)); marked && len(bytes.Trim(seconds, "0.")) == 0 {
			return append(dst, "'0000-00-00 00:00:00'"...)
		} else if marked && len(bytes.Trim(seconds, "0123456789.")) == 0 {
			return append(dst, "FROM_UNIXTIME("+instantMark+string(seconds)+")"...)
		}
		if strings.HasPrefix(c.Type, "timestamp") && s.zone.name != "" {
			if literal := s.timestampLiteral(cell); literal != "" {
				return append(dst, literal...)
			}
		}
	}
	if bytes.IndexByte(cell, '\'') >= 0 || bytes.IndexByte(cell, '\\') >= 0 {
		return append(dst, s.traits.Syntax.Quote(string(cell))...)
	}
	return append(append(append(dst, '\''), cell...), '\'')
}

// CastLiteral brings text into its column's character set, by joining it to empty text of that set. Unlike CONVERT, that
// refuses a character which the set lacks.
func (*session) CastLiteral(c *db.Column, literal string) string {
	if c.Cast == "" {
		return literal
	}
	return "CONCAT(" + c.Cast + ", " + literal + ")"
}

func (*session) Display(c *db.Column, cell []byte) string {
	if isMarked(c, cell) {
		return displayMarked(c, cell)
	}
	if c.Kind == db.KindBinary {
		return "0x" + hex.EncodeToString(cell)
	}
	if seconds, marked := strings.CutPrefix(string(cell), epochMark); marked && c.Kind == db.KindTimestamp {
		whole, fraction, hasPoint := strings.Cut(seconds, ".")
		n, _ := strconv.ParseInt(whole, 10, 64)
		if hasPoint {
			fraction = "." + fraction
		}
		return time.Unix(n, 0).UTC().Format(time.DateTime) + fraction + "+00"
	}
	return string(cell)
}
