package mysql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func writeOptionFile(t *testing.T, text string) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("MYSQL_PWD", "")
	if err := os.WriteFile(filepath.Join(home, ".my.cnf"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Nothing here connects.
func TestTheOptionFileFillsInWhatAURLLeavesOut(t *testing.T) {
	writeOptionFile(t, "\ufeff[mysqld]\nport = 1\n[Client]\nhost = db.example # the server\nport=3307\nuser = 'app'\nssl_mode=required\n"+
		"[mysql]\ndatabase = \"shop\"\nno-beep\n[mysqldump]\nuser = other\n")
	for url, want := range map[string]string{
		"mysql:///":                       "mysql://app@db.example:3307/shop?ssl-mode=required",
		"mysql://me@db.example/stock":     "mysql://me@db.example:3307/stock?ssl-mode=required",
		"mysql://me@elsewhere.example/x":  "mysql://me@elsewhere.example:3306/x",
		"jdbc:mysql://me@db.example/shop": "jdbc:mysql://me@db.example:3306/shop",
	} {
		if got := (db.Config{URL: url}).Storable().URL; got != want {
			t.Errorf("%s became %s, want %s", url, got, want)
		}
	}
}

func TestThePasswordOfTheOptionFileIsOnlyForItsUser(t *testing.T) {
	d := dbtest.New(t, dbtest.MariaDB)
	owner, other := d.Name+"_a", d.Name+"_b"
	for _, user := range []string{owner, other} {
		account := "'" + user + "'@'" + d.Host + "'"
		d.Exec("CREATE USER "+account+` IDENTIFIED BY 'a #"b'`, "GRANT SELECT ON "+d.Name+".* TO "+account)
		t.Cleanup(func() { d.Exec("DROP USER " + account) })
	}
	writeOptionFile(t, "[client]\nuser = "+owner+"\npassword = \"a\\s#\\\"b\" # quoted\n")
	for user, admitted := range map[string]bool{"": true, owner + "@": true, other + "@": false} {
		conn, err := db.Open(t.Context(), db.Config{URL: "mysql://" + user + d.Host + ":" + d.Port + "/" + d.Name})
		if (err == nil) != admitted || err != nil && !strings.Contains(err.Error(), "using password: NO") {
			t.Errorf("as %q: %v", user, err)
		}
		_ = conn.Close()
	}
}
