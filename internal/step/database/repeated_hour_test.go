package database_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestTheLatestVersionIsCurrentWhenAnHourIsRepeatedInAnyZone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		// Berlin's clocks show 02:30 and 02:59:59, are put back, and show 02:00, 02:15 and 02:45.
		changes := []string{"00:30:00Z', a]", "00:59:59.5Z', b]", "01:00:00Z', c]", "01:15:00Z', d]", "01:45:00Z', e]"}
		fields := "id, {name: at, type: Timestamp, time_zone: Europe/Berlin}, v"
		const dimension = "table: t, keys: [id], key_column: sk, date_field: at, "
		for _, moment := range []string{"MOMENT", d.Pick(texts{my: "datetime", "": "timestamp(0)"})} {
			if d.IsPortable() && moment != "MOMENT" { // that dialect does not know how a column rounds
				continue
			}
			for _, runs := range [][]string{changes, {strings.Join(changes, ", [1, '2024-10-27 ")}} {
				d.Exec("DROP TABLE IF EXISTS t")
				create(d, "CREATE TABLE t (sk int primary key, id int, v char(1), version int, date_from "+moment+", date_to "+moment+")")
				for _, rows := range runs {
					succeed(t, run(t, d, grid(fields, "[1, '2024-10-27 "+rows), step("dimension_update", dimension+"columns: [v]")))
				}
				d.WantRows("SELECT v, version FROM t WHERE date_to > '2100-01-01 00:00:00'", "e|5")
			}
			if moment == "MOMENT" {
				asked := "[1, '2024-10-27 00:45:00Z', a], [1, '2024-10-27 01:10:00Z', c], [1, '2024-10-27 01:30:00Z', d]"
				run(t, d, grid(fields, asked), step("dimension_lookup", dimension+"columns: [{column: v, as: found}]"),
					"{name: wrong, filter_rows: v != found}").WantRows(t, "wrong")
			}
		}
	})
}

// noons fills a table with each of repeatedHours four times: with a time just before and at noon, in winter and in summer.
func noons(d *database) (keys []string) {
	d.Exec("CREATE TABLE t (v timestamp NULL, seen timestamp NULL, n int, KEY (v))")
	for n, at := range repeatedHours {
		for _, seen := range []string{"2024-01-15 11:59:59", "2024-01-15 12:00:00", "2024-07-15 11:59:59", "2024-07-15 12:00:00"} {
			d.Exec(fmt.Sprintf("INSERT INTO t (seen, n) VALUES ('%s', %d)", seen, n))
		}
		keys = append(keys, "['"+at+"Z']")
	}
	d.Exec("SET time_zone = '+00:00'")
	for n, at := range repeatedHours {
		d.Exec(fmt.Sprintf("UPDATE t SET v = '%s' WHERE n = %d", at, n))
	}
	d.Exec("SET time_zone = DEFAULT")
	return keys
}

const atNoon = "seen IN ('2024-01-15 12:00:00', '2024-07-15 12:00:00')"

func TestTimesInAWhereKeepTheirMeaningBesideARepeatedHourInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		keys := noons(d)
		in := grid("{name: v, type: Timestamp}", strings.Join([]string{keys[1], keys[2], keys[7]}, ", "))
		succeed(t, run(t, d, in, step("delete", "table: t, keys: [v], where: "+strconv.Quote(atNoon))))
		d.WantRows("SELECT n, count(*), sum("+atNoon+") FROM t GROUP BY n HAVING count(*) < 4 ORDER BY n", "1|2|0", "2|2|0", "7|2|0")

		later := grid("{name: v, type: Timestamp}", keys[7])
		succeed(t, run(t, d, later, step("delete", "table: t, keys: [{column: v, condition: '>='}], where: "+strconv.Quote("NOT "+atNoon))))
		d.WantRows("SELECT n, count(*), sum("+atNoon+") FROM t GROUP BY n HAVING count(*) < 4 ORDER BY n", "1|2|0", "3|2|2")
	})
}

func TestTimesInAQueryKeepTheirMeaningOrAreRefusedBesideARepeatedHourInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		for n, key := range noons(d) {
			in := grid("{name: v, type: Timestamp}", key)
			ask := func(condition string) *steptest.Outcome {
				sql := "SELECT min(n) AS low, max(n) AS high, count(*) AS found FROM t WHERE v = ?" + condition
				return run(t, d, in, step("table_input", "parameters_from: in, sql: "+strconv.Quote(sql)))
			}
			ask("").WantRows(t, "it", fmt.Sprintf("%d|%[1]d|4", n))
			if o := ask(" AND " + atNoon); o.Err != nil {
				o.WantError(t, "showed twice", "SET time_zone")
			} else {
				o.WantRows(t, "it", fmt.Sprintf("%d|%[1]d|2", n))
			}
		}
	})
}
