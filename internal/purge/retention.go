package purge

import (
	"fmt"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// selectionMemory is the budget for the keys that a condition selects. There may be billions, and each is needed only
// once, so they wait on disk.
const selectionMemory = 16 << 20

// SelectionQuery returns the query for the keys of the rows that satisfy a condition. It is how a delete with no keys of
// its own gets them. The delete must test the condition again, since a row may change before its turn comes.
func SelectionQuery(conn *db.Conn, table *db.Table, keys []Key, where string) (string, error) {
	if err := conn.Traits().Syntax.CheckCondition(where); err != nil {
		return "", fmt.Errorf("where: %w", err)
	}
	var names, list []string
	for _, key := range keys {
		column, err := table.Column(key.Column)
		if err != nil {
			return "", err
		}
		names = append(names, column.Name)
		list = append(list, column.SQL+" AS "+conn.Traits().QuoteName(key.Fields()[0]))
	}
	verb := "SELECT DISTINCT "
	if table.IsUnique(names) {
		verb = "SELECT "
	}
	return verb + strings.Join(list, ", ") + " FROM " + table.SQL + " WHERE " + allOf(where), nil
}

// markNotReached gives the keys that a delete had no time for their outcome.
func (d *Delete) markNotReached() error {
	d.committer.amend(func(receipt *record.Receipt) { receipt.OutOfTime = true })
	if d.setup.Selected && !d.setup.WantsOutcomes {
		return nil
	}
	for from := d.committer.nextKey(); from < d.keys.len; {
		c, err := d.keys.read(from, min(from+keysPerBlock, d.keys.len))
		if err != nil {
			return err
		}
		for _, row := range c.rows {
			d.input.outcomes.set(row, NotReached)
		}
		from += len(c.keys)
	}
	return d.input.eachDuplicate(func(row, original int64) {
		if d.input.outcomes.at(original) == NotReached {
			d.input.outcomes.set(row, NotReached)
		}
	})
}
