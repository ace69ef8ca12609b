package cli

import (
	"strings"

	"gooseneck/internal/purge"
)

var effects = map[purge.Effect]string{
	purge.Blocks: "would block", purge.Cascades: "would go, by the database's cascade", purge.Follows: "would go first",
	purge.Clears: "would be set null", purge.Updates: "would be updated",
}

// branch is a relation in the tree of a plan.
type branch struct {
	reference purge.Reference
	children  []*branch
}

// relationTree draws the relations that have rows below the target table, and counts the others in one line.
func relationTree(p *purge.Plan) table {
	t := table{indent: "  "}
	if len(p.References) == 0 {
		return t
	}
	t.add(p.Table, p.RowsDeleted)
	drawBranches(&t, growTree(p).children, "")
	if folded := int64(len(p.References) + 1 - len(t.rows)); folded > 0 {
		t.add("(" + count(folded, "relation") + " with no rows)")
	}
	return t
}

// growTree puts each relation below its parent table. A table that several relations delete from has its own relations
// below only one of them: the nearest to the target that has rows, or else the nearest.
func growTree(p *purge.Plan) *branch {
	root := &branch{}
	homes := map[string]*branch{p.Table: root}
	branches := make([]*branch, len(p.References))
	for i, reference := range p.References {
		branches[i] = &branch{reference: reference}
	}
	for _, leastRows := range []int64{1, 0} {
		for known := 0; known < len(homes); {
			known = len(homes)
			for _, b := range branches {
				r := b.reference
				deletes := r.Effect == purge.Follows || r.Effect == purge.Cascades
				if deletes && r.Rows >= leastRows && homes[r.Parent] != nil && homes[r.Table] == nil {
					homes[r.Table] = b
				}
			}
		}
	}
	for _, b := range branches {
		if home := homes[b.reference.Parent]; home != nil {
			home.children = append(home.children, b)
		}
	}
	return root
}

// hasRows looks below the branch too, since rows that block a key may lie below a table that then loses none.
func (b *branch) hasRows() bool {
	for _, child := range b.children {
		if child.hasRows() {
			return true
		}
	}
	return b.reference.Rows > 0
}

func drawBranches(t *table, branches []*branch, prefix string) {
	var shown []*branch
	for _, b := range branches {
		if b.hasRows() {
			shown = append(shown, b)
		}
	}
	for i, b := range shown {
		fork, stem := "├─ ", "│  "
		if i == len(shown)-1 {
			fork, stem = "└─ ", "   "
		}
		r := b.reference
		effect := effects[r.Effect]
		if r.Set != nil {
			effect += ": " + strings.Join(r.Set, ", ")
		}
		t.add(prefix+fork+r.Table+" ("+strings.Join(r.Columns, ", ")+")", r.Rows, effect, r.Rule)
		drawBranches(t, b.children, prefix+stem)
	}
}
