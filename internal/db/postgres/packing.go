package postgres

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// packing writes batches in COPY's binary format.
type packing struct {
	session *session
	table   *db.Table
	targets []db.Column
	columns []func(batch.Column) valuePacker
}

// valuePacker is a packer for one row of a column.
type valuePacker func(dst []byte, row int) []byte

func (s *session) NewPacking(t *db.Table, columns []db.Column, fields value.Fields, converters []db.ValueConverter) db.Packing {
	packers := packersOf(columns)
	if packers == nil || !takesCopy(t) {
		return nil
	}
	p := &packing{session: s, table: t, targets: columns}
	for i, pack := range packers {
		bind := directPacker(fields[i], columns[i])
		if bind == nil {
			bind = func(values batch.Column) valuePacker {
				cells := converters[i](values).Values
				scratch := []byte(nil)
				return func(dst []byte, row int) []byte {
					scratch = append(scratch[:0], cells[row]...)
					return pack(dst, scratch)
				}
			}
		}
		p.columns = append(p.columns, bind)
	}
	return p
}

// directPacker packs the commonest values without first writing them as text. It gives nil for the others.
func directPacker(f value.Field, column db.Column) func(batch.Column) valuePacker {
	switch size := map[string]int{"smallint": 2, "integer": 4, "bigint": 8}[column.Type]; {
	case f.Type == value.Integer && size > 0:
		return func(values batch.Column) valuePacker {
			numbers := values.(*batch.Integers).Values
			return func(dst []byte, row int) []byte { return appendInteger(dst, numbers[row], size) }
		}
	case f.Type == value.String && f.Trim.IsNone() && f.StoredAs != value.StoredAsAny && column.Kind == db.KindText:
		return func(values batch.Column) valuePacker {
			texts := values.(*batch.Strings).Values
			return func(dst []byte, row int) []byte { return append(dst, texts[row]...) }
		}
	case f.Type.IsTime() && (column.Kind == db.KindTimestamp || column.Kind == db.KindInstant):
		zone, _ := f.Zone() // making the converter has checked it
		if column.Kind == db.KindInstant {
			zone = time.UTC
		}
		return func(values batch.Column) valuePacker {
			instants := values.(*batch.Instants).Values
			return func(dst []byte, row int) []byte {
				at := instants[row].In(zone).Round(time.Microsecond)
				_, offset := at.Zone()
				if at.Unix() < math.MinInt32 || at.Unix() > 100*math.MaxInt32 || instants[row].Skipped() != 0 {
					return nil
				}
				return binary.BigEndian.AppendUint64(dst, uint64(at.UnixMicro()+int64(offset-epochSeconds)*1e6))
			}
		}
	}
	return nil
}

func (p *packing) Pack(b *batch.Batch) [][]byte {
	packers := make([]valuePacker, len(p.columns))
	nulls := make([][]bool, len(p.columns))
	for i, bind := range p.columns {
		packers[i] = bind(b.Columns[i])
		nulls[i] = b.Columns[i].NullMarks()
	}
	return packRows(b.Len, packers, func(column, row int) bool { return nulls[column] != nil && nulls[column][row] })
}

// packCells is Pack for rows of cells. It also gives nil if a column has no packer.
func packCells(columns []db.Column, rows []db.Row) [][]byte {
	var packers []valuePacker
	for i, pack := range packersOf(columns) {
		packers = append(packers, func(dst []byte, row int) []byte { return pack(dst, rows[row][i]) })
	}
	if packers == nil {
		return nil
	}
	return packRows(len(rows), packers, func(column, row int) bool { return rows[row][column] == nil })
}

func packRows(n int, packers []valuePacker, isNull func(column, row int) bool) [][]byte {
	const page = 64 << 10
	rows := make([][]byte, n)
	free := []byte(nil)
	for row := range rows {
		if row > 0 && cap(free) < 2*len(rows[row-1]) {
			free = make([]byte, 0, page)
		}
		if rows[row] = packRow(free, row, packers, isNull); rows[row] == nil {
			return nil
		}
		free = rows[row][len(rows[row]):]
	}
	return rows
}

func (p *packing) Load(ctx context.Context, rows [][]byte) error {
	return p.session.copyPacked(ctx, binaryCopy(p.table, p.targets), rows)
}

func (s *session) copyPacked(ctx context.Context, sql string, rows [][]byte) error {
	_, err := s.conn.CopyFrom(ctx, packedData(rows), sql)
	s.copyFailed = s.copyFailed || err != nil
	return s.wrapError(ctx, err)
}

func packedData(rows [][]byte) io.Reader {
	return io.MultiReader(&packedStream{[]byte(binaryHeader), rows}, strings.NewReader(binaryTrailer))
}

type packedStream struct {
	pending []byte
	rows    [][]byte
}

func (s *packedStream) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		if len(s.pending) == 0 {
			if len(s.rows) == 0 {
				return n, io.EOF
			}
			s.pending, s.rows = s.rows[0], s.rows[1:]
		}
		copied := copy(p[n:], s.pending)
		n, s.pending = n+copied, s.pending[copied:]
	}
	return n, nil
}
