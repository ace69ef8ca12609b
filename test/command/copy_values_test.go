package command

import (
	"fmt"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func TestCopyKeepsJSONNested(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec(`CREATE TABLE doc (id int, j jsonb, s text)`, "CREATE TABLE back (LIKE doc)",
		`INSERT INTO doc VALUES (1, '{"a": [1.50]}', '[]'), (2, '"x"', NULL), (3, '1', NULL), (4, '"1"', NULL), (5, NULL, NULL), (6, 'null', NULL)`)
	s.want(0, `{"id":1,"j":{"a":[1.50]},"s":"[]"}{"id":2,"j":"x","s":null}{"id":3,"j":1,"s":null}{"id":4,"j":"1","s":null}`,
		`gooseneck copy --from "$DB" --table doc --to doc.jsonl && tr -d '\n' <doc.jsonl`)
	s.want(0, "Copied 6 rows", `gooseneck copy --from doc.jsonl --to "$DB" --to-table back`)
	s.WantRows("TABLE back", s.Rows("TABLE doc")...)
	s.want(0, "", `gooseneck copy --from "$DB" --query 'select j from doc where id > 4' --to a.json &&
		gooseneck copy --from a.json --to b.jsonl && gooseneck copy --from b.jsonl --to "$DB" --to-table nulls`)
	s.WantRows("SELECT j IS NULL, j FROM nulls", "t|NULL", "f|null")
	s.want(0, `{"a":{"b":[1]}}`, `printf '[{"a": {"b":\n[1]}}]' | gooseneck copy --from - --from-format json --to - --to-format jsonl`)
	s.want(1, "is empty", `false | gooseneck copy --from - --from-format jsonl --to "$DB" --to-table back --replace --yes`)
	s.want(2, "is empty", `: >none.jsonl && gooseneck copy --from none.jsonl --to "$DB" --to-table back --replace --yes`)
	s.WantRows("SELECT count(*) FROM back", "6")
}

func TestCopyKeepsTheTypeOfEachJSONValue(t *testing.T) {
	const mixed = `printf '{"id":%s,"v":%s,"long":%s}\n' 1 1 1e400  2 '"1"' 1  3 true null  4 '"a\"é"' 2  5 '[1,"1"]' 3  6 null 4 >in.jsonl`
	dbtest.On(t, copyKinds, func(t *testing.T, d *dbtest.Database) {
		s := newShell(t, d)
		s.want(0, "", mixed+` && gooseneck copy --from in.jsonl --to in.parquet && gooseneck copy --from in.parquet --to a.json &&
			gooseneck copy --from a.json --to b.jsonl && cmp in.jsonl b.jsonl`)
		s.want(0, "", `gooseneck copy --from in.jsonl --to "$DB" --to-table doc &&
			echo '{"id":7,"v":"7","long":5}' | tee -a in.jsonl | gooseneck copy --from - --from-format jsonl --to "$DB" --to-table doc --append &&
			gooseneck copy --from "$DB" --table doc --to c.jsonl && cmp in.jsonl c.jsonl`)

		s.Exec("CREATE TABLE typed (id int, v varchar(9), j json)")
		s.want(0, "Copied 2 rows", `echo '[{"id":1,"v":"a","j":"1"},{"id":"2","v":2}]' | gooseneck copy --from - --from-format json --to "$DB" --to-table typed`)
		s.WantRows("SELECT id, v, j FROM typed ORDER BY id", `1|a|"1"`, "2|2|NULL")
	})
}

func TestCopyThroughAWorkbook(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec("CREATE TABLE sheet (s text, x float8, round float8)", `INSERT INTO sheet VALUES (NULL, NULL, NULL), ('a', 0.5, 2.5e15),
		(NULL, NULL, NULL), (' ', NULL, NULL), ('b', 1.2345678901234567e17, 7), ('Total', -1.25e-40, 3e300), (NULL, NULL, NULL)`)
	s.want(0, "Copied 7 rows", `gooseneck copy --from "$DB" --table sheet --to a.xlsx`)
	s.want(0, "Copied 7 rows", `gooseneck copy --from a.xlsx --to "$DB" --to-table back`)
	s.WantRows("TABLE back", s.Rows("TABLE sheet")...)

	s.Exec("CREATE TABLE texts (s text, digits text, empty text); INSERT INTO texts VALUES ('', '', ''), ('a', '1', ''), (NULL, NULL, NULL)")
	s.want(0, "", `gooseneck copy --from "$DB" --table texts --to b.xlsx && gooseneck copy --from b.xlsx --to "$DB" --to-table texts_back`)
	s.WantRows("TABLE texts_back", "||", "a|1|", "NULL|NULL|NULL")

	s.want(0, "Copied 1 row", `gooseneck copy --from "$DB" --query 'select 1234567890123450::float8 as id' --to id.xlsx`)
	s.want(1, "more than the 15 digits", `gooseneck copy --from id.xlsx --to "$DB" --to-table ids`)
}

func TestCopyOfNamesThatDifferOnlyInCase(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec(`CREATE TABLE cased (id int PRIMARY KEY, "Id" int); INSERT INTO cased VALUES (1, 2)`)
	s.want(0, "Copied 1 row", `gooseneck copy --from "$DB" --table cased --to "$DB" --to-table direct`)
	s.WantRows(`SELECT id, "Id" FROM direct`, "1|2")
	for _, format := range []string{"csv", "json", "xlsx", "parquet"} {
		s.want(0, "", fmt.Sprintf(`gooseneck copy --from "$DB" --table cased --to a.%s && gooseneck copy --from a.%[1]s --to "$DB" --to-table %[1]s_`, format))
		s.WantRows(`SELECT id, "Id" FROM `+format+"_", "1|2")
	}
	s.want(0, "Copied 1 row", `printf 'Id,id\n3,1\n' | gooseneck copy --from - --to "$DB" --to-table cased --sync --yes`)
	s.WantRows("TABLE cased", "1|3")
	s.want(1, "differ only in case", `gooseneck copy --from a.csv --to sqlite:new.db`)
}

func TestCopyOfMixedTypesFromSQLite(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.Exec(`CREATE TABLE mix (id INTEGER PRIMARY KEY, free, n INTEGER, x INTEGER, s TEXT)`,
		`WITH RECURSIVE c(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM c WHERE i < 5000) INSERT INTO mix SELECT -i, i, i, i, i FROM c`,
		`INSERT INTO mix VALUES (1, '1', 'n/a', 1.5, x'00'), (2, 1.0, 0.1, 2, '2'), (3, x'00ff', NULL, NULL, NULL), (4, 9007199254740993, '', 4, '')`)
	const typed = "SELECT quote(free), quote(n), quote(x), quote(s) FROM mix ORDER BY id"
	same := copier{s, dbtest.New(t, dbtest.SQLite)}
	same.wantCounts(4995, 0, 0, "--table mix")
	same.wantSame(typed)
	s.Exec("UPDATE mix SET free = 1 WHERE id = 2")
	same.wantCounts(0, 1, 0, "--table mix --sync --yes")
	same.wantSame(typed)

	other := copier{s, dbtest.New(t, dbtest.Postgres)}
	other.wantCounts(4995, 0, 0, "--table mix")
	other.to.WantRows("SELECT free, n, x FROM mix WHERE id > 0 ORDER BY id",
		`"1"|n/a|1.5`, "1|0.1|2", `{"blob":"00ff"}|NULL|NULL`, "9007199254740993||4")
	other.to.Exec("CREATE TABLE texts (free text)")
	other.wantCounts(3, 0, 0, "--query 'select free from mix where id between 1 and 3' --to-table texts")
	other.to.WantRows("TABLE texts", "1", "1", `\x00ff`)
	s.want(0, "Copied 4,995 rows", `gooseneck copy --from "$DB" --table mix --to mix.csv`)

	s.Exec("INSERT INTO mix (id, free, n) VALUES (5, 1500000.0, -1500000.5), (6, 1e14, 1.5e300)")
	s.want(0, `{"free":"1","n":"n/a"}{"free":1500000.0,"n":"-1500000.5"}{"free":100000000000000.0,"n":"1.5e+300"}`,
		`gooseneck copy --from "$DB" --query 'select free, n from mix where id in (1, 5, 6)' --to - --to-format jsonl | tr -d '\n'`)
}

func TestCopyDropsNoNanosecondUnasked(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.want(0, "", `echo 'steps:
  - data_grid: {fields: [{name: at, type: Timestamp, format: "yyyy-MM-dd HH:mm:ss.SSSSSSSSS"}], rows: [["2024-01-01 10:00:00.123456789"]]}
  - parquet_output: fine.parquet' >fine.yaml && gooseneck run fine.yaml`)
	s.want(1, "--cut-nanoseconds", `gooseneck copy --from fine.parquet --to "$DB" --to-table fine`)
	s.want(1, "--cut-nanoseconds", `gooseneck copy --from fine.parquet --to sqlite:new.db`)
	s.want(0, "Copied 1 row", `gooseneck copy --from fine.parquet --to "$DB" --to-table fine --cut-nanoseconds`)
	s.WantRows("SELECT at::text FROM fine", "2024-01-01 10:00:00.123456")
	s.want(1, "is a finer time", `printf 'at\n2024-01-01 10:00:00.1234567\n' | gooseneck copy --from - --to "$DB" --to-table fine --append`)
}

func TestAStreamedParquetFileTakesALateNaN(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec(`CREATE TABLE late AS SELECT i, CASE i WHEN 50000 THEN 'NaN' ELSE 1.5 END::numeric(5,1) AS n, repeat(md5(i::text), 32) ||
		(SELECT string_agg(md5(i || '.' || j), '') FROM generate_series(1, 10) j) AS s FROM generate_series(1, 50000) i`)
	s.want(0, "starts again", `gooseneck copy --from "$DB" --table t --table late --to '{table}.parquet'`)
	s.want(0, "Copied 50,000 rows", `gooseneck copy --from late.parquet --to "$DB" --to-table back`)
	s.WantRows("SELECT count(*) FROM back JOIN late USING (i, n, s)", "50000")
}

func TestParquetFromAQueryOrALargeFileWaitsNowhere(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec(`CREATE TABLE big AS SELECT CASE i WHEN 60000 THEN 1.25 ELSE i END AS n, CASE i WHEN 60000 THEN '007' ELSE '7' END AS code,
		(SELECT string_agg(md5(i || '.' || j), '') FROM generate_series(1, 10) j) AS s FROM generate_series(1, 60000) i`)
	s.want(0, "", `export TMPDIR=$PWD/none && gooseneck copy --from "$DB" --query 'select * from big' --to query.parquet &&
		gooseneck copy --from query.parquet --to big.csv && gooseneck copy --from big.csv --to file.parquet --memory 16MiB &&
		gooseneck copy --from file.parquet --to "$DB" --to-table back`)
	s.WantRows("SELECT count(*) FROM back JOIN big USING (n, code, s)", "60000")

	s.want(1, "has changed meanwhile", `printf 'n\n7\n' >a.csv && printf 'n\n007\n' >b.csv && echo 'steps:
  - {name: first, csv_input: a.csv}
  - {name: again, csv_input: b.csv}
  - {from: again, infer_types: {read_ahead: first}}' >changed.yaml && gooseneck run changed.yaml`)
}

func TestCopyToSQLiteKeepsNumbersAndTextsApart(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.want(0, "", `printf 'p,long\n1.50,1\n10.25,1234567890123456.5\n9.50,2\n' >p.csv && gooseneck copy --from p.csv --to "$DB"`)
	s.WantRows("SELECT max(p), sum(p > 5), max(long = '1234567890123456.5') FROM p", "10.25|2|1")

	s.Exec("CREATE TABLE a (id integer PRIMARY KEY, v); INSERT INTO a VALUES (1, 1), (2, '2'), (3, 'x')",
		"CREATE TABLE b (id integer PRIMARY KEY, v); INSERT INTO b VALUES (1, '1'), (2, 2), (3, 'x')")
	s.want(0, "", `gooseneck copy --from "$DB" --table a --to "$DB" --to-table b --sync --yes`)
	s.WantRows("SELECT typeof(v) FROM b ORDER BY id", "integer", "text", "text")
}
