package parquet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
)

// A column has one type in the whole file, and any value may show that this must be wider than it seemed: a decimal with
// more digits, a NaN, a time with nanoseconds. So each chunk is encoded in the type that its own values need, and is held
// back in a spool. After the last row, the few chunks of another type are encoded again, and all are written. With
// WriteOptions.Stream that happens once the spool has a few MiB, and the types are then settled.

// A row group ends at the first of these.
const (
	DefaultGroupRows = 122_880
	groupBytes       = 32 << 20
)

const (
	spoolBudget  = 16 << 20 // past its share of this, the spool is a temporary file
	settlingSize = 8 << 20  // of the chunks by which WriteOptions.Stream chooses the types
)

// ErrTypeSettled says that a value does not fit the type in which a part of its column has been written.
var ErrTypeSettled = errors.New("has a value that needs a wider type than the rows which are already written; turn stream off")

// WriteOptions say how to write a file. The zero value is the default of each.
type WriteOptions struct {
	Compression Compression
	GroupRows   int
	Workers     int
	// Stream lets no chunk wait on disk. A late value may then fail the file with ErrTypeSettled.
	Stream bool
	// Warn, if set, is told of each column that is stored as text or as bytes because no other type holds its values.
	Warn func(message string)
}

// Write writes a whole file, on several cores. No field may be lazy. The batches come from a function of a context because they
// must stop coming when the writing fails.
func Write(ctx context.Context, out io.Writer, fields value.Fields, options WriteOptions,
	batches func(context.Context) iter.Seq2[*batch.Batch, error],
) error {
	w, err := newWriter(out, fields, options)
	if err != nil {
		return err
	}
	defer w.spool.Close()
	parts := func(ctx context.Context) iter.Seq2[chunkRows, error] { return w.cut(batches(ctx)) }
	if err := parallel.Ordered(ctx, w.options.Workers, parts, w.encode, func(c surveyedChunk) error { return w.take(ctx, c) }); err != nil {
		return err
	}
	if err := w.settle(ctx); err != nil {
		return err
	}
	return w.writeFooter()
}

type writer struct {
	options WriteOptions
	targets []*target

	needs     []needs         // of each column's values so far
	held      []surveyedChunk // their data is in spool
	spool     *spill.Spool
	heldBytes int
	isSettled bool // some chunks are written, so no type can change

	out    *bufio.Writer
	offset int64
	groups []format.RowGroup
}

func newWriter(out io.Writer, fields value.Fields, options WriteOptions) (*writer, error) {
	if len(fields) == 0 {
		return nil, errors.New("a Parquet file needs at least one field")
	}
	options.Workers = max(1, options.Workers)
	options.GroupRows = cmp.Or(options.GroupRows, DefaultGroupRows)
	budget := spill.NewBudget(spoolBudget)
	if options.Stream { // which holds at most one row group more than settlingSize
		budget = spill.NewBudget(math.MaxInt64)
	}
	w := &writer{
		options: options, needs: make([]needs, len(fields)), spool: spill.NewSpool(budget),
		out: bufio.NewWriterSize(out, 256<<10),
	}
	for _, f := range fields {
		t, err := newTarget(f)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", f.Name, err)
		}
		w.targets = append(w.targets, t)
	}
	return w, w.write([]byte(magic))
}

// chunkRows is the values of one column in one row group.
type chunkRows struct {
	column int
	parts  []batch.Column
}

type surveyedChunk struct {
	*encodedChunk
	column int
	needs  needs
}

// cut gathers the batches into row groups, and gives each group's columns in order.
func (w *writer) cut(batches iter.Seq2[*batch.Batch, error]) iter.Seq2[chunkRows, error] {
	return func(yield func(chunkRows, error) bool) {
		columns := make([][]batch.Column, len(w.targets))
		rows, size := 0, 0
		endGroup := func() bool {
			for i, parts := range columns {
				if rows > 0 && !yield(chunkRows{i, parts}, nil) {
					return false
				}
				columns[i] = nil
			}
			rows, size = 0, 0
			return true
		}
		for rest, err := range batches {
			if err != nil {
				yield(chunkRows{}, err)
				return
			}
			for from := 0; from < rest.Len; {
				to := min(rest.Len, from+w.options.GroupRows-rows)
				for i, column := range rest.Columns {
					part := column.Slice(from, to)
					columns[i] = append(columns[i], part)
					size += sizeOf(part)
				}
				rows += to - from
				from = to
				if (rows == w.options.GroupRows || size >= groupBytes) && !endGroup() {
					return
				}
			}
		}
		endGroup()
	}
}

// sizeOf returns about how many bytes a column has before it is compressed.
func sizeOf(column batch.Column) int {
	size := 8 * column.Len()
	if texts, isText := column.(*batch.Strings); isText {
		for _, text := range texts.Values {
			size += len(text)
		}
	}
	return size
}

func (w *writer) encode(rows chunkRows) (c surveyedChunk, err error) {
	t := w.targets[rows.column]
	c.column = rows.column
	for _, part := range rows.parts {
		t.survey(part, &c.needs)
	}
	if c.encodedChunk, err = t.encode(rows.parts, c.needs, w.options.Compression.codec()); err != nil {
		return c, fmt.Errorf("field %q: %w", t.Name, err)
	}
	return c, nil
}

// take holds the next chunk back, or writes it if the types are settled.
func (w *writer) take(ctx context.Context, c surveyedChunk) error {
	t := w.targets[c.column]
	before, wasOptional := t.choose(w.needs[c.column])
	w.needs[c.column] = w.needs[c.column].and(c.needs)
	if !w.isSettled {
		return w.hold(ctx, c)
	}
	if now, isOptional := t.choose(w.needs[c.column]); now != before || isOptional != wasOptional {
		return fmt.Errorf("field %q %w", t.Name, ErrTypeSettled)
	}
	c, err := w.conform(c)
	if err != nil {
		return err
	}
	return w.writeChunk(c)
}

func (w *writer) hold(ctx context.Context, c surveyedChunk) error {
	w.heldBytes += len(c.data)
	err := w.spool.AddBytes(c.data)
	c.data = nil
	w.held = append(w.held, c)
	endsGroup := c.column == len(w.targets)-1
	if err == nil && w.options.Stream && endsGroup && w.heldBytes > settlingSize {
		return w.settle(ctx)
	}
	return err
}

// settle writes the chunks that were held back, in the types that the values so far need.
func (w *writer) settle(ctx context.Context) error {
	err := parallel.Ordered(ctx, w.options.Workers, w.heldChunks, w.conform, w.writeChunk)
	w.held, w.isSettled = nil, true
	return err
}

func (w *writer) heldChunks(context.Context) iter.Seq2[surveyedChunk, error] {
	return func(yield func(surveyedChunk, error) bool) {
		for i, c := range w.held {
			data, err := w.spool.Bytes(i)
			c.encodedChunk = new(*c.encodedChunk) // so that held does not keep the data
			c.data = data
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// conform encodes a chunk again if its type is not the one that the whole column needs.
func (w *writer) conform(c surveyedChunk) (surveyedChunk, error) {
	t, settled := w.targets[c.column], w.needs[c.column]
	if wanted, isOptional := t.choose(settled); wanted == c.columnType && isOptional == c.isOptional {
		return c, nil
	}
	values, err := t.decode(c.encodedChunk)
	if err == nil {
		c.encodedChunk, err = t.encode([]batch.Column{values}, settled, c.meta.Codec)
	}
	if err != nil {
		return c, fmt.Errorf("field %q: %w", t.Name, err)
	}
	return c, nil
}

// decode is the inverse of encode.
func (t *target) decode(c *encodedChunk) (batch.Column, error) {
	leaf := &node{columnType: c.columnType}
	if c.isOptional {
		leaf.definitionLevel = 1
	}
	column := Column{Field: c.columnType.field(t.Name), node: leaf}
	noteOn(t.Field, c.columnType).apply(&column)
	convert, err := newConverter(leaf, true)
	if err != nil {
		return nil, err
	}
	pages := &chunk{
		leaf: leaf, codec: c.meta.Codec, convert: convert, window: c.data,
		fullSize: c.meta.TotalUncompressedSize, entriesLeft: c.meta.NumValues,
	}
	rows := int(c.meta.NumValues)
	for pages.entriesLeft > 0 {
		if _, err := pages.prepare(rows); err != nil {
			return nil, err
		}
	}
	values, err := joinPieces(pages.take(rows))
	if err != nil || t.Type == value.String {
		return values, err
	}
	if t.Type.IsTime() {
		column.Type = t.Type // both have the same kind of column
	}
	as := t.Field
	if as.Holds == "" && as.TimeZone == "" {
		as.Holds = column.Holds
	}
	ref, err := batch.RefAs(value.Fields{column.Field}, 0, as, value.Conventions{})
	if err != nil {
		return nil, err
	}
	return ref.Read(batch.New(rows, values))
}

func (w *writer) writeChunk(c surveyedChunk) error {
	if c.column == 0 {
		w.groups = append(w.groups, format.RowGroup{NumRows: c.meta.NumValues, FileOffset: w.offset})
	}
	group, meta := &w.groups[len(w.groups)-1], c.meta
	if meta.DataPageOffset > 0 {
		meta.DictionaryPageOffset = w.offset
	}
	meta.DataPageOffset += w.offset
	group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
	group.TotalByteSize += meta.TotalUncompressedSize
	group.TotalCompressedSize += meta.TotalCompressedSize
	return w.write(c.data)
}

func (w *writer) write(data []byte) error {
	w.offset += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

func (w *writer) writeFooter() error {
	root := format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(w.targets)))}
	meta := format.FileMetaData{Version: 1, Schema: []format.SchemaElement{root}, RowGroups: w.groups, CreatedBy: createdBy}
	for _, group := range w.groups {
		meta.NumRows += group.NumRows
	}
	all := notes{Rows: meta.NumRows}
	for i, t := range w.targets {
		stored, isOptional := t.choose(w.needs[i])
		meta.Schema = append(meta.Schema, stored.element(t.Name, isOptional))
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
		all.Fields = append(all.Fields, t.note(w.needs[i]))
		if warning := t.warning(w.needs[i]); warning != "" && w.options.Warn != nil {
			w.options.Warn(warning)
		}
	}
	text, err := json.Marshal(all)
	if err != nil {
		return err
	}
	meta.KeyValueMetadata = []format.KeyValue{{Key: notesKey, Value: string(text)}}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		return err
	}
	trailer := append(binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), magic...)
	return cmp.Or(w.write(bytes.Join([][]byte{footer, trailer}, nil)), w.out.Flush())
}

// createdBy has the form that Java's reader needs before it trusts the statistics of texts.
const createdBy = "gooseneck version 1.0.0 (build parquet)"

// note describes the column. It leaves out a declaration that the values have broken.
func (t *target) note(n needs) note {
	stored := t.chooseType(n)
	result := noteOn(t.Field, stored)
	if n.bytes || stored != t.chooseType(needs{}) && stored != textType || n.misfit && t.Type == value.String {
		result.Class, result.Size, result.Scale, result.Unsigned, result.Fixed = "", 0, 0, false, false
	}
	return result
}

func (t *target) warning(n needs) string {
	switch {
	case n.bytes:
		return fmt.Sprintf("field %q has text that is not UTF-8, so it is stored as bytes", t.Name)
	case t.chooseType(n) != textType || t.Type == value.String && t.chooseType(needs{}) == textType:
		return ""
	case t.Type == value.BigNumber:
		return fmt.Sprintf("field %q needs more than %d digits, or has NaN or an infinity, so it is stored as text", t.Name, int128Digits)
	}
	return fmt.Sprintf("field %q has a value that Parquet's %s cannot hold, so it is stored as text", t.Name, t.chooseType(needs{}))
}
