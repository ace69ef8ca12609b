package db

import (
	"bytes"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
)

// Row holds cells: values in a dialect's own lossless text, where nil is NULL. A row handed to a callback is valid
// only during the call.
type Row [][]byte

// Key holds one cell for each value of a Match's terms.
type Key []string

// Strings copies the cells. NULL is "".
func (r Row) Strings() []string {
	texts := make([]string, len(r))
	for i, cell := range r {
		texts[i] = string(cell)
	}
	return texts
}

// Key copies the cells at the given places. It gives nil if one is NULL, since such a key matches nothing.
func (r Row) Key(places []int) Key {
	key := make(Key, len(places))
	for i, place := range places {
		if r[place] == nil {
			return nil
		}
		key[i] = string(r[place])
	}
	return key
}

// Row copies the cells.
func (k Key) Row() Row {
	row := make(Row, len(k))
	for i, cell := range k {
		row[i] = append([]byte{}, cell...)
	}
	return row
}

// ID returns a text that only equal keys share.
func (k Key) ID() string {
	if len(k) == 1 {
		return k[0]
	}
	var id []byte
	for _, cell := range k {
		id = append(appendEscaped(id, cell), '\t')
	}
	return string(id)
}

// Pick returns the cells at the given places, which must be in order. It may share them with the row.
func (r Row) Pick(places []int) Row {
	if n := len(places); n > 0 && places[n-1]-places[0] == n-1 {
		return r[places[0] : places[n-1]+1]
	}
	picked := make(Row, len(places))
	for i, place := range places {
		picked[i] = r[place]
	}
	return picked
}

// Equal reports whether two rows have the same cells, NULL and empty being different.
func (r Row) Equal(other Row) bool {
	return slices.EqualFunc(r, other, func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) })
}

// Rows turns columns of cells into n rows, with a few allocations.
func Rows(n int, columns []*batch.Strings) []Row {
	size, width := 0, len(columns)
	for _, column := range columns {
		for _, cell := range column.Values {
			size += len(cell)
		}
	}
	rows := make([]Row, n)
	cells := make([][]byte, n*width)
	data := make([]byte, 0, size)
	for i := range rows {
		rows[i], cells = cells[:width:width], cells[width:]
		for j, column := range columns {
			start := len(data)
			if !column.IsNull(i) {
				data = append(data, column.Values[i]...)
				rows[i][j] = data[start:len(data):len(data)]
			}
		}
	}
	return rows
}

// Clone copies a row that is valid only during a call.
func (r Row) Clone() Row { return new(RowStore).Clone(r) }

// RowStore copies many rows with few allocations.
type RowStore struct {
	cells [][]byte
	data  []byte
	rows  int
}

// Clone is Row.Clone.
func (s *RowStore) Clone(r Row) Row {
	size := 0
	for _, cell := range r {
		size += len(cell)
	}
	s.rows++
	if s.cells == nil || cap(s.cells) < len(r) {
		s.cells = make([][]byte, len(r)*min(s.rows, 256))
	}
	if s.data == nil || cap(s.data) < size {
		s.data = make([]byte, 0, max(size, min(size*s.rows, 32<<10)))
	}
	row := s.cells[:len(r):len(r)]
	s.cells = s.cells[len(r):]
	for i, cell := range r {
		if cell != nil {
			s.data = append(s.data, cell...)
			row[i] = s.data[:len(cell):len(cell)]
			s.data = s.data[len(cell):]
		}
	}
	return row
}

// AppendLine appends a row in the text format of PostgreSQL's COPY: tabs between cells, \N for NULL, a backslash
// before what would be mistaken, and a line feed.
func AppendLine(dst []byte, row Row) []byte {
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, '\t')
		}
		if cell == nil {
			dst = append(dst, `\N`...)
		}
		dst = appendEscaped(dst, cell)
	}
	return append(dst, '\n')
}

const special, escapes = "\\\t\n\r", `\tnr`

func appendEscaped[T string | []byte](dst []byte, cell T) []byte {
	start := 0
	for i := range len(cell) {
		if c := cell[i]; c <= '\r' || c == '\\' {
			if at := strings.IndexByte(special, c); at >= 0 {
				dst = append(append(dst, cell[start:i]...), '\\', escapes[at])
				start = i + 1
			}
		}
	}
	return append(dst, cell[start:]...)
}

// ParseLines reads what AppendLine wrote. The rows refer to data.
func ParseLines(data []byte) []Row {
	lines := bytes.Count(data, []byte{'\n'})
	rows := make([]Row, 0, lines)
	cells := make([][]byte, 0, lines+bytes.Count(data, []byte{'\t'}))
	for line := range bytes.Lines(data) {
		first := len(cells)
		for cell := range bytes.SplitSeq(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\t'}) {
			cells = append(cells, unescape(cell))
		}
		rows = append(rows, cells[first:len(cells):len(cells)])
	}
	return rows
}

func unescape(cell []byte) []byte {
	if bytes.IndexByte(cell, '\\') < 0 {
		return cell
	}
	if string(cell) == `\N` {
		return nil
	}
	plain := make([]byte, 0, len(cell))
	for i := 0; i < len(cell); i++ {
		c := cell[i]
		if c == '\\' && i+1 < len(cell) {
			i++
			c = special[max(0, strings.IndexByte(escapes, cell[i]))]
		}
		plain = append(plain, c)
	}
	return plain
}
