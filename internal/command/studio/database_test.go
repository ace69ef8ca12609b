package studio

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/db"
	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

func TestMain(m *testing.M) {
	if subprocess.IsChild() {
		os.Exit(subprocess.Serve(nil))
	}
	os.Exit(dbtest.Main(m))
}

func TestBrowseDeleteAndUndo(t *testing.T) {
	// The portable dialects keep no archive, so they have no undo.
	kinds := []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL, dbtest.SQLServer}
	dbtest.On(t, kinds, func(t *testing.T, d *dbtest.Database) {
		d.Exec("create table customer (id integer primary key, name varchar(20))", "insert into customer values (1, 'Ana'), (2, 'Bo')")
		f := newFixture(t, map[string]string{"a.yaml": fmt.Sprintf(`connections: {shop: %q}
steps:
  - table_input: {connection: shop, sql: select id from customer where id = 2}
  - delete: {connection: shop, table: customer}
`, d.URL)})
		file := f.open("a.yaml").draft
		var found databaseContents
		var facts tableColumns
		var fields []struct{ Name string }
		f.call("tables", browseRequest{file, "shop", db.TableName{}}, &found)
		f.call("table", browseRequest{file, "shop", found.Tables[0]}, &facts)
		f.call("fields", fieldsRequest{stepRequest{file, "delete"}, ""}, &fields)
		if !slices.Equal(facts.PrimaryKey, []string{"id"}) || len(fields) != 1 || !strings.EqualFold(fields[0].Name, "id") {
			t.Errorf("got %+v, %+v and %+v", found, facts, fields)
		}

		run := f.startAndAgree(file, func(purge.Plan) { d.WantRows("select id from customer order by id", "1", "2") })
		<-run.Done()

		for _, dryRun := range []bool{true, false} {
			d.WantRows("select id from customer order by id", "1")
			f.operate(operationRequest{recordRef{run.RecordID()}, "undo", tree{}, dryRun, &file})
		}
		d.WantRows("select id from customer order by id", "1", "2")
	})
}

func TestConnectAndListSchemas(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.SQLServer, dbtest.Oracle}, func(t *testing.T, d *dbtest.Database) {
		d.Exec("create table customer (id integer primary key)")
		f := newFixture(t, map[string]string{"a.yaml": fmt.Sprintf("connections: {shop: %q}\nsteps: [{dummy: {}}]", d.URL)})
		request := browseRequest{draft: f.open("a.yaml").draft, Connection: "shop"}
		var greeting string
		var found databaseContents
		f.call("connect", request, &greeting)
		f.call("tables", request, &found)
		if !strings.HasPrefix(greeting, "Connected") || len(found.Tables) != 1 || !slices.Contains(found.Schemas, found.Tables[0].Schema) {
			t.Errorf("got %q and %+v", greeting, found)
		}
	})
}

func TestLookingAtADatabaseChangesNothing(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB}, func(t *testing.T, d *dbtest.Database) {
		d.Exec("create table customer (id integer primary key)", "insert into customer values (1)")
		text := fmt.Sprintf("connections: {shop: {url: %q, setup: delete from customer}}\nsteps: [{dummy: {}}]", d.URL)
		f := newFixture(t, map[string]string{"a.yaml": text})
		for _, route := range []string{"connect", "tables", "table", "relations"} {
			f.call(route, browseRequest{f.open("a.yaml").draft, "shop", db.TableName{Name: "customer"}}, new(any))
			d.WantRows("select id from customer", "1")
		}
	})
}
