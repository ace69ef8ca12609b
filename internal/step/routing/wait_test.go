package routing_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestWaitingStepsPassEveryRowOn(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 40)
		return grid + rapid.SampledFrom([]string{
			"  - {name: out, block: }",
			"  - {name: out, delay: {for: 0.001, unit: milliseconds}}",
			"  - {name: out, wait_for_steps: [in]}",
			"  - {name: branch, dummy: }\n  - {name: out, from: [in], wait_for_steps: [branch]}",
			// The awaited step can finish only if the step after it takes rows that it does not want yet.
			"  - {name: one, data_grid: {fields: [key, {name: n, type: Integer}, id], rows: []}}\n" +
				"  - {name: late, wait_for_steps: [in]}\n  - {name: out, append: [late, in]}",
		}).Draw(t, "steps"), steptest.Texts(rows)
	})
}

func TestWaitingStepsLetNothingThroughBeforeAFailure(t *testing.T) {
	for _, step := range []string{"from: [checked], block: ", "from: [in], wait_for_steps: [checked]"} {
		o := steptest.Run(t, `
steps:
  - {name: in, data_grid: {fields: [id], rows: [[1], [2], [3], [4], [5], [6], [7], [8], [8]]}}
  - {name: checked, unique: {reject_duplicates: true}}
  - {name: out, `+step+`}`, engine.Options{BatchRows: 1})
		o.WantError(t, "same key")
		if o.Rows("out") != nil {
			t.Errorf("%s gave %q", step, o.Rows("out"))
		}
	}
}

func TestAWaitThatCannotEndIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"a", "in", "cannot finish before it does"},
		{"after a", "in", "cannot finish before it does"},
		{"b", "after a", "cannot finish before it does"},
		{"inn", "in", "no step of that name"},
	} {
		steptest.Run(t, fmt.Sprintf(`
steps:
  - {name: in, data_grid: {fields: [id], rows: [[1]]}}
  - {name: a, wait_for_steps: [%s]}
  - {name: after a, dummy: }
  - {name: b, from: [in], wait_for_steps: [%s]}`, c[0], c[1]), engine.Options{}).WantError(t, c[2])
	}
}

func TestADeleteCanWaitForAnother(t *testing.T) {
	shop := dbtest.New(t, dbtest.SQLite)
	shop.Exec("create table parent (id integer primary key)", "create table child (id integer primary key references parent)",
		"with recursive n(i) as (select 1 union all select i + 1 from n where i < 40) insert into parent select i from n",
		"insert into child select id from parent")
	t.Setenv("GOOSENECK_HOME", t.TempDir())
	o := steptest.Run(t, `
connections: {shop: '`+shop.URL+`'}
steps:
  - {name: ids, table_input: {connection: shop, sql: select id from parent where id > 1}}
  - {name: children, delete: {connection: shop, table: child, keys: [id]}}
  - {name: then, from: [ids], wait_for_steps: [children]}
  - {name: parents, delete: {connection: shop, table: parent, keys: [id]}}`, engine.Options{BatchRows: 1})
	if o.Err != nil {
		t.Fatal(o.Err)
	}
	shop.WantRows("select id from parent", "1")
}
