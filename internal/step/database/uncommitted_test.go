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
