package spill

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"math/bits"
	"runtime"
	"slices"
)

const (
	// readAhead is how much of a run on disk is read at once.
	readAhead = 64 << 10
	cacheLine = 64
)

// Cursor merges a sorter's runs with a loser tree (a tournament tree), in which a record costs one comparison for each level.
type Cursor struct {
	Key, Payload []byte // valid until the next call of Next

	readers []reader
	losers  []int // the reader that lost at each node; the overall winner is at 0
	started bool
	err     error
}

// reader is at one record of a run.
type reader struct {
	high, low    uint64 // the first sixteen bytes of the key
	key, payload []byte
	ended        bool
	unread       []byte
	cached       int // how much of unread has been prefetched
	buffer       []byte
	disk         io.Reader
	onDisk       int64
}

func newCursor(disk *tempFile, runs []run) (*Cursor, error) {
	c := &Cursor{readers: make([]reader, max(len(runs), 1))}
	for i, run := range runs {
		c.readers[i] = reader{unread: run.data, onDisk: run.size}
		if run.size > 0 {
			section, err := disk.section(run.offset, run.size)
			if err != nil {
				return nil, err
			}
			c.readers[i].disk = section
		}
	}
	for i := range c.readers {
		if err := c.readers[i].advance(); err != nil {
			return nil, err
		}
	}
	c.losers = make([]int, len(c.readers))
	c.losers[0] = c.play(1)
	return c, nil
}

// play returns the winner below a node.
func (c *Cursor) play(node int) int {
	if node >= len(c.readers) {
		return node - len(c.readers)
	}
	winner := c.play(2 * node)
	loser := c.play(2*node + 1)
	if c.before(loser, winner) {
		winner, loser = loser, winner
	}
	c.losers[node] = loser
	return winner
}

// before lets the earlier run win a tie, which keeps the sort stable.
func (c *Cursor) before(i, j int) bool {
	a, b := &c.readers[i], &c.readers[j]
	if a.ended || b.ended {
		return !a.ended
	}
	return cmp.Or(bytes.Compare(a.key, b.key), i-j) < 0
}

// replay finds the new winner, once the old one has advanced. The processor cannot predict a comparison, so it is done
// without a branch unless the keys' first sixteen bytes are equal.
func (c *Cursor) replay(winner int) int {
	readers, losers := c.readers, c.losers
	for node := (winner + len(readers)) >> 1; node > 0; node >>= 1 {
		other := losers[node]
		a, b := &readers[other], &readers[winner]
		low, borrow := bits.Sub64(a.low, b.low, 0)
		high, loses := bits.Sub64(a.high, b.high, borrow)
		swap := (winner ^ other) & -int(loses)
		if high|low == 0 && c.before(other, winner) {
			swap = winner ^ other
		}
		winner, losers[node] = winner^swap, other^swap
	}
	return winner
}

// Next moves to the next record. When it reports that there is none, Err says whether that is a failure.
func (c *Cursor) Next() bool {
	winner := c.losers[0]
	if c.started && c.err == nil {
		c.err = c.readers[winner].advance()
		winner = c.replay(winner)
		c.losers[0] = winner
	}
	r := &c.readers[winner]
	c.Key, c.Payload, c.started = r.key, r.payload, true
	return !r.ended && c.err == nil
}

// Err returns what ended the cursor early, if anything did.
func (c *Cursor) Err() error { return c.err }

func (c *Cursor) each(visit func(key, payload []byte) error) error {
	for c.Next() {
		if err := visit(c.Key, c.Payload); err != nil {
			return err
		}
	}
	return c.err
}

func (r *reader) advance() error {
	key, payload, end := recordBounds(r.unread)
	for end > len(r.unread) {
		if r.onDisk == 0 {
			*r = reader{high: math.MaxUint64, low: math.MaxUint64, ended: true}
			return nil
		}
		kept := len(r.unread)
		more := int(min(r.onDisk, int64(max(end, readAhead))))
		r.buffer = slices.Grow(append(r.buffer[:0], r.unread...), more)[:kept+more]
		if _, err := io.ReadFull(r.disk, r.buffer[kept:]); err != nil {
			return spillError(err)
		}
		r.unread = r.buffer
		r.onDisk -= int64(more)
		key, payload, end = recordBounds(r.unread)
	}
	r.key, r.payload, r.unread = r.unread[key:payload], r.unread[payload:end], r.unread[end:]
	r.high, r.low = wordAt(r.key, 0), wordAt(r.key, 8)
	r.cached -= end
	if r.cached < 2*cacheLine {
		r.prefetch()
	}
	return nil
}

// prefetch is chunk.prefetch for the next records of a run. The processor does that by itself for only a few runs at once.
func (r *reader) prefetch() {
	r.cached = min(len(r.unread), 32*cacheLine)
	var sum byte
	for at := 0; at < r.cached; at += cacheLine {
		sum += r.unread[at]
	}
	runtime.KeepAlive(sum)
}
