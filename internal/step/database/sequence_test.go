package database_test

import (
	"fmt"
	"strconv"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
)

// numbered is more rows than a hop holds in the small batches of these tests.
const numbered = 200

// wantNumbering runs steps a and b, each of which adds the field n. The rows of a arrive late.
func wantNumbering(t *testing.T, d *database, numberer string) {
	t.Helper()
	source := fmt.Sprintf("generate_rows: {count: %d}", numbered)
	o := runWith(t, d, engine.Options{BatchRows: 3},
		"{name: late, "+source+"}", "{distribute: true, delay: {for: 1, unit: milliseconds}}", "{name: a, copies: 3, "+numberer+"}",
		"{name: early, distribute: true, "+source+"}", "{name: b, copies: 4, "+numberer+"}",
		"{copies: 4, dummy: {}}", "{name: after, dummy: {}}")
	o.WantRows(t, "a", countFrom(1)...)
	o.WantRows(t, "after", countFrom(numbered+1)...)
}

func countFrom(first int) (numbers []string) {
	for i := range numbered {
		numbers = append(numbers, strconv.Itoa(first+i))
	}
	return numbers
}

func TestNumbersDoNotDependOnTiming(t *testing.T) {
	wantNumbering(t, dbtest.New(t, dbtest.SQLite), "counter: {field: n, name: shared}")
	dbtest.On(t, sequenced, func(t *testing.T, d *database) {
		d.Exec("create sequence q")
		wantNumbering(t, d, "sequence: {connection: db, sequence: q, field: n}")
	})
}

func TestSharedCountersDoNotWaitForEachOther(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	options := engine.Options{BatchRows: 3}
	source := fmt.Sprintf("generate_rows: {count: %d}", numbered)
	const a, b = "name: a, counter: {field: n, name: shared}", "name: b, counter: {field: n, name: shared}"
	for name, steps := range map[string][]string{
		"one feeds the other": {"{" + source + "}", "{" + a + "}", "{select_values: {remove: [n]}}", "{" + b + "}"},
		"one feeds both":      {"{name: in, " + source + "}", "{" + a + "}", "{from: in, " + b + "}"},
		"the first waits":     {"{" + source + "}", "{wait_for_steps: [a]}", "{" + b + "}", "{" + source + ", name: in}", "{" + a + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			o := runWith(t, d, options, steps...)
			o.WantRows(t, "a", countFrom(1)...)
			o.WantRows(t, "b", countFrom(numbered+1)...)
		})
	}
}

func TestCopiesOfACounterEachGetRowsThatAreNotDealt(t *testing.T) {
	run(t, dbtest.New(t, dbtest.SQLite), grid("s", "[a], [b]"), "{name: it, copies: 2, counter: n}").
		WantRows(t, "it", "a|1", "a|2", "b|3", "b|4")
}

func TestCopiesOfADeleteDoNotMultiplyItsRows(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("create table t (id int primary key)")
	run(t, d, grid("id", "[1], [2], [3]"), "{copies: 2, delete: {connection: db, table: t, keys: [id]}}", "{copies: 2, dummy: {}}",
		"{name: it, dummy: {}}").
		WantRows(t, "it", "1", "2", "3")
}
