package database_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

// These tests give the same rows to a step, on table t, and to a model that sends one statement a row, on table m.

const rounds = 12

// row holds SQL literals, which are YAML too.
type row struct{ op, a, b, v, u, day string }

type round struct {
	Before, Rows  []row
	Batch, Commit int
	Variant       int
}

var someRound = rapid.Custom(func(t *rapid.T) round {
	pick := func(name string, from ...string) string { return rapid.SampledFrom(from).Draw(t, name) }
	someRow := rapid.Custom(func(t *rapid.T) row {
		pick := func(name string, from ...string) string {
			return rapid.SampledFrom(rapid.Permutation(from).Draw(t, "order")).Draw(t, name)
		}
		return row{
			op: pick("op", "'new'", "'changed'", "'changed'", "'deleted'", "'identical'"),
			a:  pick("a", "1", "2", "2", "3", "null"), b: pick("b", "'x'", "'X'", "'y'", "'y '", "'é'", "'e'", "'o''k'", "null"),
			v: pick("v", "0", "1", "1", "2", "3", "4", "5", "null", "-1"), u: pick("u", "'p'", "'q'", "'r'", "'s'", "null", "null", "null"),
			day: pick("day", "'2024-01-01'", "'2024-01-02'", "'2024-01-03'", "'2024-01-04'", "'2024-01-05'"),
		}
	})
	commit, _ := strconv.Atoi(pick("commit", "10000", "-1", "7", "1"))
	return round{
		Before: rapid.SliceOfN(someRow, 4, 8).Draw(t, "before"), Rows: rapid.SliceOfN(someRow, 25, 40).Draw(t, "rows"),
		Batch: rapid.IntRange(1, 50).Draw(t, "batch"), Commit: commit,
	}
})

func eachRound(t *testing.T, test func(t *testing.T, m *model, r round)) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		for seed := 0; seed < rounds && !t.Failed(); seed++ {
			r := someRound.Example(seed)
			// A bad row breaks its chunk into small ones, which would hide the faults of large ones.
			r.Variant = seed
			if seed < rounds/2 {
				r.Before = r.Before[:2]
				r.Rows = slices.DeleteFunc(r.Rows, func(x row) bool { return x.v == "-1" })
			}
			d.Exec("drop table if exists t; drop table if exists m")
			test(t, &model{database: d, t: t}, r)
			if t.Failed() {
				t.Logf("seed %d: %+v", seed, r)
			}
		}
	})
}

// run gives the round's rows, numbered in n, to a step.
func (r round) run(m *model, it string) *steptest.Outcome {
	var rows []string
	for i, x := range r.Rows {
		rows = append(rows, fmt.Sprintf("[%d, %s, %s, %s, %s, %s, %s]", i, x.op, x.a, x.b, x.v, x.u, x.day))
	}
	fields := ints("n") + ", op, " + ints("a") + ", b, " + ints("v") + ", u, {name: day, type: Date, format: yyyy-MM-dd}"
	return succeed(m.t, runWith(m.t, m.database, engine.Options{BatchRows: r.Batch}, grid(fields, strings.Join(rows, ", ")), it))
}

func (r round) commit() string {
	return "commit: " + strings.Replace(strconv.Itoa(r.Commit), "-1", "all", 1)
}

// keys gives the setting for the round's kind of key, and the condition for a row.
func (r round) keys() (string, func(row) string) {
	switch r.Variant % 6 {
	case 0:
		return "keys: [a]", func(x row) string { return "a = " + x.a }
	case 1:
		return "keys: [b]", func(x row) string { return "b = " + x.b }
	case 2:
		return "keys: [a, b]", func(x row) string { return "a = " + x.a + " and b = " + x.b }
	case 3:
		return "keys: [{column: a, condition: = or null}, {column: b, condition: = or null}]", nullSafe
	case 4:
		return "keys: [b, {column: v, condition: <}]", func(x row) string { return "b = " + x.b + " and v < " + x.v }
	}
	return "keys: [{column: a, field: v}]", func(x row) string { return "a = " + x.v }
}

func nullSafe(x row) string {
	return strings.ReplaceAll("a = "+x.a+" and b = "+x.b, "= null", "is null")
}

type model struct {
	*database
	t                 *testing.T
	passed, rejected  []string
	inserted, updated int64
}

// fill makes both tables. In half of the rounds, rows vie for unique values.
func (m *model) fill(r round) {
	unique := map[bool]string{true: " unique"}[r.Variant >= rounds/2]
	for _, table := range []string{"t", "m"} {
		create(m.database, "create table "+table+" (id SERIAL, a int, b CASELESS, v int check (v >= 0), u varchar(5)"+unique+")")
		if r.Variant%4 < 2 {
			m.Exec(fmt.Sprintf("create index %s_a on %[1]s (a); create index %[1]s_b on %[1]s (b)", table))
		}
		for _, x := range r.Before {
			m.try(insertion(table, x))
		}
	}
}

func insertion(table string, x row) string {
	return fmt.Sprintf("insert into %s (a, b, v, u) values (%s, %s, %s, %s)", table, x.a, x.b, x.v, x.u)
}

func (m *model) try(sql string) bool {
	_, err := m.Conn().Exec(m.t.Context(), sql)
	if err != nil && db.ClassOf(err) != db.BadRow {
		m.t.Fatalf("%s: %v", sql, err)
	}
	return err == nil
}

// note records a row's fate, and counts it if it passed.
func (m *model) note(n int, passed bool, counter *int64, added ...string) {
	if !passed {
		m.rejected = append(m.rejected, strconv.Itoa(n))
		return
	}
	m.passed = append(m.passed, strings.Join(append([]string{strconv.Itoa(n)}, added...), "|"))
	if counter != nil {
		*counter++
	}
}

func shown(literal string) string {
	return strings.ReplaceAll(strings.Replace(strings.Trim(literal, "'"), "null", "NULL", 1), "''", "'")
}

// update does what a step does with a key that it has found.
func (m *model) update(n int, x row, where string) {
	same := shown(x.v) + "|" + shown(x.u)
	if slices.ContainsFunc(m.Rows("select v, u from m where "+where), func(stored string) bool { return stored != same }) {
		m.note(n, m.try(fmt.Sprintf("update m set v = %s, u = %s where %s", x.v, x.u, where)), &m.updated)
	} else {
		m.note(n, true, nil)
	}
}

func (m *model) has(where string) bool { return m.Rows("select 1 from m where "+where) != nil }

func (m *model) compare(o *steptest.Outcome, query string) {
	m.t.Helper()
	numbered := func(step string) (rows []string) {
		for _, text := range o.Rows(step) {
			parts := strings.Split(text, "|")
			rows = append(rows, strings.Join(slices.Delete(parts, 1, 7), "|"))
		}
		return rows
	}
	if passed, rejected := numbered("it"), numbered("bad"); !slices.Equal(passed, m.passed) || !slices.Equal(rejected, m.rejected) {
		m.t.Errorf("passed %v and rejected %v\nwant   %v and rejected %v", passed, rejected, m.passed, m.rejected)
	}
	if stats := o.Stats("it"); stats.Output != m.inserted || stats.Updated != m.updated {
		m.t.Errorf("inserted %d and updated %d, want %d and %d", stats.Output, stats.Updated, m.inserted, m.updated)
	}
	m.WantRows(fmt.Sprintf(query, "t"), m.Rows(fmt.Sprintf(query, "m"))...)
}

// inOrder leaves the serial numbers out, since failed attempts leave gaps in them.
const inOrder = "select a, b, v, u from %s order by id"

const allColumns = "columns: [{column: a, insert_only: true}, {column: b, insert_only: true}, v, u]"

func TestTableOutputIsOneInsertARow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		m.fill(r)
		for n, x := range r.Rows {
			m.note(n, m.try(insertion("m", x)), &m.inserted)
		}
		m.compare(r.run(m, guarded("table_output", "table: t, columns: [a, b, v, u], "+r.commit())), inOrder)
	})
}

func TestInsertUpdateIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		m.fill(r)
		keys, where := r.keys()
		for n, x := range r.Rows {
			if m.has(where(x)) {
				m.update(n, x, where(x))
			} else {
				m.note(n, m.try(insertion("m", x)), &m.inserted)
			}
		}
		m.compare(r.run(m, guarded("insert_update", "table: t, "+keys+", "+allColumns+", "+r.commit())), inOrder)
	})
}

func TestUniqueValueIsTakenOnlyOnceItIsFree(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (id int primary key, u varchar(5) unique); insert into t values (1, 'p'), (2, 'q')")
		run(t, d, grid(ints("id")+", u", "[1, r], [3, q], [2, s]"), guarded("insert_update", "table: t")).WantRows(t, "bad", "3|q")
	})
}

func TestUpdateIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		m.fill(r)
		keys, where := r.keys()
		for n, x := range r.Rows {
			if m.has(where(x)) {
				m.update(n, x, where(x))
			} else {
				m.note(n, false, nil)
			}
		}
		m.compare(r.run(m, guarded("update", "table: t, columns: [v, u], "+keys+", "+r.commit())), inOrder)
	})
}

func TestSynchroniseIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		m.fill(r)
		keys, where := r.keys()
		looks := r.Batch%2 == 0
		for n, x := range r.Rows {
			switch {
			case x.op == "'identical'":
				m.note(n, true, nil)
			case x.op == "'new'":
				m.note(n, m.try(insertion("m", x)), &m.inserted)
			case looks && !m.has(where(x)):
				m.note(n, false, nil)
			case x.op == "'deleted'":
				m.note(n, m.try("delete from m where "+where(x)), &m.updated)
			case looks:
				m.update(n, x, where(x))
			default:
				m.note(n, m.try(fmt.Sprintf("update m set v = %s, u = %s where %s", x.v, x.u, where(x))), &m.updated)
			}
		}
		settings := fmt.Sprintf("table: t, operation_field: op, look_up: %t, %s, %s, %s", looks, keys, allColumns, r.commit())
		m.compare(r.run(m, guarded("synchronise", settings)), inOrder)
	})
}

func TestTableLookupIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		r.Before = append(r.Before, r.Rows[:10]...)
		m.fill(r)
		keys, where := r.keys()
		for n, x := range r.Rows {
			m.note(n, true, nil, append(m.Rows("select id, b from m where "+where(x)+" order by id desc"), "-1|NULL")[0])
		}
		m.compare(r.run(m, step("table_lookup", "table: t, order_by: id desc, columns: [{column: id, default: -1}, b], "+keys)), inOrder)
	})
}

func TestCombinationLookupIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		create(m.database, "create table t (id SERIAL, a int, b CASELESS); create table m (id SERIAL, a int, b CASELESS)")
		for n, x := range r.Rows {
			var counter *int64
			if !m.has(nullSafe(x)) {
				m.Exec(fmt.Sprintf("insert into m (a, b) values (%s, %s)", x.a, x.b))
				counter = &m.inserted
			}
			m.note(n, true, counter, m.Rows("select id from m where " + nullSafe(x))[0])
		}
		settings := fmt.Sprintf("table: t, keys: [a, b], key_column: id, serial: %t, %s", r.Variant%2 == 0, r.commit())
		m.compare(r.run(m, step("combination_lookup", settings)), "select * from %s order by id")
	})
}

func TestDimensionIsRowByRow(t *testing.T) {
	eachRound(t, func(_ *testing.T, m *model, r round) {
		const columns = " (id SERIAL, b CASELESS, version int, date_from MOMENT, date_to MOMENT, a int, v int, u varchar(5), latest int)"
		create(m.database, "create table t"+columns+"; create table m"+columns)
		for n, x := range r.Rows {
			m.note(n, true, nil, m.change(x))
		}
		settings := fmt.Sprintf("table: t, keys: [b], key_column: id, date_field: day, no_unknown_row: true, serial: %t, %s, columns: "+
			"[a, {column: v, change: overwrite}, {column: u, change: overwrite all}, {column: latest, change: current flag}]",
			r.Variant%2 == 0, r.commit())
		m.compare(r.run(m, step("dimension_update", settings)), "select * from %s order by id")

		m.passed, m.inserted, m.updated = nil, 0, 0
		for n, x := range r.Rows {
			m.note(n, true, nil, append(m.Rows("select id, a from m where "+validOn(x)), "0|NULL")[0])
		}
		m.compare(r.run(m, step("dimension_lookup", "table: t, keys: [b], key_column: id, date_field: day, columns: [a]")),
			"select id from %s order by id")
	})
}

func midnight(x row) string { return strings.TrimSuffix(x.day, "'") + " 00:00:00'" }

func validOn(x row) string {
	return fmt.Sprintf("b = %s and date_from <= %s and date_to > %[2]s", x.b, midnight(x))
}

// change applies a row to the dimension, and returns its key.
func (m *model) change(x row) string {
	insert := func(version, from, to, latest string) string {
		m.Exec(fmt.Sprintf("insert into m (b, version, date_from, date_to, a, v, u, latest) values (%s, %s, %s, %s, %s, %s, %s, %s)",
			x.b, version, from, to, x.a, x.v, x.u, latest))
		m.inserted++
		return m.Rows("select max(id) from m")[0]
	}
	found := m.Cells("select id, a, v, u, date_to, latest from m where " + validOn(x))
	if found == nil {
		return insert("1", "'1900-01-01 00:00:00'", "'2199-12-31 23:59:59.999'", "1")
	}
	old, key := found[0], found[0][0]
	if old[1] != shown(x.a) {
		m.Exec(fmt.Sprintf("update m set date_to = %s, latest = 0 where id = %s", midnight(x), key))
		key = insert(m.Rows("select max(version) + 1 from m where b = " + x.b)[0], midnight(x), "'"+old[4]+"'", old[5])
	} else if old[2] != shown(x.v) || old[3] != shown(x.u) {
		m.Exec(fmt.Sprintf("update m set v = %s, u = %s where id = %s", x.v, x.u, key))
		m.updated++
	}
	if old[3] != shown(x.u) {
		m.Exec(fmt.Sprintf("update m set u = %s where b = %s", x.u, x.b))
		m.updated++
	}
	return key
}

func TestLargeLookupKeepsItsOrder(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB}, func(t *testing.T, d *database) {
		d.Exec("create table t (id int primary key, v int)", "insert into t select n * 3, -n from "+d.Numbers(9000))
		var want []string
		for n := 25_000; n > 0; n-- {
			want = append(want, strconv.Itoa(n)+"|"+map[bool]string{true: strconv.Itoa(-n / 3), false: "NULL"}[n%3 == 0])
		}
		runWith(t, d, engine.Options{Workers: 2}, "{generate_rows: {count: 25000}}", "{counter: {field: id, start: 25000, step: -1}}",
			step("table_lookup", "table: t, keys: [id], columns: [v]")).WantRows(t, "it", want...)
	})
}
