package dbtest

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestClientsOfThePoolerShareASession(t *testing.T) {
	address := New(t, Postgres).ThroughPooler(1)
	asNewClient := func(sql string) string {
		conn, err := pgconn.Connect(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		results, err := conn.Exec(t.Context(), sql).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return string(results[0].Rows[0][0])
	}
	asNewClient("SELECT set_config('lock_timeout', '7s', false)")
	if got := asNewClient("SHOW lock_timeout"); got != "7s" {
		t.Errorf("the second client has a lock_timeout of %s, want the first one's 7s", got)
	}
}

func TestAtLeast(t *testing.T) {
	On(t, []Kind{SQLite, Postgres, PortablePostgres, MySQL}, func(t *testing.T, d *Database) {
		if !d.AtLeast(3) || d.AtLeast(100) {
			t.Errorf("AtLeast(3) = %v, AtLeast(100) = %v", d.AtLeast(3), d.AtLeast(100))
		}
	})
}
