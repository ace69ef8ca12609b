package mysql_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// Left to themselves, MariaDB reads the table for a list of tuples, and MySQL for a very long one.
func TestCompositeKeysUseTheIndex(t *testing.T) {
	const rows, wanted = 200_000, 70_000
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *dbtest.Database) {
		d.Exec("CREATE TABLE t (a int, b varchar(10), c int, PRIMARY KEY (a, b))",
			"INSERT INTO t SELECT n DIV 10, n % 10, n FROM "+d.Numbers(rows))
		conn := d.Conn()
		table, err := conn.Table(t.Context(), db.TableName{Name: "t"})
		if err != nil || conn.Tune(t.Context(), db.Tuning{}) != nil {
			t.Fatal(err)
		}
		m := db.Match{Table: table, Terms: db.EqualTerms(table.Columns[:2]...)}
		for i := range wanted {
			m.Keys = append(m.Keys, db.Key{fmt.Sprint((2*i + 1) / 10), fmt.Sprint((2*i + 1) % 10)})
		}
		reads := func() (total int) {
			for _, counter := range d.Cells(`SHOW SESSION STATUS LIKE 'Handler\_read%'`) {
				n, _ := strconv.Atoi(counter[1])
				total += n
			}
			return total
		}
		before := reads()
		var selected, deleted int64
		err = conn.InParts(m, func(part db.Match, _ int) error {
			err := conn.Select(t.Context(), part, db.Fetch{Columns: table.Columns, Lock: true, Each: func(int, db.Row) error {
				selected++
				return nil
			}})
			if err != nil {
				return err
			}
			n, err := conn.Delete(t.Context(), part, db.Fetch{})
			deleted += n
			return err
		})
		if read := reads() - before; err != nil || selected != wanted || deleted != wanted || read > 2*2*wanted {
			t.Errorf("selected %d and deleted %d rows by reading %d: %v", selected, deleted, read, err)
		}
	})
}
