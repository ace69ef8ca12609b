package command

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

// shell runs commands on one database and one state folder.
type shell struct {
	t *testing.T
	*dbtest.Database
	dir string
}

func newShell(t *testing.T, d *dbtest.Database) shell {
	d.Exec("CREATE TABLE t (id int PRIMARY KEY, s varchar(40))", "INSERT INTO t SELECT n, n * 7919 % 100003 FROM "+d.Numbers(2000))
	return shell{t, d, t.TempDir()}
}

func (s shell) command(line string) *exec.Cmd {
	command := exec.Command("sh", "-c", line)
	command.Dir = s.dir
	command.Env = append(os.Environ(), "GOOSENECK_HOME="+filepath.Join(s.dir, "state"), "DB="+s.URL, "GORACE=atexit_sleep_ms=0")
	return command
}

func (s shell) want(code int, part, line string) {
	s.t.Helper()
	command := s.command(line)
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != code || !strings.Contains(string(output), part) {
		s.t.Fatalf("%s gave %s, want %d and %q:\n%s", line, command.ProcessState, code, part, output)
	}
}

const deleteHalf = `gooseneck delete --db "$DB" --table t --query 'select id from t where id <= 1000' --commit 100 --yes`

func TestFullDiskStopsBeforeTheCommit(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.want(1, "writing the undo archive", "ulimit -f 8; "+deleteHalf)
	left := s.Rows("SELECT count(*) FROM t")[0]
	if left == "2000" || left == "1000" {
		t.Fatalf("%s rows are left, so the disk did not fill part of the way", left)
	}
	s.want(0, "Deleted 1,000 rows", "gooseneck resume last --yes")
	s.want(0, "Put back 1,000 rows", "gooseneck undo last --yes")
}

func TestOneProcessAtATime(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	paused := s.command("touch pause; exec " + deleteHalf + " --pause-file pause")
	if err := paused.Start(); err != nil {
		t.Fatal(err)
	}
	for s.command("gooseneck runs | grep -q ' t .*running'").Run() != nil {
		time.Sleep(20 * time.Millisecond)
	}
	for _, other := range []string{"resume", "undo", "runs prune"} {
		s.want(1, "another process is working on run", "gooseneck "+other+" last --yes")
	}
	if err := paused.Process.Signal(os.Interrupt); err != nil || paused.Wait() == nil || paused.ProcessState.ExitCode() != 130 {
		t.Fatalf("after Ctrl-C: %v, %s", err, paused.ProcessState)
	}
	s.want(0, "Deleted 1,000 rows", "rm pause; gooseneck resume last --yes")
}

// killAtCommit runs deleteHalf until the server has its third COMMIT, whose answer never comes.
func (s *shell) killAtCommit() {
	address, direct := s.Host+":"+s.Port, s.URL
	p, commits := newProxy(s.t, address), 0
	p.setJudge(func(isCommit bool) verdict {
		if isCommit {
			commits++
			if commits == 3 {
				return dropAnswer
			}
		}
		return pass
	})
	s.URL = strings.Replace(direct, address, p.Addr().String(), 1)
	s.want(1, "a commit is in doubt", deleteHalf+" --retries 0")
	s.URL = direct
	for s.Rows("SELECT count(*) FROM t")[0] != "1700" {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestRowInsertedUnderAHandledKeyIsLeftAlone(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *dbtest.Database) {
		s := newShell(t, d)
		s.killAtCommit()
		d.Exec("INSERT INTO t VALUES (1, 'new'), (250, 'new')")
		s.want(0, "Deleted 1,000 rows", "gooseneck resume last --yes")
		d.WantRows("SELECT * FROM t WHERE id <= 1000 ORDER BY 1", "1|new", "250|new")
		s.want(1, "2 rows could not be put back", "gooseneck undo last --yes")
	})
}

func TestResumeKeepsTheOrderOfKeysThoughTheIndexesChange(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.SQLite))
	s.Exec("CREATE TABLE pair (a int, b int); CREATE UNIQUE INDEX ab ON pair (a, b); INSERT INTO pair SELECT id, 5000 - id FROM t",
		"CREATE TABLE child (a int, b int, FOREIGN KEY (a, b) REFERENCES pair (a, b)); INSERT INTO child VALUES (250, 4750)")
	s.want(1, "a key was rejected", `gooseneck delete --db "$DB" --table pair --key b --key a --query 'select * from pair' --commit 100 --yes`)
	s.WantRows("SELECT min(a) FROM pair", "201")
	s.Exec("DROP TABLE child; DROP INDEX ab; CREATE UNIQUE INDEX ba ON pair (b, a)")
	s.want(0, "Deleted 2,000 rows", "gooseneck resume last --yes")
}

func TestUndoOfMoreDatabasesThanConnections(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.MariaDB))
	s.Exec(fmt.Sprintf("CREATE USER %s WITH MAX_USER_CONNECTIONS 12; GRANT ALL ON %[1]s.* TO %[1]s", s.Name))
	defer s.Exec("DROP USER " + s.Name)
	var steps strings.Builder
	for id := 1; id <= 20; id++ { // an option makes each URL another database to Gooseneck
		url := strings.Replace(s.URL, "//"+s.User+"@", "//"+s.Name+"@", 1) + fmt.Sprintf("&connectTimeout=%d", 9000+id)
		fmt.Fprintf(&steps, "  - {name: e%d, pipeline: {file: one.yaml, params: {ID: %[1]d, URL: %q}}}\n", id, url)
	}
	for name, text := range map[string]string{
		"all.yaml": "entries:\n" + steps.String(),
		"one.yaml": "params: {ID: , URL: }\nsteps:\n  - data_grid: {fields: [id], rows: [['${ID}']]}\n  - delete: {connection: '${URL}', table: t}\n",
	} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.want(0, "Deleted 1 row", "gooseneck run all.yaml")
	s.want(0, "Put back 20 rows", "gooseneck undo last --yes")
}

func TestCommitThatTheDatabaseCannotSettle(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.MariaDB))
	s.killAtCommit()
	s.Exec("INSERT INTO t SELECT n + 200, 'new' FROM " + s.Numbers(100))
	s.want(1, "cannot tell whether the last transaction committed", "gooseneck resume last --yes")
	s.WantRows("SELECT count(*) FROM t", "1800")
	s.want(0, "Deleted 1,000 rows", "gooseneck resume last --assume committed --yes")
	s.WantRows("SELECT count(*) FROM t WHERE s = 'new'", "100")
}

func TestNoPasswordIsStored(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.MariaDB))
	s.Exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'p@ss/w0rd'; GRANT ALL ON %[1]s.* TO %[1]s", s.Name))
	defer s.Exec("DROP USER " + s.Name)
	s.URL = strings.Replace(s.URL, s.User+"@", s.Name+":${env:SHOP_PASSWORD}@", 1)
	const withPassword = "SHOP_PASSWORD='p@ss/w0rd' "
	s.want(0, "Deleted 1,000 rows", withPassword+deleteHalf)
	s.want(1, "", "grep -r w0rd state")
	s.want(1, "--db takes the URL", "gooseneck undo last --yes")
	s.want(3, "names another database", "gooseneck undo last --db mysql://root@"+s.Host+":"+s.Port+"/mysql --yes")
	s.want(0, "Put back 1,000 rows", withPassword+`gooseneck undo last --db "$DB" --yes`)
}
