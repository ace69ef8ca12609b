package record

import (
	"fmt"
	"slices"
	"strings"
)

// Orphans are the rows of one table that still refer to deleted rows, because the database does not apply a foreign key
// to them.
type Orphans struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Parent  string   `json:"parent"`
	Rows    int64    `json:"rows"`
	// Uncounted means that the user may not read the table, so Rows is 0 however many there are.
	Uncounted bool   `json:"uncounted,omitempty"`
	Reason    string `json:"reason"`
	Rule      string `json:"rule"` // one that deletes such rows with their parents, as a file of rules spells it
}

// String says which rows stay, and why.
func (o Orphans) String() string {
	rows := fmt.Sprintf("%d rows of %s still refer", o.Rows, o.Table)
	if o.Uncounted {
		rows = fmt.Sprintf("rows of %s, which this user may not read, may still refer", o.Table)
	} else if o.Rows == 1 {
		rows = fmt.Sprintf("1 row of %s still refers", o.Table)
	}
	return fmt.Sprintf("%s to deleted rows of %s by (%s), since %s", rows, o.Parent, strings.Join(o.Columns, ", "), o.Reason)
}

// Cure says how a delete can take such rows along.
func (o Orphans) Cure() string { return "a delete with this rule (--rules) leaves none: " + o.Rule }

// AddOrphans adds more to sums, which may be nil, and returns them.
func AddOrphans(sums []Orphans, more ...Orphans) []Orphans {
	for _, o := range more {
		at := slices.IndexFunc(sums, func(sum Orphans) bool {
			return sum.Table == o.Table && sum.Parent == o.Parent && slices.Equal(sum.Columns, o.Columns)
		})
		if at < 0 {
			sums = append(sums, o)
		} else {
			sums[at].Rows += o.Rows
		}
	}
	return sums
}
