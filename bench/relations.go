package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"strconv"

	"gooseneck/internal/testkit/dbtest"
)

// Each customer has four orders, and each order has three lines. The children of one parent lie far apart.
const (
	customers, leavers = 100_000, 20_000

	shopSQL = `
CREATE TABLE customer (id bigint PRIMARY KEY, email text NOT NULL, country text);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, placed timestamp, total numeric(12,2));
CREATE TABLE line (id bigint PRIMARY KEY, order_id bigint NOT NULL, product text, price numeric(12,2));
INSERT INTO customer SELECT n, 'user' || n || '@example.com', 'C' || n %% 50 FROM generate_series(1, %[1]d) n;
INSERT INTO orders SELECT n, 1 + n * 7919 %% %[1]d, timestamp '2020-01-01' + n * interval '1 minute', n %% 10000 / 100.0
	FROM generate_series(1::bigint, 4 * %[1]d) n;
INSERT INTO line SELECT n, (n + 2) / 3, 'product ' || n %% 1000, n %% 1000 / 10.0 FROM generate_series(1, 12 * %[1]d) n;
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON line (order_id);
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customer;
ALTER TABLE line ADD FOREIGN KEY (order_id) REFERENCES orders;
VACUUM (FREEZE, ANALYZE);`
)

// freshShop gives PostgreSQL's database bench a new copy of the customers, with their orders and lines.
func (b *bench) freshShop() {
	s := b.server(dbtest.Postgres)
	if s.sql("postgres", "SELECT 1 FROM pg_database WHERE datname = 'shop'") == "" {
		s.sql("postgres", "CREATE DATABASE shop")
		s.sql("shop", fmt.Sprintf(shopSQL, customers))
	}
	s.copyOf("shop")
	s.settle()
}

// wantCustomers checks that so many are left, each with all its orders and lines.
func (b *bench) wantCustomers(left int) {
	const counts = "SELECT (SELECT count(*) FROM customer), (SELECT count(*) FROM orders), count(*) FROM line"
	expect("what is left", b.server(dbtest.Postgres).sql("bench", counts), fmt.Sprintf("%d|%d|%d", left, 4*left, 12*left))
}

// cascade deletes through three levels of foreign keys that restrict.
func (b *bench) cascade() workload {
	postgres := func() *server { return b.server(dbtest.Postgres) }
	keys := func() string {
		return b.cached("leavers.csv", func(out *bufio.Writer) { writeKeys(out, shuffled(leavers, customers)) })
	}
	prepare := b.freshShop
	check := func(string) { b.wantCustomers(customers - leavers) }
	cascade := func(more ...string) func() *exec.Cmd {
		return func() *exec.Cmd {
			args := []string{"delete", "--db", postgres().url(), "--table", "customer", "--keys", keys(), "--cascade", "--yes"}
			return b.gooseneck(append(args, more...)...)
		}
	}
	return workload{"cascade, PostgreSQL", []way{
		{name: "by hand", prepare: prepare, check: check, command: func() *exec.Cmd {
			return postgres().client("bench", "CREATE TEMP TABLE k (id bigint);\n"+postgres().bulkLoad(keys(), "k")+`ANALYZE k; BEGIN;
				DELETE FROM line USING orders, k WHERE line.order_id = orders.id AND orders.customer_id = k.id;
				DELETE FROM orders USING k WHERE orders.customer_id = k.id;
				DELETE FROM customer USING k WHERE customer.id = k.id; COMMIT`)
		}},
		{name: "`delete --cascade`, with undo", target: 0.75, prepare: prepare, check: check, command: cascade()},
		{name: "the same with `--commit 10000`", prepare: prepare, check: check, command: cascade("--commit", "10000")},
	}}
}

// retention moves the oldest rows of table t to an archive table. pt-archiver has its fastest settings.
func (b *bench) retention() workload {
	mariadb := func() *server { return b.server(dbtest.MariaDB) }
	where := "id <= " + strconv.Itoa(keyCount)
	prepare := func() {
		mariadb().fresh()
		mariadb().sql("bench", "SET GLOBAL local_infile = 1; CREATE OR REPLACE TABLE old LIKE pristine.t")
	}
	check := func(string) {
		const summary = "SELECT count(*), sum(crc32(concat_ws(',', id, email, country, amount, created))) FROM "
		expect("what is archived", mariadb().sql("bench", summary+"old"), mariadb().sql("bench", summary+"pristine.t WHERE "+where))
		expect("what is left", mariadb().sql("bench", "SELECT count(*) FROM t"), strconv.Itoa(tableRows-keyCount))
	}
	return workload{"retention, MariaDB", []way{
		{name: "pt-archiver --bulk-insert --bulk-delete", prepare: prepare, check: check, command: func() *exec.Cmd {
			source := "h=127.0.0.1,u=root,D=bench,L=1,P=" + mariadb().port
			return program("pt-archiver", "--source", source+",t=t", "--dest", source+",t=old", "--where", where, "--bulk-insert",
				"--bulk-delete", "--limit", "10000", "--commit-each", "--no-check-charset", "--no-safe-auto-increment",
				"--no-version-check")
		}},
		{name: "`delete --archive-to`, with undo", target: 0.5, prepare: prepare, check: check, command: func() *exec.Cmd {
			return b.gooseneck("delete", "--db", mariadb().url(), "--table", "t", "--where", where, "--archive-to", "old", "--yes")
		}},
	}}
}
