package database_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

// columnType is one kind of value, with the column that holds it in each database.
type columnType struct {
	name     string
	declared texts // a database with none lacks the type
	edges    []string
	// special values are held only by the databases that are listed for them.
	special map[string][]dbtest.Kind
	random  func(*rand.Rand) string
	// literal and shown are patterns for a value and a column, where quotes and the column's own text will not do.
	literal, shown texts
}

const (
	pg   = dbtest.Postgres
	my   = dbtest.MariaDB
	lite = dbtest.SQLite
)

var (
	onlyPostgres = []dbtest.Kind{pg}
	onlyMySQL    = []dbtest.Kind{my, dbtest.MySQL}
	asNumber     = texts{"": "%s"}
	asHex        = texts{pg: `'\x%s'`, "": "x'%s'"}
	shownInHex   = texts{pg: "%s", "": "CASE WHEN %s IS NOT NULL THEN hex(%[1]s) END"}
)

func randomTime(layout string, from, to int64) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return time.Unix(from+r.Int64N(to-from), r.Int64N(1e6)*1e3).UTC().Format(layout)
	}
}

func randomHex(size int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		return hex.EncodeToString(data)
	}
}

// clockChanges are times that the clocks of Berlin, New York, Lord Howe or São Paulo skip or repeat.
var clockChanges = []string{
	"2024-03-31 02:30:00", "2024-10-27 02:30:00", "2024-03-10 02:30:00.5", "2024-11-03 01:30:00", "2024-10-06 02:15:00",
	"2024-04-07 01:45:00", "2018-11-04 00:00:00",
}

// repeatedHours are pairs of times in UTC at which the clocks of Berlin, New York, Lord Howe or St John's show the same.
var repeatedHours = []string{
	"2024-10-27 00:30:00", "2024-10-27 01:30:00", "2024-11-03 05:30:00", "2024-11-03 06:30:00", "2024-04-06 14:45:00",
	"2024-04-06 15:15:00", "2024-11-03 04:00:00", "2024-11-03 05:00:00",
}

var columnTypes = []columnType{
	{name: "small", declared: texts{"": "smallint"}, edges: []string{"-32768", "32767", "0"}, literal: asNumber},
	{
		name: "whole", declared: texts{"": "bigint"}, edges: []string{"-9223372036854775807", "9223372036854775807"}, literal: asNumber,
		random: func(r *rand.Rand) string { return fmt.Sprint(r.Int64()) },
	},
	{
		name: "positive", declared: texts{pg: "numeric(20)", my: "bigint unsigned", lite: "text"},
		edges:  []string{"0", "18446744073709551615"},
		random: func(r *rand.Rand) string { return fmt.Sprint(r.Uint64()) },
	},
	{
		name: "exact", declared: texts{lite: "text", "": "decimal(40,10)"},
		edges:   []string{"-999999999999999999999999999999.9999999999", "0.0000000001"},
		special: map[string][]dbtest.Kind{"NaN": {pg, lite}},
		random:  func(r *rand.Rand) string { return fmt.Sprintf("%d.%010d", r.Int64(), r.Int64N(1e10)) },
	},
	{
		name: "single", declared: texts{pg: "real", my: "float"}, shown: texts{pg: "%s", my: "%s * 1e0"},
		edges:  []string{"1234567.875", "0.1", "16777216", "3.4028234e38", "-1.17549435e-38"},
		random: func(r *rand.Rand) string { return fmt.Sprint(math.Float32frombits(1<<23 + r.Uint32N(250<<23))) },
	},
	{
		name: "twofold", declared: texts{"": "double precision"}, literal: texts{pg: "'%s'", "": "%s"},
		edges:   []string{"0.1", "1.7976931348623157e308", "-2.2250738585072014e-308", "9007199254740994e0", "1e22"},
		special: map[string][]dbtest.Kind{"NaN": onlyPostgres, "-Infinity": onlyPostgres},
		random: func(r *rand.Rand) string {
			return strconv.FormatFloat(math.Float64frombits(1<<52+r.Uint64N(2040<<52)), 'e', -1, 64)
		},
	},
	{name: "flag", declared: texts{"": "boolean"}, edges: []string{"true", "false"}, literal: asNumber},
	{
		name: "words", declared: texts{"": "varchar(40)"},
		edges: []string{"", " padded ", `a,"b";c`, "line\nbreak", "Zoë 😀", "NULL", "007", "1e3", "2024-02-29"},
	},
	{
		name: "bytes", declared: texts{pg: "bytea", "": "blob"}, literal: asHex, shown: shownInHex,
		edges: []string{"", "00", "ff0a0d222c", "5c783431"}, random: randomHex(9),
	},
	{
		name: "uid", declared: texts{pg: "uuid", my: "binary(16)"}, literal: texts{pg: "'%s'", my: "x'%s'"}, shown: shownInHex,
		edges: []string{strings.Repeat("00", 16), strings.Repeat("61", 16)}, random: randomHex(16),
	},
	{
		name: "bits", declared: texts{pg: "bit(8)", my: "bit(8)"}, literal: texts{"": "b'%s'"}, shown: texts{pg: "%s", my: "%s + 0"},
		edges: []string{"00000000", "00000010", "00110001", "11111111"},
	},
	{
		name: "calendar_day", declared: texts{"": "date"},
		edges: []string{"0001-01-01", "1582-10-10", "2018-11-04", "2011-12-30", "9999-12-31"},
		special: map[string][]dbtest.Kind{
			"infinity": onlyPostgres, "0044-03-15 BC": onlyPostgres, "12345-01-01": onlyPostgres, "0000-00-00": onlyMySQL,
		},
		random: randomTime(time.DateOnly, -3e10, 2e11),
	},
	{
		name: "wall", declared: texts{my: "datetime(6)", "": "timestamp"},
		edges:   append([]string{"0001-01-01 00:00:00", "1893-04-01 00:03:00", "9999-12-31 23:59:59.999999"}, clockChanges...),
		special: map[string][]dbtest.Kind{"-infinity": onlyPostgres, "0044-03-15 23:59:59.5 BC": onlyPostgres, "0000-00-00": onlyMySQL},
		random:  randomTime("2006-01-02 15:04:05.999999", -3e9, 5e9),
	},
	{
		name: "instant", declared: texts{pg: "timestamptz", my: "timestamp(6) null", lite: "timestamp"},
		literal: texts{my: "'%s'", "": "'%s+00:00'"}, shown: texts{pg: "%s", my: "unix_timestamp(%s)", lite: "unixepoch(%s, 'subsec')"},
		edges:   append([]string{"1970-01-01 00:00:01", "2038-01-19 03:14:07"}, repeatedHours...),
		special: map[string][]dbtest.Kind{"1850-01-01 00:00:00": {pg, lite}},
		random:  randomTime("2006-01-02 15:04:05.999999", 1, math.MaxInt32),
	},
	{
		name: "clock", declared: texts{lite: "", "": "time(6)"}, edges: []string{"00:00:00", "23:59:59.999999", "24:00:00"},
		special: map[string][]dbtest.Kind{"25:30:00": onlyMySQL, "-838:59:59": onlyMySQL},
		random:  randomTime("15:04:05.999999", 0, 86_400),
	},
	{name: "document", declared: texts{pg: "jsonb", my: "json"}, edges: []string{`{"a": [1, null, "ü"]}`, "null"}},
	{name: "span", declared: texts{pg: "interval"}, edges: []string{"1 year 2 days -03:00:00.5", "25:30:00"}},
	{name: "list", declared: texts{pg: "text[]"}, edges: []string{`{a,"b c",NULL}`, "{}"}},
	{name: "amount", declared: texts{pg: "money"}, edges: []string{"-1234567.89", "0"}},
	{name: "address", declared: texts{pg: "inet"}, edges: []string{"10.0.0.1", "2001:db8::/32"}},
	{name: "zoned_clock", declared: texts{pg: "timetz"}, edges: []string{"13:05:09+05:30"}},
	{name: "period", declared: texts{pg: "int4range"}, edges: []string{"[1,5)", "empty"}},
	{name: "ad", declared: texts{my: "year"}, edges: []string{"1901", "2155"}},
	{name: "choice", declared: texts{my: "enum('2','1','b')"}, edges: []string{"1", "b"}},
	{name: "choices", declared: texts{my: "set('a','b')"}, edges: []string{"a,b"}},
}
