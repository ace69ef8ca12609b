package purge_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

func (r *deletion) wantOrphans(wanted counts) *deletion {
	r.t.Helper()
	got := counts{}
	for _, orphans := range r.receipt.Orphans {
		got[orphans.Table] = orphans.Rows
	}
	if r.Err != nil || !maps.Equal(got, wanted) {
		r.t.Fatalf("orphans = %+v, want %v; %v", r.receipt.Orphans, wanted, r.Err)
	}
	return r
}

func TestReceiptCountsRowsInPartitionsWithoutTheKey(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE o (id int PRIMARY KEY, c_id int REFERENCES c);
		CREATE SCHEMA s; CREATE TABLE "p, q" (o_id int, y int) PARTITION BY LIST (y);
		CREATE TABLE s.p1 PARTITION OF "p, q" FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF "p, q" FOR VALUES IN (2);
		ALTER TABLE s.p1 ADD FOREIGN KEY (o_id) REFERENCES o;
		INSERT INTO c VALUES (1), (2), (3), (4); INSERT INTO o VALUES (10, 1), (20, 2), (30, 3), (40, 4);
		INSERT INTO "p, q" VALUES (10, 1), (10, 2), (10, 2), (20, 2), (30, 2), (40, 1), (99, 2)`)
	var rule string
	for _, commit := range []string{"commit: auto", "commit: row", "pool: p"} {
		roundTrip(t, d, []string{"c", "o", `"p, q"`}, func() *deletion {
			r := remove(t, d, ids(1, 2), "table: c, cascade: true, "+commit).wantOrphans(counts{"p, q": 3})
			rule = r.receipt.Orphans[0].Rule
			return r
		})
	}
	remove(t, d, ids(4), "table: c, cascade: true").wantOrphans(nil)
	remove(t, d, ids(1, 2), "table: c, cascade: true, rules: ["+rule+"]").wantOrphans(nil)
	wantRows(t, d, `SELECT o_id FROM "p, q" ORDER BY 1`, "30", "99")
}

func TestResumedReceiptCountsAllOrphans(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE p (c_id int, y int) PARTITION BY LIST (y);
		CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
		ALTER TABLE p1 ADD FOREIGN KEY (c_id) REFERENCES c;
		INSERT INTO c VALUES (1), (2); INSERT INTO p VALUES (1, 2), (2, 1), (2, 2)`)
	r := remove(t, d, ids(1, 2), "table: c, commit: row, undo: false")
	r.WantError(t, "rejected")
	d.Exec("DELETE FROM p1")
	r.receipt, r.Err = r.resume(purge.Decisions{})
	r.wantOrphans(counts{"p": 2})
}

func TestReceiptCountsRowsBehindAKeyThatDoesNotAct(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE p (c_id int REFERENCES c);
		INSERT INTO c VALUES (1), (2); INSERT INTO p VALUES (1), (1), (2); ALTER TABLE c DISABLE TRIGGER ALL`)
	rule := remove(t, d, ids(1), "table: c").wantOrphans(counts{"p": 2}).receipt.Orphans[0].Rule
	remove(t, d, ids(2), "table: c, rules: ["+rule+"]").wantOrphans(nil).wantTables(counts{"c": 1, "p": 1})
}

func (r *deletion) wantIssues(unlinked, updated int64) *deletion {
	r.t.Helper()
	got := r.receipt
	if r.Err != nil || got.Cleared["issue"] != unlinked || got.Updated["issue"] != updated || len(got.Overwritten) > 0 {
		r.t.Errorf("unlinked %v, updated %v, overwritten %v; want %d and %d; %v", got.Cleared, got.Updated, got.Overwritten,
			unlinked, updated, r.Err)
	}
	return r
}

// issues makes five rows that refer to users 1 and 2, three of them twice, and one row that does not.
func issues(d *database, key, onDelete string) {
	d.Exec("DROP TABLE IF EXISTS issue", "DROP TABLE IF EXISTS u", "CREATE TABLE u (id int PRIMARY KEY)",
		fmt.Sprintf(`CREATE TABLE issue (id int %s, a int, b int, stamp int,
			FOREIGN KEY (a) REFERENCES u (id) %s, FOREIGN KEY (b) REFERENCES u (id) %[2]s)`, key, onDelete),
		"INSERT INTO u VALUES (1), (2), (9)",
		"INSERT INTO issue VALUES (1, 1, 1, 0), (2, 1, 1, 0), (3, 1, 2, 0), (4, 1, 9, 0), (5, 9, 2, 0), (6, 9, 9, 0)")
}

const (
	unlinkA = "{table: issue, columns: a, action: set_null}"
	unlinkB = "{table: issue, columns: b, action: set_null}"
	updateB = "{table: issue, columns: b, action: update, set: {b: 9}}"
)

func TestRowThatTwoRelationsChangeCountsOnce(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		for _, key := range []string{"PRIMARY KEY", ""} {
			for _, c := range []struct {
				onDelete, rules   string
				unlinked, updated int64
			}{
				{"ON DELETE SET NULL", "", 5, 0},
				{"ON DELETE SET NULL", updateB, 1, 4},
				{"", unlinkA + ", " + unlinkB, 5, 0},
				{"", unlinkA + ", " + updateB, 1, 4},
			} {
				issues(d, key, c.onDelete)
				if key == "" {
					d.Exec("UPDATE issue SET id = 1 WHERE id = 2") // two rows are identical now
				}
				settings := "table: u, rules: [" + c.rules + "], max_total_rows: "
				plan(t, d, ids(1, 2), settings+"7").wantIssues(c.unlinked, c.updated)
				remove(t, d, ids(1, 2), settings+"6").wantRefusal("7 rows would be")
				roundTrip(t, d, []string{"u", "issue"}, func() *deletion {
					return remove(t, d, ids(1, 2), settings+"7").wantIssues(c.unlinked, c.updated)
				})
			}
		}
	})
}

func TestRowThatTwoTransactionsChangeStaysWithinThePlan(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		for commit, unlinked := range (counts{"commit: row": 6, "commit: all, batch_size: 1": 5}) {
			issues(d, "PRIMARY KEY", "ON DELETE SET NULL")
			text := pipeline(d, ids(1, 2), "table: u, max_total_rows: 7, "+commit)
			runWith(t, text, purge.Supervisor{Confirm: func(*purge.Plan) error { return nil }}).wantIssues(unlinked, 0)
		}
	})
}

func TestTriggerThatStampsRowsLeavesTheCountsAsPlanned(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		issues(d, "PRIMARY KEY", "")
		stamp(d, "touch", "UPDATE", "issue", "stamp", "1")
		for _, second := range []string{unlinkB, updateB} {
			settings := "table: u, rules: [" + unlinkA + ", " + second + "]"
			unlinked, updated := int64(5), int64(0)
			if strings.Contains(second, "update") {
				unlinked, updated = 1, 4
			}
			plan(t, d, ids(1, 2), settings).wantIssues(unlinked, updated)
			roundTrip(t, d, []string{"u", "issue"}, func() *deletion {
				return remove(t, d, ids(1, 2), settings).wantIssues(unlinked, updated)
			})
		}
	})
}

// A loose match adds only case and outer blanks to what the column's own = ignores.
func TestLooseMatchTreatsAccentsAsTheColumnDoes(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		for collation, rows := range (counts{"": 2, "COLLATE utf8mb4_general_ci": 2, "COLLATE utf8mb4_bin": 1}) {
			d.Exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int PRIMARY KEY, email varchar(40) CHARACTER SET utf8mb4 "+collation+")",
				"INSERT INTO t VALUES (1, 'jose@x'), (2, 'josé@x')")
			wantRows(t, d, "SELECT count(*) FROM t WHERE email = 'jose@x'", fmt.Sprint(rows))
			remove(t, d, ids(" JOSE@x"), byEmail+", match: loose").wantTables(counts{"t": rows})
		}
	})
}
