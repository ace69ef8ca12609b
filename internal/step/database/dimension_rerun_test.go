package database_test

import (
	"fmt"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

// loadChanges loads a member that is a in January, and then takes each letter in turn on the first of February.
func loadChanges(t *testing.T, d *database, letters, settings string) {
	t.Helper()
	rows := []string{"[2, a, '2024-01-01']"}
	for _, letter := range letters {
		rows = append(rows, fmt.Sprintf("[2, %c, '2024-02-01']", letter))
	}
	succeed(t, run(t, d, grid(ints("id")+", v, {name: at, type: Date, holds: day}", strings.Join(rows, ", ")), step("dimension_update",
		"table: t, keys: [id], key_column: sk, date_field: at, columns: [v, {column: is_last, change: current flag}]"+settings)))
}

const dimensionOfDays = `CREATE TABLE t (sk int primary key, id int, v char(1), version int, is_last int, date_from date, date_to date,
	UNIQUE (id, version))`

const versionsInOrder = `SELECT sk, v, version, is_last,
	CASE WHEN date_to > '2100-01-01' THEN 'open' WHEN date_to = date_from THEN 'empty' ELSE 'ended' END FROM t WHERE id = 2 ORDER BY sk`

func TestLoadingChangesOfOneDayAgainLeavesADimensionAsItWas(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		for letters, want := range map[string]string{
			"bc":   "1|a|1|0|ended 2|b|2|0|empty 3|c|3|1|open",
			"ab":   "1|a|1|0|ended 2|b|2|1|open",
			"abcd": "1|a|1|0|ended 2|b|2|0|empty 3|c|3|0|empty 4|d|4|1|open",
			"bcb":  "1|a|1|0|ended 2|b|2|0|empty 3|c|3|0|empty 4|b|4|1|open",
			"ba":   "1|a|1|0|ended 2|b|2|0|empty 3|a|3|1|open",
		} {
			for _, settings := range []string{"", ", commit: 1"} {
				d.Exec("DROP TABLE IF EXISTS t")
				d.Exec(dimensionOfDays)
				for range 3 {
					loadChanges(t, d, letters, settings)
					d.WantRows(versionsInOrder, strings.Fields(want)...)
				}
			}
		}
	})
}

func TestAChangeBackOnTheSameDayInALaterRunIsCurrent(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec(dimensionOfDays)
		for _, letters := range []string{"b", "c", "b"} {
			loadChanges(t, d, letters, "")
		}
		d.WantRows(versionsInOrder, "1|a|1|0|ended", "2|b|3|1|open", "3|c|2|0|empty")
	})
}

func TestTimesOfOneDayInDateColumnsAddNoVersionsOnARerun(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec(dimensionOfDays)
		in := grid(ints("id")+", v, {name: at, type: Timestamp}",
			"[2, a, '2024-01-01 08:00'], [2, b, '2024-02-01 09:00'], [2, c, '2024-02-01 17:00'], [2, d, '2024-03-01 08:00']")
		for range 3 {
			succeed(t, run(t, d, in, step("dimension_update",
				"table: t, keys: [id], key_column: sk, date_field: at, columns: [v, {column: is_last, change: current flag}]")))
			d.WantRows("SELECT sk, v, version, is_last FROM t WHERE id = 2 ORDER BY sk", "1|a|1|0", "2|b|2|0", "3|c|3|0", "4|d|4|1")
		}
	})
}
