package packed

import (
	"bytes"
	"hash/maphash"
	"math"
	"runtime"
	"slices"
)

// Table numbers distinct keys from 0, in the order in which they are added. It holds no pointer for a key, so the
// collector has nothing to scan. Any number of goroutines may call Find and FindAll while
// none adds.
type Table struct {
	seed  maphash.Seed
	slots slots // a power of two, at most half of them in use
	keys  Store
}

type slot struct{ hash, numberFromOne uint32 }

type slots struct {
	pages [][]slot
	len   uint32
}

func newSlots(n uint32) slots {
	s := slots{len: n}
	for range max(n/pageItems, 1) {
		s.pages = append(s.pages, make([]slot, min(n, pageItems)))
	}
	return s
}

// at returns a slot. Places past the last one start again at the first.
func (s *slots) at(i uint32) *slot {
	i &= s.len - 1
	return &s.pages[i/pageItems][i%pageItems]
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{seed: maphash.MakeSeed(), slots: newSlots(256)} }

// Len returns the number of keys.
func (t *Table) Len() int { return t.keys.Len() }

// Key returns the key with a number.
func (t *Table) Key(number int) []byte { return t.keys.At(number) }

// Size returns the bytes of memory in use. A table that is running out of numbers reports a size above any budget.
func (t *Table) Size() int64 {
	if t.Len() > math.MaxInt32/4 {
		return math.MaxInt64 / 2
	}
	return t.keys.Size() + 8*int64(t.slots.len)
}

// Find returns a key's number, or -1.
func (t *Table) Find(key []byte) int { return int(t.probe(key, t.hash(key)).numberFromOne) - 1 }

// FindAll is Find for each of the keys. It uses the memory of numbers again.
func (t *Table) FindAll(keys *List, numbers []int) []int {
	numbers = t.hashAll(keys, numbers)
	for row, hash := range numbers {
		numbers[row] = int(t.probe(keys.At(row), uint32(hash)).numberFromOne) - 1
	}
	return numbers
}

// Add returns a key's number, and whether the key is new.
func (t *Table) Add(key []byte) (number int, isNew bool) {
	next := t.Len()
	number = t.AddAll(&List{key, []int{len(key)}}, nil)[0]
	return number, number == next
}

// AddAll returns the number of each key, and adds those that are new. It uses the memory of numbers again.
func (t *Table) AddAll(keys *List, numbers []int) []int {
	numbers = t.hashAll(keys, numbers)
	for row, hash := range numbers {
		key := keys.At(row)
		s := t.probe(key, uint32(hash))
		if s.numberFromOne == 0 {
			t.keys.Add(key)
			*s = slot{uint32(hash), uint32(t.Len())}
		}
		numbers[row] = int(s.numberFromOne) - 1
		if t.isCrowded() {
			t.grow()
		}
	}
	return numbers
}

// isCrowded keeps a small table sparser, since there a collision costs more than the memory does.
func (t *Table) isCrowded() bool {
	if t.slots.len < pageItems {
		return 16*uint32(t.Len()) > t.slots.len
	}
	return 2*uint32(t.Len()) > t.slots.len
}

func (t *Table) hash(key []byte) uint32 { return uint32(maphash.Bytes(t.seed, key)) }

// hashAll also brings the slots of a large table into the cache. A loop that does nothing else has the processor
// wait for many at once.
func (t *Table) hashAll(keys *List, hashes []int) []int {
	hashes = slices.Grow(hashes[:0], keys.Len())[:keys.Len()]
	for row := range hashes {
		hashes[row] = int(t.hash(keys.At(row)))
	}
	if t.slots.len > pageItems {
		var sum byte
		for _, hash := range hashes {
			sum += byte(t.slots.at(uint32(hash)).hash)
		}
		runtime.KeepAlive(sum)
	}
	return hashes
}

// probe returns the slot that holds a key, or the free one where it belongs.
func (t *Table) probe(key []byte, hash uint32) *slot {
	for i := hash; ; i++ {
		s := t.slots.at(i)
		if s.numberFromOne == 0 || s.hash == hash && bytes.Equal(key, t.keys.At(int(s.numberFromOne)-1)) {
			return s
		}
	}
}

func (t *Table) grow() {
	larger := newSlots(2 * t.slots.len)
	for old := range t.slots.len {
		if s := *t.slots.at(old); s.numberFromOne != 0 {
			i := s.hash
			for larger.at(i).numberFromOne != 0 {
				i++
			}
			*larger.at(i) = s
		}
	}
	t.slots = larger
}
