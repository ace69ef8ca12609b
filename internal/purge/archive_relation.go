package purge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// parentKey is columns of a table that other rows refer to.
type parentKey struct {
	id      string
	table   *db.Table
	columns []db.Column
}

func (d *destination) parentKey(names []string) parentKey {
	return parentKey{d.table.String() + "(" + strings.Join(names, ", ") + ")", d.table, pick(d.columns, d.places(names))}
}

func (k parentKey) names() []string { return (&db.Table{Columns: k.columns}).ColumnNames() }

// relation is a foreign key or a rule, as far as it explains archived rows. An archive does not say why a row is in it,
// so that is worked out from the rows' references.
type relation struct {
	record.Referrer
	parent    parentKey
	toDefault bool // the columns in Cleared get their defaults
	owns      bool // it is declared to delete the rows, and does not merely block
	restricts bool // it is a foreign key that only blocks, unless the delete cascades
	isRule    bool
	isGiven   bool // it is a rule of the erasure, and not of the run that is being searched
}

// updates reports whether the relation keeps the rows that refer to a deleted one.
func (r *relation) updates() bool { return r.Cleared != nil }

// joinsSameColumns reports whether two relations are between the same columns of the same tables.
func (r *relation) joinsSameColumns(other *relation) bool {
	return r.parent.id == other.parent.id && r.Table == other.Table && slices.Equal(r.Columns, other.Columns)
}

// withNewRelations returns the known relations, and those of more that join columns which none of them joins.
func withNewRelations(known, more []*relation) []*relation {
	all := slices.Clone(known)
	for _, r := range more {
		if !slices.ContainsFunc(known, r.joinsSameColumns) {
			all = append(all, r)
		}
	}
	return all
}

// leavesReference reports whether the relation updates only other columns than those that refer to the parent.
func (r *relation) leavesReference() bool { return r.updates() && !overlap(r.Cleared, r.Columns) }

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// relationsTo returns the relations to the rows of a section. A rule takes the place of a foreign key, or of the part
// of it that the rule's where picks.
func relationsTo(d *destination, scope *vars.Scope) ([]*relation, error) {
	newRelation := func(referrer record.Referrer) *relation {
		return &relation{Referrer: referrer, parent: d.parentKey(referrer.To)}
	}
	secrets := scope.NewRevealer()
	var rules, keys []*relation
	for _, referrer := range d.section.Referrers {
		referrer.Where = secrets.Reveal(referrer.Where)
		rule := newRelation(referrer)
		rule.isRule = true
		rules = append(rules, rule)
	}
	for _, fk := range d.table.ReferencedBy {
		key := newRelation(record.Referrer{Name: fk.Name, Table: fk.Child, Columns: fk.Columns, To: fk.ParentColumns})
		key.owns = fk.OnDelete == db.Cascade
		key.restricts = fk.OnDelete == db.Restrict
		if effectOf(fk.OnDelete, true).updates() {
			key.Cleared = fk.Cleared
			key.toDefault = fk.OnDelete == db.SetDefault
		}
		taking := slices.DeleteFunc(slices.Clone(rules), func(rule *relation) bool {
			return !rule.joinsSameColumns(key) || rule.leavesReference()
		})
		if len(taking) > 0 && taking[0].Where == "" {
			continue
		}
		for _, rule := range taking {
			key.Where = allOf(key.Where, notTrue(rule.Where))
		}
		keys = append(keys, key)
	}
	hasLostColumn := func(r *relation) bool { return len(r.parent.columns) == 0 }
	return slices.DeleteFunc(append(rules, keys...), hasLostColumn), secrets.Err()
}

// mapRuleSQL returns a copy of some sections, with change applied to the where of each rule.
func mapRuleSQL(sections []record.Section, change func(string) string) []record.Section {
	sections = slices.Clone(sections)
	for i := range sections {
		referrers := slices.Clone(sections[i].Referrers)
		for j := range referrers {
			referrers[j].Where = change(referrers[j].Where)
		}
		sections[i].Referrers = referrers
	}
	return sections
}

// keyEnd is a parent key, with the places of its columns in the rows of one section.
type keyEnd struct {
	parentKey
	places []int
}

// relationEnd is a relation, with the places of its referring columns in the rows of one section.
type relationEnd struct {
	*relation
	places []int
}

// explains reports whether the relation could have put rows in a section.
func (r *relation) explains(section *record.Section) bool {
	switch {
	case section.IsDeleted():
		return !r.updates()
	case section.Overwritten: // in a table that triggers change, all updates are archived in this way
		return r.updates()
	}
	return slices.Equal(r.Cleared, section.Cleared) && db.Row(r.Assigned).Equal(section.Assigned)
}

// keySets holds some values for each parent key, by its id.
type keySets map[string]*valueSet

func (s keySets) add(key parentKey, value db.Key) {
	if s[key.id] == nil {
		s[key.id] = newValueSet(key.table, key.columns)
	}
	s[key.id].add(value)
}

// satisfying asks the database which of some archived rows satisfy a condition on their table.
func satisfying(ctx context.Context, conn *db.Conn, d *destination, rows []db.Row, condition string) ([]bool, error) {
	// The columns that the condition cannot name are left out, since they may be large.
	folded := strings.ToLower(condition)
	var places []int
	var columns []*db.Column
	for i, column := range d.columns {
		if strings.Contains(folded, strings.ToLower(column.Name)) || strings.Contains(condition, column.SQL) {
			places = append(places, i)
			columns = append(columns, &d.columns[i])
		}
	}
	numbered := make([]db.Row, len(rows))
	for i, row := range rows {
		numbered[i] = append(pick(row, places), []byte(strconv.Itoa(i)))
	}
	satisfies := make([]bool, len(rows))
	for len(numbered) > 0 {
		some := numbered[:db.FitRows(numbered, conn.Traits().RowsWithin(db.MaxUnionRows, len(columns)+1))]
		numbered = numbered[len(some):]
		given, names := db.ValuesTable(conn.Dialect, d.table, columns, []db.Column{{Kind: db.KindInteger}}, some)
		number := names[len(columns)]
		for i, column := range columns {
			names[i] += " AS " + column.SQL
		}
		query := fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s) %s WHERE (%s\n)",
			number, strings.Join(names, ", "), given, conn.Traits().QuoteName(d.table.Name), condition)
		_, err := conn.Run(ctx, query, nil, db.EachRow(func(row db.Row) error {
			i, err := strconv.Atoi(string(row[0]))
			satisfies[i] = true
			return err
		}))
		if err != nil {
			return nil, fmt.Errorf("testing the archived rows of %s: %w", d.section.Label, err)
		}
	}
	return satisfies, nil
}
