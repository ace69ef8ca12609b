package purge_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

// resume finishes the delete from its folder, as the resume command does.
func (r *deletion) resume(decided purge.Decisions) (record.Receipt, error) {
	r.t.Helper()
	ctx := r.t.Context()
	run, err := r.store.Find("last")
	if err != nil {
		r.t.Fatal(errors.Join(r.Err, err))
	}
	stored, err := run.Delete(1)
	if err != nil {
		r.t.Fatal(err)
	}
	setup, err := purge.StoredSetup(stored)
	if err != nil {
		r.t.Fatal(err)
	}
	conn, err := db.Open(ctx, stored.Database)
	if err != nil {
		r.t.Fatal(err)
	}
	defer conn.Close()
	reopened, err := purge.Reopen(ctx, conn, stored, setup, decided, purge.Environment{})
	if err != nil {
		return record.Receipt{}, err
	}
	defer reopened.Close()
	if err := reopened.CheckResumable(); err != nil {
		return record.Receipt{}, err
	}
	if err := reopened.Execute(ctx); err != nil {
		return reopened.Receipt(), err
	}
	return reopened.Receipt(), reopened.Finish()
}

// loseOutcome cuts the last line off the journal, as a crash straight after a commit would.
func (r *deletion) loseOutcome() {
	r.t.Helper()
	path := filepath.Join(filepath.Dir(r.receipt.Archive), "journal")
	data, err := os.ReadFile(path)
	if err != nil {
		r.t.Fatal(err)
	}
	lines := slices.Collect(bytes.Lines(data))
	if err := os.WriteFile(path, bytes.Join(lines[:len(lines)-1], nil), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// interrupted deletes the parents 1 and 3, stops at 5, and leaves the commit of the first two in doubt.
func interrupted(t *testing.T, d *database) *deletion {
	family(d, "")
	r := remove(t, d, ids(1, 3, 5, 6), "table: parent, commit: 2")
	r.WantError(t, `key "5"`)
	r.loseOutcome()
	d.Exec("DELETE FROM child")
	return r
}

func wantResumed(t *testing.T, r *deletion, decided purge.Decisions, want string) {
	t.Helper()
	receipt, err := r.resume(decided)
	if err != nil || tally(receipt) != want {
		t.Errorf("resumed with %s and %v, want %s", tally(receipt), err, want)
	}
}

func wantRows(t *testing.T, d *database, sql string, want ...string) {
	t.Helper()
	if got := d.Rows(sql); !slices.Equal(got, want) {
		t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func TestResumeAfterACommitThatWentThrough(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		r := interrupted(t, d)
		wantResumed(t, r, purge.Decisions{}, "4 0 0 0 4")
		wantRows(t, d, "SELECT id FROM parent ORDER BY 1", "2", "4")
		if restored := r.undo().RowsRestored; restored != 4 {
			t.Errorf("%d rows were restored", restored)
		}
	})
}

// These databases keep no record of transactions, so the rows decide.
var withoutTransactionRecord = []dbtest.Kind{dbtest.SQLite, dbtest.MariaDB, dbtest.MySQL}

func TestResumeAfterACommitThatWasRolledBack(t *testing.T) {
	dbtest.On(t, withoutTransactionRecord, func(t *testing.T, d *database) {
		r := interrupted(t, d)
		d.Exec("INSERT INTO parent VALUES (1), (3)")
		wantResumed(t, r, purge.Decisions{}, "4 0 0 0 4")
		wantRows(t, d, "SELECT id FROM parent ORDER BY 1", "2", "4")
	})
}

func TestResumeAsksWhenTheRowsFitNeitherOutcome(t *testing.T) {
	dbtest.On(t, withoutTransactionRecord, func(t *testing.T, d *database) {
		r := interrupted(t, d)
		d.Exec("INSERT INTO parent VALUES (1)")
		if _, err := r.resume(purge.Decisions{}); !errors.Is(err, purge.ErrStillInDoubt) {
			t.Fatal(err)
		}
		wantResumed(t, r, purge.Decisions{Assumed: db.Committed}, "4 0 0 0 4")
		wantRows(t, d, "SELECT id FROM parent ORDER BY 1", "1", "2", "4")
	})
}

func TestUndoResolvesTheCommitOfAnInterruptedDelete(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		if restored := interrupted(t, d).undo().RowsRestored; restored != 2 {
			t.Errorf("%d rows were restored", restored)
		}
		wantRows(t, d, "SELECT count(*) FROM parent", "6")
	})
}

func TestInterruptedUndoDoesNotDoubleRowsWithNoKey(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (1), (2)")
		r := remove(t, d, ids(1), "table: t, keys: [id]").want("1 0 0 0 2")
		r.undo()
		r.loseOutcome()
		r.undo()
		wantRows(t, d, "SELECT id FROM t ORDER BY 1", "1", "1", "2")
	})
}

// An undo holds about 8 MiB at a time, so it has to find the order of a larger tree without reading it whole.
func TestUndoOfATreeThatIsLargerThanOneTransaction(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (id integer PRIMARY KEY, boss int REFERENCES t, pad text); CREATE INDEX boss ON t (boss)")
	fill(d, "t", "n, NULLIF(n / 2, 0), hex(zeroblob(10000))", 1000)
	const summary = "SELECT count(*), sum(id * boss), sum(length(pad)) FROM t"
	before := d.Rows(summary)
	r := remove(t, d, ids(1), "table: t, cascade: true").want("1 0 0 0 1000")
	if receipt := r.undo(); receipt.Shortfall() != nil {
		t.Error(receipt.Shortfall())
	}
	wantRows(t, d, summary, before...)
}

func TestSettingsThatAreRefused(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	family(d, "")
	for settings, message := range map[string]string{
		"max_rows: -1":         "cannot be negative",
		"connections: 33":      "from 1 to 32",
		"lock_wait: 0s":        "more than zero",
		"rate: 5, commit: all": "hold its locks",
		"commit: often":        "none of row, all, auto",
		"keys: [{column: id, condition: between}]": "takes a second field",
	} {
		text := pipeline(d, ids(1), fmt.Sprint("table: parent, ", settings))
		steptest.Run(t, text, engine.Options{}).WantError(t, message)
	}
	wantRows(t, d, "SELECT count(*) FROM parent", "6")
}
