package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

func (s *session) Tables(ctx context.Context, schema, name string) ([]db.TableName, error) {
	schema = cmp.Or(schema, s.traits.Database)
	if schema == "" {
		return nil, errors.New("the URL names no database; end it in /NAME, or give a schema")
	}
	const list = "SELECT table_schema, table_name FROM information_schema.tables WHERE "
	if name != "" {
		return db.TableNames(db.Texts(ctx, s, list+"table_schema = ? AND table_name = ?", schema, name))
	}
	names, err := db.TableNames(db.Texts(ctx, s, list+"table_schema = ? ORDER BY 2", schema))
	if err != nil || len(names) > 0 {
		return names, err
	}
	return db.TableNames(db.Texts(ctx, s, list+"lower(table_schema) = lower(?) ORDER BY 2", schema))
}

func (s *session) Outline(ctx context.Context, name db.TableName) (*db.Table, error) {
	t := &db.Table{TableName: name, SQL: s.Traits().QuoteName(name.Schema, name.Name), Relations: db.Relations{Rows: -1}}
	for _, part := range []struct {
		sql  string
		read func(t *db.Table, rows [][]string)
	}{
		{`SELECT t.table_type, t.table_rows, e.transactions FROM information_schema.tables t
			LEFT JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = ? AND t.table_name = ?`, readTable},
		{`SELECT column_name, data_type, column_type, is_nullable, extra, coalesce(numeric_scale, datetime_precision, 0),
			character_set_name, collation_name, column_comment FROM information_schema.columns
			WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`, s.readColumns},
		{`SELECT index_name, column_name, non_unique FROM information_schema.statistics
			WHERE table_schema = ? AND table_name = ? AND index_type IN ('BTREE', 'HASH') ORDER BY index_name, seq_in_index`, readIndexes},
		{`SELECT trigger_name, event_manipulation FROM information_schema.triggers
			WHERE event_object_schema = ? AND event_object_table = ? ORDER BY 1`, readTriggers},
		{`SELECT 1 FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ?
			AND referenced_table_schema = table_schema AND referenced_table_name = table_name`,
			func(t *db.Table, rows [][]string) { t.SelfReferring = rows != nil }},
	} {
		rows, err := db.Texts(ctx, s, part.sql, name.Schema, name.Name)
		if err != nil {
			return nil, err
		}
		part.read(t, rows)
	}
	if len(t.Columns) == 0 {
		return nil, fmt.Errorf("table %s is gone, or this user may not see it", name)
	}
	t.QuietInserts = t.InsertTriggers == nil
	return t, s.markJSON(ctx, t)
}

// markJSON finds MariaDB's columns of JSON, which its catalogue shows as longtext with a binary collation and a check.
func (s *session) markJSON(ctx context.Context, t *db.Table) error {
	mayBeJSON := func(c db.Column) bool { return c.Type == "longtext" && c.Collation == "utf8mb4_bin" }
	if !s.isMariaDB || !slices.ContainsFunc(t.Columns, mayBeJSON) {
		return nil
	}
	checks, err := db.Texts(ctx, s,
		"SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = ? AND table_name = ?", t.Schema, t.Name)
	for i, c := range t.Columns {
		if mayBeJSON(c) && slices.ContainsFunc(checks, func(check []string) bool { return check[0] == "json_valid("+c.SQL+")" }) {
			t.Columns[i].MarkedJSON = true
		}
	}
	return err
}

func (s *session) Relate(ctx context.Context, t *db.Table) error {
	if err := s.readAccess(ctx, t); err != nil {
		return err
	}
	return s.readReferences(ctx, t)
}

func readTable(t *db.Table, rows [][]string) {
	for _, row := range rows {
		if n, err := strconv.ParseInt(row[1], 10, 64); err == nil {
			t.Rows = n
		}
		t.NoRollback, t.KeepsHistory = row[2] == "NO", row[0] == "SYSTEM VERSIONED"
		if strings.Contains(row[0], "VIEW") {
			t.IsView, t.Unrestorable = true, "it is a view"
		}
	}
}

func (s *session) readColumns(t *db.Table, rows [][]string) {
	for _, row := range rows {
		extra := strings.ToUpper(row[4])
		c := db.Column{
			Name: row[0], Type: row[2], SQL: s.Traits().QuoteName(row[0]), Nullable: row[3] == "YES",
			Generated: strings.Contains(extra, " GENERATED"), Touched: strings.Contains(extra, "ON UPDATE"),
			Serial: strings.Contains(extra, "AUTO_INCREMENT"), Collation: row[7], InUTC: row[1] == "datetime" && row[8] == db.UTCComment,
			MarkedJSON: row[1] == "longtext" && row[8] == db.JSONComment,
		}
		c.Scale, _ = strconv.Atoi(row[5]) // the query gives a number
		describeColumn(&c, row[1])
		if c.Kind == db.KindText && row[6] != "utf8mb4" {
			c.Cast = fmt.Sprintf("CONVERT('' USING %s) COLLATE %s", row[6], row[7])
		}
		if c.Kind == db.KindDate || c.Kind == db.KindTimestamp {
			c.Resolution = db.ResolutionOf(c.Scale)
		}
		t.Columns = append(t.Columns, c)
	}
}

func describeColumn(c *db.Column, dataType string) {
	switch dataType {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		c.Kind, c.Exact = db.KindInteger, true
		if dataType == "bigint" && strings.Contains(c.Type, "unsigned") {
			c.Kind = db.KindDecimal
		}
	case "year":
		c.Kind = db.KindInteger
	case "bit":
		c.Kind, c.Read = db.KindDecimal, c.SQL+" + 0"
	case "decimal":
		c.Kind = db.KindDecimal
		c.Exact = !strings.Contains(c.Type, "zerofill")
	case "float": // its own text has only six digits
		c.Kind, c.Read = db.KindFloat32, c.SQL+" * 1e0"
	case "double":
		c.Kind = db.KindFloat
	case "date":
		c.Kind, c.Exact = db.KindDate, true
	case "datetime":
		c.Kind, c.Exact = db.KindTimestamp, true
	case "timestamp":
		c.Kind = db.KindTimestamp
		c.Read = readSeconds(c.SQL)
	case "time":
		c.Kind = db.KindTime
	case "uuid":
		c.Kind, c.Exact = db.KindUUID, true
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set":
		c.Kind = db.KindText
	case "json", "inet4", "inet6":
	default: // blobs, geometry and vectors
		c.Kind, c.Exact = db.KindBinary, true
	}
}

func readIndexes(t *db.Table, rows [][]string) {
	for _, index := range db.Groups(rows, 1) {
		// A table with history adds the end of a row's life to each unique key. It is the same for all current rows.
		last, err := t.Column(index[len(index)-1][1])
		if t.KeepsHistory && err == nil && last.Generated && last.Kind == db.KindTimestamp && len(index) > 1 {
			index = index[:len(index)-1]
		}
		t.AddIndex(db.Pluck(index, 1), index[0][2] == "0")
		if index[0][0] == "PRIMARY" {
			t.PrimaryKey = db.Pluck(index, 1)
		}
	}
}

func readTriggers(t *db.Table, rows [][]string) {
	for _, row := range rows {
		t.AddTrigger(row[0], row[1])
	}
}

// inUserSchemas spares MariaDB from opening its own tables for a query on the catalogue.
const inUserSchemas = "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"

func (s *session) readReferences(ctx context.Context, t *db.Table) error {
	rows, err := db.Texts(ctx, s, `
		SELECT table_schema, table_name, constraint_name, column_name, referenced_column_name, @@foreign_key_checks
		FROM information_schema.key_column_usage
		WHERE `+inUserSchemas+` AND referenced_table_schema = ? AND referenced_table_name = ?
			AND (@@lower_case_table_names OR CAST(referenced_table_name AS BINARY) = ?)
		ORDER BY table_schema, table_name, constraint_name, ordinal_position`, t.Schema, t.Name, t.Name)
	if err != nil {
		return err
	}
	for _, key := range db.Groups(rows, 3) {
		fk := db.ForeignKey{
			Name: key[0][2], Child: db.TableName{Schema: key[0][0], Name: key[0][1]},
			Columns: db.Pluck(key, 3), ParentColumns: db.Pluck(key, 4), Cleared: db.Pluck(key, 3),
		}
		if key[0][5] == "0" {
			t.Unenforced = append(t.Unenforced, fk)
			continue
		}
		fk.OnDelete, err = s.actionOf(ctx, fk)
		if db.ClassOf(err) == db.Lost || ctx.Err() != nil {
			return err
		} else if err != nil {
			t.Unrestorable = fmt.Sprintf("this user may not see what foreign key %s does on delete (grant SELECT on %s)", fk.Name, fk.Child)
		}
		t.ReferencedBy = append(t.ReferencedBy, fk)
	}
	return nil
}

// actionOf reads the child's definition, which takes fewer privileges than MariaDB's catalogue does.
func (s *session) actionOf(ctx context.Context, fk db.ForeignKey) (db.Action, error) {
	rows, err := db.Texts(ctx, s, "SHOW CREATE TABLE "+s.Traits().QuoteName(fk.Child.Schema, fk.Child.Name))
	if err != nil {
		return db.Restrict, err
	}
	var code strings.Builder // the definition, with this key's name marked and all other quoted text left out
	for span := range s.traits.Syntax.Spans(rows[0][1]) {
		if span.Kind == sqltext.Code {
			code.WriteString(span.Text)
		} else if span.Kind == sqltext.Name && span.Text[1:len(span.Text)-1] == span.Escape(fk.Name) {
			code.WriteString("@")
		}
	}
	_, clause, found := strings.Cut(code.String(), "CONSTRAINT @ FOREIGN KEY")
	if !found {
		return db.Restrict, errors.New("the table's definition lacks the key")
	}
	clause, _, _ = strings.Cut(clause, "\n")
	_, rule, _ := strings.Cut(clause, "ON DELETE ")
	rule, _, _ = strings.Cut(rule, " ON UPDATE")
	return db.ActionNamed(strings.TrimSuffix(rule, ",")), nil
}
