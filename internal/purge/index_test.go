package purge_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

// statistic returns one of PostgreSQL's figures for t, once so many rows have gone. Its sessions report when they end.
func statistic(t *testing.T, d *database, figure string, deleted int) string {
	for range 200 {
		if row := d.Cells("SELECT " + figure + ", n_tup_del FROM pg_stat_user_tables WHERE relname = " +
			"'t'")[0]; row[1] == fmt.Sprint(deleted) {
			return row[0]
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("the statistics never came")
	return ""
}

func TestUnindexedKeyCostsOneScan(t *testing.T) {
	for _, key := range []string{"PRIMARY KEY", ""} {
		t.Run(key, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				d.Exec("CREATE TABLE t (n int " + key + ", id int)")
				fill(d, "t", "n, n % 10000", 20_000)
				before := "0"
				if d.Kind == dbtest.Postgres {
					flushStatistics(d)
					before = statistic(t, d, "seq_scan", 0)
				}
				remove(t, d, query("SELECT n AS id FROM "+d.Numbers(1000)), "table: t, keys: id, commit: 50").want("1000 0 0 0 2000")
				if d.Kind == dbtest.Postgres {
					d.WantRows("SELECT "+statistic(t, d, "seq_scan", 2000)+" - "+before, "1")
				}
				d.WantRows("SELECT count(*) FROM t WHERE id BETWEEN 1 AND 1000", "0")
			})
		})
	}
}

// Going to such an index for each key would read a quarter of the table each time.
func TestKeyWithAnIndexOnAPartOfIt(t *testing.T) {
	const rows = 20_000
	for _, indexes := range [][]string{{"tenant"}, {"tenant, kind"}, {"tenant", "kind"}, {"tenant, n", "name"}} {
		t.Run(fmt.Sprint(indexes), func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				d.Exec("CREATE TABLE t (n int PRIMARY KEY, tenant int, kind int, name varchar(10))")
				fill(d, "t", "n, n % 4, n % 3, nullif(n % 10000, 7)", rows)
				for i, columns := range indexes {
					d.Exec(fmt.Sprintf("CREATE INDEX i%d ON t (%s)", i, columns))
				}
				if d.Kind == dbtest.Postgres {
					flushStatistics(d)
				}
				// Each name has a second row, of another kind.
				keys := query("SELECT n % 4 AS tenant, n % 3 AS kind, n AS name FROM " + d.Numbers(1000))
				remove(t, d, keys, "table: t, keys: [name, kind, tenant], commit: 50").want("1000 0 0 1 999")
				if d.Kind == dbtest.Postgres {
					// Making the indexes has read the table too.
					if read, _ := strconv.Atoi(statistic(t, d, "seq_tup_read + idx_tup_fetch", 999)); read == 0 || read > 6*rows {
						t.Errorf("%d rows were read", read)
					}
				}
				d.WantRows("SELECT n FROM t WHERE n <= 1001 ORDER BY n", "7", "1001")
			})
		})
	}
}

// flushStatistics publishes the counts of the test's own session. Before version 15 that happens twice a second at most.
func flushStatistics(d *database) {
	if d.AtLeast(15) {
		d.Exec("SELECT pg_stat_force_next_flush()")
	} else {
		d.Exec("SELECT pg_sleep(1)", "SELECT pg_sleep(1)")
	}
}
