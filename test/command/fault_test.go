package command

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gooseneck/internal/purge/record"
	"gooseneck/internal/testkit/dbtest"
)

var (
	faultRounds = flag.Int("rounds", 12, "how many rounds of faults to run on each database")
	faultSeed   = flag.Uint64("seed", 1, "the seed of the first round")
)

// fault is something that goes wrong while the program runs.
type fault string

const (
	none            fault = "none"
	killed          fault = "kill -9"
	interrupted     fault = "Ctrl-C"
	cut             fault = "connection cut"
	cutBeforeCommit fault = "cut before COMMIT arrives"
	cutAfterCommit  fault = "cut before COMMIT is answered"
	killedInCommit  fault = "kill -9 during COMMIT"
	restarted       fault = "server restart"
)

var faults = []fault{killed, cutAfterCommit, interrupted, killedInCommit, restarted, cutBeforeCommit, cut}

// rounds take turns. Their number has no factor in common with that of the faults, so in time each round meets each fault.
var rounds = []func(r *rig, first fault){
	(*rig).deleteByKeys, (*rig).deleteByRules, (*rig).archiveToOtherDatabase, (*rig).anonymise,
	(*rig).deleteByKeys, (*rig).deleteByRules, (*rig).archiveToTable, (*rig).archiveToFile,
}

// rig runs the program against one database.
type rig struct {
	*dbtest.Database
	t       *testing.T
	restart func() error // crashes the server and starts it again. It is nil where the test cannot do that.
	proxy   *proxy
	other   *dbtest.Database // for --archive-db
	home    string
	random  *rand.Rand
	log     bytes.Buffer
	struck  map[string]int // by command and fault

	hasTenants bool // Their tables are made only once, since a cycle is awkward to drop.
}

// Each round deletes or updates through faults, resumes through more, and then undoes through more again. No row may be lost,
// none deleted wrongly, and the receipt must be exact.
func TestFaults(t *testing.T) {
	for _, kind := range []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL, dbtest.SQLServer} {
		if !kind.IsAvailable() {
			continue
		}
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, kind)
			for round := range *faultRounds {
				seed := *faultSeed + uint64(round)
				r.random, r.home = rand.New(rand.NewPCG(seed, 0)), filepath.Join(t.TempDir(), "state")
				r.log.Reset()
				rounds[int(seed)%len(rounds)](r, faults[int(seed)%len(faults)])
				if t.Failed() {
					t.Fatalf("seed %d:\n%s", seed, &r.log)
				}
			}
			t.Logf("%d rounds; faults that struck: %v", *faultRounds, r.struck)
		})
	}
}

func newRig(t *testing.T, kind dbtest.Kind) *rig {
	r := &rig{t: t, struck: map[string]int{}}
	if kind == dbtest.SQLite {
		r.Database, r.other = dbtest.New(t, kind), dbtest.New(t, kind)
		return r
	}
	if kind == dbtest.SQLServer {
		r.Database, r.other = dbtest.New(t, kind), dbtest.New(t, kind)
		if command := os.Getenv(kind.Variable() + "_CRASH"); command != "" {
			r.restart = func() error { return exec.Command("sh", "-c", command).Run() }
		}
	} else {
		server := dbtest.StartFor(t, kind, dbtest.Durable)
		t.Cleanup(server.Stop)
		r.Database, r.other = dbtest.NewOn(t, kind, server.URL), dbtest.NewOn(t, kind, server.URL)
		r.restart = func() error {
			server.Crash()
			return server.Launch()
		}
	}
	r.proxy = newProxy(t, r.Host+":"+r.Port)
	return r
}

// urlOf returns the URL that the program is given, which leads through the proxy if there is one.
func (r *rig) urlOf(d *dbtest.Database) string {
	if r.proxy == nil {
		return d.URL
	}
	unencrypted := d.Pick(map[dbtest.Kind]string{dbtest.SQLServer: "&encrypt=disable"}) // so that the proxy sees each commit
	return strings.Replace(d.URL, d.Host+":"+d.Port, r.proxy.Addr().String(), 1) + unencrypted
}

func (r *rig) oneOf(choices ...string) string { return choices[r.random.IntN(len(choices))] }

// write makes a file for this round, and returns its path.
func (r *rig) write(name, text string) string {
	path := filepath.Join(filepath.Dir(r.home), name)
	orFatal(r.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) writeKeys(column string, keys []string) string {
	for last := len(keys) - 1; keys[last] == fmt.Sprint(last); { // it would be taken for a count of the others
		keys = append([]string{keys[last]}, keys[:last]...)
	}
	return r.write("keys.csv", column+"\n"+strings.Join(keys, "\n"))
}

// shape is a schema to delete from, with the query that gives all its rows.
type shape struct {
	create, key string
	rows        int
	flags       []string
}

// groups is how many values the column grp has.
func (s shape) groups() int { return s.rows / 3 }

func (r *rig) chooseShape() shape {
	plain := "CREATE TABLE t (id int PRIMARY KEY, grp int, s varchar(20))"
	commit := func(choices ...string) []string { return []string{"--commit", r.oneOf(choices...)} }
	switch r.random.IntN(8) {
	case 0: // enough keys for two connections
		if r.random.IntN(2) == 0 {
			return shape{plain + "; CREATE INDEX i ON t (grp)", "grp", 15_000, commit("auto", "500")}
		}
		return shape{plain, "id", 42_000, commit("auto", "2000")}
	case 1, 2:
		return shape{"CREATE TABLE t (id int, grp int, s varchar(20)); CREATE INDEX i ON t (grp)", "grp", 600, commit("7", "all")}
	case 3, 4:
		return shape{plain, "id", 300, commit("row", "10")}
	}
	return shape{plain + `;
		CREATE TABLE goes (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
		CREATE TABLE first (t_id int, FOREIGN KEY (t_id) REFERENCES goes (id));
		CREATE TABLE stays (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE SET NULL)`,
		"id", 400, append(commit("auto", "15"), "--cascade")}
}

// contents returns the rows of some tables, sorted, each after its table's name.
func contents(d *dbtest.Database, tables ...string) (all []string) {
	for _, table := range tables {
		for _, row := range d.Rows("SELECT * FROM " + table) {
			all = append(all, table+"|"+row)
		}
	}
	slices.Sort(all)
	return all
}

func (r *rig) deleteByKeys(first fault) {
	s, tables := r.chooseShape(), []string{"t"}
	r.Exec("DROP TABLE IF EXISTS stays; DROP TABLE IF EXISTS first; DROP TABLE IF EXISTS goes; DROP TABLE IF EXISTS t", s.create,
		fmt.Sprintf("INSERT INTO t SELECT n, n %% %d, n FROM %s", s.groups(), r.Numbers(s.rows)))
	if strings.Contains(s.create, "goes") {
		tables = append(tables, "goes", "first", "stays")
		r.Exec("INSERT INTO goes SELECT id, id FROM t; INSERT INTO first SELECT id FROM t; INSERT INTO stays SELECT id, id FROM t")
	}
	before := contents(r.Database, tables...)
	keys, after, want := r.chooseKeys(s, before)
	undo := r.random.IntN(4) > 0

	path := r.writeKeys(s.key, keys)
	words := []string{"delete", "--table", "t", "--key", s.key, "--keys", path, fmt.Sprint("--no-undo=", !undo)}
	got := r.finish(first, r.onDatabase(append(words, s.flags...)))
	if got.RowsRemaining != nil && *got.RowsRemaining != 0 {
		r.t.Errorf("the receipt says that %d rows remain", *got.RowsRemaining)
	}
	want.Run, want.Step, want.Database, want.Table, want.ServerID = got.Run, got.Step, got.Database, got.Table, got.ServerID
	want.Archive, want.ArchiveBytes, want.Proof, want.Complete = got.Archive, got.ArchiveBytes, got.Proof, true
	if !reflect.DeepEqual(got, want) {
		r.t.Errorf("the receipt is\n%#v, want\n%#v", got, want)
	}
	if !slices.Equal(contents(r.Database, tables...), after) {
		r.t.Error("the wrong rows are left")
	}
	if undo {
		r.untilDone(r.anyFault(), func() []string { return []string{"undo", "last"} })
		if !slices.Equal(contents(r.Database, tables...), before) {
			r.t.Error("undo did not bring back exactly the rows that there were")
		}
	}
}

// onDatabase completes a command. Half of the commands do not retry, so that a cut ends the process and resume has to settle it.
func (r *rig) onDatabase(words []string) []string {
	words = append(words, "--db", r.urlOf(r.Database))
	if r.random.IntN(2) == 0 {
		words = append(words, "--retries", "0")
	}
	return slices.Clip(words)
}

// hasBegun reports whether a run got far enough to be resumed or undone.
func (r *rig) hasBegun(id string) bool {
	run, err := record.StoreIn(r.home).Find(id)
	return err == nil && len(run.Overview().Deletes) > 0
}

// finish starts a command, resumes it until it is done, and returns its receipt.
func (r *rig) finish(first fault, words []string) (receipt record.Receipt) {
	output := r.untilDone(first, func() []string {
		if r.hasBegun("last") {
			return []string{"resume", "last"}
		}
		return words
	})
	if err := json.Unmarshal(output, &receipt); err != nil {
		r.t.Errorf("%v: %s", err, output)
	}
	return receipt
}

// chooseKeys also works out the rows that must be left, and the receipt.
func (r *rig) chooseKeys(s shape, before []string) (keys, after []string, want record.Receipt) {
	column, highest := 1, s.rows
	if s.key == "grp" {
		column, highest = 2, s.groups()-1
	}
	chosen := map[string]bool{}
	for range highest {
		key := 1 + r.random.IntN(highest+highest/10)
		text := fmt.Sprint(key)
		want.KeysRead++
		if chosen[text] {
			want.KeysDuplicate++
		} else if key > highest {
			want.KeysNotFound++
		}
		keys, chosen[text] = append(keys, text), true
	}
	for _, row := range before {
		cells := strings.Split(row, "|")
		one := map[string]int64{cells[0]: 1}
		switch {
		case !chosen[cells[column]]:
			after = append(after, row)
		case cells[0] == "stays":
			after = append(after, "stays|"+cells[1]+"|NULL")
			want.Cleared = record.AddCounts(want.Cleared, one)
		default:
			want.Tables = record.AddCounts(want.Tables, one)
		}
	}
	want.RowsDeleted = want.Tables["t"]
	slices.Sort(after)
	return keys, after, want
}

func (r *rig) anyFault() fault {
	if f := faults[r.random.IntN(len(faults))]; f != restarted { // it is slow, so only every seventh round has one
		return f
	}
	return killed
}

// untilDone runs a command through up to three faults, and then without any, when it must succeed.
func (r *rig) untilDone(f fault, words func() []string) []byte {
	for try := 0; ; try++ {
		output, err := r.run(f, append(words(), "--yes", "--json"))
		if err == nil {
			return output
		} else if f == none {
			r.t.Fatalf("with no fault: %v\n%s", err, &r.log)
		}
		f = r.anyFault()
		if try >= 2 || r.random.IntN(2) == 0 {
			f = none
		}
	}
}

func (r *rig) run(f fault, words []string) ([]byte, error) {
	if f == restarted && r.restart == nil {
		f = killed
	}
	var stdout bytes.Buffer
	command := exec.Command("gooseneck", words...)
	command.Env = append(os.Environ(), "GOOSENECK_HOME="+r.home, "GORACE=atexit_sleep_ms=0")
	command.Stdout, command.Stderr = &stdout, &r.log
	fmt.Fprintf(&r.log, "$ %s (%s)\n", strings.Join(words, " "), f)
	if err := command.Start(); err != nil {
		r.t.Fatal(err)
	}
	var striking sync.WaitGroup
	ended := make(chan struct{})
	due := make(chan struct{})
	delay := time.Duration(r.random.IntN(2000)) * time.Microsecond
	if f != none {
		r.arm(f, words[0], due, ended, &striking)
		striking.Go(func() {
			select {
			case <-due:
				time.Sleep(delay)
				r.strike(f, command.Process)
				r.count(words, f)
			case <-ended:
			}
		})
	}
	err := command.Wait()
	close(ended)
	if r.proxy != nil {
		r.proxy.setJudge(nil)
	}
	striking.Wait()
	if code := command.ProcessState.ExitCode(); f == interrupted && code > 0 && code != 130 {
		r.t.Errorf("exit code %d after Ctrl-C", code)
	}
	return stdout.Bytes(), err
}

// arm closes due at a random point of the work: a message to the server, or for SQLite a size of the journal.
func (r *rig) arm(f fault, command string, due, ended chan struct{}, striking *sync.WaitGroup) {
	if r.proxy == nil {
		size := r.journalSize() + 1 + r.random.Int64N(1<<r.random.IntN(12))
		striking.Go(func() {
			for r.journalSize() < size {
				select {
				case <-ended:
					return
				case <-time.After(200 * time.Microsecond):
				}
			}
			close(due)
		})
		return
	}
	atCommit := f == cutBeforeCommit || f == cutAfterCommit || f == killedInCommit || f == restarted
	left := 1 + r.random.IntN(90)
	if atCommit && command == "undo" { // Most undos here have only one transaction.
		left = 1 + r.random.IntN(4)/3
	} else if atCommit {
		left = 1 + r.random.IntN(1<<r.random.IntN(4))
	}
	r.proxy.setJudge(func(isCommit bool) verdict {
		if atCommit && !isCommit {
			return pass
		}
		left--
		if left != 0 {
			return pass
		}
		close(due)
		return map[fault]verdict{cut: drop, cutBeforeCommit: drop, cutAfterCommit: dropAnswer, killedInCommit: dropAnswer}[f]
	})
}

func (r *rig) journalSize() (size int64) {
	journals, _ := filepath.Glob(filepath.Join(r.home, "runs/*/1/journal"))
	for _, path := range journals {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

func (r *rig) strike(f fault, process *os.Process) {
	switch {
	case f == interrupted:
		_ = process.Signal(os.Interrupt) // it may have just ended
	case f == killed || f == killedInCommit || r.proxy == nil:
		_ = process.Kill()
	case f == restarted:
		if err := r.restart(); err != nil {
			r.t.Error(err)
			return
		}
		for _, d := range []*dbtest.Database{r.Database, r.other} {
			if err := d.Conn().Reconnect(r.t.Context()); err != nil {
				r.t.Error(err)
			}
		}
	}
}

// count notes a fault that came while the command was still running.
func (r *rig) count(words []string, f fault) {
	name := words[0]
	if name == "undo" && slices.Contains(words, "--keys") {
		name = "undo --keys"
	}
	if r.proxy == nil && f != interrupted {
		f = killed
	}
	r.struck[name+", "+string(f)]++
}
