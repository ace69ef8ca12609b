package database_test

import (
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

// respelledValues lists a column's type, a field's type, and a value that the column stores in another spelling.
func respelledValues(d *database) [][3]string {
	cases := [][3]string{
		{"time", "String", "09:05"}, {"timestamp(0) null", "Timestamp", "2024-01-01 10:00:00.7"}, {"date", "String", "20240105"},
	}
	if d.Kind == pg {
		return append(cases, [][3]string{
			{"jsonb", "String", `{"a":2}`}, {"money", "BigNumber", "12.5"}, {"interval", "String", "90 minutes"},
			{"inet", "String", "10.0.0.1/32"}, {"int[]", "String", "{1, 2}"}, {"timestamptz(0)", "Timestamp", "2024-01-01 10:00:00.7Z"},
			{"boolean", "String", "on"}, {"numeric", "String", "1e2"}, {"timetz", "String", "09:05+02"},
			{"timestamp", "String", "Jan 5 2024 10:00"},
		}...)
	}
	return append(cases, [][3]string{
		{"datetime", "Timestamp", "2024-01-01 10:00:00.7"}, {"json", "String", `{"a":2}`}, {"float(7,2)", "Number", "1.239"},
		{"timestamp null", "String", "2024-01-01 10:00"}, {"year", "Integer", "24"},
		{"set('a','b')", "String", "b,a"}, {"enum('a','b')", "String", "B"}, {"binary(4)", "String", "ab"},
	}...)
}

func TestAnUnchangedRowStartsNoVersionInAnyZone(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		for _, c := range respelledValues(d) {
			d.Exec("DROP TABLE IF EXISTS t")
			create(d, "CREATE TABLE t (sk int primary key, id int, v "+c[0]+", version int, date_from MOMENT, date_to MOMENT)")
			for range 2 {
				succeed(t, run(t, d, grid("id, {name: v, type: "+c[1]+"}", "[1, '"+c[2]+"']"),
					step("dimension_update", "table: t, keys: [id], key_column: sk, columns: [v]")))
			}
			if got := d.Rows("SELECT version FROM t WHERE id = 1"); len(got) != 1 {
				t.Errorf("%s %s has the versions %q", c[0], c[2], got)
			}
		}
	})
}

func TestAnotherSpellingIsNoUpdateInAnyZone(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		for _, c := range respelledValues(d) {
			d.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int primary key, v " + c[0] + ")")
			fields, row := "id, {name: v, type: "+c[1]+"}", "[1, '"+c[2]+"']"
			for _, kind := range []string{"insert_update", "insert_update", "update"} {
				o := succeed(t, run(t, d, grid(fields, row+", "+row), step(kind, "table: t, columns: [id, v]")))
				if updated := o.Stats("it").Updated; updated != 0 {
					t.Errorf("%s of %s %s updated %d rows", kind, c[0], c[2], updated)
				}
			}
			d.Exec("UPDATE t SET v = NULL")
			wantCounts(t, run(t, d, grid(fields, row+", "+row), step("update", "table: t, columns: [v]")), 0, 1, 2)
		}
	})
}

func TestAValueThatACastWouldCutIsStillRefused(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		cases := [][3]string{{"binary(3)", "abc", "abcd"}, {"time", "09:05:00", "09:05:00 and later"}}
		if d.Kind == pg {
			cases = [][3]string{{"bit(3)", "101", "1011"}, {"varchar(3)[]", "{abc}", "{abcd}"}}
		}
		for _, c := range cases {
			d.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int primary key, v " + c[0] + "); INSERT INTO t VALUES (1, '" + c[1] + "')")
			if o := run(t, d, grid("id, v", "[1, '"+c[2]+"']"), step("update", "table: t, columns: [v]")); o.Err == nil {
				t.Errorf("%s passed for the %s %s", c[2], c[0], c[1])
			}
		}
	})
}

func TestADecimalKeepsItsZerosWhereItsColumnHasNoScale(t *testing.T) {
	dbtest.On(t, postgres, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int primary key, free numeric, fixed numeric(5, 1))")
		in := grid("id, free, fixed", "[1, '1.50', '1.50'], [2, ' +007.000 ', '7'], [3, '100', '-0.00'], [4, '-0.00', '.25']")
		succeed(t, run(t, d, in, step("table_output", "table: t")))
		d.WantRows("SELECT free, fixed FROM t ORDER BY id", "1.50|1.5", "7.000|7.0", "100|0.0", "0.00|0.3")
		succeed(t, run(t, d, grid("id, free", "[1, '2.500'], [2, '3.10']"), step("update", "table: t, columns: [free]")))
		d.WantRows("SELECT free FROM t WHERE id < 3 ORDER BY id", "2.500", "3.10")
	})
}
