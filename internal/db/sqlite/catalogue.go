package sqlite

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

// texts is db.Texts without the cells' marks.
func (s *session) texts(ctx context.Context, sql string, args ...any) ([][]string, error) {
	rows, err := db.Texts(ctx, s, sql, args...)
	for _, row := range rows {
		for i := range row {
			row[i] = string(plain([]byte(row[i])))
		}
	}
	return rows, err
}

func (s *session) Tables(ctx context.Context, schema, _ string) ([]db.TableName, error) {
	rows, err := s.texts(ctx, `SELECT schema, name FROM pragma_table_list
		WHERE lower(schema) = lower(?) AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 2`, cmp.Or(schema, "main"))
	names := make([]db.TableName, len(rows))
	for i, row := range rows {
		names[i].Name = row[1]
		if row[0] != "main" {
			names[i].Schema = row[0]
		}
	}
	return names, err
}

func containsAny(declared string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) })
}

func isTime(declared string) bool { return containsAny(declared, "DATE", "TIMESTAMP") }

// kindOf follows SQLite's rules of affinity, in their order.
func kindOf(declared string) db.Kind {
	switch {
	case containsAny(declared, "INT"):
		return db.KindInteger
	case containsAny(declared, "CHAR", "CLOB", "TEXT"):
		return db.KindText
	case containsAny(declared, "BLOB"):
		return db.KindBinary
	case containsAny(declared, "REAL", "FLOA", "DOUB"):
		return db.KindFloat
	case containsAny(declared, "DEC", "NUM"):
		return db.KindDecimal
	case containsAny(declared, "BOOL"):
		return db.KindBoolean
	}
	return db.KindOther
}

func (s *session) Outline(ctx context.Context, name db.TableName) (*db.Table, error) {
	t := &db.Table{TableName: name, SQL: s.traits.QuoteName(name.Schema, name.Name), Relations: db.Relations{Rows: -1}}
	schema := cmp.Or(name.Schema, "main")
	for _, read := range []func(context.Context, *db.Table, string) error{s.readColumns, s.readIndexes, s.readTriggers} {
		if err := read(ctx, t, schema); err != nil {
			return nil, err
		}
	}
	own, err := s.texts(ctx, `SELECT 1 FROM pragma_foreign_key_list(?1, ?2) WHERE "table" = ?1 COLLATE NOCASE`, t.Name, schema)
	t.SelfReferring = own != nil
	return t, err
}

func (s *session) readColumns(ctx context.Context, t *db.Table, schema string) error {
	rows, err := s.texts(ctx, `SELECT c.name, c.type, c."notnull", c.dflt_value, c.pk, c.hidden, t.type, t.wr
		FROM pragma_table_xinfo(?1, ?2) c, pragma_table_list t
		WHERE t.name = ?1 AND t.schema = ?2 AND c.hidden <> 1 ORDER BY c.cid`, t.Name, schema)
	if err != nil || len(rows) == 0 {
		return cmp.Or(err, error(&db.Error{Message: "table " + t.Name + " is gone"}))
	}
	isTable, keys := rows[0][6] == "table", map[int]string{}
	for _, row := range rows {
		c := db.Column{
			Name: row[0], Type: row[1], Kind: kindOf(row[1]), SQL: s.traits.QuoteName(row[0]),
			Nullable: row[2] == "0", Default: row[3], Generated: row[5] != "0",
		}
		if isTable {
			_, collation, _, _, _, err := s.conn.TableColumnMetadata(schema, t.Name, c.Name)
			if err != nil {
				return wrapError(ctx, err)
			}
			if !strings.EqualFold(collation, "BINARY") {
				c.Collate = " COLLATE " + s.traits.QuoteName(collation)
			}
		}
		c.Exact = isTable && (c.Kind == db.KindInteger || c.Kind == db.KindText && c.Collate == "")
		c.Unlisted = c.Type == "" || c.Kind == db.KindBinary || c.Kind == db.KindOther
		if position, _ := strconv.Atoi(row[4]); position > 0 {
			keys[position] = c.Name
		}
		t.Columns = append(t.Columns, c)
	}
	for position := range len(keys) {
		t.PrimaryKey = append(t.PrimaryKey, keys[position+1])
	}
	if !isTable {
		t.IsView, t.Unrestorable = true, "it is a view or a virtual table"
	}
	for _, alias := range []string{"rowid", "_rowid_", "oid"} {
		if _, err := t.Column(alias); err != nil && isTable && rows[0][7] == "0" {
			t.RowID = []db.Column{{Name: alias, SQL: alias, Kind: db.KindInteger, Exact: true}}
			break
		}
	}
	return nil
}

func (s *session) readIndexes(ctx context.Context, t *db.Table, schema string) error {
	rows, err := s.texts(ctx, `SELECT l.name, c.name, l."unique", l.origin, c.coll
		FROM pragma_index_list(?1, ?2) l, pragma_index_xinfo(l.name, ?2) c
		WHERE NOT l.partial AND c.key ORDER BY l.name, c.seqno`, t.Name, schema)
	keyIsRowID := len(t.PrimaryKey) == 1
	for _, index := range db.Groups(rows, 1) {
		names := db.Pluck(index, 1)
		for i, row := range index {
			// An index in another collation than its column's neither finds keys nor makes them unique.
			collate := " COLLATE " + s.traits.QuoteName(row[4])
			if c, err := t.Column(row[1]); err != nil || !strings.EqualFold(cmp.Or(c.Collate, ` COLLATE "BINARY"`), collate) {
				names[i] = ""
			}
		}
		t.AddIndex(names, index[0][2] == "1")
		keyIsRowID = keyIsRowID && index[0][3] != "pk"
	}
	if keyIsRowID {
		t.AddIndex(t.PrimaryKey, true)
		key := &t.Columns[slices.Index(t.ColumnNames(), t.PrimaryKey[0])]
		key.Nullable, key.Serial = false, true
	}
	return err
}

var triggerEvent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(DELETE|INSERT|UPDATE)\b`) })

func (s *session) readTriggers(ctx context.Context, t *db.Table, schema string) error {
	rows, err := s.texts(ctx, "SELECT name, sql FROM "+s.traits.QuoteName(schema)+".sqlite_schema "+
		"WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE ORDER BY 1", t.Name)
	for _, row := range rows {
		event := ""
		for span := range syntax.Spans(row[1]) {
			if event == "" && span.Kind == sqltext.Code {
				event = strings.ToUpper(triggerEvent().FindString(span.Text))
			}
		}
		t.AddTrigger(row[0], event)
	}
	return err
}

func (s *session) Relate(ctx context.Context, t *db.Table) error {
	rows, err := s.texts(ctx, `SELECT t.name, k.id, k."from", k."to", k.on_delete, (SELECT foreign_keys FROM pragma_foreign_keys)
		FROM pragma_table_list t, pragma_foreign_key_list(t.name, t.schema) k
		WHERE t.schema = ? AND t.type = 'table' AND k."table" = ? COLLATE NOCASE
		ORDER BY t.name, k.id, k.seq`, cmp.Or(t.Schema, "main"), t.Name)
	for _, key := range db.Groups(rows, 2) {
		fk := db.ForeignKey{
			Child: db.TableName{Schema: t.Schema, Name: key[0][0]}, OnDelete: db.ActionNamed(key[0][4]),
			Columns: db.Pluck(key, 2), ParentColumns: db.Pluck(key, 3), Cleared: db.Pluck(key, 2),
		}
		fk.Name = keyName(key[0][0], fk.Columns)
		if fk.ParentColumns[0] == "" {
			fk.ParentColumns = t.PrimaryKey
		}
		if key[0][5] == "0" {
			t.Unenforced = append(t.Unenforced, fk)
		} else if len(fk.ParentColumns) == len(fk.Columns) { // SQLite refuses the others when a row is deleted
			t.ReferencedBy = append(t.ReferencedBy, fk)
		}
	}
	return err
}

// keyName makes up a name for a foreign key, since SQLite does not keep one.
func keyName(child string, columns []string) string {
	return child + "(" + strings.Join(columns, ", ") + ")"
}

// FindHazards lists every foreign key and check, since any program can write a file with them switched off.
func (s *session) FindHazards(ctx context.Context, t *db.Table) error {
	schema := cmp.Or(t.Schema, "main")
	rows, err := s.texts(ctx, `SELECT k.id, p.name, k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(p.name, ?2) WHERE pk = k.seq + 1))
		FROM pragma_foreign_key_list(?1, ?2) k, pragma_table_list p
		WHERE p.schema = ?2 AND p.name = k."table" COLLATE NOCASE AND (SELECT foreign_keys FROM pragma_foreign_keys)
		ORDER BY k.id, k.seq`, t.Name, schema)
	if err != nil {
		return err
	}
	for _, key := range db.Groups(rows, 1) {
		columns := db.Pluck(key, 2)
		parentColumns := db.Pluck(key, 3)
		if !slices.Contains(parentColumns, "") {
			broken := db.OrphanedByEquality(s.traits, t.Name, columns, db.TableName{Schema: t.Schema, Name: key[0][1]}, parentColumns)
			t.Constraints = append(t.Constraints, db.Constraint{Name: keyName(t.Name, columns), Broken: broken, Skippable: true})
		}
	}
	rows, err = s.texts(ctx, "SELECT sql FROM "+s.traits.QuoteName(schema)+".sqlite_schema WHERE type = 'table' AND name = ?", t.Name)
	for _, row := range rows {
		t.Constraints = append(t.Constraints, db.SkippableChecks(syntax, row[0])...)
		t.AbortsOnConflict = !strings.Contains(strings.ToUpper(row[0]), "CONFLICT")
	}
	return err
}

func (s *session) May(_ context.Context, t *db.Table, privilege db.Privilege) (bool, error) {
	return privilege == db.MaySelect || !s.isReadOnly(cmp.Or(t.Schema, "main")), nil
}
