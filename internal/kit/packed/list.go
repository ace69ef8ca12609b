// Package packed turns rows into strings of bytes: keys whose order is that of their values, and records that hold
// whole rows. The steps that sort, group and join are built on those, with one hash table and one sorter for all types.
package packed

import (
	"bytes"
	"slices"
	"sync"
)

// List holds strings of bytes, one for each row, in one allocation. The zero value is empty.
type List struct {
	data []byte
	ends []int
}

// Len returns the number of strings.
func (l *List) Len() int { return len(l.ends) }

// Size returns the bytes of memory in use.
func (l *List) Size() int64 { return int64(len(l.data) + 8*len(l.ends)) }

// At returns one string, which must not be changed.
func (l *List) At(i int) []byte {
	if i == 0 {
		return l.data[:l.ends[0]]
	}
	return l.data[l.ends[i-1]:l.ends[i]]
}

// Add appends a copy of item.
func (l *List) Add(item []byte) {
	l.data = append(l.data, item...)
	l.ends = append(l.ends, len(l.data))
}

// Reset empties the list, and keeps its memory.
func (l *List) Reset() { l.data, l.ends = l.data[:0], l.ends[:0] }

var spareLists = sync.Pool{New: func() any { return new(List) }}

// NewList returns an empty list, with the memory of a recycled one if there is any. That is likely to be in the cache.
func NewList() *List { return spareLists.Get().(*List) }

// Recycle gives up a list that nothing refers to any more.
func (l *List) Recycle() {
	l.Reset()
	spareLists.Put(l)
}

// emptyLike returns an empty list with room for a little more than l holds.
func (l *List) emptyLike() *List {
	return &List{data: make([]byte, 0, len(l.data)+len(l.data)/16), ends: make([]int, 0, len(l.ends))}
}

// MaxBatchBytes ends a batch of very wide rows early.
const MaxBatchBytes = 4 << 20

// Fills reports whether the list makes a full batch of at most so many rows.
func (l *List) Fills(rows int) bool { return len(l.ends) >= rows || len(l.data) >= MaxBatchBytes }

// pageItems is the length of the pages of whatever may grow to fill the budget. One slice would have to be copied as it
// grew, and to allocate so much at once would take the process past its bound before the collector could act.
const pageItems = 1 << 14

// Store is a list that may grow very long. The zero value is empty.
type Store struct {
	pages []*List
	len   int
	size  int64
}

// Len returns the number of strings.
func (s *Store) Len() int { return s.len }

// Size returns the bytes of memory in use.
func (s *Store) Size() int64 { return s.size }

// At returns one string, which must not be changed.
func (s *Store) At(i int) []byte { return s.pages[uint(i)/pageItems].At(int(uint(i) % pageItems)) }

// Add appends a copy of item.
func (s *Store) Add(item []byte) {
	if s.len == 0 {
		s.pages = []*List{{}}
	} else if s.len%pageItems == 0 {
		s.pages = append(s.pages, s.pages[len(s.pages)-1].emptyLike())
	}
	s.pages[len(s.pages)-1].Add(item)
	s.len++
	s.size = s.size + int64(len(item)) + 8
}

// part appends the bytes of one value of a row.
type part func(dst []byte, row int) []byte

func build(rows int, parts []part) *List {
	l := NewList()
	data := l.data
	ends := slices.Grow(l.ends, rows)[:rows]
	for row := range ends {
		for _, appendPart := range parts {
			data = appendPart(data, row)
		}
		ends[row] = len(data)
	}
	l.data, l.ends = data, ends
	return l
}

// Runs finds where the key changes in a stream of rows. The zero value is at the start of one.
type Runs struct {
	last    []byte
	started bool
}

// Starts reports whether the next key differs from the one before it.
func (r *Runs) Starts(key []byte) bool {
	if r.started && bytes.Equal(key, r.last) {
		return false
	}
	r.last = append(r.last[:0], key...)
	r.started = true
	return true
}

// Numbering gives each run of equal keys the next number, from 1.
type Numbering struct {
	runs Runs
	last int64
}

// Of returns the number of each key's run.
func (n *Numbering) Of(keys *List) []int64 {
	numbers := make([]int64, keys.Len())
	for row := range numbers {
		if n.runs.Starts(keys.At(row)) {
			n.last++
		}
		numbers[row] = n.last
	}
	return numbers
}
