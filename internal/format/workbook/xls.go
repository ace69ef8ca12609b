package workbook

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/richardlehane/mscfb"

	"gooseneck/internal/base/batch"
)

// The records of an .xls file that hold values or say how to read them, by their names in Microsoft's [MS-XLS].
const (
	recordFormula    = 0x0006
	recordEOF        = 0x000a
	recordDate1904   = 0x0022
	recordFilePass   = 0x002f
	recordContinue   = 0x003c
	recordBoundSheet = 0x0085
	recordMulRk      = 0x00bd
	recordRString    = 0x00d6
	recordXF         = 0x00e0
	recordSST        = 0x00fc
	recordLabelSst   = 0x00fd
	recordNumber     = 0x0203
	recordLabel      = 0x0204
	recordBoolErr    = 0x0205
	recordString     = 0x0207
	recordRow        = 0x0208
	recordRK         = 0x027e
	recordFormat     = 0x041e
	recordBOF        = 0x0809
)

var errTooOld = errors.New("it is from Excel 95 or earlier, or is no workbook; save it as .xlsx or CSV")

// xls is a workbook of Excel 97 to 2003. It is not packed and has at most 65,536 rows a sheet, so it is read whole.
type xls struct {
	numbers
	shared []string
}

func openXLS(file io.ReaderAt, size int64) ([]Sheet, error) {
	// The library sets memory aside by the header's counts of sectors, unchecked.
	var header [76]byte
	_, _ = file.ReadAt(header[:], 0) // it reports a short one
	for _, at := range []int{40, 44, 64, 72} {
		if int64(binary.LittleEndian.Uint32(header[at:])) > size/512 {
			return nil, errDamaged
		}
	}
	container, err := mscfb.New(file)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	for _, stream := range container.File {
		switch {
		case stream.Name == "EncryptedPackage":
			return nil, errEncrypted
		case strings.EqualFold(stream.Name, "Workbook") && len(stream.Path) == 0:
			data, err := io.ReadAll(io.LimitReader(stream, size))
			if err != nil {
				return nil, fmt.Errorf("%w: %w", errDamaged, err)
			}
			return new(xls).sheets(data)
		}
	}
	return nil, errTooOld
}

// record is the data of one record and of those that continue it. Reading past its end gives zeros.
type record struct {
	kind  int
	data  []byte
	more  [][]byte
	short bool
}

// readRecords visits the records from a BOF to its EOF, apart from those of the charts between them.
func readRecords(data []byte, visit func(*record) error) error {
	split := func() (kind int, body []byte) {
		if len(data) < 4 || len(data) < 4+int(binary.LittleEndian.Uint16(data[2:])) {
			return -1, nil
		}
		end := 4 + int(binary.LittleEndian.Uint16(data[2:]))
		kind = int(binary.LittleEndian.Uint16(data))
		body = data[4:end]
		data = data[end:]
		return kind, body
	}
	kind, body := split()
	for depth := 0; kind >= 0; {
		r := &record{kind: kind, data: body}
		for kind, body = split(); kind == recordContinue; kind, body = split() {
			r.more = append(r.more, body)
		}
		switch {
		case r.kind == recordBOF:
			depth++
		case r.kind == recordEOF:
			depth--
			if depth == 0 {
				return nil
			}
		case depth == 1:
			if err := visit(r); err != nil {
				return err
			} else if r.short {
				return errDamaged
			}
		}
	}
	return errDamaged
}

func (r *record) advance() bool {
	if r.short = r.short || len(r.more) == 0; !r.short {
		r.data, r.more = r.more[0], r.more[1:]
	}
	return !r.short
}

// bits reads a number of so many bytes.
func (r *record) bits(size int) (n uint64) {
	for i := range size {
		for len(r.data) == 0 {
			if !r.advance() {
				return 0
			}
		}
		n |= uint64(r.data[0]) << (8 * i)
		r.data = r.data[1:]
	}
	return n
}

func (r *record) int(size int) int { return int(r.bits(size)) }

// text reads a string whose length takes so many bytes. Each continuation says anew how wide its characters are.
func (r *record) text(lengthSize int) string {
	const wide, extended, rich = 1, 4, 8
	length := r.int(lengthSize)
	flags := r.int(1)
	extra := 0
	if flags&rich != 0 {
		extra = 4 * r.int(2)
	}
	if flags&extended != 0 {
		extra += r.int(4)
	}
	units := make([]uint16, 0, length)
	for len(units) < length && !r.short {
		if len(r.data) == 0 {
			flags = r.int(1)
		}
		units = append(units, uint16(r.bits(1+flags&wide)))
	}
	for ; extra > 0 && !r.short; extra-- {
		r.bits(1)
	}
	return string(utf16.Decode(units))
}

func (x *xls) sheets(data []byte) (sheets []Sheet, err error) {
	if len(data) < 6 || binary.LittleEndian.Uint16(data[4:]) != 0x0600 {
		return nil, errTooOld
	}
	custom, starts := map[int]style{}, map[int]bool{}
	err = readRecords(data, func(r *record) error {
		switch r.kind {
		case recordFilePass:
			return errEncrypted
		case recordDate1904:
			x.from1904 = r.int(2) == 1
		case recordFormat:
			id := r.int(2)
			custom[id] = styleOf(r.text(2))
		case recordXF:
			x.addStyle(r.int(4)>>16, custom)
		case recordSST:
			for count := r.bits(8) >> 32; count > 0 && (len(r.data) > 0 || len(r.more) > 0) && !r.short; count-- {
				x.shared = append(x.shared, r.text(2))
			}
		case recordBoundSheet:
			start := r.int(4)
			state := r.int(1)
			kind := r.int(1)
			name := r.text(1)
			if start < 0 || start >= len(data) || starts[start] {
				return errDamaged
			}
			starts[start] = true
			if kind == 0 { // it has cells
				sheets = append(sheets, Sheet{Name: name, Hidden: state&3 != 0, read: func(yield func(Row) bool) error {
					return x.readRows(data[start:], yield)
				}})
			}
		}
		return nil
	})
	return sheets, err
}

type placedCell struct {
	batch.Cell
	row, column int
	isFormula   bool
}

func (x *xls) readRows(data []byte, yield func(Row) bool) error {
	var cells []placedCell
	hidden := map[int]bool{}
	err := readRecords(data, func(r *record) error {
		switch r.kind {
		case recordRow:
			row, _, _, flags := r.int(2), r.bits(8), r.bits(2), r.int(2)
			hidden[row] = flags&0x20 != 0
		case recordString: // the result of the formula before it
			if len(cells) > 0 {
				cells[len(cells)-1].Cell = batch.Text(r.text(2))
			}
		case recordMulRk:
			for row, column := r.int(2), r.int(2); len(r.data) > 2 && !r.short; column++ {
				cells = append(cells, placedCell{x.cellOf(recordRK, r), row, column, false})
			}
		case recordRK, recordNumber, recordLabelSst, recordLabel, recordRString, recordBoolErr, recordFormula:
			row, column := r.int(2), r.int(2)
			cells = append(cells, placedCell{x.cellOf(r.kind, r), row, column, r.kind == recordFormula})
		}
		return nil
	})
	slices.SortStableFunc(cells, func(a, b placedCell) int { return a.row - b.row })
	var row Row
	for len(cells) > 0 && err == nil {
		index := cells[0].row
		row = row.next(int64(index)+1, hidden[index])
		for ; len(cells) > 0 && cells[0].row == index && err == nil; cells = cells[1:] {
			err = row.set(cells[0].column, cells[0].Cell)
			if cells[0].isFormula {
				row.Formulas = append(row.Formulas, FormulaCell{Column: cells[0].column})
			}
		}
		if err == nil && !yield(row) {
			break
		}
	}
	return err
}

func (x *xls) cellOf(kind int, r *record) batch.Cell {
	style := r.int(2)
	switch kind {
	case recordLabel, recordRString:
		return batch.Text(r.text(2))
	case recordLabelSst:
		i := r.bits(4)
		if r.short = r.short || i >= uint64(len(x.shared)); r.short {
			return batch.Cell{}
		}
		return batch.Text(x.shared[i])
	case recordBoolErr:
		return booleanOrError(r.int(1), r.int(1) != 0)
	case recordRK: // 30 bits of an integer or a double, perhaps times 100
		rk := r.bits(4)
		v := math.Float64frombits(rk &^ 3 << 32)
		if rk&2 != 0 {
			v = float64(int32(rk) >> 2)
		}
		if rk&1 != 0 {
			v /= 100
		}
		return x.cell(v, style)
	}
	bits := r.bits(8)
	if kind == recordNumber || bits>>48 != 0xffff {
		return x.cell(math.Float64frombits(bits), style)
	}
	const isBoolean, isError = 1, 2
	if result := byte(bits); result == isBoolean || result == isError {
		return booleanOrError(int(byte(bits>>16)), result == isError)
	}
	return batch.Cell{} // text, which the next record holds unless it is empty
}

func booleanOrError(code int, isError bool) batch.Cell {
	if !isError {
		return booleanCell(code != 0)
	}
	return errorCell(cmp.Or(map[int]string{0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}[code], "#N/A"))
}
