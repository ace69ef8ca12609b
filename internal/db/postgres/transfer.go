package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"gooseneck/internal/db"
)

// portableTypes are those whose binary form means the same in every database and version.
var portableTypes = []uint32{
	pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID,
	pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.ByteaOID, pgtype.UUIDOID, pgtype.JSONOID, pgtype.JSONBOID,
	pgtype.DateOID, pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.IntervalOID,
	pgtype.InetOID, pgtype.CIDROID, pgtype.MacaddrOID, pgtype.BitOID, pgtype.VarbitOID,
	pgtype.BoolArrayOID, pgtype.Int2ArrayOID, pgtype.Int4ArrayOID, pgtype.Int8ArrayOID, pgtype.Float4ArrayOID, pgtype.Float8ArrayOID,
	pgtype.NumericArrayOID, pgtype.TextArrayOID, pgtype.VarcharArrayOID, pgtype.UUIDArrayOID,
}

// PlanTransfer sends all the rows in one COPY, in the binary format.
func (s *session) PlanTransfer(ctx context.Context, source db.Source, t *db.Table, into []db.Column) (db.Transfer, error) {
	if !takesCopy(t) || s.conn.TxStatus() != 'T' {
		return nil, nil
	}
	var export exporter
	var err error
	if source.Feed != nil {
		export = packFeed(source, into)
	} else {
		export, err = s.planExport(ctx, source, t, into)
	}
	if export == nil {
		return nil, err
	}
	load := binaryCopy(t, into)
	return func(ctx context.Context, progress func(int64)) error { return s.pipe(ctx, export, load, progress) }, nil
}

// exporter writes the data of a binary COPY, with one write for each row and one more at its end. It returns the number of rows.
type exporter func(context.Context, io.Writer) (rows int64, err error)

// planExport has another PostgreSQL server write the data. Each column must have the same type at both ends, sizes included.
func (s *session) planExport(ctx context.Context, source db.Source, t *db.Table, into []db.Column) (exporter, error) {
	from, isPostgres := source.Conn.Dialect.(*session)
	if !isPostgres || from == s || from.conn.TxStatus() != 'T' {
		return nil, nil
	}
	query := source.Query
	syntax := from.Traits().Syntax
	statements := syntax.Statements(query)
	if len(statements) != 1 || syntax.Verb(query) != "SELECT" {
		return nil, nil
	}
	given, err := from.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, from.wrapError(ctx, err)
	}
	wanted, err := s.conn.Prepare(ctx, "", "SELECT "+db.NameList(into)+" FROM "+t.SQL, nil)
	if err != nil {
		return nil, s.wrapError(ctx, err)
	}
	isSame := func(a, b pgconn.FieldDescription) bool {
		return a.DataTypeOID == b.DataTypeOID && a.TypeModifier == b.TypeModifier && slices.Contains(portableTypes, a.DataTypeOID)
	}
	if !slices.EqualFunc(given.Fields, wanted.Fields, isSame) {
		return nil, nil
	}
	return func(ctx context.Context, w io.Writer) (int64, error) {
		sent, err := from.conn.CopyTo(ctx, w, "COPY ("+statements[0]+"\n) TO STDOUT (FORMAT binary)")
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			err = fmt.Errorf("reading the source: %w", from.wrapError(ctx, err))
		}
		return sent.RowsAffected(), err
	}, nil
}

// packFeed packs the cells of another kind of database. It takes rows until one has a cell that is not in the usual spelling, or
// that its column would round. It gives nil if some column's values need converting.
func packFeed(source db.Source, into []db.Column) exporter {
	packers := packersOf(into)
	needsNoConversion := func(c db.Column, given db.ResultColumn) bool { return c.TakesPlainText(given) }
	if packers == nil || !slices.EqualFunc(into, source.Columns, needsNoConversion) {
		return nil
	}
	var cells db.Row
	cellPackers := make([]valuePacker, len(into))
	for i, pack := range packers {
		if into[i].Kind == db.KindBinary {
			pack = packText
		}
		plain, wouldRound := source.Columns[i].Plain, into[i].RoundingTest()
		cellPackers[i] = func(dst []byte, _ int) []byte {
			cell := cells[i]
			if plain != nil {
				cell = plain(cell)
			}
			if cell == nil || wouldRound != nil && wouldRound(cell) {
				return nil
			}
			return pack(dst, cell)
		}
	}
	isNull := func(column, _ int) bool { return cells[column] == nil }
	return func(_ context.Context, w io.Writer) (rows int64, err error) {
		pending := []byte(binaryHeader)
		source.Feed(func(row db.Row) bool {
			cells = row
			packed := packRow(pending, 0, cellPackers, isNull)
			if packed == nil {
				return false
			}
			_, err = w.Write(packed)
			pending = packed[:0]
			rows++
			return err == nil
		})
		if err == nil {
			_, err = w.Write(append(pending, binaryTrailer...))
		}
		return rows, err
	}
}

func (s *session) pipe(ctx context.Context, export exporter, load string, progress func(int64)) error {
	const blockBytes = 64<<10 - 5 // what the driver sends in one message
	reader, writer := io.Pipe()
	rows := &rowCounter{Writer: bufio.NewWriterSize(writer, blockBytes), progress: progress}
	var sent int64
	exported := make(chan error, 1)
	go func() {
		var err error
		if sent, err = export(ctx, rows); err == nil {
			err = rows.Flush()
		}
		writer.CloseWithError(err)
		exported <- err
	}()
	stored, loadErr := s.conn.CopyFrom(ctx, reader, load)
	reader.Close()
	switch exportErr := <-exported; {
	case exportErr != nil && !errors.Is(exportErr, io.ErrClosedPipe):
		return exportErr
	case loadErr != nil:
		return withCopyRow(loadErr, s.wrapError(ctx, loadErr))
	case sent != stored.RowsAffected():
		return fmt.Errorf("the source has sent %d rows, but the target has stored %d", sent, stored.RowsAffected())
	}
	progress(stored.RowsAffected() - rows.reported)
	return nil
}

// rowCounter reports the progress of an exporter.
type rowCounter struct {
	*bufio.Writer
	progress         func(int64)
	writes, reported int64
}

func (c *rowCounter) Write(row []byte) (int, error) {
	const interval = 4096
	if c.writes-c.reported == interval {
		c.progress(interval)
		c.reported = c.writes
	}
	c.writes++
	return c.Writer.Write(row)
}
