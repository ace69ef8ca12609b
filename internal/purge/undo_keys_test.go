package purge_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

// rowKeys names rows by one column, or by the primary key if that is empty.
func rowKeys(table, column string, values ...any) *purge.RowKeys {
	keys := &purge.RowKeys{Table: db.TableName{Name: table}}
	if column != "" {
		keys.Keys = []purge.Key{{Column: column}}
	}
	keys.Read = func(_ context.Context, _ []purge.Key, each func(*batch.Batch) error) error {
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = fmt.Sprint(v)
		}
		return each(batch.New(len(texts), batch.Of(texts...)))
	}
	return keys
}

func (r *deletion) undoWith(only *purge.RowKeys, dryRun bool) purge.UndoReceipt {
	r.t.Helper()
	receipt, err := purge.RunUndo{Connect: db.Open, Only: only, DryRun: dryRun}.Execute(r.t.Context(), r.lastRun())
	if err != nil {
		r.t.Fatal(err)
	}
	return receipt
}

// undoAsPlanned undoes some keys, or all for nil, and checks that a dry run foresaw the receipt.
func (r *deletion) undoAsPlanned(only *purge.RowKeys) purge.UndoReceipt {
	r.t.Helper()
	planned := r.undoWith(only, true)
	done := r.undoWith(only, false)
	summary := func(u purge.UndoReceipt) string {
		return fmt.Sprint(u.Tables, u.Relinked, u.Reverted, u.AlreadyThere, u.Conflicts, u.SelectionReceipt)
	}
	if summary(planned) != summary(done) {
		r.t.Errorf("planned %s %q\ndid %s %q", summary(planned), planned.Conflicting, summary(done), done.Conflicting)
	}
	return done
}

// modelChange is one row that a key deleted, or one reference that it updated.
type modelChange struct {
	key, table, id int
	column         int // -1 for a delete
	before         ruleRow
	setsNote       bool
	undone         bool
}

// deleteAndLog deletes one key in the model, and returns what changed.
func (m *ruleModel) deleteAndLog(key int) (deletes, updates []*modelChange) {
	before := make([]map[int]ruleRow, len(m.tables))
	for number, table := range m.tables {
		before[number] = map[int]ruleRow{}
		for id, row := range table.rows {
			before[number][id] = ruleRow{row.note, slices.Clone(row.parents)}
		}
	}
	m.delete(key, counts{})
	for number, table := range m.tables {
		for id, was := range before[number] {
			now := table.rows[id]
			if now == nil {
				deletes = append(deletes, &modelChange{key: key, table: number, id: id, column: -1, before: was})
				continue
			}
			for i := range was.parents {
				if now.parents[i] != was.parents[i] {
					setsNote := table.relations[i].actionOn(id) == "update"
					updates = append(updates, &modelChange{key: key, table: number, id: id, column: i, before: was, setsNote: setsNote})
				}
			}
		}
	}
	return deletes, updates
}

// partialModel undoes the changes of some keys, where each key had a transaction of its own.
type partialModel struct {
	*ruleModel
	log []*modelChange // the last first
}

// isBack reports whether a row exists, or is among those that are about to come back.
func (m *partialModel) isBack(table, id int, taking map[*modelChange]bool) bool {
	return !slices.ContainsFunc(m.log, func(c *modelChange) bool {
		return c.table == table && c.id == id && c.column < 0 && !c.undone && !taking[c]
	})
}

// canUndo reports whether a change has its parents, and no later change of the same cells stays.
func (m *partialModel) canUndo(at int, taking map[*modelChange]bool) bool {
	c := m.log[at]
	table := m.tables[c.table]
	for i, relation := range table.relations {
		// An undeclared relation holds only where its rule does.
		holds := relation.onDelete != "" || relation.actionOn(c.id) != ""
		isLater := slices.ContainsFunc(m.log, func(p *modelChange) bool {
			return p.table == relation.parent && p.id == c.before.parents[i] && p.column < 0 && m.order(p.key) <= m.order(c.key)
		})
		if holds && isLater && (c.column < 0 || c.column == i) && !m.isBack(relation.parent, c.before.parents[i], taking) {
			return false
		}
	}
	return c.column < 0 || !slices.ContainsFunc(m.log[:at], func(later *modelChange) bool {
		sameCells := later.column < 0 || !table.keyed || later.column == c.column || later.setsNote && c.setsNote
		return later.table == c.table && later.id == c.id && later.key != c.key && sameCells && !later.undone && !taking[later]
	})
}

func (m *partialModel) order(key int) int {
	return slices.IndexFunc(m.log, func(c *modelChange) bool { return c.key == key })
}

// undo takes back all that it can of the changes of some keys, and of the keys whose rows are back.
func (m *partialModel) undo(keys []int) {
	taking := map[*modelChange]bool{}
	for _, c := range m.log {
		if !c.undone && (slices.Contains(keys, c.key) || m.isBack(0, c.key, nil)) {
			taking[c] = true
		}
	}
	for before := -1; before != len(taking); {
		before = len(taking)
		for at, c := range m.log {
			if taking[c] && !m.canUndo(at, taking) {
				delete(taking, c)
			}
		}
	}
	for _, c := range m.log {
		rows := m.tables[c.table].rows
		switch {
		case !taking[c]:
			continue
		case c.column < 0:
			rows[c.id] = &ruleRow{c.before.note, slices.Clone(c.before.parents)}
		case c.setsNote:
			rows[c.id].note = c.before.note
			fallthrough
		default:
			rows[c.id].parents[c.column] = c.before.parents[c.column]
		}
		c.undone = true
	}
}

// hasOrderWithinKey reports whether one key updated a row twice, in an order that the model does not know.
func (m *partialModel) hasOrderWithinKey() bool {
	seen := map[[3]int]bool{}
	for _, c := range m.log {
		row := [3]int{c.key, c.table, c.id}
		if seen[row] {
			return true
		}
		seen[row] = true
	}
	return false
}

func (m *ruleModel) contents() (all []string) {
	for number := range m.tables {
		for _, line := range m.lines(number) {
			all = append(all, m.name(number)+": "+line)
		}
	}
	slices.Sort(all)
	return all
}

func dropTables(d *database, names []string) {
	withoutChecks(d, "DROP TABLE "+strings.Join(names, d.Pick(texts{"": ", ", dbtest.SQLite: "; DROP TABLE "})))
}

func (r *deletion) isRefusedForCycle() bool {
	return r.Err != nil && strings.Contains(r.Err.Error(), "form a cycle")
}

func asAny[T any](keys []T) (all []any) {
	for _, key := range keys {
		all = append(all, key)
	}
	return all
}

// Whatever the schema, the rules and the subsets: no undo by keys meets a conflict or leaves a row without its parent,
// a dry run foresees it, and the last one gives the original tables. Where each key had its own transaction, every step
// also agrees with the model.
func TestUndoByKeysAgainstAModel(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		for seed := *firstModel; seed < *firstModel+*models; seed++ {
			random := rand.New(rand.NewPCG(seed, 4))
			m := &partialModel{ruleModel: newRuleModel(random, fmt.Sprintf("p%d_", seed))}
			names := m.create(d)
			before := contents(d, names...)
			keys := random.Perm(spareID)[:2+random.IntN(5)]
			var deleted []int
			for _, key := range keys {
				deletes, updates := m.deleteAndLog(key)
				m.log = slices.Concat(deletes, updates, m.log)
				if deletes != nil {
					deleted = append(deleted, key)
				}
			}
			commit := oneOf(random, "commit: row", "commit: row", "commit: row", "commit: auto", "commit: 2", "batch_size: 1")
			if m.blocks {
				commit = "commit: row"
			}
			settings := fmt.Sprintf("table: %s, cascade: true, max_errors: 9, %s, rules: %s", names[0], commit, m.rules())
			done := remove(t, d, ids(asAny(keys)...), settings)
			if done.isRefusedForCycle() {
				dropTables(d, names)
				continue
			}
			isModelled := commit == "commit: row" && !m.hasOrderWithinKey()
			random.Shuffle(len(deleted), func(i, j int) { deleted[i], deleted[j] = deleted[j], deleted[i] })
			for some := range slices.Chunk(deleted, 1+random.IntN(2)) {
				receipt := done.undoAsPlanned(rowKeys("", "", asAny(some)...))
				m.undo(some)
				got := contents(d, names...)
				if receipt.Conflicts+receipt.Altered+receipt.KeysNotFound > 0 || receipt.Unattributed != nil {
					t.Errorf("undo of %v: %+v", some, receipt)
				} else if isModelled && !slices.Equal(got, m.contents()) {
					t.Errorf("undo of %v gave %q\nwant %q\n%q", some, got, m.contents(), receipt.Waits)
				}
				if t.Failed() || random.IntN(4) == 0 {
					break
				}
			}
			var rest *purge.RowKeys
			if random.IntN(2) == 0 {
				rest = rowKeys("", "", asAny(keys)...)
			}
			if receipt := done.undoAsPlanned(rest); receipt.Shortfall() != nil || !slices.Equal(contents(d, names...), before) {
				t.Errorf("the rest gave %q\nwant %q\n%+v", contents(d, names...), before, receipt)
			}
			if t.Failed() {
				t.Fatalf("seed %d: keys %v, undone as %v, %s, in %+v\n%q", seed, keys, deleted, settings, m.tables, before)
			}
			dropTables(d, names)
		}
	})
}

var storeTables = []string{"customer", "orders", "message", "review", "attachment", "invoice"}

const storeRules = `rules: [
	{table: attachment, columns: owner, references: customer, where: "kind = 'Customer'", action: delete},
	{table: invoice, columns: customer_id, action: update, set: {customer_id: null, bill_to: erased}}]`

func createStore(d *database) {
	email := d.Pick(texts{"": "varchar(40)", dbtest.SQLite: "text COLLATE NOCASE"})
	d.Exec(`CREATE TABLE customer (id int PRIMARY KEY, email `+email+` UNIQUE);
		CREATE TABLE orders (id int PRIMARY KEY, customer_id int, seller int,
			FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE,
			FOREIGN KEY (seller) REFERENCES customer (id) ON DELETE SET NULL);
		CREATE TABLE message (id int PRIMARY KEY, sender int, reader int,
			FOREIGN KEY (sender) REFERENCES customer (id) ON DELETE CASCADE,
			FOREIGN KEY (reader) REFERENCES customer (id) ON DELETE CASCADE);
		CREATE TABLE review (id int PRIMARY KEY, customer_id int, FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE SET NULL);
		CREATE TABLE attachment (id int PRIMARY KEY, kind varchar(10), owner varchar(10));
		CREATE TABLE invoice (id int PRIMARY KEY, customer_id int, bill_to varchar(20), FOREIGN KEY (customer_id) REFERENCES customer (id))`,
		`INSERT INTO customer VALUES (1, 'ann@example.com'), (2, 'bob@example.com'), (3, 'cy@example.com'), (4, 'di@example.com');
		INSERT INTO orders VALUES (10, 1, NULL), (20, 2, NULL), (30, 3, 2); INSERT INTO message VALUES (12, 1, 2);
		INSERT INTO review VALUES (1, 1), (2, 2);
		INSERT INTO attachment VALUES (1, 'Customer', '1'), (2, 'Customer', '2'), (3, 'Shop', '1');
		INSERT INTO invoice VALUES (1, 1, 'Ann Street'), (2, 2, 'Bob Street')`)
}

func removeFromStore(t *testing.T, d *database, keys ...any) *deletion {
	t.Helper()
	return remove(t, d, ids(keys...), "table: customer, "+strings.Join(strings.Fields(storeRules), " "))
}

func TestUndoByKeysLeavesWhatNeedsOthers(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		createStore(d)
		before := contents(d, storeTables...)
		done := removeFromStore(t, d, 1, 2, 3)
		// The column's collation decides, unless the match is loose.
		keys := rowKeys("", "email", "ANN@example.com", "di@example.com")
		keys.Loose = d.Kind == dbtest.Postgres
		receipt := done.undoAsPlanned(keys)
		if want := (counts{"customer": 1, "orders": 1, "attachment": 1}); !maps.Equal(receipt.Tables, want) {
			t.Errorf("restored %v, want %v", receipt.Tables, want)
		}
		want := purge.SelectionReceipt{
			ByKeys:    true,
			KeyCounts: purge.KeyCounts{KeysRead: 2, KeysNotFound: 1, NotFound: []string{`row 2 (key "di@example.com")`}},
			Waiting:   1, Waits: []string{`message (id = "12"): it also needs customer (id = "2"), which is not back`},
		}
		if !reflect.DeepEqual(receipt.SelectionReceipt, want) || receipt.Shortfall() == nil {
			t.Errorf("got %+v, want %+v", receipt.SelectionReceipt, want)
		}
		d.WantRows("SELECT * FROM invoice ORDER BY id", "1|1|Ann Street", "2|NULL|erased")
		d.WantRows("SELECT * FROM review ORDER BY id", "1|1", "2|NULL")

		// Order 30 only names customer 2 as its seller, so it does not come back with that key.
		if receipt := done.undoAsPlanned(rowKeys("", "", 2)); receipt.Shortfall() != nil || receipt.Tables["message"] != 1 {
			t.Errorf("%+v", receipt)
		}
		d.WantRows("SELECT id FROM orders ORDER BY id", "10", "20")
		done.undoAsPlanned(nil)
		if after := contents(d, storeTables...); !slices.Equal(before, after) {
			t.Errorf("got %q, want %q", after, before)
		}
	})
}

func TestUndoByKeysReportsTheRowsOfTriggers(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE usr (id int PRIMARY KEY); CREATE TABLE profile (name int PRIMARY KEY);
			CREATE TABLE total (id int PRIMARY KEY, n int); CREATE TABLE post (id int PRIMARY KEY, usr_id int REFERENCES usr);
			INSERT INTO usr VALUES (1), (2), (3); INSERT INTO profile VALUES (1), (2), (3); INSERT INTO total VALUES (1, 3);
			INSERT INTO post VALUES (1, 1), (2, 2)`)
		trigger(d, "tidy", "BEFORE DELETE", "usr",
			"DELETE FROM profile WHERE name = OLD.id; DELETE FROM post WHERE usr_id = OLD.id; UPDATE total SET n = n - 1")
		trigger(d, "counting", "AFTER INSERT", "usr", "UPDATE total SET n = n + 1")
		tables := []string{"usr", "profile", "total", "post"}
		before := contents(d, tables...)
		done := remove(t, d, ids(1, 2), "table: usr")
		receipt := done.undoWith(rowKeys("", "", 1), false)
		if !maps.Equal(receipt.Tables, counts{"usr": 1, "post": 1}) || receipt.Unattributed["profile"] != 2 || receipt.Shortfall() == nil {
			t.Errorf("%+v", receipt)
		}
		d.WantRows("SELECT n FROM total", "2")
		receipt = done.undoWith(rowKeys("", "", 2), false)
		if after := contents(d, tables...); !slices.Equal(before, after) || receipt.Shortfall() != nil {
			t.Errorf("got %q, want %q; %+v", after, before, receipt)
		}

		// Someone else brings the count back to where the run left it.
		done = remove(t, d, ids(1, 2), "table: usr")
		done.undoWith(rowKeys("", "", 1), false)
		d.Exec("DELETE FROM usr WHERE id = 3")
		done.undo()
		d.WantRows("SELECT n FROM total", "2")
	})
}

func TestDryRunOfUndoSeesConflicts(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		createStore(d)
		d.Exec("INSERT INTO orders VALUES (31, 3, 4); INSERT INTO review VALUES (3, 3)")
		done := removeFromStore(t, d, 1, 2, 3)
		d.Exec(`INSERT INTO customer VALUES (1, 'new@example.com'), (5, 'bob@example.com'); DELETE FROM customer WHERE id = 4;
			UPDATE review SET customer_id = 5 WHERE id = 3`)
		before := contents(d, storeTables...)
		planned := done.undoWith(nil, true)
		if !slices.Equal(before, contents(d, storeTables...)) || !maps.Equal(planned.Tables, counts{"customer": 1}) {
			t.Errorf("%+v", planned)
		}
		done.undoAsPlanned(nil)
	})
}

// The first step deletes the children, and the second their parents.
func TestUndoFollowsReferencesBetweenSteps(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE parent (id int PRIMARY KEY, name varchar(9));
			CREATE TABLE child (id int PRIMARY KEY, parent_id int, FOREIGN KEY (parent_id) REFERENCES parent (id))`,
			"INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES (1, 1), (2, 2)")
		done := runWith(t, pipeline(d, ids(1, 2), "table: child")+"  - {name: parents, delete: {connection: db, table: parent}}\n",
			purge.Supervisor{})
		if receipt := done.undoAsPlanned(rowKeys("child", "", 2)); receipt.Waiting != 1 || receipt.RowsRestored != 0 {
			t.Errorf("%+v", receipt)
		}
		d.Exec("INSERT INTO parent VALUES (1, 'newcomer')")
		if receipt := done.undoAsPlanned(nil); receipt.Conflicts != 2 {
			t.Errorf("%+v", receipt)
		}
		d.WantRows("SELECT * FROM child", "2|2")
	})
}
