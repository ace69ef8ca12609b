package database_test

import (
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func TestKeysTakeEverySpellingOfACondition(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("create table t (id int primary key, s text)")
	for condition, want := range map[string]string{
		"'!='": "2", "'<>'": "2", "different": "2", "not_like": "2", "NOT LIKE": "2", "like": "1", "equal": "1",
		"missing": "3", "is null": "3",
	} {
		d.Exec("delete from t")
		d.Exec("insert into t values (1, 'a'), (2, 'b'), (3, null)")
		in := grid("s", "[a]")
		keys := "table: t, keys: [{column: s, condition: " + condition + "}]"
		run(t, d, in, step("table_lookup", keys+", columns: [id]")).WantRows(t, "it", "a|"+want)
		succeed(t, run(t, d, in, step("delete", keys+", undo: false")))
		d.WantRows("select count(*), sum(id = "+want+") from t", "2|0")
	}
}
