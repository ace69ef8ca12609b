package db_test

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

var native = append([]dbtest.Kind{dbtest.SQLite}, dbtest.Servers...)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func table(t *testing.T, conn *db.Conn, name string) *db.Table {
	t.Helper()
	found, err := conn.Table(t.Context(), db.TableName{Name: name})
	must(t, err)
	return found
}

func TestATableIsFoundByAnyClearSpelling(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE SCHEMA s; CREATE TABLE s.item (); CREATE TABLE "a.b" (); CREATE TABLE "Twin" (); CREATE TABLE "TWIN" ();
		CREATE TABLE "say ""x""" ()`)
	for given, want := range map[db.TableName]string{
		{Name: "S.Item"}: "s.item", {Schema: `"s"`, Name: "[item]"}: "s.item", {Name: d.Name + ".s.item"}: "s.item",
		{Name: "a.b"}: "public.a.b", {Name: "Twin"}: "public.Twin", {Name: `"say ""x"""`}: `public.say "x"`,
		{Name: "twin"}:                     "write it in the right case",
		{Schema: "s", Name: "iten"}:        `schema s has no table "iten"`,
		{Schema: "s", Name: `"ITEM"`}:      "has no table",
		{Catalog: "other", Name: "s.item"}: `catalog "other" is not the connection's database`,
	} {
		found, err := d.Conn().FindTable(t.Context(), given)
		if err == nil && found.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %s and %v, want %s", given, found, err, want)
		}
	}
}

func TestEveryTypeOfArgumentArrivesAsItsValue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		conn := d.Conn()
		moment := d.Pick(map[dbtest.Kind]string{dbtest.MariaDB: "datetime(6)", "": "timestamp"})
		binary := d.Pick(map[dbtest.Kind]string{dbtest.Postgres: "bytea", "": "blob"})
		wall := value.InstantOf(time.Date(2024, 2, 29, 13, 5, 9, 5e8, time.Local))
		for _, c := range []struct {
			declared string
			t        value.Type
			column   batch.Column
			literal  string
		}{
			{"bigint", value.Integer, batch.Of[int64](math.MinInt64 + 1), "-9223372036854775807"},
			{"double precision", value.Number, batch.Of(-1e-40), "-1e-40"},
			{"decimal(9, 3)", value.BigNumber, batch.Of(*apd.New(-12345, -3)), "-12.345"},
			{"boolean", value.Boolean, batch.Of(true), "true"},
			{"varchar(9)", value.String, batch.Of("it's ?"), "'it''s ?'"},
			{binary, value.Binary, batch.Of("\x00'\xff"), d.Pick(map[dbtest.Kind]string{dbtest.Postgres: `'\x0027ff'`, "": "x'0027ff'"})},
			{moment, value.Timestamp, batch.Of(wall), "'2024-02-29 13:05:09.5'"},
		} {
			bind, err := conn.Config.NewBinder(value.NewField("v", c.t))
			must(t, err)
			d.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (v " + c.declared + ")")
			_, err = conn.Exec(t.Context(), "INSERT INTO t VALUES ("+conn.Traits().Marker(0)+")", bind(c.column, 0))
			must(t, err)
			d.WantRows("SELECT count(*) FROM t WHERE v = "+c.literal, "1")
		}
	})
}

// The same changes go to a second table as plain statements, one by one.
func TestChangesHaveTheResultOfSendingThemOneByOne(t *testing.T) {
	dbtest.On(t, native, func(t *testing.T, d *dbtest.Database) {
		d.Exec("CREATE TABLE batched (k int, v int); CREATE TABLE singly (k int, v int)")
		conn := d.Conn()
		batched := table(t, conn, "batched")
		match := db.Match{Table: batched, Terms: db.EqualTerms(batched.Columns[0])}
		statements := []*db.Statement{
			{Verb: db.Inserts, Match: match, Columns: batched.Columns},
			{Verb: db.Updates, Match: match, Columns: batched.Columns[1:]},
			{Verb: db.Deletes, Match: match},
		}
		plain := []string{
			"INSERT INTO singly VALUES (%d, %d)", "UPDATE singly SET v = %[2]d WHERE k = %[1]d", "DELETE FROM singly WHERE k = %[1]d",
		}
		must(t, conn.Begin(t.Context(), db.ReadWrite))
		for seed := range 20 {
			var changes db.Changes
			for v, drawn := range rapid.SliceOfN(rapid.IntRange(0, 14), 10, 40).Example(seed) {
				verb, k := drawn%3, drawn/3
				cells := db.Key{strconv.Itoa(k), strconv.Itoa(v)}.Row()
				changes.Add(db.Change{Statement: statements[verb], Member: k, Key: cells[:1], Cells: cells[verb:]})
				d.Exec(fmt.Sprintf(plain[verb], k, v))
			}
			_, err := conn.Send(t.Context(), &changes)
			must(t, err)
			d.WantRows("SELECT * FROM batched ORDER BY k, v", d.Rows("SELECT * FROM singly ORDER BY k, v")...)
		}
	})
}

func TestEmptyLeavesATransactionAsItPromises(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec("CREATE TABLE t (n int)")
		conn := d.Conn()
		for _, need := range []db.Emptying{db.EmptyAndGoOn, db.EmptyRevocably, db.EmptyBesideReaders} {
			must(t, conn.Empty(t.Context(), "t", db.EmptyOutsideTransaction))
			d.Exec("INSERT INTO t VALUES (1)")
			must(t, conn.Begin(t.Context(), db.ReadWrite))
			must(t, conn.Empty(t.Context(), "t", need))
			d.Exec("INSERT INTO t VALUES (2)")
			d.WantRows("SELECT n FROM t", "2")
			if need == db.EmptyBesideReaders {
				reader := d.Open()
				if rows, err := db.Texts(t.Context(), reader, "SELECT n FROM t"); err != nil || fmt.Sprint(rows) != "[[1]]" {
					t.Errorf("another connection read %v and %v", rows, err)
				}
				must(t, reader.Close())
			}
			conn.Rollback(t.Context())
			d.WantRows("SELECT n FROM t WHERE n = 2")
			if need != db.EmptyAndGoOn {
				d.WantRows("SELECT n FROM t", "1")
			}
		}
	})
}

func TestAReadOnlyConnectionRefusesEveryWayToWrite(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec("CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 1), (2, 2)")
		var cache db.Cache
		defer cache.Close()
		for range 2 { // the second connection may be the first one again
			ctx := t.Context()
			conn, err := cache.Open(ctx, db.Config{URL: d.URL, ReadOnly: true})
			must(t, err)
			target := table(t, conn, "t")
			match := db.Match{Table: target, Terms: db.EqualTerms(target.Columns[0]), Keys: []db.Key{{"1"}, {"2"}}}
			rows := []db.Row{db.Key{"8", "8"}.Row(), db.Key{"9", "9"}.Row()}
			errorOf := func(_ any, err error) error { return err }
			for way, err := range map[string]error{
				"Load":           conn.Load(ctx, target, target.Columns, rows),
				"Insert":         conn.Insert(ctx, target, target.Columns, rows),
				"InsertNumbered": errorOf(conn.InsertNumbered(ctx, target, target.Columns, rows, target.Columns[0])),
				"Update":         errorOf(conn.Update(ctx, match, target.Columns, rows, 0)),
				"UpdateByKey":    errorOf(conn.UpdateByKey(ctx, match, "", target.Columns, rows)),
				"Delete":         errorOf(conn.Delete(ctx, match, db.Fetch{})),
				"Empty":          conn.Empty(ctx, "t", db.EmptyOutsideTransaction),
				"RunEach":        conn.RunEach(ctx, "DELETE FROM t", [][]any{{}, {}}, nil, func(int64) error { return nil }),
			} {
				if e, ok := errors.AsType[*db.Error](err); !ok || !e.WriteRefused {
					t.Errorf("%s gave %v", way, err)
				}
			}
			// A plan must tell what a real run could do.
			server, err := conn.Server(ctx)
			must(t, err)
			if may, err := conn.May(ctx, target, db.MayDelete); !may || err != nil || server.ReadOnly != "" {
				t.Errorf("May gave %v and %v, and the server is read-only because %q", may, err, server.ReadOnly)
			}
			must(t, conn.Close())
		}
		d.WantRows("SELECT * FROM t ORDER BY k", "1|1", "2|2")
	})
}

func TestOnlyTheTestsCanAskForThePortableDialect(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *dbtest.Database) {
		address, err := url.Parse(d.URL)
		must(t, err)
		address.RawQuery += "&portable=true"
		if _, err := db.Open(t.Context(), db.Config{URL: address.String()}); err == nil || !strings.Contains(err.Error(), "portable") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheRetrierReconnectsOnlyIfAllowedAndGivesUp(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	conn := d.Conn()
	d.Exec("CREATE TEMP TABLE scratch (n int)")
	lost, locked := &db.Error{Class: db.Lost, Message: "lost"}, &db.Error{Class: db.Retry, Message: "locked"}
	retrier := db.Retrier{Retries: 2}
	for _, cause := range []error{lost, &db.Error{Class: db.InDoubt}, &db.Error{Class: db.BadRow}, errors.New("other")} {
		if err := retrier.Recover(t.Context(), conn, cause); !errors.Is(err, cause) {
			t.Errorf("%+v gave %v", cause, err)
		}
	}
	must(t, retrier.Recover(t.Context(), conn, locked))
	d.WantRows("SELECT name FROM sqlite_temp_schema", "scratch")
	retrier.Reconnects = true
	must(t, retrier.Recover(t.Context(), conn, lost))
	d.WantRows("SELECT name FROM sqlite_temp_schema")
	if err := retrier.Recover(t.Context(), conn, locked); !errors.Is(err, locked) || !strings.Contains(err.Error(), "after 3 tries") {
		t.Errorf("got %v", err)
	}
}
