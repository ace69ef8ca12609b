package sqlite_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func open(t *testing.T, config db.Config) *db.Conn {
	t.Helper()
	conn, err := db.Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func describe(t *testing.T, d *dbtest.Database, name string) *db.Table {
	t.Helper()
	table, err := d.Conn().ExamineTable(t.Context(), db.TableName{Name: name})
	must(t, err)
	return table
}

func TestOnlyModeRWCCreatesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.db")
	_, err := db.Open(t.Context(), db.Config{URL: "sqlite:" + path})
	wantError(t, err, "mode=rwc")
	_, err = db.Open(t.Context(), db.Config{URL: "sqlite:" + path + "?mode=write"})
	wantError(t, err, "none of ro, rw and rwc")

	open(t, db.Config{URL: "sqlite:" + path + "?mode=rwc", ReadOnly: true, Setup: "CREATE TABLE t (n int)"})
	if _, err := os.Stat(path); err == nil {
		t.Error("a read-only connection has created the file")
	}
	open(t, db.Config{URL: "sqlite:" + path + "?mode=rwc", Setup: "CREATE TABLE t (n int)"})
	_, err = os.Stat(path)
	must(t, err)
}

func TestAReadOnlyConnectionChangesNoFile(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	other := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	other.Exec("CREATE TABLE u (n int)")
	before, _ := os.ReadFile(d.Name)
	copied := filepath.Join(t.TempDir(), "copy.db")
	conn := open(t, db.Config{URL: d.URL, ReadOnly: true, Setup: "PRAGMA query_only = false; ATTACH '" + other.Name + "' AS other"})
	for _, sql := range []string{
		"DELETE FROM t", "PRAGMA user_version = 7", "INSERT INTO other.u VALUES (1)", "VACUUM INTO '" + copied + "'",
	} {
		_, err := conn.Exec(t.Context(), sql)
		wantError(t, err, "only reads")
	}
	if after, _ := os.ReadFile(d.Name); !bytes.Equal(before, after) {
		t.Error("the file has changed")
	}
	if _, err := os.Stat(copied); err == nil {
		t.Error("a copy has been written")
	}
	other.WantRows("SELECT n FROM u")
}

func TestReadOnlyConnectionsLeaveNoLogBehind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wal.db")
	must(t, open(t, db.Config{URL: "sqlite:" + path + "?mode=rwc", Setup: "PRAGMA journal_mode = wal; CREATE TABLE t (n int)"}).Close())
	reading := db.Config{URL: "sqlite:" + path, ReadOnly: true}
	first := open(t, reading)
	second := open(t, reading)
	must(t, first.Close())
	_, err := db.Texts(t.Context(), second, "SELECT n FROM t")
	must(t, err)
	must(t, second.Close())
	if files, _ := filepath.Glob(path + "*"); len(files) != 1 {
		t.Errorf("the folder holds %q", files)
	}
}

func TestForeignKeysAreEnforcedUnlessSwitchedOff(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p)")
	for config, enforced := range map[db.Config]bool{
		{URL: d.URL}: true, {URL: d.URL + "?foreign_keys=off"}: false, {URL: d.URL + "?foreign_keys=yes"}: true,
		{URL: d.URL, IgnoreForeignKeys: true}: false, {URL: d.URL + "?foreign_keys=on", IgnoreForeignKeys: true}: true,
	} {
		_, err := open(t, config).Exec(t.Context(), "INSERT INTO c VALUES (1)")
		if refused := db.ClassOf(err) == db.BadRow; refused != enforced || err != nil && !refused {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

func TestALockedFileIsWorthARetry(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (n int)")
	must(t, d.Conn().Begin(t.Context(), db.ReadWrite))
	waiting := open(t, db.Config{URL: d.URL})
	must(t, waiting.Tune(t.Context(), db.Tuning{LockWait: time.Millisecond}))
	if err := waiting.Begin(t.Context(), db.ReadWrite); db.ClassOf(err) != db.Retry {
		t.Errorf("got %v, want an error of the class Retry", err)
	}
}

func TestRunTakesExactlyOneStatement(t *testing.T) {
	conn := dbtest.New(t, dbtest.SQLite).Conn()
	_, err := conn.Exec(t.Context(), "SELECT 1; SELECT 2")
	wantError(t, err, "more than one statement")
	_, err = conn.Exec(t.Context(), "-- nothing")
	wantError(t, err, "no statement")
}

// SQLite itself says whether each copy has the type and the bytes of its original.
func TestCellsKeepTheirStorageClassAsArgumentsAndAsLiterals(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE given (v); CREATE TABLE loaded (v); CREATE TABLE written (v)")
	conn := d.Conn()
	loaded := describe(t, d, "loaded")
	written := describe(t, d, "written")
	likeMarks := rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01'-07.ex é")), 0, 4, -1)
	anyValue := rapid.OneOf(
		rapid.Int64().AsAny(), likeMarks.AsAny(), rapid.Just[any](nil),
		rapid.Map(likeMarks, func(text string) any { return []byte(text) }),
		rapid.SampledFrom([]any{0.0, 7.0, -0.5, 1e300, 5e-324, math.Inf(1), math.Inf(-1)}),
	)
	rapid.Check(t, func(r *rapid.T) {
		d.Exec("DELETE FROM given; DELETE FROM loaded; DELETE FROM written")
		_, err := conn.Exec(t.Context(), "INSERT INTO given VALUES (?)", anyValue.Draw(r, "value"))
		must(t, err)
		var rows []db.Row
		_, err = conn.Run(t.Context(), "SELECT v FROM given", nil, db.EachRow(func(row db.Row) error {
			rows = append(rows, row.Clone())
			return nil
		}))
		must(t, err)
		must(t, conn.Load(t.Context(), loaded, loaded.Columns, rows))
		must(t, db.InsertLiterals(t.Context(), conn, written, written.Columns, "", rows, 1))
		const same = "SELECT count(*) FROM given g, %s c WHERE g.v IS c.v AND typeof(g.v) = typeof(c.v)"
		for _, copied := range []string{"loaded", "written"} {
			if d.Rows(fmt.Sprintf(same, copied))[0] != "1" {
				r.Fatalf("the cell %q was %s as another value", rows[0][0], copied)
			}
		}
	})
}

func TestLoadNeverReplacesARowAndInsertFollowsTheTable(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (id int PRIMARY KEY ON CONFLICT REPLACE, s text); INSERT INTO t VALUES (1, 'old')")
	table := describe(t, d, "t")
	rows := []db.Row{{[]byte("1"), []byte("new")}}
	if err := d.Conn().Load(t.Context(), table, table.Columns, rows); db.ClassOf(err) != db.BadRow {
		t.Errorf("Load gave %v, want a bad row", err)
	}
	d.WantRows("SELECT s FROM t", "old")
	must(t, d.Conn().Insert(t.Context(), table, table.Columns, rows))
	d.WantRows("SELECT s FROM t", "new")
}

func TestTheCatalogueTellsWhichColumnsAreUnique(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec(`CREATE TABLE t (id integer PRIMARY KEY, a text UNIQUE, b text, c text, e text, rowid int);
		CREATE UNIQUE INDEX in_another_collation ON t (b COLLATE NOCASE);
		CREATE UNIQUE INDEX partial ON t (c) WHERE id > 5;
		CREATE UNIQUE INDEX with_an_expression ON t (e, lower(b));
		CREATE TABLE w (k text PRIMARY KEY) WITHOUT ROWID; CREATE VIEW v AS SELECT id FROM t`)
	table := describe(t, d, "t")
	for column, want := range map[string]bool{"id": true, "a": true, "b": false, "c": false, "e": false} {
		if got := table.IsUnique([]string{column}); got != want {
			t.Errorf("IsUnique(%s) = %v", column, got)
		}
	}
	if got := table.SerialColumn().Name; got != "id" || table.RowID[0].Name != "_rowid_" {
		t.Errorf("the serial column is %s, and the row's id %s", got, table.RowID[0].Name)
	}
	if describe(t, d, "w").RowID != nil || !describe(t, d, "v").IsView {
		t.Error("a table without row ids has one, or a view is none")
	}
}

func TestCaptureGivesEachChangedRowOnce(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e')")
	var got []string
	err := d.Conn().Capture(t.Context(), []*db.Table{describe(t, d, "t")}, func() error {
		d.Exec(`UPDATE t SET s = 'x' WHERE id IN (1, 2, 3); UPDATE t SET s = 'y' WHERE id = 1; DELETE FROM t WHERE id = 2;
			UPDATE t SET s = 'c' WHERE id = 3; REPLACE INTO t VALUES (4, 'z'); INSERT INTO t VALUES (6, 'f'); DELETE FROM t WHERE id >= 5`)
		return nil
	}, func(change db.RowChange) error {
		got = append(got, fmt.Sprint(change.Before.Strings(), change.After.Strings()))
		return nil
	})
	must(t, err)
	slices.Sort(got)
	if want := []string{"[1 a] [1 y]", "[2 b] []", "[4 d] [4 z]", "[5 e] []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSQLitesOwnProgramReadsTheTimesThatAreBound(t *testing.T) {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip(err)
	}
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (at)")
	at := time.Date(2024, 2, 29, 13, 5, 9, 0, time.FixedZone("", 3600))
	_, err := d.Conn().Exec(t.Context(), "INSERT INTO t VALUES (?), (?)", at, db.Instant{Time: at})
	must(t, err)
	output, err := exec.Command("sqlite3", d.Name, "SELECT datetime(at) FROM t").Output()
	must(t, err)
	if want := "2024-02-29 13:05:09\n2024-02-29 12:05:09\n"; string(output) != want {
		t.Errorf("got %q, want %q", output, want)
	}
}
