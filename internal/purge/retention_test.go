package purge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

func events(d *database, key string) {
	d.Exec("CREATE TABLE event (id int " + key + ", day int, amount decimal(8, 2), note varchar(20), at timestamp NULL)")
	fill(d, "event", "n, n % 10, n / 4.0, 'x', NULL", 100)
	d.Exec("UPDATE event SET at = '2020-01-01 10:00:00'", "CREATE TABLE old_event AS SELECT * FROM event WHERE 1 = 0")
}

// byCondition runs a pipeline whose only step is a Delete.
func byCondition(t *testing.T, d *database, settings string, supervisor purge.Supervisor) *deletion {
	t.Helper()
	return runWith(t, fmt.Sprintf("steps:\n  - delete: {connection: %q, table: event, %s}\n", d.URL, settings), supervisor)
}

func TestWhereAloneSelectsTheRows(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		events(d, "PRIMARY KEY")
		byCondition(t, d, "where: day < 3", purge.Supervisor{DryRun: true}).want("30 0 0 0 30")
		roundTrip(t, d, []string{"event"}, func() *deletion {
			// One row stops satisfying the condition after its key has been read.
			r := byCondition(t, d, "where: day < 3", purge.Supervisor{Confirm: func(*purge.Plan) error {
				d.Exec("UPDATE event SET day = 5 WHERE id = 1")
				return nil
			}})
			d.Exec("UPDATE event SET day = 1 WHERE id = 1")
			return r.want("30 0 0 1 29")
		})
		byCondition(t, d, "where: day < 0", purge.Supervisor{}).want("0 0 0 0 0")
	})
}

func TestArchiveToCopiesTheRowsAsTheyAreDeleted(t *testing.T) {
	for name, key := range map[string]string{"keyed": "PRIMARY KEY", "unkeyed": ""} {
		t.Run(name, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				events(d, key)
				d.Exec("ALTER TABLE old_event ADD origin int DEFAULT 7", "CREATE UNIQUE INDEX once ON old_event (id)",
					"INSERT INTO old_event (id, origin) VALUES (2, 0)")
				const settings = "table: event, keys: [id], archive_to: old_event, max_errors: 1"
				r := removeAfter(t, d, ids(1, 2, 3, 999), settings, func() { d.Exec("UPDATE event SET note = 'late' WHERE id = 3") })
				r.want("4 0 1 1 2").undo()
				copied := d.Rows("SELECT id, day, amount, note, at FROM old_event WHERE origin = 7 ORDER BY id")
				if want := d.Rows("SELECT * FROM event WHERE id IN (1, 3) ORDER BY id"); !slices.Equal(copied, want) || len(want) != 2 {
					t.Errorf("copied %q, want %q", copied, want)
				}
			})
		})
	}
}

func TestArchiveToTakesTheRowsThatCascadeWithinTheTable(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		serial := d.Pick(texts{
			dbtest.Postgres: "GENERATED ALWAYS AS IDENTITY", dbtest.MariaDB: "AUTO_INCREMENT", dbtest.SQLServer: "IDENTITY",
		})
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE)",
			"CREATE TABLE old_t (id bigint "+serial+" PRIMARY KEY, boss int)", "INSERT INTO t VALUES (0, NULL), (2, 0), (3, 2), (4, NULL)",
			"CREATE TABLE audit (id int)")
		trigger(d, "log_delete", "AFTER DELETE", "t", "INSERT INTO audit VALUES (OLD.id)")
		remove(t, d, ids(0), "table: t, archive_to: old_t").want("1 0 0 0 3")
		wantRows(t, d, "SELECT * FROM old_t ORDER BY id", "0|NULL", "2|0", "3|2")
	})
}

func TestArchiveTableThatWouldChangeValuesIsRefused(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, amount decimal(8, 2)); INSERT INTO t VALUES (1, 1.25)",
			"CREATE TABLE lacking (id int); CREATE TABLE rounding (id int, amount int)")
		for table, message := range map[string]string{
			"missing": "CREATE TABLE missing AS", "lacking": "no column amount", "rounding": "could change", "t": "itself changes",
		} {
			refused(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1), "table: t, archive_to: "+table) }, message)
		}
	})
}

func TestArchiveTableNeverChangesAValueInSilence(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'A  '), (2, 'A   '), (3, NULL)",
			"CREATE TABLE narrow (id int, s varchar(3))")
		if d.Kind != dbtest.Postgres {
			d.Exec("CREATE TABLE members (id int, s enum('a')); CREATE TABLE years (id year, s text)")
			for _, table := range []string{"members", "years"} {
				refused(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1), "table: t, archive_to: "+table) }, "could change")
			}
		}
		remove(t, d, ids(1, 2, 3), "table: t, archive_to: narrow, max_errors: 1").want("3 0 1 0 2")
		d.WantRows("SELECT id, length(s) FROM narrow ORDER BY 1", "1|3", "3|NULL")
		d.WantRows("SELECT id FROM t", "2")
	})
}

func TestArchiveToIsNotDoubledByAResume(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "")
		d.Exec("CREATE TABLE old_parent (id int)")
		r := remove(t, d, ids(1, 3, 5, 6), "table: parent, commit: 2, archive_to: old_parent")
		r.WantError(t, `key "5"`)
		r.loseOutcome()
		d.Exec("DELETE FROM child")
		wantResumed(t, r, purge.Decisions{}, "4 0 0 0 4")
		wantRows(t, d, "SELECT id FROM old_parent ORDER BY 1", "1", "3", "5", "6")
	})
}

func TestRunTimeEndsCleanly(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		events(d, "PRIMARY KEY")
		const settings = "table: event, commit: 2, run_time: 1ns"
		for more, passed := range map[string][]string{
			"": {"1", "2"}, ", status_field: s": {"1|deleted", "2|deleted", "3|not reached", "3|not reached"},
		} {
			roundTrip(t, d, []string{"event"}, func() *deletion {
				text := pipeline(d, ids(1, 2, 3, 3), settings+more) + "  - {name: next, sort_rows: id}\n"
				r := runWith(t, text, purge.Supervisor{}).want("4 1 0 0 2")
				r.WantRows(t, "next", passed...)
				if r.receipt.Complete || !r.receipt.OutOfTime || r.receipt.Resumable {
					t.Errorf("receipt: %+v", r.receipt)
				}
				return r
			})
		}
		if !remove(t, d, ids(1, 2), settings).want("2 0 0 0 2").receipt.Complete {
			t.Error("a run that has dealt with all keys is not complete")
		}
	})
}

func TestRunTimeEndsAWait(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	events(d, "PRIMARY KEY")
	pause := filepath.Join(t.TempDir(), "pause")
	if err := os.WriteFile(pause, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if remove(t, d, ids(1), "table: event, run_time: 100ms, pause_file: "+pause).want("1 0 0 0 0").receipt.Complete {
		t.Error("the run is complete")
	}
}

func TestArchiveOnAnotherServer(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		events(d, "PRIMARY KEY")
		other := dbtest.New(t, d.Kind)
		other.Exec("CREATE TABLE old_event (at timestamp NULL, id bigint, day int, amount decimal(8, 2), note text, origin int DEFAULT 7)")
		const copies = "SELECT id, day, amount, note, at FROM old_event ORDER BY id"
		want := d.Rows("SELECT * FROM event WHERE id < 5 ORDER BY id")
		settings := fmt.Sprintf("table: event, archive_to: old_event, archive_db: %q, max_errors: 1", other.URL)
		// The undo leaves rows in both places, as a crash between the two commits would.
		remove(t, d, ids(1, 2), settings).want("2 0 0 0 2").undo()
		d.Exec("UPDATE event SET note = 'changed' WHERE id = 2")
		remove(t, d, ids(1, 2, 3, 4), settings+", undo: false").want("4 0 1 0 3")
		wantRows(t, other, copies, want...)
		wantRows(t, d, "SELECT id FROM event WHERE id < 5", "2")

		other.Exec("CREATE UNIQUE INDEX once ON old_event (day)")
		remove(t, d, ids(11), settings).WantError(t, "archive_db: ")
		wantRows(t, d, "SELECT id FROM event WHERE id = 11", "11")
		itself := fmt.Sprintf("table: event, archive_to: event, archive_db: %q", d.URL)
		refused(t, d, []string{"event"}, func() *deletion { return remove(t, d, ids(9), itself) }, "itself changes")
	})
}

func TestArchiveOnAnotherServerIsResumed(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "")
		other := dbtest.New(t, d.Kind)
		other.Exec("CREATE TABLE parent (id int PRIMARY KEY)")
		r := remove(t, d, ids(1, 3, 5, 6), fmt.Sprintf("table: parent, commit: 2, archive_to: parent, archive_db: %q", other.URL))
		r.WantError(t, `key "5"`)
		wantRows(t, other, "SELECT id FROM parent ORDER BY 1", "1", "3")
		r.loseOutcome()
		d.Exec("DELETE FROM child")
		wantResumed(t, r, purge.Decisions{}, "4 0 0 0 4")
		wantRows(t, other, "SELECT id FROM parent ORDER BY 1", "1", "3", "5", "6")
	})
}

func TestPlanNamesThePartitionsThatTheConditionEmpties(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("CREATE TABLE event (id int PRIMARY KEY) PARTITION BY RANGE (id)")
	for tens := range 4 {
		d.Exec(fmt.Sprintf("CREATE TABLE event_%d PARTITION OF event FOR VALUES FROM (%[1]d0) TO (%d0)", tens, tens+1))
	}
	d.Exec("INSERT INTO event VALUES (11), (12), (21), (29), (31)")
	warnings := warningsOf(byCondition(t, d, "where: event.id < 25", purge.Supervisor{DryRun: true}))
	if !strings.Contains(warnings, "all rows of the partition event_1. ") {
		t.Errorf("warnings: %s", warnings)
	}
	if warnings := warningsOf(plan(t, d, ids(11), "table: event, where: id < 25")); strings.Contains(warnings, "partition") {
		t.Errorf("warnings with one key: %s", warnings)
	}
}
