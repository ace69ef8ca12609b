package purge_test

import (
	"fmt"
	"strings"
	"testing"

	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

const byEmail = "table: t, keys: [{column: email, field: id}]"

func addresses(d *database) {
	collation := d.Pick(texts{dbtest.MariaDB: "CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", dbtest.SQLServer: "COLLATE Latin1_General_CS_AS"})
	d.Exec("CREATE TABLE t (id int PRIMARY KEY, email varchar(40) "+collation+" UNIQUE)",
		"INSERT INTO t VALUES (1, 'ann@x.org'), (2, ' Bo@X.org\t'), (3, 'bo@x.org'), (4, 'Émile@x.org'), (5, '7UP@x.org'), (6, ''), "+
			"(7, 'a nn@x.org'), (8, 'cy@x.org'), (9, NULL)")
}

func TestLooseMatchIgnoresCaseAndBlanksOnBothSides(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		addresses(d)
		keys := ids(" ANN@x.org\r\n", "Ann@X.org", "bo@x.org", "ÉMILE@x.org", "7up@x.org", "  ", "nobody@x.org")
		plan(t, d, keys, byEmail+", match: loose").want("7 1 0 2 5")
		for _, commit := range []string{"auto", "row", "all"} {
			roundTrip(t, d, []string{"t"}, func() *deletion {
				r := remove(t, d, keys, byEmail+", match: loose, commit: "+commit).want("7 1 0 2 5")
				wantRows(t, d, "SELECT id FROM t ORDER BY 1", "6", "7", "8", "9")
				return r
			})
		}
	})
}

func TestLooseMatchFollowsTheColumnsCollation(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE t (id int PRIMARY KEY, email char(20) COLLATE "C"); INSERT INTO t VALUES (1, 'Émile@x.org'), (2, 'bo')`)
	remove(t, d, ids("Émile@X.org", " BO"), byEmail+", match: loose").want("2 0 0 0 2")
}

func TestLooseMatchFindsEveryTextThatIsTypedAsItIsStored(t *testing.T) {
	collations := map[dbtest.Kind][]string{
		dbtest.Postgres: {`"C"`, `"und-x-icu"`, `"tr-x-icu"`},
		dbtest.MariaDB:  {"utf8mb4_bin", "utf8mb4_turkish_ci", "utf8mb3_general_ci"},
		dbtest.MySQL:    {"utf8mb4_bin", "utf8mb4_turkish_ci", "utf8mb4_unicode_520_ci"},
		dbtest.SQLite:   {"BINARY"},
	}
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL, dbtest.SQLite}, func(t *testing.T, d *database) {
		if d.Kind == dbtest.Postgres && len(d.Rows("SELECT 1 FROM pg_collation WHERE collname = 'tr-x-icu'")) == 0 {
			t.Skip("the server was built without ICU")
		}
		names := []any{"ΟΔΟΣ", "ΟΣ.Α ΣΟΣ", "İREM", "ALI", "ÉMILE", "STRAẞE", "ᲐᲑ"}
		for _, collation := range collations[d.Kind] {
			d.Exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int PRIMARY KEY, email varchar(20) COLLATE "+collation+")")
			for id, name := range names {
				d.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, '%s')", id, name))
			}
			r := remove(t, d, ids(names...), byEmail+", match: loose").want("7 0 0 0 7")
			lowered := d.Rows("SELECT lower(coalesce((SELECT email FROM t), 'ALI ΟΔΟΣ'))")[0]
			keys := rowKeys("t", "email", asAny(strings.Fields(lowered))...)
			keys.Loose = true
			r.undoWith(keys, false)
			d.WantRows("SELECT id FROM t ORDER BY 1", "0", "3")
		}
	})
}

func TestLooseMatchIsResumed(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		addresses(d)
		d.Exec("CREATE TABLE c (t_id int, FOREIGN KEY (t_id) REFERENCES t (id)); INSERT INTO c VALUES (8)")
		r := remove(t, d, ids("BO@x.org", "CY@x.org"), byEmail+", match: loose, commit: row")
		r.WantError(t, "CY@x.org")
		r.loseOutcome()
		d.Exec("DELETE FROM c")
		wantResumed(t, r, purge.Decisions{}, "2 0 0 0 3")
	})
}

func TestExactMatchCountsTheKeysThatWouldMatchLoosely(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		addresses(d)
		// The first misses its row, and the second finds one of two. The third finds the row that the fourth misses.
		keys := ids("ANN@x.org", "bo@x.org", "cy@x.org", "CY@x.org", "nobody@x.org")
		refused(t, d, []string{"t"}, func() *deletion { return remove(t, d, keys, byEmail+", max_not_found: 2") },
			"3 keys match no row", "2 would match")
		for _, r := range []*deletion{plan(t, d, keys, byEmail), remove(t, d, keys, byEmail+", max_not_found: 3")} {
			if loose := r.want("5 0 0 3 2").receipt.KeysLoose; loose != 2 {
				t.Errorf("%d keys would match loosely", loose)
			}
		}
	})
}
