package mysql

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// A TIMESTAMP is an instant, but its text is on the clock of the session. The session keeps the zone that the user or the
// server gave it, since NOW() and the times in the user's SQL depend on that.

// sessionZone is the session's time_zone.
type sessionZone struct {
	name  string
	fixed *time.Location // nil unless its offset never changes
}

func zoneNamed(name, system string) sessionZone {
	zone := sessionZone{name: name}
	if name == "UTC" || name == "SYSTEM" && system == "UTC" {
		zone.fixed = time.UTC
	} else if at, err := time.Parse("-07:00", name); err == nil {
		_, offset := at.Zone()
		zone.fixed = time.FixedZone("", offset)
	}
	return zone
}

// needsSeconds reports whether the text of a TIMESTAMP is not enough to tell its instant.
func (s *session) needsSeconds() bool { return s.zone.fixed == nil && !s.config.LocalTimes }

// readSeconds gives the expression for the cell of a TIMESTAMP; see epochMark.
func readSeconds(sql string) string {
	return fmt.Sprintf("IF(%s <=> NULL, NULL, CONCAT('%s', coalesce(UNIX_TIMESTAMP(%[1]s), 0)))", sql, epochMark)
}

func (s *session) timestampColumn(name string) db.ResultColumn {
	return db.ResultColumn{Field: s.config.TimeField(name, db.KindInstant), Plain: s.plainTimestamp()}
}

// plainTimestamp gives the Plain of a TIMESTAMP, whose cells are seconds or else on the clock of a fixed zone.
func (s *session) plainTimestamp() func([]byte) []byte {
	var offset string
	if s.zone.fixed != nil {
		offset = time.Time{}.In(s.zone.fixed).Format("-07:00")
	}
	return func(cell []byte) []byte {
		seconds, isMarked := bytes.CutPrefix(cell, []byte(epochMark))
		switch {
		case len(bytes.Trim(seconds, "0-:. ")) == 0:
			return s.plainDate([]byte(value.ZeroDate.Word()))
		case isMarked:
			return []byte(s.Display(&db.Column{Kind: db.KindTimestamp}, cell))
		}
		return append(cell[:len(cell):len(cell)], offset...)
	}
}

// plainDate makes null of the zero date, if the URL asks for that.
func (s *session) plainDate(cell []byte) []byte {
	if s.zeroIsNull && db.IsZeroDate(string(cell)) {
		return nil
	}
	return cell
}

// instantMark is in the literal of each instant that the server has to put on its clock.
const instantMark = "/*instant*/"

// instantLiteral gives what the session's clock shows at an instant. Beyond the range of a TIMESTAMP the server cannot tell,
// so the literal is then in UTC.
func (s *session) instantLiteral(at time.Time) string {
	literal := fmt.Sprintf("FROM_UNIXTIME(%s%d%s)", instantMark, at.Unix(), at.Format(".999999"))
	switch {
	case s.zone.fixed != nil:
		return at.In(s.zone.fixed).Format("'" + db.WallClock + "'")
	case at.Unix() < 1:
		return at.UTC().Format("'" + db.WallClock + "'")
	case at.Unix() > math.MaxInt32:
		return "coalesce(" + literal + ", TIMESTAMP " + at.UTC().Format("'"+db.WallClock+"')")
	}
	return literal
}

// timestampLiteral gives the literal for the text of a time that is for a TIMESTAMP column, or "" where quotes are enough.
func (s *session) timestampLiteral(cell []byte) string {
	if utc, isInstant := bytes.CutSuffix(cell, []byte("+00")); isInstant {
		if at, err := time.Parse(db.WallClock, string(utc)); err == nil {
			return s.instantLiteral(at)
		}
	}
	if !s.needsSeconds() {
		return ""
	}
	if _, err := time.Parse(db.WallClock, string(cell)); err != nil {
		return ""
	}
	// It keeps its meaning while withExactInstants has changed the zone.
	return fmt.Sprintf("CONVERT_TZ('%s', %s, @@time_zone)", cell, s.traits.Syntax.Quote(s.zone.name))
}
