// Package spill holds more data than fits in memory: a spool and a queue that keep order, and a sorter.
package spill

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// DefaultMemory is the size of a budget when the user states none.
const DefaultMemory = 512 << 20

// Budget is the memory that all the spools, sorters and hash tables of a run share.
type Budget struct {
	size int64
	used atomic.Int64
}

// NewBudget returns a budget of size bytes.
func NewBudget(size int64) *Budget { return &Budget{size: size} }

// Size returns the whole budget in bytes.
func (b *Budget) Size() int64 { return b.size }

// Take reserves n bytes if they are free.
func (b *Budget) Take(n int64) bool { return b.takeBelow(n, b.size) }

// takeSpare is Take for data that could go to disk instead. It leaves a quarter of the budget for working memory.
func (b *Budget) takeSpare(n int64) bool { return b.takeBelow(n, b.size-b.size/4) }

func (b *Budget) takeBelow(n, limit int64) bool {
	if b.used.Add(n) > limit {
		b.used.Add(-n)
		return false
	}
	return true
}

// Give returns n reserved bytes.
func (b *Budget) Give(n int64) { b.used.Add(-n) }

// Claim is the part of a budget that one growing structure has reserved.
type Claim struct {
	budget *Budget
	size   int64
}

// NewClaim returns an empty claim, which must be released.
func NewClaim(budget *Budget) *Claim { return &Claim{budget: budget} }

// Cover grows the claim to size bytes, and reports whether that was possible. A claim gets at most half of the budget,
// which leaves room for the sorters that its owner then spills to.
func (c *Claim) Cover(size int64) bool {
	if size > c.size {
		if size > c.budget.size/2 || !c.budget.takeSpare(size-c.size) {
			return false
		}
		c.size = size
	}
	return true
}

// Release gives everything back.
func (c *Claim) Release() {
	c.budget.Give(c.size)
	c.size = 0
}

// tempFile is a temporary file. Where the system allows, it has no name, so not even kill -9 leaves rows behind.
type tempFile struct {
	file   *os.File
	writer *bufio.Writer
	size   int64
	named  bool
}

func newTempFile() (*tempFile, error) {
	file, err := os.CreateTemp("", "gooseneck-spill-")
	if err != nil {
		return nil, spillError(err)
	}
	return &tempFile{file: file, writer: bufio.NewWriterSize(file, 256<<10), named: os.Remove(file.Name()) != nil}, nil
}

// write buffers data. An error shows at the latest when the data is read.
func (s *tempFile) write(data []byte) error {
	s.size += int64(len(data))
	_, err := s.writer.Write(data)
	return spillError(err)
}

func (s *tempFile) section(offset, size int64) (*io.SectionReader, error) {
	return io.NewSectionReader(s.file, offset, size), spillError(s.writer.Flush())
}

func (s *tempFile) close() {
	if s == nil {
		return
	}
	_ = s.file.Close() // its content is no longer wanted
	if s.named {
		_ = os.Remove(s.file.Name())
	}
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spilling rows to disk: %w; point TMPDIR at a folder with room, or raise --memory", err)
}
