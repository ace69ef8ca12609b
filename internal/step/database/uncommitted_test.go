package database_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func wantCounts(t *testing.T, o *steptest.Outcome, output, updated, written int64) {
	t.Helper()
	if s := o.Stats("it"); s.Output != output || s.Updated != updated || s.Written != written {
		t.Errorf("output, updated and written are %d, %d and %d, want %d, %d and %d (%v)",
			s.Output, s.Updated, s.Written, output, updated, written, o.Err)
	}
}

// thenBad gives one chunk of good rows, and then one whose v the table refuses.
func thenBad() string {
	var rows strings.Builder
	for n := range 10_000 {
		fmt.Fprintf(&rows, "[%d, 1], ", n)
	}
	return grid(ints("n", "v"), rows.String()+"[10000, null]")
}

func TestRowsThatWereRolledBackAreNotCounted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key, v int not null)")
		for settings, kept := range map[string]int64{"commit: all": 0, "pool: p": 0, "commit: 4000": 8000, "commit: 60000": 0} {
			d.Exec("delete from t")
			wantCounts(t, run(t, d, thenBad(), step("table_output", "table: t, "+settings)), kept, 0, kept)
			d.WantRows("select count(*) from t", strconv.FormatInt(kept, 10))

			d.Exec("delete from t", "insert into t select n - 1, 0 from "+d.Numbers(10))
			o := run(t, d, thenBad(), step("insert_update", "table: t, keys: [n], columns: [n, v], "+settings))
			wantCounts(t, o, max(kept-10, 0), min(kept, 10), kept)
			d.WantRows("select count(*) from t where v = 1", strconv.FormatInt(kept, 10))
		}
	})
}

func TestCountsOfAPoolFollowItsEnd(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key)")
		in := grid(ints("n"), "[1], [2]")
		write := step("table_output", "table: t, pool: p")
		wantCounts(t, run(t, d, in, write, "abort: {}"), 0, 0, 2) // the next step did get the rows
		wantCounts(t, succeed(t, run(t, d, in, write)), 2, 0, 2)
	})
}

func TestRowsOfARefusedCommitAreNotCounted(t *testing.T) {
	dbtest.On(t, postgres, func(t *testing.T, d *database) {
		d.Exec("create table p (n int primary key); create table t (n int references p deferrable initially deferred)")
		for _, settings := range []string{"commit: all", "pool: p"} {
			o := run(t, d, grid(ints("n"), "[1], [2]"), step("table_output", "table: t, "+settings))
			o.WantError(t, "foreign key")
			wantCounts(t, o, 0, 0, 0)
		}
	})
}

func TestRowsThatCannotBeRolledBackStayCounted(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		d.Exec("create table lasting (n int) engine MyISAM; create table usual (n int)")
		o := run(t, d, grid(ints("n"), "[1], [2]"), step("table_output", "table: lasting, pool: p"), "abort: {}")
		wantCounts(t, o, 2, 0, 2)

		in := grid(ints("n")+", name", "[3, lasting], [4, usual], [5, usual]")
		wantCounts(t, run(t, d, in, step("table_output", "table_field: name, pool: p"), "abort: {}"), 1, 0, 3)
		d.WantRows("select n from lasting union all select n from usual order by 1", "1", "2", "3")
	})
}

func TestRowsCommittedBeforeABadOneAreCounted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key)")
		wantCounts(t, run(t, d, grid(ints("n"), "[1], [2], [3], [1], [5]"), step("table_output", "table: t, commit: row")), 3, 0, 0)
	})
}

func TestAFailedLoadCountsWhatATableThatCannotRollBackHasKept(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		// The rows fill more than one statement, and each way to fail comes at another stage of storing a row.
		const good = 2500
		padding := strings.Repeat("x", 100)
		for _, bad := range []string{"[0, a]", "[-1, null]", "[-1, " + padding + padding + "]", "[soon, a]"} {
			for _, settings := range []string{"table: t", "table: t, key_field: k", "table_field: name"} {
				d.Exec("drop table if exists t",
					"create table t (n int unique, s varchar(100) not null, k int auto_increment primary key) engine MyISAM")
				count := good
				if strings.Contains(settings, "key_field") { // it goes a row at a time
					count = 5
				}
				var rows strings.Builder
				for n := range count {
					fmt.Fprintf(&rows, "[%d, %s], ", n, padding)
				}
				o := run(t, d, grid("name, n, s", strings.ReplaceAll(rows.String()+bad+", [-2, after]", "[", "[t, ")),
					step("table_output", settings+", columns: [n, s]"))
				if o.Err == nil {
					t.Fatalf("%s was stored", bad)
				}
				wantCounts(t, o, int64(count), 0, 0)
				d.WantRows("select count(*) from t", strconv.Itoa(count))
			}
		}
	})
}

func TestTriggersAndPartitionsDoNotChangeTheCountOfAFailedLoad(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("create table seen (n int)")
		additions := []string{"; create trigger noted before insert on t for each row insert into seen values (new.n), (new.n)"}
		if d.Kind == my { // MySQL has no partitions in MyISAM
			additions = append(additions, " partition by hash (n) partitions 2")
		}
		for _, addition := range additions {
			for _, bad := range []string{"[2]", "[many]"} {
				d.Exec("drop table if exists t; create table t (n int primary key) engine MyISAM" + addition)
				wantCounts(t, run(t, d, grid("n", "[1], [2], [3], "+bad+", [4]"), step("table_output", "table: t")), 3, 0, 0)
				d.WantRows("select n from t order by n", "1", "2", "3")
			}
		}
	})
}

func TestAFailedMergeCountsWhatATableThatCannotRollBackHasKept(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		var updated int64
		for _, c := range [][2]string{
			{"insert_update", "[11, 1], [1, 1], [12, 1], [13, 77], [2, 1], [14, 1]"},
			{"insert_update", "[1, 1], [11, 1], [2, 1], [3, 77], [4, 1], [12, 1]"},
			{"insert_update", "[4, 1], [3, 1], [2, 1000], [1, 1], [11, 1]"},
			{"insert_update", "[11, 1], [1, 1], [4.5, 1], [2, 1]"},
			{"update", "[2, 1], [9, 1], [1, 1]"},
			{"update", "[1, 1], [2, 1], [3, 1000], [4, 1]"},
		} {
			d.Exec("drop table if exists t; create table t (n int primary key, v tinyint, check (v <> 77)) engine MyISAM",
				"insert into t values (1, 0), (2, 0), (3, 0), (4, 0)")
			o := run(t, d, grid("n, v", c[1]), step(c[0], "table: t, columns: [n, v]"))
			if o.Err == nil && d.AtLeast(8) { // MySQL 5.7 ignores checks
				t.Errorf("%s of %s did not fail", c[0], c[1])
			}
			stats := o.Stats("it")
			d.WantRows("select sum(n > 4), sum(n <= 4 and v <> 0) from t", fmt.Sprint(stats.Output, "|", stats.Updated))
			updated += stats.Updated
		}
		if updated == 0 {
			t.Error("no update was applied before a failure")
		}
	})
}

func TestBrokenErrorLimitsCountWhatCannotBeRolledBack(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key) engine MyISAM")
		const it = "{name: it, on_error: {step: bad, max_errors: 1}, table_output: {connection: db, table: t}}"
		o := run(t, d, grid(ints("n"), "[1], [1], [2], [2], [3]"), it, "{name: bad, dummy: {}}")
		if stored := len(d.Rows("select n from t")); o.Err == nil || o.Stats("it").Output != int64(stored) {
			t.Errorf("%d rows are counted and %d stored (%v)", o.Stats("it").Output, stored, o.Err)
		}
	})
}
