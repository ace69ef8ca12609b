package purge

import (
	"context"

	"gooseneck/internal/db"
)

// countRows counts the rows of a match that may have more keys than one statement takes.
func countRows(ctx context.Context, conn *db.Conn, m db.Match) (total int64, _ error) {
	err := conn.InParts(m, func(part db.Match, _ int) error {
		rows, err := conn.Count(ctx, part, 0)
		total += rows
		return err
	})
	return total, err
}

// selectRows reads the rows of such a match. With fetch.Attribute, each comes with the index of its key among all of m's.
func selectRows(ctx context.Context, conn *db.Conn, m db.Match, fetch db.Fetch) error {
	return conn.InParts(m, func(part db.Match, first int) error {
		ofPart := fetch
		ofPart.Each = func(key int, row db.Row) error {
			if key >= 0 {
				key += first
			}
			return fetch.Each(key, row)
		}
		return conn.Select(ctx, part, ofPart)
	})
}

// eachMatchedKey calls visit with the index of a key, once for each row that the key matches.
func eachMatchedKey(ctx context.Context, conn *db.Conn, m db.Match, visit func(key int)) error {
	return selectRows(ctx, conn, m, db.Fetch{Attribute: true, Each: func(key int, _ db.Row) error {
		if key >= 0 {
			visit(key)
		}
		return nil
	}})
}
