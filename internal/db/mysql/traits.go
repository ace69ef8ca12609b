package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/db"
)

// readSession learns the facts that statements depend on.
func (s *session) readSession(ctx context.Context) error {
	rows, err := db.Texts(ctx, s, "SELECT version(), @@sql_mode, @@log_bin AND @@binlog_format = 'STATEMENT', database(), "+serverName+
		", @@max_allowed_packet, @@time_zone, @@system_time_zone")
	if err != nil {
		return err
	}
	facts := rows[0]
	versionText, sqlMode := facts[0], facts[1]
	s.version = versionOf(versionText)
	s.isMariaDB = strings.Contains(versionText, "MariaDB")
	s.logsStatements = facts[2] == "1"
	s.canceller.server = facts[4]
	s.zone = zoneNamed(facts[6], facts[7])
	s.losslessQuery = ""

	number, _, _ := strings.Cut(versionText, "-")
	t := s.traitsOfVersion(number)
	t.Database = facts[3]
	t.Streams = s.config.JoinsStatements
	t.LocatesBadRows = s.config.JoinsStatements
	t.Syntax.Backslash = !strings.Contains(sqlMode, "NO_BACKSLASH_ESCAPES")
	t.Syntax.DoubleQuoted = !strings.Contains(sqlMode, "ANSI_QUOTES")
	t.LimitPicksIndex = !s.logsStatements      // a log of statements warns of each LIMIT
	t.PrefersRanges = !s.logsStatements        // that log also needs the gaps between rows locked
	t.MaxStatement, _ = strconv.Atoi(facts[5]) // the server gives a number
	t.Counting, err = s.counting(ctx, s.version)
	s.traits = t
	return err
}

func (s *session) traitsOfVersion(number string) db.Traits {
	t := fixedTraits
	if s.isMariaDB {
		t.Server = "MariaDB " + number
		t.Returning = true
		t.ReturnKey = " RETURNING {}"
		t.NextValue = "SELECT NEXTVAL({})"
		t.Series = " FROM seq_1_to_%d"
		if s.version.atLeast(10, 6) {
			t.ValuesRow = "("
		}
		return t
	}
	t.Server = "MySQL " + number
	t.NoWindows = !s.version.atLeast(8)
	if s.version.atLeast(8, 0, 31) {
		t.ValuesRow = "ROW("
	}
	return t
}

// fixedTraits are those that are the same in every version and session.
var fixedTraits = db.Traits{
	Syntax: defaultSyntax, Quote: "`", Marker: func(int) string { return "?" }, CatalogIsSchema: true, ReadsForeignKeys: true,
	QueryTraits: db.QueryTraits{
		SelectLimit: true, TupleList: "({})", KeyFilter: "IF({}, 1, 0)", HasCell: hasCell,
		// Past some thousands of ranges, MariaDB gives up on the index.
		MaxKeys: 10_000, MaxTuples: 1_000, LongLists: true,
	},
	WriteTraits: db.WriteTraits{
		DeleteLimit: true, Feeds: true, Truncation: db.TruncateCommits,
		// The rows of one statement are numbered without gaps.
		FirstKey: "SELECT last_insert_id(), @@auto_increment_increment", KeysInOrder: true,
		OverridesSerial: true, ZeroIsNextSerial: true,
		KeepZeroSerial: "SET sql_mode = concat(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')",
	},
	TransactionTraits: db.TransactionTraits{
		Lock: " FOR UPDATE", WeakLock: " LOCK IN SHARE MODE", NoRollbackTables: true,
		Savepoints: db.Savepoints{Set: db.StandardSavepoints.Set, Undo: db.StandardSavepoints.Undo},
	},
	ValueTraits: db.ValueTraits{
		FiniteNumbers: true, ZeroDates: true, SessionTimestamps: true, NumericBooleans: true, RoundsNumbers: true, NumericLiterals: true,
	},
}

// counting tells whether foreign keys act in the engine, where nothing counts their rows, or above it.
func (s *session) counting(ctx context.Context, v version) (db.Counting, error) {
	if s.isMariaDB || !v.atLeast(9, 6) {
		return db.CountsStatements, nil
	}
	rows, err := db.Texts(ctx, s, "SELECT @@innodb_native_foreign_keys")
	if err != nil || rows[0][0] == "1" {
		return db.CountsStatements, err
	}
	return db.CountsTotals, nil
}

type version [3]int

func versionOf(text string) (v version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]) // what cannot be read counts as old
	return v
}

func (v version) atLeast(number ...int) bool { return slices.Compare(v[:], number) >= 0 }
