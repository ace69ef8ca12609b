package database_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func numberOfBits(d *database) string {
	return "SELECT " + d.Pick(texts{pg: "v::bigint", "": "v + 0"}) + " FROM copied"
}

// Each value is in a file of its own, since the first row that is refused ends a load.
func TestExportedBitsAreLoadedAsTheyWereOrRefused(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, to *database) {
		to.Exec("CREATE TABLE copied (v bit(8))")
		for _, source := range []dbtest.Kind{pg, my} {
			from := dbtest.New(t, source)
			for _, bits := range []string{"1", "10", "101", "011", "00000101", "01100101", "00001010", "11111111"} {
				from.Exec("DROP TABLE IF EXISTS given", fmt.Sprintf("CREATE TABLE given (id int, v bit(%d))", len(bits)),
					"INSERT INTO given VALUES (1, b'"+bits+"')")
				want, _ := strconv.ParseInt(bits, 2, 64)
				csv := filepath.Join(t.TempDir(), "bits.csv")
				json := filepath.Join(t.TempDir(), "bits.json")
				succeed(t, between(t, from, to, readGiven, fmt.Sprintf("text_output: {file: %q}", csv),
					fmt.Sprintf("json_output: {file: %q}", json)))
				for _, read := range []string{
					fmt.Sprintf("csv_input: {file: %q}", csv),
					fmt.Sprintf("json_input: {file: %q, fields: [{name: v, path: '$[*].v'}]}", json),
				} {
					to.Exec("DELETE FROM copied")
					o := between(t, from, to, read, "table_output: {connection: to, table: copied, columns: [v]}")
					switch {
					case o.Err == nil:
						to.WantRows(numberOfBits(to), strconv.FormatInt(want, 10))
					case source == pg && len(bits) == 8:
						t.Errorf("%s was refused: %v", bits, o.Err)
					default:
						o.WantError(t, "column v")
					}
				}
			}
		}
	})
}

func TestTextThatCouldBeBitsOrANumberIsNeitherAValueNorAKey(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE copied (v bit(8))")
		run(t, d, grid("v", "['7'], ['101']"), step("table_output", "table: copied")).
			WantError(t, "row 2", "column v", "could be bits or a decimal number", "read the field as Integer")
		succeed(t, run(t, d, grid("v", "['0101'], ['0x65'], ['12'], ['1']"), step("table_output", "table: copied")))
		succeed(t, run(t, d, grid(ints("v"), "[110]"), step("table_output", "table: copied")))
		d.WantRows(numberOfBits(d)+" ORDER BY 1", "1", "5", "12", "101", "110")

		run(t, d, grid("v", "['101']"), step("delete", "table: copied, keys: [v], undo: false")).WantError(t, "could be bits")
		succeed(t, run(t, d, grid("v", "['0101']"), step("delete", "table: copied, keys: [v], undo: false")))
		d.WantRows(numberOfBits(d)+" ORDER BY 1", "1", "12", "101", "110")
	})
}
