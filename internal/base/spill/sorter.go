package spill

import (
	"errors"
	"runtime"
	"slices"
)

const (
	// A chunk's size is a sixteenth of the budget, within these bounds. A larger one would fall out of the cache.
	minChunk, maxChunk = 1 << 10, 16 << 20
	// The first chunks are small, so that a short input too is mostly sorted by the time it ends.
	firstChunks, firstChunk = 12, 3 << 20
	// unbudgetedChunk is the size that a chunk may have even when the budget is used up.
	unbudgetedChunk = 1 << 20
	// maxSorting is how many chunks may be sorted at once. More would only wait for the goroutine that adds.
	maxSorting = 3
	// minFanIn is how many runs are merged at once, however small the budget.
	minFanIn = 128
	// maxRecord keeps the offsets in a chunk within 32 bits.
	maxRecord = 1 << 30
)

var errHugeRecord = errors.New("a row is larger than 1 GiB, which is the limit for sorting; remove its largest fields first")

// Sorter orders records by the bytes of their keys, and keeps the order of those with equal keys. It gathers them in
// chunks, which become sorted runs on other cores while the next one fills. Runs that do not fit in the budget go to disk.
// It is not safe for concurrent use.
type Sorter struct {
	budget  *Budget
	filling *chunk
	sorting []*chunk // oldest first
	runs    []run
	held    int64 // by the runs in memory
	disk    *tempFile
}

// run is sorted records, in memory or in the sorter's file.
type run struct {
	data         []byte
	offset, size int64
}

// NewSorter returns an empty sorter, which must be closed.
func NewSorter(budget *Budget) *Sorter { return &Sorter{budget: budget, filling: new(chunk)} }

// Add copies a record in.
func (s *Sorter) Add(key, payload []byte) error {
	if len(key)+len(payload) > maxRecord {
		return errHugeRecord
	}
	c := s.filling
	c.add(key, payload)
	if c.cost() < c.limit {
		return nil
	}
	full := min(max(s.budget.size/16, minChunk), maxChunk)
	if len(s.runs) < firstChunks {
		full = min(full, firstChunk)
	}
	c.limit = max(c.limit, min(full, unbudgetedChunk))
	if c.cost() >= c.limit && c.limit < full && c.reserved < full && s.budget.Take(full-c.reserved) {
		c.reserve(full)
	}
	if c.cost() < c.limit {
		return nil
	}
	c.done = make(chan struct{})
	go func() {
		defer close(c.done)
		c.sort()
	}()
	s.sorting = append(s.sorting, c)
	s.filling = new(chunk)
	if len(s.sorting) <= min(max(runtime.GOMAXPROCS(0)-1, 1), maxSorting) {
		return nil
	}
	// Too many are being sorted, so wait for the oldest and reuse its memory.
	s.filling, s.sorting = s.sorting[0], s.sorting[1:]
	<-s.filling.done
	return s.store(s.filling)
}

// store makes a run of a sorted chunk, and empties it.
func (s *Sorter) store(c *chunk) (err error) {
	c.data, c.entries = c.data[:0], c.entries[:0]
	if size := int64(cap(c.sorted)); s.budget.takeSpare(size) {
		s.held += size
		s.runs = append(s.runs, run{data: c.sorted})
		c.sorted = nil
		return nil
	}
	if s.disk == nil {
		if s.disk, err = newTempFile(); err != nil {
			return err
		}
	}
	s.runs = append(s.runs, run{offset: s.disk.size, size: int64(len(c.sorted))})
	return s.disk.write(c.sorted)
}

// Cursor returns a cursor before the first record. Any number may be open, until the next Add.
func (s *Sorter) Cursor() (*Cursor, error) {
	if len(s.filling.entries) > 0 {
		s.filling.sort()
	}
	for _, c := range append(s.sorting, s.filling) {
		c.wait()
		if len(c.entries) > 0 {
			if err := s.store(c); err != nil {
				return nil, err
			}
		}
	}
	s.dropChunks()
	for len(s.runs) > s.fanIn() {
		if err := s.mergeRuns(); err != nil {
			return nil, err
		}
	}
	return newCursor(s.disk, s.runs)
}

// fanIn is how many runs are merged at once. Their buffers may take a sixteenth of the budget.
func (s *Sorter) fanIn() int { return max(minFanIn, int(s.budget.size/16/readAhead)) }

// mergeRuns replaces the runs with fewer and longer ones, in a new file.
func (s *Sorter) mergeRuns() error {
	disk, err := newTempFile()
	if err != nil {
		return err
	}
	var merged []run
	var record []byte
	for some := range slices.Chunk(s.runs, s.fanIn()) {
		start := disk.size
		cursor, err := newCursor(s.disk, some)
		if err == nil {
			err = cursor.each(func(key, payload []byte) error {
				record = appendRecord(record[:0], key, payload)
				return disk.write(record)
			})
		}
		if err != nil {
			disk.close()
			return err
		}
		merged = append(merged, run{offset: start, size: disk.size - start})
	}
	s.Close()
	s.disk, s.runs = disk, merged
	return nil
}

// Each calls visit with every record in order. The slices are valid only during the call.
func (s *Sorter) Each(visit func(key, payload []byte) error) error {
	cursor, err := s.Cursor()
	if err != nil {
		return err
	}
	return cursor.each(visit)
}

// Close frees the sorter's memory and disk, and leaves it empty.
func (s *Sorter) Close() {
	s.dropChunks()
	s.budget.Give(s.held)
	s.disk.close()
	s.runs, s.held, s.disk = nil, 0, nil
}

func (s *Sorter) dropChunks() {
	for _, c := range append(s.sorting, s.filling) {
		c.wait()
		s.budget.Give(c.reserved)
	}
	s.sorting, s.filling = nil, new(chunk)
}
