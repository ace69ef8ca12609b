package postgres

import (
	"context"
	"errors"
	"strconv"

	"gooseneck/internal/db"
)

func (s *session) Identify(ctx context.Context) (db.Server, error) {
	isReadOnly := "current_setting('default_transaction_read_only')::boolean"
	if s.readOnly { // the session is read-only by our own doing, and a real run's would not be
		isReadOnly = "(SELECT reset_val::boolean FROM pg_settings WHERE name = 'default_transaction_read_only')"
	}
	rows, err := db.Texts(ctx, s, `SELECT oid, extract(epoch FROM pg_postmaster_start_time()), quote_ident(current_user),
		CASE WHEN pg_is_in_recovery() THEN 'it is a standby'
			WHEN `+isReadOnly+` THEN 'default_transaction_read_only is on' END,
		has_function_privilege('pg_control_system()', 'EXECUTE')
		FROM pg_database WHERE datname = current_database()`)
	if err != nil {
		return db.Server{}, err
	}
	facts := rows[0]
	server := db.Server{Database: facts[0], Instance: facts[1], User: facts[2], ReadOnly: facts[3]}
	if facts[4] != "t" {
		return server, nil
	}
	if rows, err = db.Texts(ctx, s, "SELECT system_identifier FROM pg_control_system()"); err != nil {
		return server, err
	}
	server.System = rows[0][0]
	return server, nil
}

// versionsSQL goes by the transactions that last wrote a table's rows in the catalogue. A foreign key shows as triggers
// on both its tables. A Snapshot transaction sees old rows there, so two functions that see the present are asked too:
// for the tables' files, and for whether there is a further column.
const versionsSQL = `
SELECT (WITH RECURSIVE family(oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = family.oid)
	SELECT concat_ws('/', c.oid, c.xmin, (SELECT sum(coalesce(pg_relation_filenode(oid), oid)::bigint) FROM family),
		has_column_privilege(c.oid, (c.relnatts + 1)::smallint, 'SELECT'), count(*), sum(written::text::bigint)) FROM (
		SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
		UNION ALL SELECT xmin FROM pg_trigger WHERE tgrelid = ANY (ARRAY(TABLE family))
		UNION ALL SELECT xmin FROM pg_index WHERE indrelid = c.oid
		UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid = c.oid
		UNION ALL SELECT xmin FROM pg_rewrite WHERE ev_class = c.oid
		UNION ALL SELECT xmin FROM pg_policy WHERE polrelid = c.oid) catalogue(written))
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY given(schema, name, n)
LEFT JOIN LATERAL (SELECT oid, xmin, relnatts FROM pg_class
	WHERE relname = given.name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = given.schema) LIMIT 1) c ON true
ORDER BY n`

func (s *session) Versions(ctx context.Context, tables []db.TableName) ([]string, error) {
	names := make([]db.Key, len(tables))
	for i, t := range tables {
		names[i] = db.Key{t.Schema, t.Name}
	}
	rows, err := s.catalogue(ctx, "gooseneck_versions", versionsSQL, arrayText(names, 0, db.KindText), arrayText(names, 1, db.KindText))
	return db.Pluck(rows, 0), err
}

// countsSQL gives what pg_stat_xact_user_tables does, and also large objects, which triggers may remove. Some changes have no
// count, and show by their locks: a write to a foreign table, a dropped column, and whatever gives a table a new file, as
// TRUNCATE does. A table that is dropped shows in the counts of pg_class.
const countsSQL = `
WITH locks AS (SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid())
SELECT n.nspname, c.relname, rn.nspname, root.relname, c.inserted, c.updated, c.deleted, c.uncounted FROM (
	SELECT oid, relname, relnamespace, pg_stat_get_xact_tuples_inserted(oid) inserted, pg_stat_get_xact_tuples_updated(oid) updated,
		pg_stat_get_xact_tuples_deleted(oid) deleted,
		CASE WHEN relkind = 'f' THEN EXISTS (SELECT FROM locks WHERE relation = pg_class.oid AND mode = 'RowExclusiveLock')
			WHEN age(xmin) <= 0 AND (relfilenode <> oid OR pg_stat_get_xact_tuples_deleted('pg_class'::regclass) > 0)
				OR pg_stat_get_xact_tuples_updated('pg_attribute'::regclass) > 0
					AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attisdropped AND age(xmin) <= 0 OFFSET 0)
			THEN EXISTS (SELECT FROM locks WHERE relation = pg_class.oid AND mode = 'AccessExclusiveLock') END uncounted
	FROM pg_class WHERE relkind IN ('r', 'f') AND relpersistence <> 't'
		AND (oid >= 16384 OR relname IN ('pg_largeobject_metadata', 'pg_class')) OFFSET 0) c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid) JOIN pg_namespace rn ON rn.oid = root.relnamespace
WHERE c.inserted + c.updated + c.deleted > 0 OR c.uncounted
UNION ALL SELECT '', '', '', '', 0, 0, 0, false WHERE NOT current_setting('track_counts')::boolean`

func (s *session) CountChanges(ctx context.Context, work func() error) (db.ChangeCounts, error) {
	counts, err := db.CountAround(func() (db.ChangeCounts, error) {
		rows, err := s.catalogue(ctx, "gooseneck_counts", countsSQL)
		counts := db.ChangeCounts{}
		for _, row := range rows {
			if row[1] == "" {
				return nil, db.ErrNotCounting
			}
			counts[db.TableName{Schema: row[0], Name: row[1]}] = db.ChangeCount{
				Root:     db.TableName{Schema: row[2], Name: row[3]},
				Inserted: number(row[4]), Updated: number(row[5]), Deleted: number(row[6]), Uncounted: row[7] == "t",
			}
		}
		return counts, err
	}, work)
	catalogue, unnamed := db.TableName{Schema: "pg_catalog", Name: "pg_class"}, db.TableName{Name: "a table"}
	if tables := counts[catalogue]; tables.Deleted > tables.Inserted { // a temporary table may come and go
		counts[unnamed] = db.ChangeCount{Root: unnamed, Uncounted: true}
	}
	delete(counts, catalogue)
	return counts, err
}

// number reads a whole number that the server has written.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// bypassSQL keeps triggers from firing, and so foreign keys from being checked.
const bypassSQL = "SET LOCAL session_replication_role = replica"

// MayOverride tries the setting, since superusers, grants and cloud providers' roles can each allow it.
func (s *session) MayOverride(ctx context.Context, override db.Override) (bool, error) {
	if override != db.SkipConstraints && override != db.SkipTriggers {
		return true, nil
	}
	if s.mayBypass != nil {
		return *s.mayBypass, nil
	}
	begin, end := "SAVEPOINT gooseneck_may; ", "ROLLBACK TO gooseneck_may; RELEASE gooseneck_may"
	if s.conn.TxStatus() == 'I' {
		begin, end = "BEGIN; ", "ROLLBACK"
	}
	refused := s.execSimple(ctx, begin+bypassSQL)
	if err := s.execSimple(ctx, end); err != nil {
		return false, err
	}
	s.mayBypass = new(refused == nil)
	return *s.mayBypass, nil
}

// Override leaves it to the caller's rollback to end an override whose work has failed.
func (s *session) Override(ctx context.Context, override db.Override, work func() error) error {
	var start, end string
	switch override {
	case db.DeferConstraints:
		start, end = "SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE"
	case db.SkipConstraints, db.SkipTriggers:
		rows, err := db.Texts(ctx, s, "SHOW session_replication_role")
		if err != nil {
			return err
		}
		start, end = bypassSQL, "SET LOCAL session_replication_role = '"+rows[0][0]+"'"
	default:
		return work()
	}
	if err := s.execSimple(ctx, start); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return s.execSimple(ctx, end)
}

// Respell is needed since the text of a time with a zone follows the session's zone.
func (s *session) Respell(ctx context.Context, column *db.Column, cells [][]byte) ([][]byte, error) {
	rows := make([]db.Row, len(cells))
	for i := range cells {
		rows[i] = cells[i : i+1]
	}
	var respelled [][]byte
	sql := "SELECT cell::" + column.Cast + " FROM unnest($1::text[]) cell"
	_, err := s.Run(ctx, sql, []any{cellArray(rows, 0)}, db.EachRow(func(row db.Row) error {
		respelled = append(respelled, row.Clone()[0])
		return nil
	}))
	if err == nil && len(respelled) != len(cells) {
		err = errors.New("the server gave back another number of values than it was sent")
	}
	return respelled, err
}
