package command

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func (s shell) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// twin returns a database with the same name and rows, on a server of its own.
func (s shell) twin() *dbtest.Database {
	server := dbtest.StartFor(s.t, s.Kind, dbtest.Quick)
	s.t.Cleanup(server.Stop)
	d := dbtest.NewOn(s.t, s.Kind, server.URL)
	d.Exec("CREATE DATABASE " + s.Name)
	d.Conn().Close()
	d.URL = strings.Replace(d.URL, d.Name, s.Name, 1)
	d.Conn().Config.URL = d.URL
	if err := d.Conn().Reconnect(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	return newShell(s.t, d).Database
}

// stopHalfWay makes deleteHalf fail after 500 rows, until the table blocker is emptied.
func (s shell) stopHalfWay() {
	s.Exec("CREATE TABLE blocker (id int, FOREIGN KEY (id) REFERENCES t (id)); INSERT INTO blocker VALUES (501)")
}

func TestRunGoesToItsOwnServerWhateverTheEnvironmentSays(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	production := s.twin()
	const service = "[%s]\nhost=%s\nport=%s\nuser=%s\ndbname=%s\n"
	s.write("services", fmt.Sprintf(service, "staging", s.Host, s.Port, s.User, s.Name)+fmt.Sprintf(service, "prod", production.Host, production.Port, s.User, s.Name))
	s.stopHalfWay()
	const staging, prod = "PGSERVICEFILE=services PGSERVICE=staging ", "PGSERVICEFILE=services PGSERVICE=prod "
	s.URL = "postgres:///" + s.Name
	s.want(1, "in postgres://"+s.Host+":"+s.Port+"/"+s.Name, staging+deleteHalf)
	s.Exec("DELETE FROM blocker")

	s.want(3, "this is another database", prod+`gooseneck resume last --db "$DB" --yes`)
	s.want(0, "Deleted 1,000 rows", prod+"gooseneck resume last --yes")
	s.want(0, s.Rows("SELECT system_identifier FROM pg_control_system()")[0], "gooseneck runs show last")
	s.want(0, "Put back 1,000 rows", "PGPORT="+production.Port+" gooseneck undo last --yes") // with no service file at all
	s.WantRows("SELECT count(*) FROM t", "2000")
	production.WantRows("SELECT count(*) FROM t", "2000")

	s.URL = "postgres://?service=prod"
	s.want(0, "Deleted 1,000 rows", staging+deleteHalf)
	production.WantRows("SELECT count(*) FROM t", "1000")
}

func TestUndoIntoAnotherDatabaseNeedsAWordAndUsesNothingUp(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB}, func(t *testing.T, d *dbtest.Database) {
		s := newShell(t, d)
		other := s.twin()
		other.Exec("DELETE FROM t WHERE id <= 1000")
		s.want(0, "Deleted 1,000 rows", deleteHalf)
		undo := "gooseneck undo last --yes --db '" + other.URL + "'"
		s.want(3, "--other-database", undo)
		s.want(0, "Put back 1,000 rows", undo+" --other-database")
		s.want(0, "Put back 0 rows", undo+" --other-database")
		other.WantRows("SELECT count(*) FROM t", "2000")
		s.want(0, "finished", "gooseneck runs")
		// Another name for the same server needs no word.
		s.want(0, "Put back 1,000 rows", "gooseneck undo last --yes --db '"+strings.Replace(s.URL, "127.0.0.1", "localhost", 1)+"'")
		s.want(0, "undone", "gooseneck runs")

		other.Exec("DELETE FROM t WHERE id <= 1000")
		s.want(0, "Deleted 1,000 rows", deleteHalf)
		s.want(0, "Put back 1,000 rows", undo+" --moved")
		s.want(0, other.Host+":"+other.Port, "gooseneck runs show last")
	})
}

func TestDatabaseThatWasMadeAgainIsAnotherOne(t *testing.T) {
	admin := dbtest.New(t, dbtest.Postgres)
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.want(0, "Deleted 1,000 rows", deleteHalf)
	s.Conn().Close()
	admin.Exec("CREATE DATABASE "+s.Name+"_2 TEMPLATE "+s.Name, "DROP DATABASE "+s.Name, "ALTER DATABASE "+s.Name+"_2 RENAME TO "+s.Name)
	s.want(3, "--moved", "gooseneck undo last --yes")
	s.want(0, "Put back 1,000 rows", "gooseneck undo last --moved --yes")
}

func TestLastIsNeverAnOlderRun(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.write("missing.yaml", "steps:\n  - data_grid: {fields: [id], rows: [[1]]}\n  - delete: {connection: 'sqlite:missing.db', table: t}\n")
	for _, failing := range []string{strings.Replace(deleteHalf, `"$DB"`, "sqlite:missing.db", 1), "gooseneck run missing.yaml"} {
		s.want(0, "Deleted", deleteHalf)
		s.want(0, "Nothing was changed", deleteHalf+" --dry-run")
		s.want(0, "nothing left to do", "gooseneck resume last --yes")
		s.want(1, "cannot connect", failing)
		for _, command := range []string{"undo", "resume", "runs prune"} {
			s.want(2, "has not begun to delete", "gooseneck "+command+" last --yes")
		}
		s.want(0, "Put back 1,000 rows", `gooseneck undo --yes $(gooseneck undo last --yes 2>&1 | sed 's/.*name it: //')`)
	}
}

func TestMySQLOptionFile(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.MariaDB))
	s.Exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'p#ss w0rd'; GRANT ALL ON %[1]s.* TO %[1]s", s.Name))
	defer s.Exec("DROP USER " + s.Name)
	s.write(".my.cnf", fmt.Sprintf("[mysqld]\nport = 1\n[client]\nhost = %s\nport = %s # ours\nuser=%s\npassword = \"p#ss w0rd\"\n", s.Host, s.Port, s.Name))
	s.URL = "mysql:///" + s.Name
	s.want(0, "Deleted 1,000 rows", `HOME="$PWD" `+deleteHalf)
	s.want(1, "", "grep -r w0rd state")
	s.write(".my.cnf", "[client]\nport=1\npassword='p#ss w0rd'\n")
	s.want(0, "Put back 1,000 rows", `HOME="$PWD" gooseneck undo last --yes`)
}

func TestSecretsInSQLAreNotStored(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.stopHalfWay()
	s.write("p.yaml", `
connections:
  db: {url: '${env:DB}', setup: "SET app.key = '${env:APP_TOKEN}'"}
steps:
  - table_input: {connection: db, sql: select id from t where id <= 1000}
  - delete: {connection: db, table: t, commit: 100, where: "current_setting('app.key') LIKE 'set%' AND s <> '${MY_SECRET}'"}
`)
	const setUp, secret = `APP_TOKEN=set-t0ken `, ` --var "MY_SECRET=it's-t0ken"`
	s.want(1, "Deleted 500 rows", setUp+"gooseneck run p.yaml"+secret)
	s.want(1, "", "grep -r t0ken state")
	s.Exec("DELETE FROM blocker")
	s.want(1, "env:APP_TOKEN is secret", "gooseneck resume last --yes")
	s.want(1, "MY_SECRET is secret", setUp+"gooseneck resume last --yes")
	s.want(3, "has another value", setUp+"gooseneck resume last --yes --var MY_SECRET=different")
	s.want(0, "Deleted 1,000 rows", setUp+"gooseneck resume last --yes"+secret)
	s.want(0, "Put back 1,000 rows", setUp+"gooseneck undo last --yes")
	s.want(1, "", "grep -r t0ken state")
}
