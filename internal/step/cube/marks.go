package cube

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// In a field with no kind of time, each value knows whether it was read with an offset, and whether the clocks skipped it.
// Kettle's layout has no place for those marks. They go in the extra field of a gzip header, which other readers pass over:
// a batch that has any starts a new gzip member, whose header lists them.

// marksID names our part of a gzip header's extra field.
const marksID = "Gk"

// maxRuns is how many runs fit in the 64 KiB of one header.
const maxRuns = 2000

// markRun is adjacent values of one field that have the same marks. Rows are counted from the start of the file.
type markRun struct{ field, from, rows, marks uint64 }

// markRuns lists the marked values of a batch that starts at a row.
func markRuns(refs []batch.Ref, columns []batch.Column, first int) (runs []markRun) {
	for i, column := range columns {
		times, ok := column.(*batch.Instants)
		if !ok || refs[i].Field.Holds != "" {
			continue
		}
		for row, at := range times.Values {
			next := markRun{field: uint64(i), from: uint64(first + row), rows: 1, marks: at.Rest() >> 32}
			if next.marks == 0 {
				continue
			}
			if last := len(runs) - 1; last >= 0 && runs[last].goesOnWith(next) {
				runs[last].rows++
			} else {
				runs = append(runs, next)
			}
		}
	}
	return runs
}

func (r markRun) goesOnWith(next markRun) bool {
	return r.field == next.field && r.marks == next.marks && r.from+r.rows == next.from
}

// packer writes a cube's gzip stream.
type packer struct {
	*gzip.Writer
	buffer *bufio.Writer // since gzip writes a few hundred bytes at a time
}

func newPacker(to io.Writer) *packer {
	buffer := bufio.NewWriterSize(to, 64<<10)
	writer, _ := gzip.NewWriterLevel(buffer, gzip.BestSpeed) // the level is a valid one
	return &packer{writer, buffer}
}

// announce writes the marks of the rows that come next.
func (p *packer) announce(runs []markRun) error {
	for part := range slices.Chunk(runs, maxRuns) {
		if err := p.Writer.Close(); err != nil {
			return err
		}
		var data []byte
		for _, run := range part {
			for _, n := range []uint64{run.field, run.from, run.rows, run.marks} {
				data = binary.AppendUvarint(data, n)
			}
		}
		p.Reset(p.buffer)
		p.Extra = append(binary.LittleEndian.AppendUint16([]byte(marksID), uint16(len(data))), data...)
	}
	return nil
}

func (p *packer) Close() error {
	if err := p.Writer.Close(); err != nil {
		return err
	}
	return p.buffer.Flush()
}

// unpacker reads a cube's gzip stream, and collects the marks in its headers.
type unpacker struct {
	source *bufio.Reader
	member gzip.Reader
	open   bool
	runs   []markRun // those that reach beyond the rows that have been marked
	rows   uint64    // how many those are
}

func newUnpacker(source io.Reader) *unpacker {
	return &unpacker{source: bufio.NewReaderSize(source, 64<<10)}
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 {
		if !u.open {
			if err := u.member.Reset(u.source); err != nil {
				return 0, err
			}
			u.member.Multistream(false)
			if err := u.collect(u.member.Extra); err != nil {
				return 0, err
			}
		}
		n, err = u.member.Read(p)
		u.open = !errors.Is(err, io.EOF)
		if err != nil && u.open {
			return n, err
		}
	}
	return n, nil
}

func (u *unpacker) collect(extra []byte) error {
	const idAndLength = 4
	if len(extra) < idAndLength || !bytes.HasPrefix(extra, []byte(marksID)) {
		return nil
	}
	for data := extra[idAndLength:]; len(data) > 0; {
		var run markRun
		for _, n := range []*uint64{&run.field, &run.from, &run.rows, &run.marks} {
			var size int
			if *n, size = binary.Uvarint(data); size <= 0 {
				return errDamaged
			}
			data = data[size:]
		}
		u.runs = append(u.runs, run)
	}
	return nil
}

// mark gives the next rows of the file their marks.
func (u *unpacker) mark(rows *batch.Batch) {
	first, end := u.rows, u.rows+uint64(rows.Len)
	for _, run := range u.runs {
		if run.field >= uint64(len(rows.Columns)) {
			continue
		}
		times, ok := rows.Columns[run.field].(*batch.Instants)
		for row := max(run.from, first); ok && row < min(run.from+run.rows, end); row++ {
			at := &times.Values[row-first]
			*at = value.InstantOfParts(at.Sec, run.marks<<32|uint64(at.Nano))
		}
	}
	u.rows = end
	u.runs = slices.DeleteFunc(u.runs, func(run markRun) bool { return run.from+run.rows <= end })
}
