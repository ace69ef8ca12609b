package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Rule says what becomes of the rows that refer to a deleted row through one relation. It takes the place of the
// foreign key's own action, and of Settings.Cascade.
type Rule struct {
	Table      string             `json:"table" doc:"The table that refers to the deleted rows."`
	Columns    []string           `json:"columns" doc:"Its columns that hold the reference."`
	Action     Action             `json:"action" doc:"What becomes of the referring rows. With block they stay, and the key is rejected."`
	Set        map[string]*string `json:"set,omitempty" role:"column" doc:"For update, the new value of each column. A value may be null."`
	References string             `json:"references,omitempty" role:"table" doc:"The table that is referred to, if the database has no foreign key for the relation."`
	To         []string           `json:"to,omitempty" role:"column" of:"references" doc:"The columns that are referred to. The default is the primary key."`
	Where      string             `json:"where,omitempty" role:"sql" doc:"A condition on the referring table, such as the type in a polymorphic relation. The rule applies only to rows that satisfy it."`

	// Path and Line say where the rule is written.
	Path string `json:"path,omitempty" setting:"-"`
	Line int    `json:"line,omitempty" setting:"-"`
}

// Action is what a rule does.
type Action string

// The actions.
const (
	ActionDelete  Action = "delete"
	ActionSetNull Action = "set_null"
	ActionUpdate  Action = "update"
	ActionBlock   Action = "block"
)

// Choices lists the actions.
func (Action) Choices() []string { return []string{"delete", "set_null", "update", "block"} }

var effectOfAction = map[Action]Effect{ActionDelete: Follows, ActionSetNull: Clears, ActionUpdate: Updates, ActionBlock: Blocks}

// Check finds what is wrong with the rule without looking at a database.
func (r *Rule) Check() error {
	switch {
	case r.Table == "" || len(r.Columns) == 0:
		return errors.New("a rule needs table and columns, which name the side that refers to the deleted rows")
	case effectOfAction[r.Action] == "":
		return errors.New("a rule needs an action: delete, set_null, update or block")
	case r.Action == ActionUpdate && len(r.Set) == 0:
		return errors.New("the action update needs set, with the new value of each column")
	case r.Action != ActionUpdate && len(r.Set) > 0:
		return fmt.Errorf("set belongs to the action update, and not to %s", r.Action)
	case len(r.To) > 0 && r.References == "":
		return errors.New("to lists columns of the table in references, which is missing")
	}
	return nil
}

// place gives the rule's file and line.
func (r *Rule) place() string { return fmt.Sprintf("%s:%d", cmp.Or(r.Path, "rules"), r.Line) }

// mapValues returns a copy of the rule with change applied to its condition and to its new values.
func (r Rule) mapValues(change func(string) string) Rule {
	r.Where = change(r.Where)
	r.Set = mapValues(r.Set, change)
	return r
}

func mapValues(set map[string]*string, change func(string) string) map[string]*string {
	set = maps.Clone(set)
	for name, text := range set {
		if text != nil {
			set[name] = new(change(*text))
		}
	}
	return set
}

// RuleError lists the rules that are wrong, each with its file and line.
type RuleError struct{ Problems flow.Problems }

func (e *RuleError) Error() string { return e.Problems.Error() }

// Unwrap makes a wrong rule count as an invalid file.
func (e *RuleError) Unwrap() error { return e.Problems }

func (r *Rule) problem(err error) flow.Problem {
	return flow.Problem{Path: cmp.Or(r.Path, "rules"), Line: r.Line, Message: err.Error()}
}

func (r *Rule) errorf(format string, args ...any) error {
	return &RuleError{flow.Problems{r.problem(fmt.Errorf(format, args...))}}
}

// boundRule is a rule whose names have been found in the catalogue.
type boundRule struct {
	*Rule
	child   *db.Table
	columns []string
	// parent and parentColumns are nil unless the rule has References.
	parent        *db.Table
	parentColumns []string
	// assignment is what set_null and update write, and values holds the same as the user wrote it, by column.
	assignment *db.Assignment
	values     map[string]*string
	// excluded lists the earlier rules on the same columns that can never take the same row.
	excluded []*boundRule
}

// bindRules checks the rules against the catalogue, and reports all that are wrong.
func bindRules(ctx context.Context, tables *tableCache, rules []Rule) (bound []*boundRule, _ error) {
	var problems flow.Problems
	for i := range rules {
		rule := &boundRule{Rule: &rules[i]}
		err := rule.bind(ctx, tables)
		if err == nil {
			err = rule.compareWith(ctx, tables.conn, bound)
		}
		if class := db.ClassOf(err); class == db.Lost || class == db.Retry || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		if err == nil {
			bound = append(bound, rule)
		} else {
			problems = append(problems, rule.problem(err))
		}
	}
	if problems != nil {
		return nil, &RuleError{problems}
	}
	return bound, nil
}

// compareWith refuses a rule that could take the same rows of a relation as an earlier one.
func (r *boundRule) compareWith(ctx context.Context, conn *db.Conn, earlier []*boundRule) error {
	for _, other := range earlier {
		if !r.hasSameColumns(other) || r.parent != nil && other.parent != nil && r.parent != other.parent {
			continue
		}
		if excludes, err := r.excludes(ctx, conn, other); err != nil {
			return fmt.Errorf("comparing its where with that at %s: %w", other.place(), err)
		} else if excludes {
			r.excluded = append(r.excluded, other)
		} else if r.parent == other.parent {
			return errSecondRule(other)
		}
	}
	return nil
}

func (r *boundRule) mayOverlap(earlier *boundRule) bool { return !slices.Contains(r.excluded, earlier) }

func errSecondRule(first *boundRule) error {
	return fmt.Errorf("this relation already has a rule, at %s; keep one of the two, or give each a where that lists other values "+
		"of one column, or takes the other side of one limit (< and >=). Neither rule may set that column", first.place())
}

func (r *boundRule) bind(ctx context.Context, tables *tableCache) (err error) {
	if err := r.Check(); err != nil {
		return err
	}
	if r.child, err = tables.find(ctx, r.Table); err != nil {
		return err
	}
	if r.columns, err = columnNames(r.child, r.Columns); err != nil {
		return err
	}
	if r.References != "" {
		if err := r.bindParent(ctx, tables); err != nil {
			return err
		}
	}
	set := r.Set
	if r.Action == ActionSetNull {
		set = map[string]*string{}
		for _, name := range r.columns {
			set[name] = nil
		}
	}
	if len(set) > 0 {
		if r.assignment, r.values, err = bindValues(tables.conn, r.child, set); err != nil {
			return err
		}
	}
	return r.checkWhere(ctx, tables.conn)
}

func (r *boundRule) bindParent(ctx context.Context, tables *tableCache) (err error) {
	if r.parent, err = tables.find(ctx, r.References); err != nil {
		return err
	}
	to := r.To
	if len(to) == 0 {
		to = r.parent.PrimaryKey
	}
	// A declared key need not refer to the primary key.
	for _, key := range slices.Concat(r.parent.ReferencedBy, r.parent.Unenforced) {
		if len(r.To) == 0 && key.Child == r.child.TableName && len(key.Columns) == len(r.columns) {
			if paired := pairedColumns(key, r.columns); paired != nil {
				to = paired
			}
		}
	}
	if len(to) == 0 {
		return fmt.Errorf("table %s has no primary key; list the columns that are referred to, in to", r.parent.Name)
	}
	if r.parentColumns, err = columnNames(r.parent, to); err != nil {
		return err
	}
	if len(to) != len(r.columns) {
		return fmt.Errorf("(%s) cannot refer to %s (%s); list as many columns in to as in columns",
			strings.Join(r.columns, ", "), r.parent.Name, strings.Join(to, ", "))
	}
	return nil
}

// checkWhere has the database parse the condition, so that a mistake in it is reported with the rule's line.
func (r *boundRule) checkWhere(ctx context.Context, conn *db.Conn) error {
	if r.Where == "" {
		return nil
	}
	err := conn.Traits().Syntax.CheckCondition(r.Where)
	if err == nil {
		_, err = conn.Count(ctx, db.Match{Table: r.child, Keys: []db.Key{{}}, Where: allOf("1 = 0", r.Where)}, 0)
	}
	if err != nil {
		return fmt.Errorf("where: %w", err)
	}
	return nil
}

// allOf joins SQL conditions with AND, and leaves out the empty ones.
func allOf(conditions ...string) string {
	var parts []string
	for _, condition := range conditions {
		if condition != "" {
			parts = append(parts, "("+condition+"\n)") // the line break ends a comment
		}
	}
	return strings.Join(parts, " AND ")
}

// notTrue gives the condition that another is false or null.
func notTrue(condition string) string {
	return "CASE WHEN " + allOf(condition) + " THEN 1 ELSE 0 END = 0"
}

// columnNames returns the catalogue's spelling of the names that a user gave.
func columnNames(table *db.Table, given []string) (names []string, _ error) {
	for _, name := range given {
		column, err := table.Column(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, column.Name) {
			return nil, fmt.Errorf("column %s is named twice", column.Name)
		}
		names = append(names, column.Name)
	}
	return names, nil
}

// bindValues converts new values to the types of their columns. It also returns them under the columns' own names.
func bindValues(conn *db.Conn, table *db.Table, set map[string]*string) (*db.Assignment, map[string]*string, error) {
	given := slices.Sorted(maps.Keys(set))
	names, err := columnNames(table, given)
	if err != nil {
		return nil, nil, err
	}
	assignment := &db.Assignment{}
	values := map[string]*string{}
	for i, name := range names {
		column := table.Columns[slices.Index(table.ColumnNames(), name)]
		text := set[given[i]]
		var cell []byte
		switch {
		case column.Generated:
			err = fmt.Errorf("column %s of %s is generated, so it cannot be set", name, table.Name)
		case text == nil && !column.Nullable:
			err = fmt.Errorf("column %s of %s is NOT NULL, so it cannot be set to null; give it a value with update, or delete the rows",
				name, table.Name)
		case text != nil:
			cell, err = cellOf(conn, column, *text)
		}
		if err != nil {
			return nil, nil, err
		}
		assignment.Columns = append(assignment.Columns, column)
		assignment.Cells = append(assignment.Cells, cell)
		values[name] = text
	}
	return assignment, values, nil
}

// cellOf converts a text as a key would be converted, which is without loss.
func cellOf(conn *db.Conn, column db.Column, text string) ([]byte, error) {
	if number := map[string]string{"true": "1", "false": "0"}[text]; number != "" && column.Type == "tinyint(1)" { // MySQL's Boolean
		text = number
	}
	// A time with no offset would follow the session's clock, and an undo has another.
	for _, layout := range []string{time.DateTime, "2006-01-02T15:04:05", time.DateOnly} {
		at, err := time.ParseInLocation(layout, text, time.Local)
		if err == nil && column.Kind == db.KindTimestamp && conn.HoldsInstants(&column) {
			text = at.Format(time.RFC3339Nano)
		}
	}
	convert, err := conn.NewKeyConverter(value.NewField(column.Name, value.String), db.NewTerm(column, db.Equal), value.Conventions{})
	if err != nil {
		return nil, err
	}
	cells, faults := convert(batch.Of(text))
	switch {
	case faults != nil:
		return nil, errors.New(strings.Replace(faults[0].Err.Error(), "be a key of", "be a value of", 1))
	case cells.IsNull(0):
		return nil, fmt.Errorf("column %s (%s) cannot hold an empty text; give it a value, or null", column.Name, column.Type)
	}
	return append([]byte{}, cells.Values[0]...), nil
}

// pairedColumns returns the parent's column for each of the named columns of a key, or nil if the key lacks one of them.
func pairedColumns(key db.ForeignKey, columns []string) (paired []string) {
	for _, name := range columns {
		at := slices.IndexFunc(key.Columns, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 || at >= len(key.ParentColumns) {
			return nil
		}
		paired = append(paired, key.ParentColumns[at])
	}
	return paired
}

// key returns the relation of a rule that has References.
func (r *boundRule) key() db.ForeignKey {
	return db.ForeignKey{
		Name: r.child.Name + "(" + strings.Join(r.columns, ", ") + ")", Child: r.child.TableName,
		Columns: r.columns, ParentColumns: r.parentColumns,
	}
}

// appliesTo reports whether the rule is for a foreign key that refers to parent. The key may be that of one partition.
func (r *boundRule) appliesTo(parent *db.Table, key db.ForeignKey) bool {
	paired := pairedColumns(key, r.columns)
	if !includesTable(r.child, key.Child) || len(key.Columns) != len(paired) {
		return false
	}
	if r.parent == nil {
		return true
	}
	isParent := r.parent.TableName == parent.TableName || r.parent.TableName == key.Member.TableName
	return isParent && slices.EqualFunc(paired, r.parentColumns, strings.EqualFold)
}

func (r *boundRule) hasSameColumns(other *boundRule) bool {
	return r.child == other.child && slices.Equal(slices.Sorted(slices.Values(r.columns)), slices.Sorted(slices.Values(other.columns)))
}
