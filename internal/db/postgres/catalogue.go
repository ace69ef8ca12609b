package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

func (s *session) Tables(ctx context.Context, schema, name string) ([]db.TableName, error) {
	const list = `SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'f', 'm') AND CASE WHEN $1 = ''
			THEN n.nspname <> 'pg_catalog' AND pg_table_is_visible(c.oid) ELSE lower(n.nspname) = lower($1) END`
	if name != "" {
		return db.TableNames(s.catalogue(ctx, "gooseneck_table", list+" AND c.relname = $2::text", schema, name))
	}
	return db.TableNames(s.catalogue(ctx, "gooseneck_tables", list+" ORDER BY 2", schema))
}

// targetSQL finds the table $2 of the schema $1. A cast to regclass would need a privilege on the schema.
const targetSQL = `(SELECT oid FROM pg_class WHERE relname = $2::name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name))`

// firesSQL holds for a row of pg_trigger that fires in this session.
const firesSQL = `tgenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char")`

// familySQL starts a query on a table and all that inherit from it.
const familySQL = `
WITH RECURSIVE target(oid) AS ` + targetSQL + `, family(oid) AS (
	TABLE target UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = family.oid
), firing AS (
	SELECT tgname, tgtype, tgisinternal, tgconstraint, tgdeferrable FROM pg_trigger WHERE tgrelid = ANY (ARRAY(TABLE family)) AND ` +
	firesSQL + `
), triggers AS (
	SELECT * FROM firing WHERE NOT tgisinternal OR tgconstraint = 0
)`

// keyColumnsSQL gives, for the foreign key k, each pair of columns with the operator that the server compares them by.
const keyColumnsSQL = `(SELECT json_agg(json_build_object(
		'Child', ca.attname, 'Parent', pa.attname,
		'Cleared', coalesce(nullif(to_jsonb(k) -> 'confdelsetcols', 'null') @> to_jsonb(ca.attnum), true),
		'Operator', CASE WHEN (os.nspname, o.oprname) <> ('pg_catalog', '=') THEN format('OPERATOR(%I.%s)', os.nspname, o.oprname) END,
		'Overlaps', o.oprname = '&&',
		'Cast', (SELECT format_type(oid, -1) FROM pg_type WHERE oid = o.oprright AND oid <> ca.atttypid AND typtype <> 'p'),
		'Collate', (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
			WHERE oid = pa.attcollation AND oid <> ca.attcollation)
	) ORDER BY pair.n)
	FROM unnest(k.conkey, k.confkey, k.conpfeqop) WITH ORDINALITY pair(child, parent, operator, n)
	JOIN pg_attribute ca ON ca.attrelid = k.conrelid AND ca.attnum = pair.child
	JOIN pg_attribute pa ON pa.attrelid = k.confrelid AND pa.attnum = pair.parent
	JOIN pg_operator o ON o.oid = pair.operator JOIN pg_namespace os ON os.oid = o.oprnamespace)`

// keyColumn is an item of keyColumnsSQL.
type keyColumn struct {
	db.Comparison
	Child, Parent, Collate string
	Cleared                bool
}

// Each of these queries gives one JSON value, to save round trips.
const outlineSQL = familySQL + `, based(attnum, type, modifier) AS (
	SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = (TABLE target) AND attnum > 0 AND NOT attisdropped
	UNION ALL SELECT attnum, typbasetype, typtypmod FROM based JOIN pg_type ON oid = type AND typtype = 'd'
)
SELECT json_build_object(
	'Kind', c.relkind, 'Inherited', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
	'Partitioning', CASE WHEN c.relhassubclass THEN json_build_object('Columns', (SELECT json_agg(attname)
		FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = ANY (partattrs)
		WHERE partrelid = c.oid AND partexprs IS NULL)) END,
	'Triggered', c.relhasrules AND c.relkind <> 'v' OR EXISTS (TABLE triggers), 'Filtered', row_security_active(c.oid),
	'QuietInserts', NOT c.relhasrules AND NOT EXISTS (SELECT FROM triggers WHERE tgtype & 4 > 0),
	'SelfReferring', EXISTS (SELECT FROM pg_constraint WHERE conrelid = ANY (ARRAY(TABLE family)) AND confrelid = ANY (ARRAY(TABLE family))),
	'Columns', (SELECT json_agg(json_build_object(
			'Name', a.attname, 'Type', format_type(a.atttypid, a.atttypmod), 'Cast', format_type(t.oid, -1),
			'Base', t.typname, 'Modifier', b.modifier, 'Unlisted', t.typarray = 0 OR t.typtype = 'c' OR t.typdelim <> ',',
			'Nullable', NOT a.attnotnull, 'Generated', a.attgenerated <> '', 'Serial', a.attidentity <> '',
			'Default', coalesce((SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum),
				(SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = a.atttypid)),
			'Operator', CASE WHEN t.typnamespace <> 'pg_catalog'::regnamespace THEN (SELECT format('OPERATOR(%s.=)', oprnamespace::regnamespace)
				FROM pg_operator WHERE oprname = '=' AND oprleft = t.oid AND oprright = t.oid AND oprnamespace = t.typnamespace) END,
			'Collate', (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
				WHERE oid = a.attcollation AND NOT collisdeterministic)
		) ORDER BY a.attnum)
		FROM pg_attribute a JOIN based b USING (attnum) JOIN pg_type t ON t.oid = b.type AND t.typtype <> 'd' WHERE a.attrelid = c.oid),
	'Keys', (SELECT json_agg(json_build_object('Unique', i.indisunique AND i.indimmediate, 'Primary', i.indisprimary,
			'Columns', ARRAY(SELECT attname FROM unnest(i.indkey) WITH ORDINALITY k(attnum, n)
				LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.attnum WHERE n <= i.indnkeyatts ORDER BY n)))
		FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
		WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL AND (m.amname IN ('btree', 'hash') OR i.indisunique))
) FROM pg_class c WHERE c.oid = (TABLE target)`

const relationsSQL = familySQL + `, ancestors(oid) AS (
	TABLE target UNION SELECT inhparent FROM pg_inherits, ancestors WHERE inhrelid = ancestors.oid
)
SELECT json_build_object(
	'NoLocking', NOT has_any_column_privilege(c.oid, 'UPDATE'),
	'Rows', (SELECT coalesce(sum(reltuples) FILTER (WHERE reltuples >= 0), -1)::bigint
		FROM pg_class JOIN family USING (oid) WHERE relkind = 'r'),
	'InOrder', ARRAY(SELECT attname FROM pg_stats WHERE schemaname = $1::name AND tablename = $2::name AND abs(correlation) > 0.9),
	'Parts', (SELECT json_agg(json_build_object('schema', nspname, 'name', relname))
		FROM pg_class part JOIN family USING (oid) JOIN pg_namespace n ON n.oid = relnamespace WHERE part.oid <> c.oid),
	'PartOf', (SELECT json_agg(json_build_object('schema', nspname, 'name', relname))
		FROM pg_class whole JOIN ancestors USING (oid) JOIN pg_namespace n ON n.oid = relnamespace WHERE whole.oid <> c.oid),
	'Members', (SELECT json_agg(json_build_object('schema', nspname, 'name', relname, 'ID', part.oid::text) ORDER BY part.oid)
		FROM pg_class part JOIN family USING (oid) JOIN pg_namespace n ON n.oid = relnamespace WHERE c.relkind = 'r'),
	'References', (SELECT json_agg(json_build_object(
			'Name', k.conname, 'Child', json_build_object('schema', n.nspname, 'name', child.relname),
			'Action', k.confdeltype, 'ToPartition', k.confrelid <> c.oid, 'ParentID', k.confrelid::text,
			'Pairs', ` + keyColumnsSQL + `,
			'Acts', EXISTS (SELECT FROM firing JOIN pg_constraint same ON same.oid = tgconstraint WHERE tgtype & 8 > 0
				AND (same.oid = k.oid OR same.conparentid <> 0 AND same.conrelid = k.conrelid AND same.conkey = k.conkey))
		) ORDER BY n.nspname, child.relname, k.conname)
		FROM pg_constraint k JOIN pg_class child ON child.oid = k.conrelid JOIN pg_namespace n ON n.oid = child.relnamespace
		WHERE k.contype = 'f' AND k.confrelid IN (SELECT oid FROM family) AND NOT EXISTS (
			SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.confrelid IN (SELECT oid FROM family))),
	'DeleteTriggers', ARRAY(SELECT tgname FROM triggers WHERE tgtype & 8 > 0
		UNION SELECT rulename FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '4' ORDER BY 1),
	'InsertTriggers', ARRAY(SELECT DISTINCT tgname FROM triggers WHERE tgtype & 4 > 0 ORDER BY 1),
	'UpdateTriggers', ARRAY(SELECT tgname FROM triggers WHERE tgtype & 16 > 0
		UNION SELECT rulename FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '2' ORDER BY 1)
) FROM pg_class c WHERE c.oid = (TABLE target)`

// maxOutlines bounds the decoded outlines that a session keeps.
const maxOutlines = 16

type outline struct {
	db.Table
	Kind      string
	Inherited bool
	Columns   []struct {
		db.Column
		Base     string
		Modifier int
	}
	Keys []struct {
		db.Index
		Primary bool
	}
}

type relations struct {
	db.Relations
	Members    []db.Member
	References []struct {
		db.ForeignKey
		Action, ParentID  string
		ToPartition, Acts bool
		Pairs             []keyColumn
	}
}

var (
	kinds = map[string]db.Kind{
		"int2": db.KindInteger, "int4": db.KindInteger, "int8": db.KindInteger, "numeric": db.KindDecimal,
		"float4": db.KindFloat32, "float8": db.KindFloat, "bool": db.KindBoolean, "uuid": db.KindUUID, "bytea": db.KindBinary,
		"text": db.KindText, "varchar": db.KindText, "bpchar": db.KindText, "citext": db.KindText,
		"date": db.KindDate, "time": db.KindTime, "timestamp": db.KindTimestamp, "timestamptz": db.KindInstant,
	}
	exactTypes = map[string]bool{
		"int2": true, "int4": true, "int8": true, "bool": true, "uuid": true, "bytea": true,
		"text": true, "varchar": true, "date": true, "timestamp": true,
	}
	actions = map[string]db.Action{"a": db.Restrict, "r": db.Restrict, "c": db.Cascade, "n": db.SetNull, "d": db.SetDefault}
)

// describe runs a query that gives one JSON value about a table, and decodes it.
func (s *session) describe(ctx context.Context, name, sql string, table db.TableName, into any) error {
	text, err := s.description(ctx, name, sql, table)
	if err != nil {
		return err
	}
	return decodeDescription(text, into)
}

func (s *session) description(ctx context.Context, name, sql string, table db.TableName) (string, error) {
	rows, err := s.catalogue(ctx, name, sql, table.Schema, table.Name)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", &db.Error{Message: fmt.Sprintf("table %s is gone", table)}
	}
	return rows[0][0], nil
}

func decodeDescription(text string, into any) error {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("reading the catalogue: %w", err)
	}
	return nil
}

// readOutline always asks the server, but decodes only an answer that it has not seen. A job that runs a pipeline for each
// row gets the same answers again and again.
func (s *session) readOutline(ctx context.Context, name db.TableName) (outline, error) {
	text, err := s.description(ctx, "gooseneck_outline", outlineSQL, name)
	if err != nil {
		return outline{}, err
	}
	d, isKnown := s.outlines[text]
	if isKnown {
		return d, nil
	}
	if err := decodeDescription(text, &d); err != nil {
		return outline{}, err
	}
	if len(s.outlines) < maxOutlines {
		s.outlines[text] = d
	}
	return d, nil
}

func (s *session) Outline(ctx context.Context, name db.TableName) (*db.Table, error) {
	traits := s.Traits()
	quoted := traits.QuoteName(name.Schema, name.Name)
	d, err := s.readOutline(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &d.Table
	t.TableName, t.SQL = name, quoted
	for _, c := range d.Columns {
		c.SQL = traits.QuoteName(c.Name)
		c.Kind = kinds[c.Base]
		c.Exact = exactTypes[c.Base] && c.Collate == ""
		c.Serial = c.Serial || strings.HasPrefix(c.Default, "nextval(")
		switch {
		case c.Kind == db.KindInteger:
			c.Cast = "bigint" // so that a key too large for the column is merely not found
		case c.Base == "varchar", c.Base == "name", c.Base == "char": // a cast to these could cut a key short
			c.Cast = "text"
		case (c.Kind == db.KindTimestamp || c.Kind == db.KindInstant) && c.Modifier >= 0:
			c.Resolution = db.ResolutionOf(c.Modifier)
		case c.Kind == db.KindDecimal && c.Modifier >= 4:
			c.Scale = numericScale(c.Modifier - 4)
			c.Exact = true
		}
		t.Columns = append(t.Columns, c.Column)
	}
	for _, key := range d.Keys {
		key.Columns = slices.Clone(key.Columns)
		if key.Primary {
			t.PrimaryKey = key.Columns
		}
		t.AddIndex(key.Columns, key.Unique)
	}
	rowID := []db.Column{
		{Name: "ctid", SQL: "ctid", Cast: "tid", Exact: true}, {Name: "tableoid", SQL: "tableoid", Cast: "oid", Exact: true},
	}
	switch {
	case d.Inherited:
		t.RowID = rowID
		t.Inheritance = &db.Inheritance{OwnIndexes: slices.Clone(t.Indexes)}
		for i := range t.Indexes {
			t.Indexes[i].Unique = false
		}
	case d.Kind == "p":
		t.RowID = rowID
	case d.Kind == "r":
		t.RowID = rowID[:1]
	default:
		t.IsView, t.Unrestorable = true, "it is a view or a foreign table"
	}
	return t, nil
}

func (s *session) Relate(ctx context.Context, t *db.Table) error {
	r := relations{Relations: t.Relations}
	if err := s.describe(ctx, "gooseneck_relations", relationsSQL, t.TableName, &r); err != nil {
		return err
	}
	t.Relations = r.Relations
	if t.Inheritance != nil {
		t.Inheritance.Members = r.Members
	}
	for _, reference := range r.References {
		reference.OnDelete = actions[reference.Action]
		for _, pair := range reference.Pairs {
			reference.Columns = append(reference.Columns, pair.Child)
			reference.ParentColumns = append(reference.ParentColumns, pair.Parent)
			reference.Comparisons = append(reference.Comparisons, pair.Comparison)
			if pair.Cleared {
				reference.Cleared = append(reference.Cleared, pair.Child)
			}
		}
		isOwnColumn := func(name string) bool { return slices.Contains(t.ColumnNames(), name) }
		at := slices.IndexFunc(r.Members, func(member db.Member) bool { return member.ID == reference.ParentID })
		if t.Inheritance != nil && at >= 0 {
			reference.Member = r.Members[at]
		}
		canFollow := reference.Member.ID != "" && len(slices.DeleteFunc(slices.Clone(reference.ParentColumns), isOwnColumn)) == 0
		switch {
		case !reference.Acts:
			t.Unenforced = append(t.Unenforced, reference.ForeignKey)
		case !reference.ToPartition || canFollow:
			t.ReferencedBy = append(t.ReferencedBy, reference.ForeignKey)
		case reference.OnDelete == db.Restrict || t.Unrestorable != "":
		case t.Inheritance != nil:
			t.Unrestorable = fmt.Sprintf("foreign key %s refers to a column that only %s has", reference.Name, reference.Member.Name)
		default:
			t.Unrestorable = fmt.Sprintf("foreign key %s refers to one of its partitions alone", reference.Name)
		}
	}
	return nil
}

func (s *session) May(ctx context.Context, t *db.Table, privilege db.Privilege) (bool, error) {
	const sql = "SELECT has_table_privilege(" + targetSQL + ", $3::text) AND has_schema_privilege($1::name::text, 'USAGE')"
	rows, err := db.Texts(ctx, s, sql, t.Schema, t.Name, string(privilege))
	return err == nil && rows[0][0] == "t", err
}

// catalogue runs a query that takes far longer to plan than to run. A session that asks it again and again
// keeps the plan, unless a pooler stands between.
func (s *session) catalogue(ctx context.Context, name, sql string, args ...string) (rows [][]string, err error) {
	cells := make(db.Row, len(args))
	for i, arg := range args {
		cells[i] = append([]byte{}, arg...)
	}
	var result *pgconn.Result
	s.uses[name]++
	switch {
	case s.uses[name] <= 3 || s.pooled:
		result = s.conn.ExecParams(ctx, sql, cells, nil, nil, nil).Read()
	case !slices.Contains(s.prepared, name):
		if _, err := s.conn.Prepare(ctx, name, sql, nil); err != nil {
			return nil, s.wrapError(ctx, err)
		}
		s.prepared = append(s.prepared, name)
		fallthrough
	default:
		result = s.conn.ExecPrepared(ctx, name, cells, nil, nil).Read()
	}
	for _, row := range result.Rows {
		rows = append(rows, db.Row(row).Strings())
	}
	return rows, s.wrapError(ctx, result.Err)
}
