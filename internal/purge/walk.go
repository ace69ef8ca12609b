package purge

import (
	"context"
	"errors"
	"hash/maphash"

	"gooseneck/internal/db"
)

var errTooManyRows = errors.New("the keys reach too many rows for one transaction")

// walk reads the rows that some keys match, and all that would go or change with them, parents before children.
// Planning counts them; deleting locks and archives them.
type walk struct {
	conn  *db.Conn
	graph *graph
	lock  bool
	// attribute makes the walk find out which key each row belongs to, and also read the rows that would block a key.
	attribute bool
	bound     int64 // the most rows to read; 0 is no bound
	// visit is given each row once. The link is nil for a row that a key matches.
	visit func(via *link, key int, row db.Row) error
	// earlier holds the rows that an earlier walk has claimed, and which a plan must take to be gone.
	earlier rowSet

	seen    rowSet
	query   int
	rows    int64
	pending map[*link]*frontier
	parents map[*link][]db.Key // all that each link was followed from
	scratch []byte
}

// frontier holds the parent rows whose children are still to be read: the cells that the children refer to, and the key
// that each parent belongs to.
type frontier struct {
	parents []db.Key
	keys    []int
}

// rowSet records which query found each row, so that a row that two links lead to is visited once. Rows with no
// identity are compared by all their cells. Identical rows are always found by the same query, so only a match in a
// later query is a repeat.
type rowSet map[rowHash]int

type rowHash struct {
	node *node
	a, b uint64
}

var seedA, seedB = maphash.MakeSeed(), maphash.MakeSeed()

func (w *walk) run(ctx context.Context, m db.Match, fetch db.Fetch) error {
	w.seen = rowSet{}
	w.pending = map[*link]*frontier{}
	w.parents = map[*link][]db.Key{}
	root := w.graph.root
	tracked := len(root.parents) > 0 || w.earlier != nil && !m.IsExact()
	fetch.Columns = root.columns
	fetch.Lock = w.lock
	fetch.Each = func(key int, row db.Row) error { return w.found(root, nil, tracked, key, row) }
	if err := w.conn.Select(ctx, m, fetch); err != nil {
		return err
	}
	for more := true; more; {
		more = false
		for _, l := range w.graph.links {
			if l.effect.deletes() && w.pending[l] != nil {
				more = true
				if err := w.follow(ctx, l); err != nil {
					return err
				}
			}
		}
	}
	// The other links are followed last, because they do not affect a child that is deleted anyway.
	for _, l := range w.graph.links {
		if w.pending[l] != nil {
			if err := w.follow(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) follow(ctx context.Context, l *link) error {
	from := w.pending[l]
	delete(w.pending, l)
	if l.effect == Follows {
		w.parents[l] = append(w.parents[l], from.parents...)
	}
	tracked := l.child == w.graph.root || len(l.child.parents) > 1 || l.sharesChildren()
	return w.conn.InParts(l.match(from.parents), func(part db.Match, first int) error {
		w.query++
		return w.conn.Select(ctx, part, db.Fetch{
			Columns: l.child.columns, Attribute: w.attribute, Lock: w.lock,
			Each: func(parent int, row db.Row) error {
				if parent >= 0 {
					parent = from.keys[first+parent]
				}
				return w.found(l.child, l, tracked, parent, row)
			},
		})
	})
}

func (w *walk) found(n *node, via *link, tracked bool, key int, row db.Row) error {
	goes := via == nil || via.effect.deletes()
	if tracked {
		hash := w.hash(n, row)
		_, gone := w.earlier[hash]
		if query, seen := w.seen[hash]; gone || seen && query != w.query {
			return nil
		}
		if goes {
			w.seen[hash] = w.query
		}
	}
	w.rows++
	if w.bound > 0 && w.rows > w.bound {
		return errTooManyRows
	}
	for _, l := range n.children {
		if !goes || l.effect == Blocks && !w.attribute || l.effect != Follows && l.child.table.Unreadable {
			continue
		}
		if cells := row.Key(l.parentAt); cells != nil {
			if w.pending[l] == nil {
				w.pending[l] = &frontier{}
			}
			next := w.pending[l]
			next.parents = append(next.parents, cells)
			next.keys = append(next.keys, key)
		}
	}
	return w.visit(via, key, row)
}

func (w *walk) hash(n *node, row db.Row) rowHash {
	if n.identity != nil {
		row = pick(row, n.identity)
	}
	w.scratch = db.AppendLine(w.scratch[:0], row)
	return rowHash{n, maphash.Bytes(seedA, w.scratch), maphash.Bytes(seedB, w.scratch)}
}
