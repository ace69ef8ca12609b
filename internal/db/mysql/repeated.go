package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

// When the session's clock is put back, two instants have the same text, and the server takes no literal that tells
// them apart. There are two ways round that.
//
//   - A statement that is all our own runs with the clock held at its present offset. Each instant then has a text of
//     its own, and NOW() is as before.
//   - That would shift the times in a user's SQL. So a match that has a user's condition compares seconds since 1970,
//     and the clock is left alone.

var markedInstant = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(regexp.QuoteMeta(instantMark) + `(\d+)`) })

// withExactInstants does work that sends a statement of our own, with the clock held if any of its instants needs that.
func (s *session) withExactInstants(ctx context.Context, sql string, work func() error) error {
	if s.zone.fixed != nil || !strings.Contains(sql, instantMark) {
		return work()
	}
	var instants []int64
	for _, match := range markedInstant().FindAllStringSubmatch(sql, -1) {
		instants = append(instants, wholeSeconds(match[1]))
	}
	near, err := s.isNearRepeatedTime(ctx, instants)
	if err != nil {
		return err
	}
	if !near {
		return work()
	}
	return s.withClockHeld(ctx, work)
}

// withExactArguments does work that sends a user's statement. It holds the clock only for an argument that is itself in
// a repeated hour, and refuses if that would shift another time in the statement.
func (s *session) withExactArguments(ctx context.Context, sql string, args []any, work func() error) error {
	if s.zone.fixed != nil {
		return work()
	}
	var tests []string
	hasClockTime := false
	for _, arg := range args {
		switch v := arg.(type) {
		case db.Instant:
			tests = append(tests, fmt.Sprintf("FROM_UNIXTIME(%d) IN (%s)", v.Unix(), nearbyTimes(fmt.Sprint(v.Unix()))))
		case time.Time:
			hasClockTime = true
		case string:
			hasClockTime = hasClockTime || startsWithDate(v)
		}
	}
	if tests == nil {
		return work()
	}
	repeated, err := s.holdsAny(ctx, tests)
	if err != nil {
		return err
	}
	if !repeated {
		return work()
	}
	if hasClockTime || s.hasDateLiteral(sql) {
		return &db.Error{Class: db.BadRow, Message: fmt.Sprintf("a parameter is in an hour that the clocks of the session's time zone %s "+
			"showed twice, so it cannot share a statement with a time that has no offset; %s", s.zone.name, fixedZoneCure)}
	}
	return s.withClockHeld(ctx, work)
}

var datePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\d{4}[-/]\d\d?[-/]\d`) })

func startsWithDate(text string) bool { return datePrefix().MatchString(text) }

func (s *session) hasDateLiteral(sql string) bool {
	for span := range s.traits.Syntax.Spans(sql) {
		if span.Kind == sqltext.String && startsWithDate(span.Text[1:]) {
			return true
		}
	}
	return false
}

// holdsAny reports whether any of some SQL conditions is true.
func (s *session) holdsAny(ctx context.Context, conditions []string) (bool, error) {
	rows, err := db.Texts(ctx, s, "SELECT "+strings.Join(conditions, " OR "))
	return err == nil && rows[0][0] == "1", err
}

// longestShift is the most seconds by which a clock is put back.
const longestShift = 2 * 60 * 60

// isNearRepeatedTime reports whether the session's clock is put back within some hours of any of the instants.
// It asks about spans of time, of which there are far fewer than there may be instants.
func (s *session) isNearRepeatedTime(ctx context.Context, instants []int64) (bool, error) {
	const span = 6 * 60 * 60
	tests := []string{"0"}
	seen := map[int64]bool{}
	for _, seconds := range instants {
		from := max(0, seconds/span*span-longestShift)
		if !seen[from] {
			seen[from] = true
			to := from + span + 2*longestShift
			tests = append(tests, fmt.Sprintf("TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%d), FROM_UNIXTIME(%d)) < %d", from, to, to-from))
		}
	}
	return s.holdsAny(ctx, tests)
}

func (s *session) withClockHeld(ctx context.Context, work func() error) error {
	rows, err := db.Texts(ctx, s, "SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())")
	if err != nil {
		return err
	}
	offset, _ := strconv.Atoi(rows[0][0]) // the server gives a number
	present := time.Time{}.In(time.FixedZone("", offset)).Format("-07:00")
	if _, err := s.conn.ExecContext(ctx, "SET time_zone = '"+present+"'", nil); err != nil {
		return wrapError(ctx, err)
	}
	failure := work()
	_, err = s.conn.ExecContext(ctx, "SET time_zone = "+s.traits.Syntax.Quote(s.zone.name), nil)
	if failure != nil {
		return failure
	}
	return wrapError(ctx, err)
}

// BesideUserSQL compares each TIMESTAMP column by its seconds, if its keys would make withExactInstants hold the clock.
func (s *session) BesideUserSQL(ctx context.Context, m db.Match) (db.Match, error) {
	if s.zone.fixed != nil {
		return m, nil
	}
	first := 0
	for i, term := range m.Terms {
		end := first + term.Condition.Values()
		if term.Column.Kind == db.KindTimestamp && strings.HasPrefix(term.Column.Type, "timestamp") {
			var err error
			if m, err = s.compareBySeconds(ctx, m, i, first, end); err != nil {
				return m, err
			}
		}
		first = end
	}
	return m, nil
}

// compareBySeconds rewrites one term, whose values are those from first to end-1 in each key.
func (s *session) compareBySeconds(ctx context.Context, m db.Match, term, first, end int) (db.Match, error) {
	var instants []int64
	for _, key := range m.Keys {
		for _, cell := range key[first:end] {
			if seconds := secondsOf(cell); seconds != "" {
				instants = append(instants, wholeSeconds(seconds))
			}
		}
	}
	if instants == nil {
		return m, nil
	}
	if near, err := s.isNearRepeatedTime(ctx, instants); err != nil || !near {
		return m, err
	}
	lowest := int64(math.MaxInt64)
	highest := int64(0)
	m.Keys = slices.Clone(m.Keys)
	for i := range m.Keys {
		m.Keys[i] = slices.Clone(m.Keys[i])
		for place := first; place < end; place++ {
			seconds, err := s.keySeconds(ctx, m.Keys[i][place])
			if err != nil {
				return m, err
			}
			m.Keys[i][place] = seconds
			lowest = min(lowest, wholeSeconds(seconds))
			highest = max(highest, wholeSeconds(seconds))
		}
	}
	m.Terms = slices.Clone(m.Terms)
	column := m.Terms[term].Column
	m.Terms[term].Column = db.Column{
		Name: column.Name, Kind: db.KindDecimal,
		SQL: fmt.Sprintf("IF(%s <=> NULL, NULL, coalesce(UNIX_TIMESTAMP(%[1]s), 0))", column.SQL),
	}
	// The seconds are in no index, so a range that is sure to hold them leads the server to the rows.
	lowest -= 2 * longestShift
	highest += 2 * longestShift
	if m.Terms[term].Condition == db.Equal && lowest > 0 && highest <= math.MaxInt32 {
		bounds := fmt.Sprintf("%s BETWEEN FROM_UNIXTIME(%d) AND FROM_UNIXTIME(%d)", column.SQL, lowest, highest)
		m.Where = bounds + " AND (" + cmp.Or(m.Where, "true") + "\n)"
	}
	return m, nil
}

// secondsOf gives the seconds since 1970 of a cell that is an instant, and "" for a time on the session's clock.
func secondsOf(cell string) string {
	if seconds, isMarked := strings.CutPrefix(cell, epochMark); isMarked && db.IsNumber(seconds) {
		return seconds
	}
	if at, err := time.Parse(db.WallClock+"-07", cell); err == nil {
		return fmt.Sprint(at.Unix()) + at.Format(".999999")
	}
	return ""
}

// keySeconds is secondsOf for any key. One that no TIMESTAMP can hold gives -1.
func (s *session) keySeconds(ctx context.Context, cell string) (string, error) {
	if seconds := secondsOf(cell); seconds != "" {
		return seconds, nil
	}
	if db.IsZeroDate(cell) {
		return "0", nil
	}
	rows, err := db.Texts(ctx, s, "SELECT coalesce(nullif(UNIX_TIMESTAMP(?), 0), -1)", cell)
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func wholeSeconds(seconds string) int64 {
	whole, _, _ := strings.Cut(seconds, ".")
	n, _ := strconv.ParseInt(whole, 10, 64) // too many digits give the largest number, which is no time to the server
	return n
}
