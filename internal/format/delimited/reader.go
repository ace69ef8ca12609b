package delimited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unsafe"
)

// MaxRecord is the most bytes that a record, and so a field, may have.
const MaxRecord = 16 << 20

// ErrTooLong is the error for a record past MaxRecord.
var ErrTooLong = fmt.Errorf("the record is longer than %d MiB, which is the limit", MaxRecord>>20)

// A chunk is small enough to stay in a core's cache while it is split and converted. Wide records get larger ones,
// or each column would be too short to pay for its allocation.
const (
	minChunk       = 128 << 10
	maxChunk       = 512 << 10
	chunkPerColumn = 8 << 10
	maxChunkCells  = 1 << 17 // bounds the memory of short lines read into many columns
)

// Reader cuts text into records, or into chunks of them.
type Reader struct {
	Syntax // may change between records
	// ChunkSize overrides how many bytes are read at a time.
	ChunkSize int

	source  io.Reader
	name    string
	rest    string // read, but not yet handed out
	whole   int    // how much of rest is whole lines
	ended   bool
	line    int64
	scanner *scanner
}

// NewReader reads UTF-8 from source, which messages call name.
func NewReader(source io.Reader, name string, syntax Syntax) *Reader {
	return &Reader{Syntax: syntax, source: source, name: name, line: 1}
}

// Record is the text of one record as the file has it, without its line end.
type Record struct {
	Text string
	Line int64 // where it starts
}

// Line returns the line on which the next record starts.
func (r *Reader) Line() int64 { return r.line }

// Head returns the first lines of what is left to read, and leaves them to be read.
func (r *Reader) Head() (string, error) {
	var err error
	if len(r.rest) < minChunk/2 {
		err = r.fill(minChunk)
	}
	for err == nil && r.whole == 0 && !r.ended {
		err = r.grow(false)
	}
	return r.rest[:r.whole], err
}

// Next returns the next record, or io.EOF. A record with faulty quotes ends with its first line; it fails only if it
// is split, since it may be a title or a comment.
func (r *Reader) Next() (Record, error) {
	if r.scanner == nil || r.scanner.Syntax != r.Syntax {
		r.scanner = newScanner(r.Syntax, "")
	}
	s := r.scanner
	for {
		if r.ended && r.rest == "" {
			return Record{}, io.EOF
		}
		s.text, s.pos = r.rest[:r.whole], 0
		s.unescaped.Reset()
		err := s.next()
		if !r.ended && (r.whole == 0 || s.open) {
			if err := r.grow(s.open); err != nil {
				return Record{}, err
			}
			continue
		}
		if errors.Is(err, errNotCRLF) {
			return Record{}, locate(r.name, r.line, err)
		} else if err != nil {
			s = newScanner(Syntax{}, s.text)
			_ = s.next() // with no marks, nothing is faulty
		}
		record := Record{r.rest[:s.end], r.line}
		r.advance(s.pos, 1+s.breaks)
		return record, nil
	}
}

// Chunks gives all that is left, for splitting into so many columns.
func (r *Reader) Chunks(columns int) func(context.Context) iter.Seq2[Chunk, error] {
	size := cmp.Or(r.ChunkSize, min(max(columns*chunkPerColumn, minChunk), maxChunk))
	return func(ctx context.Context) iter.Seq2[Chunk, error] {
		return func(yield func(Chunk, error) bool) {
			for ctx.Err() == nil {
				chunk, err := r.chunk(size, maxRows(columns))
				if errors.Is(err, io.EOF) || !yield(chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

func maxRows(columns int) int { return max(1, maxChunkCells/max(1, columns)) }

func (r *Reader) chunk(size, mostLines int) (Chunk, error) {
	chunk := Chunk{File: r.name}
	if len(r.rest) <= size/2 {
		if err := r.fill(size); err != nil {
			return chunk, err
		}
	}
	for size = min(size, len(r.rest)); ; size /= 2 {
		text := r.rest[:r.lastBoundary(r.rest[:wholeLines(r.rest[:size])])]
		if text == "" { // the next record is long, faulty or the last
			record, err := r.Next()
			chunk.Add(record)
			return chunk, err
		}
		if lines := countLines(text); lines <= mostLines {
			chunk.runs, chunk.lines = []Record{{text, r.line}}, lines
			r.advance(len(text), lines)
			return chunk, nil
		}
	}
}

// lastBoundary returns where the last sound record ends in text, which is whole lines from the start of a record.
func (r *Reader) lastBoundary(text string) int {
	if r.Quote == "" || !strings.Contains(text, r.Quote) {
		return len(text)
	}
	s := newScanner(r.Syntax, text)
	for _, start := range []int{r.lastOutside(text), 0} {
		for s.pos = start; s.pos < len(text); {
			if s.next() != nil {
				break
			}
		}
		if s.pos > start {
			return s.pos
		}
	}
	return 0
}

// lastOutside finds a late place in text that is outside quotes, so that not all of text need be scanned. A lone
// quote after an ordinary character either closes a cell or is part of an unquoted one.
func (r *Reader) lastOutside(text string) int {
	if len(r.Quote) > 1 || r.Escape != "" {
		return 0
	}
	special := r.Separator + r.Quote + " \r\n"
	for end := len(text); ; {
		if end = strings.LastIndexByte(text[:end], r.Quote[0]); end <= 0 {
			return 0
		}
		if strings.IndexByte(special, text[end-1]) < 0 && text[end+1] != r.Quote[0] {
			return end + 1
		}
	}
}

func (r *Reader) advance(size, lines int) {
	r.rest = r.rest[size:]
	r.whole -= size
	r.line += int64(lines)
}

// grow reads more of a record that has not ended yet. Doubling keeps the work linear.
func (r *Reader) grow(betweenQuotes bool) error {
	switch {
	case len(r.rest) < MaxRecord:
		return r.fill(min(max(2*len(r.rest), cmp.Or(r.ChunkSize, minChunk)), MaxRecord))
	case betweenQuotes:
		return locate(r.name, r.line,
			fmt.Errorf("a quote opens here and is not closed within %d MiB, the limit for a record", MaxRecord>>20))
	}
	return locate(r.name, r.line, ErrTooLong)
}

// fill reads until size bytes are in hand, or the input ends.
func (r *Reader) fill(size int) error {
	if r.ended || len(r.rest) >= size {
		return nil
	}
	buffer := make([]byte, size)
	n := copy(buffer, r.rest)
	for n < size && !r.ended { // io.ReadFull would make a truncated archive look like a short file
		got, err := r.source.Read(buffer[n:])
		n, r.ended = n+got, errors.Is(err, io.EOF)
		if err != nil && !r.ended {
			return fmt.Errorf("cannot read %s: %w", r.name, err)
		}
	}
	r.rest = unsafe.String(&buffer[0], n) // nothing writes to buffer again
	r.whole = n
	if !r.ended {
		r.whole = wholeLines(r.rest)
	}
	return nil
}

// wholeLines returns the length of text up to its last line end. A CR at the very end may be half of one.
func wholeLines(text string) int {
	end := len(strings.TrimSuffix(text, "\r"))
	for end > 0 && !isBreak(text[end-1]) {
		end--
	}
	return end
}

func countLines(text string) int {
	lines := strings.Count(text, "\n")
	for {
		cr := strings.IndexByte(text, '\r')
		if cr < 0 {
			return lines
		}
		if text = text[cr+1:]; text == "" || text[0] != '\n' {
			lines++
		}
	}
}

func locate(file string, line int64, err error) error {
	return fmt.Errorf("%s, line %d: %w", file, line, err)
}
