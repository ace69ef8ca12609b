// Package dbtest starts real database servers for tests and benchmarks, each in a temporary folder and on a free
// loopback port.
package dbtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gooseneck/internal/db"
	_ "gooseneck/internal/db/all" // the servers are reached through the product's own dialects
)

// Kind is a kind of database.
type Kind string

// The kinds that the tests run on.
const (
	SQLite   Kind = "sqlite"
	Postgres Kind = "postgres"
	MariaDB  Kind = "mariadb"
	MySQL    Kind = "mysql"
	// These are those servers, reached through the portable dialect.
	PortablePostgres Kind = "portable-postgres"
	PortableMariaDB  Kind = "portable-mariadb"
	// These are never started here. Tests run on them only if the environment names a server.
	SQLServer Kind = "sqlserver"
	Oracle    Kind = "oracle"
)

// Servers are the kinds that need a server.
var Servers = []Kind{Postgres, MariaDB, MySQL}

// Variable names the environment variable that may hold the URL of a server to use, rather than start one.
func (k Kind) Variable() string { return "GOOSENECK_TEST_" + strings.ToUpper(string(k)) }

// ErrNotInstalled means that a server's programs are not on this machine.
var ErrNotInstalled = errors.New("not installed; run make setup")

// programsVariable names the environment variable that may hold a folder of programs, such as an older PostgreSQL's.
// Only the servers in that folder are then started.
const programsVariable = "GOOSENECK_TEST_PROGRAMS"

// ErrLeftOut means that the tests were given a folder of programs, and a server is not among them.
var ErrLeftOut = errors.New("not in $" + programsVariable)

// Tuning is what a server is set up for.
type Tuning int

// The tunings. Only a Quick server can lose a commit in a crash.
const (
	Quick Tuning = iota
	Durable
)

// Server is a running database server.
type Server struct {
	Kind    Kind
	URL     string
	Port    int
	dir     string
	command []string
	process *exec.Cmd
	exited  chan struct{}
}

// Program finds an installed program: where make setup puts it, where Debian does, or on the PATH.
func Program(name string) (string, error) {
	cache, _ := os.UserCacheDir()
	for _, pattern := range []string{filepath.Join(cache, "gooseneck/*/bin"), "/usr/lib/postgresql/*/bin", "/usr/sbin"} {
		found, _ := filepath.Glob(filepath.Join(pattern, name)) // the patterns are well formed
		for _, path := range slices.Backward(found) {
			if target, err := filepath.EvalSymlinks(path); err == nil && (name != "mysqld" || !strings.Contains(target, "mariadb")) {
				return path, nil
			}
		}
	}
	if path, err := exec.LookPath(name); err == nil && !strings.HasPrefix(path, "/usr/sbin") {
		return path, nil
	}
	return "", fmt.Errorf("%s is %w", name, ErrNotInstalled)
}

// serverProgram is Program, unless the environment names the folder to take database servers from.
func serverProgram(name string) (string, error) {
	folder := os.Getenv(programsVariable)
	if folder == "" {
		return Program(name)
	}
	if _, err := os.Stat(folder); err != nil {
		return "", fmt.Errorf("$%s: %w", programsVariable, err)
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is %w", name, ErrLeftOut)
	}
	return path, nil
}

// Start makes a new, empty server, and waits until it answers.
func Start(kind Kind, tuning Tuning) (_ *Server, err error) {
	s := &Server{Kind: kind}
	if s.Port, err = freePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "gooseneck-"+string(kind)); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	initialise := s.configure(tuning)
	for _, command := range [][]string{initialise, s.command} {
		if command[0], err = serverProgram(command[0]); err != nil {
			return nil, err
		}
	}
	if kind == MySQL {
		s.command = append(s.command, messagesOption(s.command[0])...)
	}
	command, err := s.prepare(initialise)
	if err != nil {
		return nil, err
	}
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", initialise[0], err, output)
	}
	return s, s.Launch()
}

// configure sets the server's URL and command, and returns the command that makes its data folder.
func (s *Server) configure(tuning Tuning) []string {
	data := filepath.Join(s.dir, "data")
	port := strconv.Itoa(s.Port)
	if s.Kind == Postgres {
		s.URL = "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable"
		s.command = []string{"postgres", "-D", data, "-p", port, "-h", "127.0.0.1", "-k", s.dir, "-c", "max_connections=200"}
		if tuning == Quick {
			s.command = append(s.command, "-c", "fsync=off", "-c", "full_page_writes=off")
		}
		return []string{"initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"}
	}
	s.URL = "mysql://root@127.0.0.1:" + port + "/mysql?ssl-mode=disabled"
	common := []string{"--no-defaults", "--datadir=" + data}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	options := slices.Concat(common, []string{
		"--port=" + port, "--bind-address=127.0.0.1", "--socket=" + filepath.Join(s.dir, "socket"), "--tmpdir=" + s.dir,
		"--skip-log-bin", "--performance-schema=off", "--character-set-server=utf8mb4", "--innodb-buffer-pool-size=1G",
	})
	if tuning == Quick {
		options = append(options, "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-buffer-pool-size=256M",
			"--innodb-file-per-table=0")
	}
	if s.Kind == MariaDB {
		s.command = append([]string{"mariadbd"}, options...)
		return slices.Concat([]string{"mariadb-install-db"}, common, []string{"--auth-root-authentication-method=normal", "--skip-test-db"})
	}
	s.command = slices.Concat([]string{"mysqld"}, options, []string{"--loose-mysqlx=off"}) // "loose", as 5.7 lacks the option
	return slices.Concat([]string{"mysqld"}, common, []string{"--initialize-insecure"})
}

// messagesOption tells a MySQL where its messages are. Without it, conda-forge's 5.7 calls every error "Unknown error".
func messagesOption(mysqld string) []string {
	folder := filepath.Join(filepath.Dir(mysqld), "..", "share", "mysql")
	if _, err := os.Stat(filepath.Join(folder, "english", "errmsg.sys")); err != nil {
		return nil
	}
	return []string{"--lc-messages-dir=" + folder}
}

func (s *Server) prepare(words []string) (*exec.Cmd, error) {
	command := exec.Command(words[0], words[1:]...)
	command.Dir = s.dir
	if zone := os.Getenv("GOOSENECK_TEST_SERVER_ZONE"); zone != "" {
		command.Env = append(os.Environ(), "TZ="+zone)
	}
	return command, confine(command, s.dir, s.Kind)
}

// Launch starts the server's process on its data, as after a Crash.
func (s *Server) Launch() (err error) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	if s.process, err = s.prepare(s.command); err != nil {
		return err
	}
	s.process.Stdout, s.process.Stderr = log, log
	if err := s.process.Start(); err != nil {
		s.process = nil
		return err
	}
	process := s.process
	exited := make(chan struct{})
	s.exited = exited
	go func() {
		_ = process.Wait() // it always ends by a signal
		close(exited)
	}()
	for deadline := time.After(2 * time.Minute); ; {
		if err = s.answers(); err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", s.Kind, err, text)
	}
}

func (s *Server) answers() error {
	switch s.Kind {
	case Temporal:
		return s.hasAnnounced()
	case pgBouncer:
		return s.isListening()
	}
	conn, err := db.Open(context.Background(), db.Config{URL: s.URL})
	return errors.Join(err, conn.Close())
}

// Crash ends the server with no chance to write anything more, so that its next start is a recovery.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(crashSignal(s.Kind == Postgres)) // it may have ended already
		<-s.exited
		s.process = nil
	}
}

// Stop ends the server, and removes its data.
func (s *Server) Stop() {
	s.Crash()
	_ = os.RemoveAll(s.dir) // it is in the temporary folder
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// crashSignal is SIGQUIT for PostgreSQL, whose many processes would outlive a killed parent.
func crashSignal(isPostgres bool) os.Signal {
	if isPostgres {
		return syscall.SIGQUIT
	}
	return os.Kill
}
