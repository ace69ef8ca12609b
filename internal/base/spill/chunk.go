package spill

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"
)

const (
	// maxRadixDepth is how far into keys the radix sort goes, before it leaves the rest to comparison.
	maxRadixDepth = 256
	prefetchAhead = 128
)

// chunk is the records that will make one run.
type chunk struct {
	data           []byte
	entries, spare []entry
	sorted         []byte        // data, in order
	shared         []byte        // the prefix that all the keys share
	limit          int64         // the cost at which it is full
	reserved       int64         // what it has taken from the budget
	done           chan struct{} // closed when another goroutine has sorted it
}

// entry locates a record, and holds eight bytes of its key so that sorting rarely has to look further.
type entry struct {
	word       uint64
	start, end uint32
}

// cost is the memory that sorting takes: each record and its entry, twice.
func (c *chunk) cost() int64 { return 2 * int64(len(c.data)+16*len(c.entries)) }

// reserve makes room for records like those so far, up to a cost of size.
func (c *chunk) reserve(size int64) {
	more := float64(size)/float64(c.cost()) - 1
	c.data = slices.Grow(c.data, max(0, int(more*float64(len(c.data)))))
	c.entries = slices.Grow(c.entries, max(0, int(more*float64(len(c.entries)))))
	c.limit, c.reserved = size-size/16, size // the margin keeps the last record from growing the slices
}

func (c *chunk) wait() {
	if c.done != nil {
		<-c.done
	}
}

func (c *chunk) add(key, payload []byte) {
	if len(c.entries) == 0 {
		c.shared = append(c.shared[:0], key[:min(len(key), maxRadixDepth)]...)
	}
	for !bytes.HasPrefix(key, c.shared) {
		c.shared = c.shared[:min(len(key), len(c.shared)-1)]
	}
	start := len(c.data)
	c.data = appendRecord(c.data, key, payload)
	c.entries = append(c.entries, entry{start: uint32(start), end: uint32(len(c.data))})
}

func appendRecord(dst, key, payload []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(payload)))
	return append(append(dst, key...), payload...)
}

// recordBounds returns where the key of the record at the start of data begins, and where it and the payload end.
// The end is past that of data if the record is incomplete.
func recordBounds(data []byte) (key, payload, end int) {
	if len(data) >= 2 && data[0]|data[1] < 0x80 {
		return 2, 2 + int(data[0]), 2 + int(data[0]) + int(data[1])
	}
	keySize, a := binary.Uvarint(data)
	payloadSize, b := binary.Uvarint(data[a:])
	if a == 0 || b == 0 {
		return 0, 0, len(data) + 1
	}
	return a + b, a + b + int(keySize), a + b + int(keySize+payloadSize)
}

func (c *chunk) key(e entry) []byte {
	record := c.data[e.start:]
	key, payload, _ := recordBounds(record)
	return record[key:payload]
}

func (c *chunk) compare(a, b entry) int { return bytes.Compare(c.key(a), c.key(b)) }

func (c *chunk) sort() {
	c.sorted = slices.Grow(c.sorted[:0], len(c.data))
	if slices.IsSortedFunc(c.entries, c.compare) {
		c.sorted = append(c.sorted, c.data...)
		return
	}
	c.spare = slices.Grow(c.spare[:0], len(c.entries))[:len(c.entries)]
	for i, e := range c.entries {
		c.entries[i].word = wordAt(c.key(e), len(c.shared))
	}
	c.order(c.entries, len(c.shared))
	for some := range slices.Chunk(c.entries, prefetchAhead) {
		c.prefetch(some)
		for _, e := range some {
			c.sorted = append(c.sorted, c.data[e.start:e.end]...)
		}
	}
}

// prefetch brings records into the CPU cache. In a loop that does nothing else, the processor overlaps the cache misses.
func (c *chunk) prefetch(entries []entry) {
	data, sum := c.data, byte(0)
	for _, e := range entries {
		sum += data[e.start] + data[e.start+(e.end-e.start)/2] + data[e.end-1]
	}
	runtime.KeepAlive(sum)
}

// order sorts entries whose keys agree up to depth, and whose words hold the eight bytes from there.
func (c *chunk) order(entries []entry, depth int) {
	if depth > maxRadixDepth {
		slices.SortStableFunc(entries, c.compare)
		return
	}
	sortByWord(entries, c.spare)
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].word == entries[0].word {
			n++
		}
		ties := entries[:n]
		entries = entries[n:]
		if n == 1 {
			continue
		}
		c.prefetch(ties)
		longer := false
		for i, e := range ties {
			key := c.key(e)
			ties[i].word = wordAt(key, depth+8)
			longer = longer || len(key) > depth+8
		}
		if longer {
			c.order(ties, depth+8)
			continue
		}
		for i, e := range ties { // they differ at most in trailing zeros
			ties[i].word = uint64(len(c.key(e)))
		}
		sortByWord(ties, c.spare)
	}
}

// sortByWord is a stable radix sort that starts at the highest bit in which the words differ.
func sortByWord(entries, spare []entry) {
	const few = 32
	if len(entries) <= few {
		for i, e := range entries {
			for ; i > 0 && entries[i-1].word > e.word; i-- {
				entries[i] = entries[i-1]
			}
			entries[i] = e
		}
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.word ^ entries[0].word
	}
	if differing == 0 {
		return
	}
	// A digit is two groups of four bits, which skips the bits that all letters or numerals have in common.
	first := uint(max(bits.Len64(differing)-4, 0)) & 63
	second := uint(max(bits.Len64(differing&(1<<first-1))-4, 0)) & 63
	digitOf := func(e entry) byte { return byte(e.word>>first)<<4 | byte(e.word>>second)&15 }
	var next [256]uint32
	for _, e := range entries {
		next[digitOf(e)]++
	}
	var total uint32
	for digit, count := range &next {
		next[digit], total = total, total+count
	}
	for _, e := range entries {
		digit := digitOf(e)
		spare[next[digit]] = e
		next[digit]++
	}
	copy(entries, spare)
	var start uint32
	for _, end := range &next {
		if end-start > 1 {
			sortByWord(entries[start:end], spare)
		}
		start = end
	}
}

func wordAt(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key[len(key)-8:]) << uint(8*(depth+8-len(key)))
	}
	var word uint64
	for i := depth; i < len(key); i++ {
		word |= uint64(key[i]) << uint(56-8*(i-depth))
	}
	return word
}
