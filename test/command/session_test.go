package command

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/testkit/dbtest"
)

func TestMySQLDefaultsChangeNothing(t *testing.T) {
	for _, kind := range []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := dbtest.StartFor(t, kind, dbtest.Quick)
			t.Cleanup(server.Stop)
			s := newShell(t, dbtest.NewOn(t, kind, server.URL))
			s.Exec("CREATE TABLE c (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO c SELECT 1 FROM t",
				"SET GLOBAL sql_select_limit = 10; SET GLOBAL autocommit = 0")
			s.want(0, "Deleted 1,000 rows", deleteHalf)
			s.want(0, "Put back 3,000 rows", "gooseneck undo last --yes")

			s.write("step.yaml", "steps:\n  - execute_sql: {connection: '${env:DB}', sql: delete from t where id = 2000}\n")
			s.write("entry.yaml", "entries:\n  - sql: {connection: '${env:DB}', sql: delete from t where id = 1999}\n")
			s.want(0, "", "gooseneck run step.yaml && gooseneck run entry.yaml")
			s.WantRows("SELECT max(id) FROM t", "1998")

			s.Exec("SET GLOBAL read_only = 1")
			s.want(0, "read-only (read_only is on)", deleteHalf+" --dry-run")
			s.Exec("SET GLOBAL read_only = 0; SET GLOBAL max_allowed_packet = 1048576; ALTER TABLE t ADD b longblob",
				"UPDATE t SET b = repeat('x', 2000000) WHERE id = 5")
			s.want(3, "max_allowed_packet", deleteHalf)
		})
	}
}

func TestThroughPgBouncer(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec("ALTER TABLE t ADD f float8, ADD span interval; UPDATE t SET f = id / 7e0::float8, span = -id * interval '25 hours 1 day'",
		"CREATE TABLE before AS TABLE t; CREATE TABLE copy (LIKE t)",
		"ALTER DATABASE "+s.Name+" SET extra_float_digits = 0; ALTER DATABASE "+s.Name+" SET IntervalStyle = sql_standard")
	s.URL = s.ThroughPooler(1)
	const settings = "SELECT string_agg(name || '=' || setting, ' ') FROM pg_settings WHERE source = 'session' AND name IN " +
		"('extra_float_digits', 'IntervalStyle', 'bytea_output', 'lock_timeout', 'synchronous_commit', 'row_security', 'track_counts')"
	asAnotherClient := func(sql string) string {
		conn, err := pgconn.Connect(t.Context(), s.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		results, err := conn.Exec(t.Context(), sql).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return string(results[0].Rows[0][0])
	}
	s.write("copy.yaml", "steps:\n  - table_input: {connection: '${env:DB}', sql: select * from t}\n"+
		"  - sort_rows: id\n  - table_output: {connection: '${env:DB}', table: copy}\n")
	s.write("vacuum.yaml", "entries:\n  - sql: {connection: '${env:DB}', sql: vacuum t}\n")
	for _, line := range []string{deleteHalf, "gooseneck undo last --yes", "gooseneck run copy.yaml", "gooseneck run vacuum.yaml"} {
		s.want(0, "", line)
		if left := asAnotherClient(settings); left != "" {
			t.Errorf("%s has left %s", line, left)
		}
	}
	s.WantRows("SELECT count(*) FROM before JOIN t USING (id, f, span) JOIN copy USING (id, f, span)", "2000")
}

// Redshift speaks PostgreSQL's protocol, and refuses IntervalStyle. Here the proxy makes a real server do so.
func TestServerThatRefusesASetting(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	p := newProxy(t, s.Host+":"+s.Port)
	p.replace("IntervalStyle", "NoSuchSetting")
	s.URL = strings.Replace(s.URL, s.Host+":"+s.Port, p.Addr().String(), 1)
	s.Exec("ALTER DATABASE " + s.Name + " SET extra_float_digits = 0")
	s.write("p.yaml", "steps:\n  - table_input: {connection: '${env:DB}', sql: 'select 0.1::float8 + 0.2 AS f'}\n  - text_output: '-'\n")
	s.want(0, "0.30000000000000004", "gooseneck run p.yaml")
}

func TestExitCodeOfAGuardAfterAChange(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.Exec("CREATE TABLE other AS SELECT * FROM t; CREATE TABLE log (id int)")
	const keys = "steps:\n  - data_grid: {fields: [id], rows: [[1], [2]]}\n"
	const guarded = "  - {name: guarded, delete: {connection: '${env:DB}', table: other, keys: id, max_rows: 1}}\n"
	first := "  - delete: {connection: '${env:DB}', table: t}\n"
	s.write("chain.yaml", keys+first+guarded)
	s.want(3, "nothing was deleted", "gooseneck run chain.yaml")
	s.WantRows("SELECT count(*) FROM t", "2000")

	s.write("later.yaml", keys+first+"  - sort_rows: id\n"+guarded)
	s.write("load.yaml", keys+"  - table_output: {connection: '${env:DB}', table: log}\n"+guarded)
	for _, line := range []string{"later.yaml", "load.yaml", "load.yaml --json"} {
		s.want(1, "had changed the database before that", "gooseneck run "+line)
	}
}

func TestRunWithADeleteThatKeptNoArchiveIsNotUndone(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.Exec("CREATE TABLE other AS SELECT * FROM t")
	s.write("p.yaml", `steps:
  - data_grid: {fields: [id], rows: [[1], [2]]}
  - delete: {connection: '${env:DB}', table: t}
  - {name: erase, delete: {connection: '${env:DB}', table: other, keys: id, undo: false}}`)
	s.want(0, "Deleted 2 rows", "gooseneck run p.yaml")
	s.want(1, "kept no archive of 2 rows", "gooseneck undo last --yes")
	s.WantRows("SELECT count(*) FROM t", "2000")
	s.want(0, "partly undone", "gooseneck runs")
}

func TestUndoNamesAColumnThatWasDroppedInMidRun(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.stopHalfWay()
	s.want(1, "Deleted 500 rows", deleteHalf)
	s.Exec("DELETE FROM blocker; ALTER TABLE t DROP COLUMN s")
	s.want(0, "Deleted 1,000 rows", "gooseneck resume last --yes")
	s.want(3, "error: column s of t is gone", "gooseneck undo last --yes")
	s.want(0, "Put back 1,000 rows", "gooseneck undo last --accept-changes --yes")
}

func TestUndoOfLongRowsHoldsFewAtATime(t *testing.T) {
	for _, reference := range []string{"", "REFERENCES t"} {
		s := newShell(t, dbtest.New(t, dbtest.Postgres))
		// Each row refers to a later one, and the last two to each other.
		s.Exec("ALTER TABLE t ADD body text, ADD next int "+reference,
			"UPDATE t SET next = CASE id WHEN 100 THEN 99 ELSE id + 1 END, body = repeat('x', 300000) WHERE id <= 100",
			"CREATE TABLE before AS TABLE t")
		s.want(0, "Deleted 1,000 rows", deleteHalf)
		s.want(0, "Put back 1,000 rows", "gooseneck undo last --yes")
		s.WantRows("TABLE before EXCEPT TABLE t")
		s.want(0, " undone", "gooseneck runs | grep -v partly")
		// The archive is tiny, so only the size of its text can have ended a transaction.
		s.want(0, "", `[ "$(grep -c '"restore"' state/runs/*/1/journal)" -ge 4 ]`)
	}
}
