// Package parquet reads and writes Parquet files, straight to and from typed columns.
//
// A file holds row groups, a row group holds a chunk for each column, and a chunk holds pages. The footer, at the end of the
// file, has the schema and says where the chunks are. From parquet-go come the definitions of the footer and the page headers,
// and the encodings. Its own reader and writer are not used: they work on one column chunk at a time, allocate whatever a
// damaged file claims, and fix a column's type before its first value.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"gooseneck/internal/base/value"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, and the magic
)

// Past these limits a file is refused.
const (
	maxFooterSize = 256 << 20
	maxPageSize   = 1 << 30
	maxPageValues = 1 << 26
	maxDepth      = 200 // of the schema, in which a list takes two levels
)

// ErrDamaged is wrapped by the error for a file that contradicts itself or the format.
var ErrDamaged = errors.New("the file is damaged")

var errEncrypted = errors.New("it is encrypted, which is not supported; decrypt it first")

func damagedf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// File is a Parquet file whose footer has been read.
type File struct {
	Columns []Column
	Rows    int64
	Writer  string // the program and its version, as the file names them

	source io.ReaderAt
	size   int64
	groups []format.RowGroup
}

// Column is a column at the top of a file's schema. One that is a list, a map or a struct is a String of JSON.
type Column struct {
	value.Field
	// IsUntyped means that the column has only nulls, and that its writer did not know their type.
	IsUntyped bool

	node *node
}

// Is reports whether a file starts as Parquet does, whatever its name says.
func Is(source io.ReaderAt) bool {
	const start = magic + "\x15" // the first field of a page's header or of the footer, which no text goes on with
	found := make([]byte, len(start))
	n, _ := source.ReadAt(found, 0)
	return string(found[:n]) == start
}

// Open reads the footer of a file.
func Open(source io.ReaderAt, size int64) (*File, error) {
	f := &File{source: source, size: size}
	meta, err := f.readFooter()
	if err != nil {
		return nil, err
	}
	top, leaves, err := readSchema(meta.Schema)
	if err != nil {
		return nil, err
	}
	for _, n := range top {
		f.Columns = append(f.Columns, Column{Field: n.field(), IsUntyped: n.isFlat() && n.columnType.class == classNull, node: n})
	}
	f.groups, f.Writer = meta.RowGroups, meta.CreatedBy
	for _, group := range f.groups {
		if group.NumRows < 0 || group.NumRows > 0 && len(group.Columns) != leaves {
			return nil, damagedf("a row group does not match the schema")
		}
		f.Rows += group.NumRows
	}
	if meta.NumRows > 0 && meta.NumRows != f.Rows { // some writers leave it 0
		return nil, damagedf("its footer counts %d rows, and its row groups %d", meta.NumRows, f.Rows)
	}
	f.applyNotes(meta.KeyValueMetadata)
	return f, nil
}

func (f *File) readFooter() (*format.FileMetaData, error) {
	const usualFooterSize = 64 << 10
	tail, err := f.read(max(0, f.size-usualFooterSize), f.size)
	if err != nil {
		return nil, err
	}
	if bytes.HasSuffix(tail, []byte(encryptedMagic)) {
		return nil, errEncrypted
	}
	if len(tail) < len(magic)+trailerSize || !bytes.HasSuffix(tail, []byte(magic)) {
		return nil, f.explainMissingFooter()
	}
	length := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:])) + trailerSize
	if length > min(f.size, maxFooterSize) {
		return nil, damagedf("its footer claims %d bytes", length)
	}
	if length > int64(len(tail)) {
		if tail, err = f.read(f.size-length, f.size); err != nil {
			return nil, err
		}
	}
	meta, _, err := new(format.FooterDecoder).Decode(tail[len(tail)-int(length) : len(tail)-trailerSize])
	if err != nil {
		return nil, damagedf("%v", err)
	}
	return meta, nil
}

func (f *File) explainMissingFooter() error {
	start, err := f.read(0, min(f.size, int64(len(magic))))
	switch {
	case err != nil:
		return err
	case len(start) == 0:
		return errors.New("it is empty, and even a Parquet file with no rows has a footer")
	case string(start) == magic:
		return damagedf("it has no footer, so it was cut short or is still being written")
	}
	return errors.New("it is not a Parquet file")
}

// read returns the bytes between two offsets. On remote storage each call is a request.
func (f *File) read(from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	if len(data) == 0 {
		return nil, nil
	}
	n, err := f.source.ReadAt(data, from)
	switch {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, errors.New("it has become shorter since it was opened")
	}
	return nil, err
}
