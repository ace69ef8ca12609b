package postgres

import (
	"context"

	"gooseneck/internal/db"
)

// hazardsSQL lists only the foreign keys that are checked on insert, and whose parent the user can read whole.
const hazardsSQL = familySQL + `
SELECT json_build_object(
	'SchemaDenied', NOT has_schema_privilege(c.relnamespace, 'USAGE'), 'Unreadable', NOT has_table_privilege(c.oid, 'SELECT'),
	'DefersTriggers', EXISTS (SELECT FROM triggers WHERE tgdeferrable),
	'RewritesUpdates', EXISTS (SELECT FROM triggers WHERE tgtype & 19 = 19),
	'NoInsertPolicy', row_security_active(c.oid) AND NOT EXISTS (SELECT FROM pg_policy
		WHERE polrelid = c.oid AND polcmd IN ('a', '*') AND polpermissive
			AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)),
	'Checks', (SELECT json_agg(json_build_object('Name', conname, 'Condition', pg_get_expr(conbin, conrelid)))
		FROM pg_constraint k WHERE conrelid = c.oid AND contype = 'c' AND NOT convalidated
			AND coalesce((to_jsonb(k) -> 'conenforced')::boolean, true)),
	'Parents', (SELECT json_agg(json_build_object('Name', k.conname, 'Unvalidated', NOT k.convalidated,
			'Table', format('%s.%I', p.relnamespace::regnamespace, p.relname), 'Pairs', ` + keyColumnsSQL + `))
		FROM pg_constraint k JOIN pg_class p ON p.oid = k.confrelid
		WHERE k.conrelid = c.oid AND k.contype = 'f'
			AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.conrelid = c.oid)
			AND EXISTS (SELECT FROM firing JOIN pg_constraint same ON same.oid = tgconstraint WHERE tgtype & 4 > 0 AND same.conname = k.conname)
			AND has_schema_privilege(p.relnamespace, 'USAGE') AND has_table_privilege(p.oid, 'SELECT') AND NOT row_security_active(p.oid)),
	'AnyUnvalidated', EXISTS (SELECT FROM pg_constraint WHERE conrelid = ANY (ARRAY(TABLE family)) AND NOT convalidated)
		OR EXISTS (SELECT FROM pg_attribute JOIN pg_constraint ON contypid = atttypid WHERE attrelid = c.oid AND NOT convalidated)
) FROM pg_class c WHERE c.oid = (TABLE target)`

type hazards struct {
	db.Hazards
	NoInsertPolicy bool
	Checks         []struct{ Name, Condition string }
	Parents        []struct {
		Name, Table string
		Unvalidated bool
		Pairs       []keyColumn
	}
}

func (s *session) FindHazards(ctx context.Context, t *db.Table) error {
	h := hazards{Hazards: t.Hazards}
	if err := s.describe(ctx, "gooseneck_hazards", hazardsSQL, t.TableName, &h); err != nil {
		return err
	}
	t.Hazards = h.Hazards
	t.AddsColumnsLast = true
	t.Unreadable = t.Unreadable || t.SchemaDenied
	if h.NoInsertPolicy && t.Unrestorable == "" {
		t.Unrestorable = "row security has no policy that lets this user insert rows there"
	}
	for _, check := range h.Checks {
		t.Constraints = append(t.Constraints, db.Constraint{Name: check.Name, Broken: "NOT (" + check.Condition + ")", Unvalidated: true})
	}
	traits := s.Traits()
	for _, parent := range h.Parents {
		var columns, joins []string
		for _, pair := range parent.Pairs {
			column := traits.QuoteName(t.Name, pair.Child)
			columns = append(columns, column)
			if pair.Cast != "" {
				column += "::" + pair.Cast
			}
			operator := (&db.Column{Operator: pair.Operator}).Equals()
			joins = append(joins, db.ParentAlias+"."+traits.QuoteName(pair.Parent)+operator+column+pair.Collate)
		}
		t.Constraints = append(t.Constraints, db.Constraint{
			Name: parent.Name, Broken: db.Orphaned(columns, parent.Table, joins), Skippable: true, Unvalidated: parent.Unvalidated,
		})
	}
	return nil
}
