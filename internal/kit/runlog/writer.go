package runlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/db"
)

// tableWriter builds the statements of one log table.
type tableWriter struct {
	conn    *db.Conn
	table   string
	columns map[string]string // by fact, as SQL
	args    []any             // of the statement being built
}

func writeLogTable(ctx context.Context, conn *db.Conn, settings flow.LogTable, name string, write func(*tableWriter) error) error {
	table, err := conn.TableOutline(ctx, db.TableName{Schema: settings.Schema, Name: settings.Table})
	if err != nil {
		return err
	}
	t := &tableWriter{conn: conn, table: table.SQL, columns: map[string]string{}}
	for fact, given := range settings.Columns {
		column, err := table.Column(given)
		if err != nil {
			return err
		}
		t.columns[fact] = column.SQL
	}
	if settings.KeepDays > 0 && t.has("logdate", "name") {
		oldest := time.Now().Add(-time.Duration(min(settings.KeepDays, 36500) * 24 * float64(time.Hour)))
		condition := t.columns["logdate"] + " < " + t.bind(oldest) + " AND " + t.equals("name", name)
		if err := t.run(ctx, "DELETE FROM "+t.table+" WHERE "+condition, nil); err != nil {
			return err
		}
	}
	return write(t)
}

func (t *tableWriter) has(facts ...string) bool {
	return !slices.ContainsFunc(facts, func(fact string) bool { return t.columns[fact] == "" })
}

func (t *tableWriter) bind(v any) string {
	if flag, ok := v.(bool); ok && t.conn.Config.BooleansAsText {
		v = "N"
		if flag {
			v = "Y"
		}
	}
	t.args = append(t.args, v)
	return t.conn.Traits().Marker(len(t.args) - 1)
}

func (t *tableWriter) equals(fact string, v any) string { return t.columns[fact] + " = " + t.bind(v) }

func (t *tableWriter) run(ctx context.Context, sql string, reader db.Reader) error {
	args := t.args
	t.args = nil
	_, err := t.conn.Run(ctx, sql, args, reader)
	return err
}

func (t *tableWriter) insert(ctx context.Context, row facts) error {
	var columns, markers []string
	for _, fact := range slices.Sorted(maps.Keys(t.columns)) {
		if row[fact] != nil {
			columns = append(columns, t.columns[fact])
			markers = append(markers, t.bind(row[fact]))
		}
	}
	sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", t.table, strings.Join(columns, ", "), strings.Join(markers, ", "))
	return t.run(ctx, sql, nil)
}

// update goes by the channel too, since a table that cannot lock rows may hold an id twice.
func (t *tableWriter) update(ctx context.Context, row facts) error {
	var changes []string
	for _, fact := range slices.Sorted(maps.Keys(t.columns)) {
		if row[fact] != nil {
			changes = append(changes, t.equals(fact, row[fact]))
		}
	}
	condition := t.equals("id", row["id"])
	if t.has("channel_id") {
		condition += " AND " + t.equals("channel_id", row["channel_id"])
	}
	return t.run(ctx, fmt.Sprintf("UPDATE %s SET %s WHERE %s", t.table, strings.Join(changes, ", "), condition), nil)
}

// placeholderID is that of the row which runs lock while a table has no other. Kettle uses the same.
const placeholderID = int64(-1)

var errIDTaken = errors.New("another run has taken the id")

// insertNumbered adds a row with the next id, and returns that id. Runs in other processes cannot take the same one,
// since each locks the row with the highest id first.
func (t *tableWriter) insertNumbered(ctx context.Context, row facts) (int64, error) {
	last, err := t.highestID(ctx)
	if err != nil {
		return 0, err
	}
	hasPlaceholder := false
	if last == 0 {
		row["id"] = placeholderID
		err := t.insert(ctx, row)
		if err != nil && db.ClassOf(err) != db.BadRow { // a unique index refuses a second placeholder, and one is enough
			return 0, err
		}
		hasPlaceholder = err == nil
	}
	retrier := db.Retrier{Retries: db.DefaultRetries}
	for {
		id, err := t.tryNextID(ctx, row, hasPlaceholder)
		if err == nil {
			return id, nil
		} else if errors.Is(err, errIDTaken) {
			continue
		}
		if err := retrier.Recover(ctx, t.conn, err); err != nil {
			return 0, err
		}
	}
}

func (t *tableWriter) tryNextID(ctx context.Context, row facts, hasPlaceholder bool) (id int64, err error) {
	last, err := t.highestID(ctx) // outside the transaction, whose snapshot must not be older than its lock
	if err != nil {
		return 0, err
	}
	if err := t.conn.Begin(ctx, db.ReadWrite); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			t.conn.Rollback(ctx)
		}
	}()
	lock := fmt.Sprintf("UPDATE %s SET %[2]s = %[2]s WHERE %s", t.table, t.columns["id"], t.equals("id", last))
	if err := t.run(ctx, lock, nil); err != nil {
		return 0, err
	}
	latest, err := t.highestID(ctx)
	if err != nil || latest != last {
		return 0, cmp.Or(err, errIDTaken)
	}
	id = max(last, 0) + 1
	row["id"] = id
	if err := t.insert(ctx, row); err != nil {
		return 0, err
	}
	if hasPlaceholder {
		if err := t.run(ctx, "DELETE FROM "+t.table+" WHERE "+t.equals("id", placeholderID), nil); err != nil {
			return 0, err
		}
	}
	return id, t.conn.Commit(ctx)
}

// highestID gives 0 for an empty table.
func (t *tableWriter) highestID(ctx context.Context) (int64, error) {
	rows, err := db.Texts(ctx, t.conn, fmt.Sprintf("SELECT COALESCE(MAX(%s), 0) FROM %s", t.columns["id"], t.table))
	if err != nil {
		return 0, err
	}
	id, err := strconv.ParseFloat(rows[0][0], 64)
	return int64(id), err
}
