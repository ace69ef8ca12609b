package database_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

// These tests are for the steps that send many rows' statements at once, and must still tell which one has failed.

func withMessages(kind, settings string) string {
	return strings.Replace(guarded(kind, settings), "on_error: bad", "on_error: {step: bad, message_field: why}", 1)
}

func TestBadRowsOfALoadAreThoseThatFailAlone(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("create table parent (id int primary key); insert into parent values (1)")
		columns := []string{"s varchar(9)", "s varchar(9), j json", "s varchar(9)"} // JSON is not packed
		for variant, column := range columns {
			create(d, "drop table if exists t; create table t (place SERIAL, id int unique, v int check (v >= 0), p int, "+column+
				", foreign key (p) references parent (id))")
			if variant == 2 {
				d.Exec(d.Pick(texts{
					dbtest.Postgres: `create function same() returns trigger language plpgsql as 'begin return new; end';
						create trigger same before insert on t for each row execute function same()`,
					"": "create trigger same before insert on t for each row set new.v = new.v",
				}))
			}
			random := rand.New(rand.NewPCG(1, uint64(variant)))
			var rows, good, causes []string
			for id := range 1500 {
				v, parent, s := 0, 1, []string{"a", "a;", `a\`, "''"}[random.IntN(4)]
				key, cause := id, ""
				switch random.IntN([]int{200, 6, 1000}[id/500]) {
				case 0:
					v, cause = -1, "constraint"
				case 1:
					parent, cause = 2, "foreign key"
				case 2:
					s, cause = "far too long", "too long"
				case 3:
					key, cause = -1, "uplicate"
				}
				if id == 0 {
					key, v, parent, s, cause = -1, 0, 1, "", ""
				}
				rows = append(rows, fmt.Sprintf("[%d, %d, %d, %q, null]", key, v, parent, s+"."))
				if cause == "" {
					good = append(good, fmt.Sprint(key, "|", s, "."))
				} else {
					causes = append(causes, cause)
				}
			}
			filled := []string{"", ", j", ""}[variant]
			o := succeed(t, run(t, d, grid(ints("id", "v", "p")+", s, j", strings.Join(rows, ", ")),
				withMessages("table_output", "table: t, columns: [id, v, p, s"+filled+"]")))
			d.WantRows("select id, s from t order by place", good...)
			explains := func(row, cause string) bool { return strings.Contains(strings.ToLower(row), cause) }
			if bad := o.Rows("bad"); !slices.EqualFunc(bad, causes, explains) || o.Stats("it").Output != int64(len(good)) {
				t.Errorf("variant %d counts %d rows, and rejects %q\nwant %d and %q", variant, o.Stats("it").Output, bad, len(good), causes)
			}
		}
	})
}

func TestTriggeredMergeIsRowByRow(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		// The trigger moves some new rows to a key that may come later.
		for _, table := range []string{"t", "m"} {
			create(d, strings.ReplaceAll(`create table # (id int primary key, v int check (v >= 0));
				create table #_seen (place SERIAL, id int, v int);`+d.Pick(texts{
				dbtest.Postgres: `create function #_note() returns trigger language plpgsql as $$ begin
						insert into #_seen (id, v) values (new.id, new.v);
						if tg_op = 'INSERT' and new.v = 9 then new.id = new.id + 1; end if; return new; end $$;
					create trigger note before insert or update on # for each row execute function #_note()`,
				"": `create trigger #_changed before update on # for each row insert into #_seen (id, v) values (new.id, new.v);
					create trigger #_added before insert on # for each row begin
						insert into #_seen (id, v) values (new.id, new.v); set new.id = new.id + (new.v = 9); end`,
			}), "#", table))
		}
		random := rand.New(rand.NewPCG(2, 2))
		for _, values := range [][]int{{1, 2}, {1, 2, 3, 1, 2, 3, -1}, {1, 9}} {
			m := &model{database: d, t: t}
			var rows []string
			first := 50 * slices.Max(values)
			for n := range 100 {
				id, v := first+n%70, values[random.IntN(len(values))]
				rows = append(rows, fmt.Sprintf("[%d, %d, %d]", n, id, v))
				switch stored := d.Rows(fmt.Sprint("select v from m where id = ", id)); {
				case stored == nil:
					m.note(n, m.try(fmt.Sprintf("insert into m values (%d, %d)", id, v)), &m.inserted)
				case stored[0] != strconv.Itoa(v):
					m.note(n, m.try(fmt.Sprintf("update m set v = %d where id = %d", v, id)), &m.updated)
				}
			}
			in := grid(ints("n", "id", "v"), strings.Join(rows, ", "))
			o := succeed(t, run(t, d, in, guarded("insert_update", "table: t, columns: [id, v]")))
			if stats := o.Stats("it"); stats.Output != m.inserted || stats.Updated != m.updated || len(o.Rows("bad")) != len(m.rejected) {
				t.Errorf("%+v, want %d inserted, %d updated and %d rejected", stats, m.inserted, m.updated, len(m.rejected))
			}
			d.WantRows("select * from t order by id", d.Rows("select * from m order by id")...)
			d.WantRows("select id, v from t_seen order by place", d.Rows("select id, v from m_seen order by place")...)
		}
	})
}

func TestTriggeredSynchroniseFindsKeysAsTheDatabaseDoes(t *testing.T) {
	dbtest.On(t, mySQLs, func(t *testing.T, d *database) {
		create(d, `create table t (k varchar(9) primary key, s mediumtext); create table seen (place SERIAL, k varchar(9));
			create trigger gone after delete on t for each row insert into seen (k) values (old.k);
			create trigger added after insert on t for each row insert into seen (k) values (new.k);
			insert into t values ('a', ''), ('b', ''), ('c', ''), ('d', ''), ('e', 'same'); delete from seen`)
		rows := `[deleted, D, x], [new, 'f;', x], [changed, A, 'x\;'], [changed, null, x], [new, g, ` + strings.Repeat("x", 300_000) +
			`], [changed, E, same], [deleted, z, x], [deleted, b, x], [new, 'h\', x], [changed, c, null]`
		o := run(t, d, grid("op, k, s", rows),
			guarded("synchronise", "table: t, operation_field: op, look_up: true, columns: [{column: k, insert_only: true}, s]"))
		o.WantRows(t, "bad", "changed|NULL|x", "deleted|z|x")
		d.WantRows("select k, length(s) from t order by k", "a|3", "c|NULL", "e|4", "f;|1", "g|300000", `h\|1`)
		d.WantRows("select k from seen order by place", "d", "f;", "g", "b", `h\`)
	})
}

func TestLoadBesideAnUpdateTriggerUsesCopy(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`create table t (n int, how text default split_part(current_query(), ' ', 1));
		create function same() returns trigger language plpgsql as 'begin return new; end';
		create trigger same before update on t for each row execute function same()`)
	succeed(t, run(t, d, grid(ints("n"), "[1], [2]"), step("table_output", "table: t")))
	d.WantRows("select distinct how from t", "COPY")
}

func TestScriptsOfRowsRunInTurn(t *testing.T) {
	scripts := []string{
		"insert into t values (1, 'a;')", "insert into t values (2, 'b'), (3, 'b') -- two", "update t set s = 'b' where n < 3",
		"select * from t; delete from t where n = 3", "insert into t values (1, 'again')", "", "insert into t values (4, 'open",
		"insert into t values (5, '); -- ')", "create table u (n int)", "insert into u select n from t", "select * from u where n < 0",
	}
	counts := []string{"0|1|0|0", "0|2|0|0", "2|0|0|0", "0|0|1|3", "bad", "0|0|0|0", "bad", "0|1|0|0", "0|0|0|0", "0|3|0|0", "0|0|0|0"}
	var rows, passed, rejected []string
	for n, script := range scripts {
		rows = append(rows, fmt.Sprintf("[%q]", script+" "))
		if counts[n] == "bad" {
			rejected = append(rejected, script+" ")
		} else {
			passed = append(passed, script+" |"+counts[n])
		}
	}
	in := grid("s", strings.Join(rows, ", "))
	dbtest.Each(t, func(t *testing.T, d *database) {
		for commit, afterFailure := range map[string][]string{"row": {"1", "2"}, "3": {"1", "2", "3"}, "all": nil} {
			const fresh = "drop table if exists t; drop table if exists u; create table t (n int primary key, s varchar(9))"
			settings := "field: s, updated_field: u, inserted_field: i, deleted_field: d, read_field: r, commit: " + commit
			d.Exec(fresh)
			o := run(t, d, in, guarded("execute_sql_field", settings))
			o.WantRows(t, "it", passed...)
			o.WantRows(t, "bad", rejected...)
			d.WantRows("select * from t order by n", "1|b", "2|b", "5|); -- ")
			d.Exec(fresh)
			run(t, d, in, step("execute_sql_field", settings)).WantError(t, "again")
			d.WantRows("select n from t order by n", afterFailure...)
		}
	})
}

func TestScriptThatFailsAtItsCommitIsTheBadOne(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("create table t (n int unique deferrable initially deferred)")
	it := guarded("execute_sql", `each_row: true, sql: "insert into t values (?)", parameters: [n]`)
	run(t, d, grid(ints("n"), "[1], [2], [1], [3]"), it).WantRows(t, "bad", "1")
	d.WantRows("select n from t order by n", "1", "2", "3")
}

func TestQueryThatFailsAmongOthersNamesItsRow(t *testing.T) {
	keys := filepath.Join(t.TempDir(), "keys.csv")
	if err := os.WriteFile(keys, []byte("k\n1\n3\n1\n2\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("create table t (k int, v int); insert into t values (1, 10), (2, 20), (2, 21)")
		it := step("query_join", `sql: "select (select v from t where k = ?) as v;", parameters: [k]`)
		run(t, d, grid(ints("k"), "[1], [3], [1], [1]"), it).WantRows(t, "it", "1|10", "3|NULL", "1|10", "1|10")
		run(t, d, fmt.Sprintf("csv_input: {file: %q, fields: [%s]}", keys, ints("k")), it).WantError(t, "line 5", "more than")
	})
}
