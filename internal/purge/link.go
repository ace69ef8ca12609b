package purge

import (
	"cmp"
	"slices"

	"gooseneck/internal/db"
)

// link is a relation from a child node to a parent node: a foreign key, or one that only a rule declares.
type link struct {
	db.ForeignKey
	parent, child *node
	effect        Effect
	rule          *boundRule // nil if the effect comes from the foreign key, or from Settings.Cascade

	// isDeclared means that the database enforces the relation, so a parent cannot simply go before its children.
	isDeclared bool
	// isCustom means that the foreign key's own action, if there is one, cannot be relied on for any part of the effect.
	isCustom bool
	// isRemainder marks the link for those rows of a foreign key that do not satisfy the where of its rule.
	isRemainder bool
	// where and inPart are further conditions on the children. The first comes from a rule, and the second picks a partition.
	where, inPart string
	// assignment is what Gooseneck writes to the children. It is nil unless it sets them null or updates them itself.
	assignment *db.Assignment
	// newParent is the condition on the parent table for the row that the assignment makes the children refer to.
	newParent string
	cut       cut

	parentAt, childAt []int
	terms             []db.Term // they find the children by their parent's cells
	// toChildKey converts the parent's cells for children that hold them as text. It is nil if none do.
	toChildKey func(db.Key) db.Key
}

// bind finds the link's columns in the rows that are read, and prepares the match for the children.
func (l *link) bind(conn *db.Conn) (err error) {
	if l.parentAt, err = l.parent.places(l.ParentColumns); err != nil {
		return err
	}
	if l.childAt, err = l.child.places(l.Columns); err != nil {
		return err
	}
	children := pick(l.child.columns, l.childAt)
	parents := pick(l.parent.columns, l.parentAt)
	l.terms = childTerms(l.ForeignKey, children, parents)
	if l.assignment != nil {
		l.newParent = newParentCondition(conn, l.rule.values, children, parents)
	}
	if l.isDeclared {
		return nil
	}
	return l.bindUndeclared(conn, children, parents)
}

// bindUndeclared checks the types of a relation that the database has never checked. A polymorphic one often keeps a
// number or a UUID as text, and is then compared as text.
func (l *link) bindUndeclared(conn *db.Conn, children, parents []db.Column) error {
	var asText []int
	for i, child := range children {
		switch {
		case !canRefer(child, parents[i]):
			return l.rule.errorf("column %s of %s is %s, so it cannot refer to column %s of %s, which is %s",
				child.Name, l.child.label, child.Type, parents[i].Name, l.parent.label, parents[i].Type)
		case child.Kind != parents[i].Kind && isTextual(child):
			l.terms[i] = db.NewTerm(child, db.Equal)
			asText = append(asText, i)
		}
	}
	if asText == nil {
		return nil
	}
	spelling := conn.Dialect
	l.toChildKey = func(key db.Key) db.Key {
		key = slices.Clone(key)
		for _, i := range asText {
			key[i] = spelling.Cell(&children[i], spelling.Display(&parents[i], []byte(key[i])))
		}
		return key
	}
	return nil
}

func isTextual(c db.Column) bool { return c.Kind == db.KindText || c.Type == "" }

func isExactNumber(c db.Column) bool { return c.Kind == db.KindInteger || c.Kind == db.KindDecimal }

// canRefer reports whether one column can hold the values of another, in a form by which its rows can be found.
func canRefer(child, parent db.Column) bool {
	hasOneSpelling := isExactNumber(parent) || parent.Kind == db.KindUUID || parent.Kind == db.KindText || parent.Kind == db.KindOther
	return child.Kind == parent.Kind || isExactNumber(child) && isExactNumber(parent) || isTextual(child) && hasOneSpelling
}

// newParentCondition returns the condition for the parent that an update reassigns rows to. It is empty if the update
// sets the reference to null or leaves it alone.
func newParentCondition(conn *db.Conn, values map[string]*string, children, parents []db.Column) string {
	var key db.Assignment
	for i, child := range children {
		text, isSet := values[child.Name]
		if !isSet {
			continue
		}
		if text == nil {
			return ""
		}
		cell, err := cellOf(conn, parents[i], *text)
		if err != nil {
			return "" // no parent can have such a key
		}
		key.Columns = append(key.Columns, parents[i])
		key.Cells = append(key.Cells, cell)
	}
	return conn.EqualsAssigned(key)
}

// childTerms finds children by their parent's cells. It compares as the database does when it follows the key: in the
// parent's type and collation, and by the key's own operator.
func childTerms(fk db.ForeignKey, children, parents []db.Column) (terms []db.Term) {
	for i, column := range children {
		parent := parents[i]
		column.Exact = column.Exact && parent.Exact && column.Kind == parent.Kind && column.Scale == parent.Scale
		column.Kind = parent.Kind
		column.Cast = parent.Cast
		column.Read = cmp.Or(column.Read, column.SQL)
		if fk.Comparisons != nil {
			column.Operator = fk.Comparisons[i].Operator
			if cast := fk.Comparisons[i].Cast; cast != "" {
				column.SQL += "::" + cast
			}
		}
		if column.Collate != parent.Collate {
			column.SQL += parent.Collate
		}
		terms = append(terms, db.Term{Column: column, Condition: db.Equal})
	}
	return terms
}

// sharesChildren reports whether one row can refer to several parents by the link.
func (l *link) sharesChildren() bool {
	overlaps := slices.ContainsFunc(l.Comparisons, func(c db.Comparison) bool { return c.Overlaps })
	return overlaps || !l.parent.table.IsUnique(l.ParentColumns)
}

// match returns the match for the children of some parents.
func (l *link) match(parents []db.Key) db.Match {
	if l.toChildKey != nil {
		parents = slices.Clone(parents)
		for i, key := range parents {
			parents[i] = l.toChildKey(key)
		}
	}
	return db.Match{Table: l.child.table, Terms: l.terms, Keys: parents, Where: allOf(l.inPart, l.where)}
}

// checksBlock reports whether Gooseneck has to look for blocking rows itself, because the database would not refuse.
func (l *link) checksBlock() bool {
	return l.effect == Blocks && (l.isCustom || l.cut != notCut || l.parent.isUnchecked)
}

// isLeftToDatabase reports whether the effect comes about with no statement of ours on the child table.
func (l *link) isLeftToDatabase() bool {
	return l.effect != Follows && l.assignment == nil && !l.checksBlock()
}

// describeBlock says why the link rejects a key.
func (l *link) describeBlock() string {
	if l.effect != Blocks {
		return "the rule at " + l.rule.place() + " reassigns rows of " + l.child.label + " to it"
	}
	reason := "rows of " + l.child.label + " refer to it, through " + l.Name
	if l.rule != nil {
		reason += ", which the rule at " + l.rule.place() + " blocks"
	}
	return reason
}

func isDeleting(l *link) bool  { return l.effect.deletes() }
func isBlockRule(l *link) bool { return l.effect == Blocks && l.rule != nil }
func anyLink(*link) bool       { return true }

// needsChildrenFirst reports whether children that are deleted, through whichever link, have to go before the parent.
func needsChildrenFirst(l *link) bool {
	return (l.effect != Clears || l.assignment != nil) && l.cut == notCut
}
