package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

// Nothing here connects.
func TestAStoredAddressDoesNotDependOnTheEnvironment(t *testing.T) {
	services := filepath.Join(t.TempDir(), "services")
	const service = "[%s]\nhost=db.example\nport=5433\ndbname=shop\nuser=app\npassword=s3cret\nsslmode=%[1]s\n"
	modes := []string{"disable", "prefer", "require", "verify-ca", "verify-full"}
	var text string
	for _, mode := range modes {
		text += fmt.Sprintf(service, mode)
	}
	if err := os.WriteFile(services, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, given := range map[string]string{
		"HOME": t.TempDir(), "PGSERVICEFILE": services, "PGSERVICE": "",
		"PGHOST": "env.example", "PGPORT": "6000", "PGUSER": "me", "PGDATABASE": "",
	} {
		t.Setenv(name, given)
	}
	want := map[string]string{
		"postgres://":                            "postgres://me@env.example:6000/me",
		"postgres://a.example:1,b.example:2/x":   "postgres://me@/x?host=a.example%2Cb.example&port=1%2C2",
		"postgres:///x?host=/run/example&port=7": "postgres://me@/x?host=%2Frun%2Fexample&port=7",
	}
	for _, mode := range modes {
		want["postgres://?service="+mode] = "postgres://app@db.example:5433/shop?service=" + mode + "&sslmode=" + mode
	}
	for url, want := range want {
		if got := (db.Config{URL: url}).Storable().URL; got != want {
			t.Errorf("%s became %s, want %s", url, got, want)
		}
	}
	t.Setenv("PGSERVICEFILE", filepath.Join(t.TempDir(), "gone"))
	for _, stored := range want {
		if got := (db.Config{URL: stored}).Storable().URL; got != stored {
			t.Errorf("%s became %s", stored, got)
		}
	}
}

// The server has no TLS, so a connection that succeeds is in plain text.
func TestEverySpellingOfSSLAsksForIt(t *testing.T) {
	url, _, _ := strings.Cut(dbtest.New(t, dbtest.Postgres).URL, "?")
	for option, want := range map[string]string{
		"ssl=true": "TLS", "ssl=1": "TLS", "ssl=YES": "TLS", "ssl": "TLS", "ssl=required": "must be true or false",
	} {
		conn, err := db.Open(t.Context(), db.Config{URL: url + "?" + option})
		conn.Close()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", option, err)
		}
	}
}
