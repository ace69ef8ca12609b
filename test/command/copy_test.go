package command

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

var copyKinds = []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL, dbtest.SQLite}

// copier runs copies from the database of its shell to another.
type copier struct {
	shell
	to *dbtest.Database
}

func (c copier) line(flags string) string {
	return fmt.Sprintf(`gooseneck copy --from "$DB" --to '%s' %s`, c.to.URL, flags)
}

func (c copier) copy(code int, part, flags string) {
	c.t.Helper()
	c.want(code, part, c.line(flags))
}

// wantCounts runs a copy of one table, and checks what it says that it has inserted, updated and deleted.
func (c copier) wantCounts(inserted, updated, deleted int, flags string) {
	c.t.Helper()
	c.want(0, fmt.Sprintf(`"inserted":%d,"updated":%d,"deleted":%d}`, inserted, updated, deleted),
		c.line(flags)+` --json >out && tr -d ' \n' <out`)
}

func (c copier) wantSame(query string) {
	c.t.Helper()
	c.to.WantRows(query, c.Rows(query)...)
}

// onEachTarget copies from PostgreSQL to each kind of database.
func onEachTarget(t *testing.T, test func(c copier)) {
	dbtest.On(t, copyKinds, func(t *testing.T, to *dbtest.Database) { test(copier{newShell(t, dbtest.New(t, dbtest.Postgres)), to}) })
}

const allOfT = "SELECT * FROM t ORDER BY id"

func TestCopyInEachMode(t *testing.T) {
	onEachTarget(t, func(c copier) {
		c.copy(0, "Nothing was changed", "--table t --dry-run")
		c.wantCounts(2000, 0, 0, "--table t")
		c.wantSame(allOfT)
		c.copy(3, "add --append, --replace or --sync", "--table t")
		c.copy(1, "the target is as it was", "--table t --append") // so the new table has its key

		c.Exec("DELETE FROM t WHERE id <= 10; UPDATE t SET s = NULL WHERE id > 1995; INSERT INTO t VALUES (3000, '')")
		c.copy(2, "--yes", "--table t --sync")
		c.copy(3, "10", "--table t --sync --delete-missing --max-rows 9 --yes")
		c.to.WantRows("SELECT count(s), max(id) FROM t", "2000|2000")
		c.wantCounts(1, 5, 10, "--table t --sync --delete-missing --yes")
		c.wantSame(allOfT)
		c.want(0, "Put back 10 rows", "gooseneck undo last --yes")

		c.copy(1, "the target is as it was", "--query 'select id, 1 / (1999 - id) as s from t' --to-table t --replace --yes")
		c.wantCounts(1991, 0, 2001, "--table t --replace --yes")
		c.wantSame(allOfT)
		c.wantCounts(1, 0, 0, "--query \"select 7 as id, 'x' as s\" --to-table t --append")
	})
}

func TestCopyByCursorLosesNoTie(t *testing.T) {
	onEachTarget(t, func(c copier) {
		c.Exec("CREATE TABLE event (at timestamptz, what text); CREATE TABLE item (id int PRIMARY KEY, changed timestamp, name text)",
			"INSERT INTO event VALUES ('2024-01-01 00:00+00', 'a'), ('2024-10-27 00:30:00.5+00', 'b'), (NULL, 'c')",
			"INSERT INTO item VALUES (1, '2024-01-01 00:00', 'a'), (2, '2024-01-02 00:00', 'b')")
		const events, items = "--table event --append --cursor at", "--table item --sync --cursor changed --yes"
		c.wantCounts(3, 0, 0, events)
		c.wantCounts(0, 0, 0, events)
		c.Exec("INSERT INTO event VALUES ('2024-10-27 00:30:00.5+00', 'b'), ('2024-10-27 00:30:00.5+00', 'd'), (NULL, 'c')",
			"INSERT INTO event VALUES ('2024-10-27 01:10+00', 'e')")
		c.wantCounts(4, 0, 0, events)
		c.wantCounts(0, 0, 0, events)
		c.wantSame("SELECT what FROM event ORDER BY what")

		c.wantCounts(2, 0, 0, items)
		c.Exec("UPDATE item SET changed = '2024-01-02 00:00', name = 'new'; INSERT INTO item VALUES (3, '2024-01-02 00:00', 'c')")
		c.wantCounts(1, 2, 0, items)
		c.wantSame("SELECT id, name FROM item ORDER BY id")
	})
}

func TestCopyOfRelatedTablesIsAllOrNothing(t *testing.T) {
	const tables = "CREATE TABLE z_parent (id int PRIMARY KEY); " +
		"CREATE TABLE z_child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES z_parent (id) ON DELETE CASCADE)"
	onEachTarget(t, func(c copier) {
		c.Exec(tables, "INSERT INTO z_parent VALUES (1), (2); INSERT INTO z_child VALUES (1, 1), (2, 2)",
			"CREATE TABLE z_new AS TABLE z_parent; ALTER TABLE z_new ADD PRIMARY KEY (id)")
		c.to.Exec(tables)
		c.copy(0, "Copied 6 rows", "--table 'z_*' --sync")
		c.Exec("DELETE FROM z_parent WHERE id = 1")
		c.copy(1, "z_child", "--table z_parent --replace --yes") // which must not cascade
		c.to.WantRows("SELECT count(*) FROM z_child", "2")
		c.copy(0, "Copied 4 rows", "--table 'z_*' --replace --yes")
		c.wantSame("SELECT * FROM z_child")

		c.copy(1, "the target is as it was", "--table t --table z_new --append")
		c.wantTables("z_child", "z_new", "z_parent")
	})
}

func (c copier) wantTables(want ...string) {
	c.t.Helper()
	if got := c.tables(); strings.Join(got, " ") != strings.Join(want, " ") {
		c.t.Fatalf("the tables are %q, want %q", got, want)
	}
}

func (c copier) tables() (names []string) {
	tables, err := c.to.Conn().Tables(c.t.Context(), "", "")
	orFatal(c.t, err)
	for _, table := range tables {
		names = append(names, table.Name)
	}
	slices.Sort(names)
	return names
}

func TestCopyRoundsNothing(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, to *dbtest.Database) {
		c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), to}
		to.Exec("CREATE TABLE narrow (price decimal(5,2), n int, day date, at " +
			to.Pick(map[dbtest.Kind]string{dbtest.Postgres: "timestamp(0))", "": "datetime)"}))
		for _, item := range []string{"1.239 as price", "1.5::float8 as n", "timestamp '2024-01-01 10:00' as day",
			"'2024-01-01 10:00' as day", "timestamp '2024-01-01 10:00:00.5' as at", "'1.239' as price"} {
			c.copy(1, "widen the column", `--to-table narrow --query "select `+item+`"`)
		}
		c.wantCounts(1, 0, 0, `--to-table narrow --query "select 1.230 as price, 2.0 as n, timestamp '2024-01-01' as day"`)
	})
}

func TestCopyKeepsKeysAsTheyAre(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, to *dbtest.Database) {
		c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), to}
		c.Exec("CREATE TABLE word (k text PRIMARY KEY, n int); INSERT INTO word VALUES ('a', 0), ('A', 5)")
		to.Exec("CREATE TABLE caseless (k varchar(9) PRIMARY KEY, n int); CREATE TABLE numbered (k text, n int AUTO_INCREMENT PRIMARY KEY)")
		c.wantCounts(2, 0, 0, "--table word --to-table numbered")
		to.WantRows("SELECT n FROM numbered ORDER BY n", "0", "5")
		c.copy(1, "takes different keys of the source for the same", "--table word --to-table caseless --sync")
		to.WantRows("SELECT * FROM caseless")

		if to.AtLeast(8) {
			c.Exec("INSERT INTO word VALUES ('a ', 7)")
			c.wantCounts(3, 0, 0, "--table word --sync")
		}
		c.Exec("DELETE FROM word WHERE n > 0")
		to.Exec("INSERT INTO caseless VALUES ('A', 1), ('b', 2)")
		c.wantCounts(0, 1, 1, "--table word --to-table caseless --sync --delete-missing --yes")
		to.WantRows("SELECT * FROM caseless", "a|0")
	})
}

func TestCopyByAKeyOfInstantsInMySQL(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, to *dbtest.Database) {
		c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), to}
		c.Exec("CREATE TABLE event (at timestamptz PRIMARY KEY); CREATE TABLE known (at timestamptz UNIQUE NOT NULL)",
			"INSERT INTO event VALUES ('2024-03-31 02:30+00'), ('2024-10-27 00:30:00.5+00')")
		c.wantCounts(2, 0, 0, "--table event")
		back := fmt.Sprintf(`TZ=Europe/Berlin gooseneck copy --from '%s' `, to.URL)
		c.want(0, "Copied 2 rows", back+fmt.Sprintf("--to '%s' --table event --to-table again", to.URL))
		c.want(0, "Copied 2 rows", back+`--to "$DB" --table again`)
		c.want(0, "Copied 2 rows", back+`--to "$DB" --query 'select at from event' --to-table known`)
		c.want(0, "Copied", back+`--to "$DB" --table event --to-table known --append --cursor at`)
		c.want(0, "Copied", back+`--to "$DB" --table event --to-table known --sync --delete-missing --max-rows 0 --yes`)
		for _, table := range []string{"again", "known"} {
			c.WantRows("TABLE "+table+" ORDER BY at", c.Rows("TABLE event ORDER BY at")...)
		}

		c.Exec("DELETE FROM event WHERE at < '2024-06-01'")
		c.want(0, "Deleted 1 row", "TZ=Europe/Berlin "+c.line("--table event --sync --delete-missing --yes"))
		to.WantRows("SELECT count(*), min(month(at)) FROM event", "1|10")
	})
}

// Between two PostgreSQL databases, the rows go from one COPY straight into another.
func TestCopyFailsAtEitherEndOfATransfer(t *testing.T) {
	c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), dbtest.New(t, dbtest.Postgres)}
	c.to.Exec("CREATE TABLE small (n int CHECK (n < 9000)); INSERT INTO small VALUES (1)")
	const flags = "--to-table small --replace --yes --query "
	c.copy(1, "reading the source: division by zero", flags+"'select 1 / (9000 - n) as n from generate_series(1, 9999) n'")
	c.copy(1, "small_n_check", flags+"'select n from generate_series(1, 99999) n'")
	c.to.WantRows("TABLE small", "1")
	c.wantCounts(8192, 0, 1, flags+"'select n from generate_series(1, 8192) n; -- all'")

	c.to.Exec("CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN CASE NEW.n % 2 WHEN 1 THEN NEW END; END'",
		"CREATE TRIGGER odd BEFORE INSERT ON small FOR EACH ROW EXECUTE FUNCTION odd()")
	c.wantCounts(5, 0, 8192, flags+"'select n from generate_series(1, 10) n'")
}

// From MySQL, cells are packed for PostgreSQL as they come, until one needs converting. A copy with a cursor converts them all,
// and must store the same.
func TestCopyFromMySQLToPostgreSQL(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, from *dbtest.Database) {
		c := copier{newShell(t, from), dbtest.New(t, dbtest.Postgres)}
		c.Exec(`CREATE TABLE kinds (id int PRIMARY KEY, tiny tinyint(1), big bigint unsigned, bits bit(9), padded int(7) zerofill, y year,
			price decimal(30,9), whole decimal(9), x double, s varchar(9), c char(3), e enum('a', 'b'), data varbinary(9), day date,
			wall datetime(6), at timestamp(3) NULL)`,
			`INSERT INTO kinds VALUES (1, -128, 18446744073709551615, 257, 42, 2155, -123456789012345678901.000000001, -1, 5e-324, ' é\t"', 'a', 'b',
				x'5c783030', '0001-01-01', '2024-03-31 02:30:00.000001', '2024-10-27 00:30:00.5'),
			(2, 0, 0, 0, 0, 0, 0, 0, -1.7976931348623157e308, '', '', 'a', '', '1582-10-10', '9999-12-31 23:59:59.999999', '1970-01-02')`,
			"INSERT INTO kinds (id) VALUES (3)")
		c.want(0, "Copied 3 rows", "TZ=Europe/Berlin "+c.line("--table kinds"))
		c.want(0, "Copied 3 rows", c.line("--table kinds --to-table converted --append --cursor id"))
		c.to.WantRows("TABLE kinds", c.to.Rows("TABLE converted")...)
		const withoutSavepoint = "SELECT count(*) FROM kinds WHERE xmin = (SELECT xmin FROM pg_class WHERE relname = 'kinds')"
		c.to.WantRows(withoutSavepoint, "3") // so they have not been converted

		c.Exec("CREATE TABLE digit (n int)", "INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
			`CREATE TABLE many (id int PRIMARY KEY, price decimal(9,3), day date, wall datetime(1))
				SELECT 1 + a.n + 10 * b.n + 100 * c.n + 1000 * d.n AS id, 1.5 AS price, '2024-02-29' AS day, '2024-02-29' AS wall
				FROM digit a, digit b, digit c, digit d`, "UPDATE many SET day = '0000-01-01' WHERE id = 5000")
		c.to.Exec("CREATE TABLE many (id int CHECK (id > 0), price numeric(9,2), day date, wall timestamp(0))")
		c.wantCounts(10000, 0, 0, "--table many")
		c.wantCounts(10000, 0, 10000, "--table many --replace --yes")
		const digest = "SELECT count(*), count(DISTINCT id), sum(price), min(day)::text FROM many"
		c.to.WantRows(digest, "10000|10000|15000.00|0001-01-01 BC")
		for _, bad := range []struct{ items, part string }{
			{"id, IF(id = 70, 1.005, price) AS price", "row 70: field \"price\""},
			{"id, day, IF(id = 7000, 1.005, price) AS price", "row 7000: field \"price\""},
			{"id, IF(id = 70, wall + INTERVAL 0.5 SECOND, wall) AS wall", "row 70: field \"wall\""},
			{"IF(id = 70, -1, id) AS id", "row 70: new row"},
			{"IF(id = 70, 1 << 40, id) AS id", "row 70: column id"},
			{"IF(id = 9000, (SELECT n FROM digit WHERE n < id), id) AS id", "more than 1 row"},
		} {
			c.copy(1, bad.part, "--to-table many --replace --yes --query 'SELECT "+bad.items+" FROM many ORDER BY many.id'")
		}
		c.to.WantRows(digest, "10000|10000|15000.00|0001-01-01 BC")
		c.wantCounts(0, 0, 10000, "--to-table many --replace --yes --query 'SELECT * FROM many WHERE id < 0'")
	})
}

func TestPrintedCopyRunsAndHoldsNoPassword(t *testing.T) {
	c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), dbtest.New(t, dbtest.Postgres)}
	c.URL = strings.Replace(c.URL, c.User+"@", c.User+":hunter2@", 1)
	c.copy(0, "", "--table t --print >copy.yaml && ! grep hunter2 copy.yaml")
	c.wantTables()
	c.want(0, "", "FROM_PASSWORD=hunter2 gooseneck run copy.yaml")
	c.wantSame(allOfT)
	c.want(3, "has rows", "FROM_PASSWORD=hunter2 gooseneck run copy.yaml")
}

func TestCopyThroughFilesOfText(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec(`CREATE TABLE kinds (id bigint, code text, price numeric(38,2), yes boolean, day date, wall timestamp, at timestamptz, data bytea);
		INSERT INTO kinds VALUES (9007199254740993, '007', 1.50, true, '2024-02-29', '2024-03-31 02:30:00.000001',
			'2024-10-27 00:30:00+00', '\x00ff'), (2, E'a,"b"\n', -0.01, false, NULL, NULL, NULL, ''), (3, '', NULL, NULL, NULL, NULL, NULL, NULL),
			(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
	const columns = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = '%s'::regclass"
	for i, name := range []string{"k.csv", "k.tsv.gz", "k.jsonl", "k.json"} {
		back := fmt.Sprint("back", i)
		s.want(0, "Copied 4 rows", `gooseneck copy --from "$DB" --table kinds --to `+name)
		s.want(3, "--replace", `gooseneck copy --from "$DB" --table kinds --to `+name)
		s.want(0, "Copied 4 rows", `TZ=America/New_York gooseneck copy --to "$DB" --from `+name+" --to-table "+back)
		s.WantRows("TABLE "+back, s.Rows("TABLE kinds")...)
		s.WantRows(fmt.Sprintf(columns, back), s.Rows(fmt.Sprintf(columns, "kinds"))...)
	}

	s.want(1, "its header is", `gooseneck copy --from "$DB" --table t --to k.csv --append`)
	s.want(0, "Copied 4 rows", `gooseneck copy --from "$DB" --table kinds --to k.csv --append`)
	s.want(0, "Copied 8 rows", `gooseneck copy --from - --to sqlite:new.db --to-table kinds <k.csv`)
	s.want(1, "is empty", `false | gooseneck copy --from - --to "$DB" --to-table kinds --replace --yes`)
	s.want(2, "onto itself", "gooseneck copy --from k.csv --to ./k.csv --replace --yes")
	s.want(2, "onto itself", `gooseneck copy --from "$DB" --to "$DB" --table t --replace --yes`)
	s.want(0, "Copied 16 rows", `gooseneck copy --from "$DB" --table 'back?' --to 'out/{table}.xlsx'`)
	s.want(0, "Copied", `gooseneck copy --from out/back3.xlsx --to "$DB" --to-table sheet`)
	const inSheet = "SELECT id, code, price, yes, data FROM %s WHERE id <> 3"
	s.WantRows(fmt.Sprintf(inSheet, "sheet"), s.Rows(fmt.Sprintf(inSheet, "kinds"))...)
}

func TestCopyByPatternLosesNoInheritedColumn(t *testing.T) {
	c := copier{newShell(t, dbtest.New(t, dbtest.Postgres)), dbtest.New(t, dbtest.SQLite)}
	c.Exec("CREATE TABLE z (id int); CREATE TABLE z_same () INHERITS (z); CREATE TABLE z_wider (more int) INHERITS (z)",
		"INSERT INTO z_same VALUES (1); INSERT INTO z_wider VALUES (2, 7)")
	c.copy(0, "Copied 3 rows", "--table 'z*'")
	c.wantTables("z", "z_wider")
}

func TestCopyRefusesAWebPageInPlaceOfText(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, map[string]string{"/login.csv": "<!DOCTYPE html>\n<p>Log in", "/mislabelled.csv": "id\n1\n"}[r.URL.Path])
	}))
	defer server.Close()
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.want(1, "has sent a web page", `gooseneck copy --to "$DB" --to-table web --from `+server.URL+"/login.csv")
	s.want(0, "Copied 1 row", `gooseneck copy --to "$DB" --to-table web --from `+server.URL+"/mislabelled.csv")
}

func TestCopyRefusesAFileThatIsCutShort(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.want(1, "line 3: the record has only 1 of the 2 fields", `printf 'id,s\n1,a\n2' | gooseneck copy --from - --to "$DB" --to-table cut`)
	s.want(0, "Copied 2 rows", `printf 'id,s\n1,a\n\n2,' | gooseneck copy --from - --to "$DB" --to-table cut`)
}

func TestCopyShowsNoSecretOfAnAddress(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	for _, from := range []string{"ann:hunter2@tcp(127.0.0.1:1)/shop", "host=127.0.0.1 password=hunter2"} {
		s.want(0, "A database is a URL", "gooseneck copy --from '"+from+"' --to a.csv >out 2>&1; cat out; ! grep hunter2 out")
	}
	s.want(0, "${env:FROM_URL}", "gooseneck copy --from 'https://127.0.0.1:1/a.csv?sig=hunter2' --to a.csv --print >out; cat out; ! grep hunter2 out")
}
