package purge

import (
	"context"

	"gooseneck/internal/db"
)

// Bounds on what one scan finds out.
const (
	maxLocatedRows = 500_000
	minLocatedKeys = 1000
)

// located holds the identities of the rows of a long run of keys that have no index, found by one scan of the table.
// Each small transaction then goes straight to its rows. Its statement still tests the keys.
type located struct {
	from, to int
	rows     map[int][]db.Key // by the key's number; nil if there were too many
}

// locate makes sure that the run of located keys includes key from.
func (f *filler) locate(ctx context.Context, from int) error {
	if !f.locates || f.located != nil && from < f.located.to {
		return nil
	}
	c, err := f.keys.read(from, min(f.keys.len, from+f.conn.KeysPerStatement(f.strategy.match)))
	if err != nil {
		return err
	}
	root := f.strategy.graph.root
	for n := f.conn.Fit(f.strategy.match.For(c.keys)); ; n /= 4 {
		found, count := &located{from, from + n, map[int][]db.Key{}}, 0
		err := f.conn.Select(ctx, f.strategy.match.For(c.keys[:n]), db.Fetch{
			Columns: pick(root.columns, root.identity), Attribute: true, Limit: maxLocatedRows + 1,
			Each: func(key int, row db.Row) error {
				found.rows[from+key] = append(found.rows[from+key], row.Strings())
				count++
				return nil
			},
		})
		if err != nil && db.ClassOf(err) != db.BadRow {
			return err
		}
		if err != nil || count > maxLocatedRows {
			if err == nil && n > minLocatedKeys {
				continue
			}
			found.rows = nil // the statements themselves find the guilty key, or take the rows a part at a time
		}
		f.located = found
		return nil
	}
}

// within returns the rows of a chunk's keys, if they are known and few enough for one statement.
func (f *filler) within(c chunk) *db.Match {
	if f.located == nil || f.located.rows == nil || c.first < f.located.from || c.first+len(c.keys) > f.located.to {
		return nil
	}
	m := f.strategy.graph.root.byIdentity(nil)
	for i := range c.keys {
		m.Keys = append(m.Keys, f.located.rows[c.first+i]...)
	}
	if f.conn.Fit(m) < len(m.Keys) {
		return nil
	}
	return &m
}

// locatedKeys returns how many keys from the start of a chunk one statement can take together with their rows.
func (f *filler) locatedKeys(c chunk) int {
	n := min(len(c.keys), f.located.to-c.first)
	room := f.conn.KeysPerStatement(f.strategy.graph.root.byIdentity(nil))
	for i := range n {
		if room -= len(f.located.rows[c.first+i]); room < 0 {
			return max(i, 1)
		}
	}
	return n
}
