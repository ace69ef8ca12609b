package command

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func TestProcessesThatStartTogetherTakeDifferentBatchIDs(t *testing.T) {
	const processes = 8
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		for table, id := range map[string]string{"plain": "id int", "keyed": "id int PRIMARY KEY"} {
			d.Exec(fmt.Sprintf("CREATE TABLE %s (%s, status varchar(15))", table, id))
			if d.Kind == dbtest.Postgres { // a slow insert gives the others time to read the same highest id
				d.Exec("ALTER TABLE " + table + " ADD slow text DEFAULT pg_sleep(0.03)::text")
			}
			dir := t.TempDir()
			pipeline := fmt.Sprintf(`
logging: [{connection: %q, table: %s, columns: {id: id, status: status}}]
steps: [generate_rows: {count: 1}]`, d.URL, table)
			orFatal(t, os.WriteFile(filepath.Join(dir, "logged.yaml"), []byte(pipeline), 0o600))
			var runs sync.WaitGroup
			var want []string
			for i := range processes {
				want = append(want, fmt.Sprint(i+1, "|end"))
				runs.Go(func() {
					if output, err := inFolder(dir, "gooseneck", "run", "logged.yaml"); err != nil {
						t.Errorf("%v: %s", err, output)
					}
				})
			}
			runs.Wait()
			d.WantRows("SELECT id, status FROM "+table+" ORDER BY id", want...)
		}
	})
}
