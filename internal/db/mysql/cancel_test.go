package mysql_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func TestStoppingEndsTheStatementInTheServer(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *dbtest.Database) {
		d.Exec("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t SELECT n FROM "+d.Numbers(3000))
		running := func(want string) bool {
			const count = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'DELETE%'"
			for range 600 {
				if d.Rows(count)[0] == want {
					return true
				}
				time.Sleep(50 * time.Millisecond)
			}
			return false
		}
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func(conn *db.Conn) {
			_, err := conn.Exec(ctx, "DELETE FROM t WHERE n < (SELECT sum(a.n * b.n + c.n) FROM (SELECT n FROM t LIMIT 9999) a, "+
				"(SELECT n FROM t LIMIT 9998) b, (SELECT n FROM t LIMIT 9997) c)")
			ended <- err
		}(d.Open())
		started := running("1")
		stop()
		if !started || !errors.Is(<-ended, context.Canceled) || !running("0") {
			t.Fatal("the statement did not start, or did not stop")
		}
		d.WantRows("SELECT count(*) FROM t", "3000")
	})
}
