package mysql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/db"
)

// The text protocol loses part of two types: it gives a FLOAT six digits, and a TIMESTAMP on the session's clock, which
// may show one time twice. A query whose values are wanted therefore uses the binary protocol, and asks for seconds where needed.

// queryValues runs a query for a db.ValueReader. The template is the query before its arguments were written in.
func (s *session) queryValues(ctx context.Context, template, sql string, reader db.Reader) error {
	if template == s.losslessQuery {
		return s.query(ctx, sql, reader)
	}
	checked := &exactReader{Reader: reader, session: s}
	if s.needsSeconds() {
		if inner, names, types := s.probe(ctx, sql); slices.Contains(types, "TIMESTAMP") {
			sql = s.selectSeconds(ctx, sql, inner, names, types)
			checked.types = types
		}
	}
	rows, release, err := s.queryPrepared(ctx, sql)
	if err != nil {
		return wrapError(ctx, err)
	}
	defer release()
	types := typesOf(rows)
	if i := slices.Index(types, "TIMESTAMP"); i >= 0 && s.needsSeconds() {
		checked.refusal = fmt.Errorf("column %s is a TIMESTAMP, which this statement cannot give exactly in the session's time zone %s; "+
			"use a SELECT whose columns all have different names, or %s", rows.Columns()[i], s.zone.name, fixedZoneCure)
	} else if checked.types == nil && !slices.Contains(types, "FLOAT") {
		s.losslessQuery = template
	}
	return s.readAll(ctx, rows, checked)
}

const fixedZoneCure = "give the connection the setup SET time_zone = '+00:00'"

func typesOf(rows resultRows) (types []string) {
	for i := range rows.Columns() {
		types = append(types, rows.ColumnTypeDatabaseTypeName(i))
	}
	return types
}

// ambiguousMark starts the cell of a TIMESTAMP that may be either of two instants.
const ambiguousMark = "?"

// selectSeconds gives the query that reads the TIMESTAMP columns of another as seconds. MySQL, unlike MariaDB, takes the
// column of an inner query by its clock time, so the inner query is made to give the seconds itself where it can.
func (s *session) selectSeconds(ctx context.Context, sql, inner string, names, types []string) string {
	items := make([]string, len(types))
	var extras []string
	canAddItems := !s.isMariaDB && s.readsTablesDirectly(ctx, sql)
	for i := range items {
		items[i] = s.traits.QuoteName(names[i])
		if types[i] != "TIMESTAMP" {
			continue
		}
		if s.isMariaDB {
			items[i] = readSeconds(items[i])
			continue
		}
		name := items[i]
		seconds := fmt.Sprint("gooseneck_seconds", i)
		nearby := nearbyTimes("UNIX_TIMESTAMP(" + name + ")")
		items[i] = fmt.Sprintf("IF(%s IN (%s), CONCAT('%s', %[1]s), %[4]s)", name, nearby, ambiguousMark, readSeconds(name))
		if !canAddItems {
			continue
		}
		more := append(slices.Clip(extras), "UNIX_TIMESTAMP("+name+") "+seconds)
		if wider, _, known := s.probe(ctx, s.traits.Syntax.WithItems(sql, strings.Join(more, ", "))); known != nil {
			inner, extras = wider, more
			items[i] = fmt.Sprintf("IF(FROM_UNIXTIME(%s) = %s, CONCAT('%s', %[1]s), %[4]s)", seconds, name, epochMark, items[i])
		}
	}
	for i := range items {
		items[i] += " AS " + s.traits.QuoteName(names[i])
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + inner
}

var indirection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)distinct|\bwith\b[^(]*\(|(\bfrom|join|lateral|,)[\s(]*\(\s*select\b`)
})

// readsTablesDirectly is false for a query whose columns may come through a view or an inner query, where they have lost
// their seconds already. It is also false with DISTINCT, where another item could give more rows.
func (s *session) readsTablesDirectly(ctx context.Context, sql string) bool {
	const views = "SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND " + inUserSchemas
	return !indirection().MatchString(sql) && !s.mentionsAny(ctx, sql, views)
}

// writersSQL lists the functions that may change something when they are called.
const writersSQL = `SELECT 'nextval' UNION ALL SELECT 'setval' UNION ALL SELECT 'get_lock'
	UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_schema <> 'sys'
		AND (sql_data_access = 'MODIFIES SQL DATA' OR sql_data_access = 'CONTAINS SQL' AND is_deterministic = 'NO')`

// mentionsAny reports whether some SQL has any of the names that a query on the catalogue lists.
func (s *session) mentionsAny(ctx context.Context, sql, listing string) bool {
	words := s.words(sql)
	names, err := db.Texts(ctx, s, listing)
	return err != nil || slices.ContainsFunc(names, func(name []string) bool { return words[strings.ToLower(name[0])] })
}

// nearbyTimes lists the clock times of the instants that could share theirs with an instant, which is given as the SQL
// for its seconds.
func nearbyTimes(seconds string) string {
	var times []string
	for _, shift := range []int{-7200, -3600, -1800, 1800, 3600, 7200} {
		times = append(times, fmt.Sprintf("FROM_UNIXTIME(%s %+d)", seconds, shift))
	}
	return strings.Join(times, ", ")
}

// exactReader passes on the result of a query whose TIMESTAMP columns may have been replaced by their seconds.
type exactReader struct {
	db.Reader
	session *session
	types   []string // of the query's own columns, or nil if none was replaced
	refusal error

	columns []db.ResultColumn
	rows    int
}

// Columns implements db.Reader.
func (r *exactReader) Columns(describe func() []db.ResultColumn) error {
	if r.refusal != nil {
		return r.refusal
	}
	r.columns = describe()
	for i, typeName := range r.types {
		if typeName == "TIMESTAMP" {
			r.columns[i] = r.session.timestampColumn(r.columns[i].Name)
		}
	}
	return r.Reader.Columns(func() []db.ResultColumn { return r.columns })
}

// Row implements db.Reader.
func (r *exactReader) Row(row db.Row) error {
	r.rows++
	for i, typeName := range r.types {
		if typeName == "TIMESTAMP" && bytes.HasPrefix(row[i], []byte(ambiguousMark)) {
			return fmt.Errorf("column %s, row %d: the clocks of the session's time zone %s showed %s twice, and this query does not tell "+
				"which is meant; %s", r.columns[i].Name, r.rows, r.session.zone.name, row[i][1:], fixedZoneCure)
		}
	}
	return r.Reader.Row(row)
}

// probe gives a query as a table for FROM, with the names and types of its columns. It gives nil for a statement that
// cannot stand there.
func (s *session) probe(ctx context.Context, sql string) (inner string, names, types []string) {
	statements := s.traits.Syntax.Statements(sql)
	// While it plans, the server runs an inner query of one row even in a union.
	if len(statements) != 1 || indirection().MatchString(sql) && s.mentionsAny(ctx, sql, writersSQL) {
		return "", nil, nil
	}
	endings := []string{""}
	if strings.Contains(strings.ToLower(sql), "order") { // an inner query keeps its order only if it has a limit
		endings = []string{"LIMIT " + noSelectLimit, ""}
	}
	for _, ending := range endings {
		query := "(" + statements[0] + "\n" + ending + ")"
		// Outside a union, the server would run a query of one row while it plans, and with it any function that it calls.
		half := query
		if s.isMariaDB && s.words(sql)["with"] { // it takes no WITH there
			half = "SELECT * FROM " + query + " gooseneck_half"
		}
		result, err := s.queryText(ctx, fmt.Sprintf("SELECT * FROM (%s UNION ALL %[1]s) gooseneck_both LIMIT 0", half))
		if err != nil {
			continue // running the query itself reports what is wrong with it
		}
		names = result.Columns()
		types = typesOf(result.(resultRows))
		_ = result.Close() // the next statement meets a broken connection too
		return query + " gooseneck_query", names, types
	}
	return "", nil, nil
}

// queryPrepared uses the binary protocol, unless the server cannot prepare the statement. Call release after the last row.
func (s *session) queryPrepared(ctx context.Context, sql string) (_ resultRows, release func(), err error) {
	var rows driver.Rows
	release = func() {}
	if statement, refusal := s.conn.Prepare(sql); refusal != nil {
		rows, err = s.queryText(ctx, sql)
	} else {
		release = func() { _ = statement.Close() } // it fails only if the connection is gone
		rows, err = statement.(driver.StmtQueryContext).QueryContext(ctx, nil)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return rows.(resultRows), release, nil
}

// plainFloat gives the fewest digits that tell a FLOAT from its neighbours, whether it came as one or as a DOUBLE.
func plainFloat(cell []byte) []byte {
	v, _ := strconv.ParseFloat(string(cell), 32) // the server wrote it
	return strconv.AppendFloat(nil, v, 'g', -1, 32)
}
