package parquet_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func duckdb(t *testing.T, sql string) string {
	t.Helper()
	program, err := dbtest.Program("duckdb")
	if err != nil {
		t.Skip(err)
	}
	output, err := exec.CommandContext(t.Context(), program, "-no-init", "-noheader", "-list", "-c", sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

// rowsOfAllTypes has enough rows for several pages and row groups.
const rowsOfAllTypes = `SELECT i, (i % 256 - 128)::TINYINT tiny, (4294967295 - i)::UINTEGER unsigned, hash(i) big, i % 3 = 0 flag,
	((hash(i) % 4294967296)::BIGINT - 2147483648)::INT scattered,
	(i / 7)::FLOAT single, if(i = 5, 'nan'::DOUBLE, i / 7) wide, (i / 100 - 200)::DECIMAL(7, 2) price,
	(hash(i)::HUGEINT * (i % 3 - 1))::DECIMAL(38, 10) long, nullif('é' || i % 50, 'é7') AS few, md5(i::VARCHAR) AS many,
	unhex(md5(i::VARCHAR)) photo, md5(i::VARCHAR)::UUID token, if(i = 9, 'infinity', DATE '1900-01-01' + i::INT) AS day,
	TIME '00:00:00' + to_microseconds(i * 1000001) wakes, make_timestamp((i - 25000) * 999_999_999_999) seen,
	make_timestamptz((i - 25000) * 999_999_999_999) paid, make_timestamp_ns(i * 1_000_000_001) exact
	FROM range(50000) numbers(i)`

func TestAFileOfDuckDBComesBackTheSame(t *testing.T) {
	steptest.InFolder(t)
	duckdb(t, "COPY ("+rowsOfAllTypes+") TO 'theirs.parquet' (COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 30000)")
	steptest.Run(t, "steps: [parquet_input: theirs.parquet, parquet_output: {file: ours.parquet, row_group_rows: 21000}]",
		engine.Options{}).WantSuccess(t)
	for _, query := range []string{
		"SELECT column_name, column_type FROM (DESCRIBE FROM FILE)",
		"SELECT count(*), bit_xor(hash(rows)) FROM FILE rows",
		// These skip row groups by their statistics.
		"SELECT count(*) FROM FILE WHERE price < -199", "SELECT count(*) FROM FILE WHERE long < -1e19::DECIMAL(38, 10)",
		"SELECT count(*) FROM FILE WHERE big > 1e19::UBIGINT", "SELECT count(*) FROM FILE WHERE wide > 1e9",
		"SELECT count(*) FROM FILE WHERE few IS NULL", "SELECT count(*) FROM FILE WHERE token = md5('1')::UUID",
	} {
		on := func(file string) string { return duckdb(t, strings.Replace(query, "FILE", "'"+file+"'", 1)) }
		if got, want := on("ours.parquet"), on("theirs.parquet"); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
		}
	}
}

func TestValuesOfDuckDB(t *testing.T) {
	steptest.InFolder(t)
	duckdb(t, `COPY (SELECT 18446744073709551615::UBIGINT, -0.05::DECIMAL(30, 2), TIME '01:02:03.5',
		INTERVAL '14 months 3 days 4.5 seconds', [{a: 1, b: ['x"']}, NULL], MAP {1: DATE '2024-02-29'},
		[TIMESTAMPTZ '2024-02-29 12:00:00+02']) TO 'in.parquet'`)
	steptest.RunStep(t, "parquet_input: in.parquet").WantRows(t, "read",
		`18446744073709551615|-0.05|01:02:03.5|P14M3DT4.5S|[{"a":1,"b":["x\""]},null]|{"1":"2024-02-29"}|["2024-02-29 10:00:00+00:00"]`)
}

func TestPartitionedFoldersOfDuckDB(t *testing.T) {
	steptest.InFolder(t)
	duckdb(t, `COPY (SELECT i, 2023 + i % 2 AS year, DATE '2024-02-28' + (i % 3)::INT AS day, ['a b/é=%', NULL, '7'][i % 3 + 1] AS word,
		'0' || i % 2 AS code FROM range(12) numbers(i)) TO 'lake' (FORMAT parquet, PARTITION_BY (year, day, word, code))`)
	steptest.Run(t, "steps: [parquet_input: lake, parquet_output: ours.parquet]", engine.Options{}).WantSuccess(t)
	const columns = "SELECT i, year, day, word, code, typeof(year), typeof(day), typeof(word), typeof(code) FROM "
	got, want := duckdb(t, columns+"'ours.parquet' ORDER BY i"), duckdb(t, columns+"'lake/**/*.parquet' ORDER BY i")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	steptest.RunStep(t, "parquet_input: {file: lake/year=2024, fields: [code], limit: 2}").WantRows(t, "read", "01", "01")
}

func TestAFolderNamedNULLHoldsThatTextUnlessAnOldDuckDBWroteIt(t *testing.T) {
	steptest.InFolder(t)
	duckdb(t, "COPY (FROM (VALUES (1, 'NULL'), (2, NULL)) given(i, k)) TO 'lake' (FORMAT parquet, PARTITION_BY k)")
	const read = "steps: [parquet_input: lake, filter_rows: k == nil]"
	steptest.Run(t, read, engine.Options{}).WantRows(t, "filter_rows", "2|NULL")

	const path = "lake/k=NULL/data_0.parquet"
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, regexp.MustCompile(`DuckDB version v\d\.\d`).ReplaceAll(data, []byte("DuckDB version v1.4")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	steptest.Run(t, read, engine.Options{}).WantRows(t, "filter_rows", "1|NULL", "2|NULL")
}
