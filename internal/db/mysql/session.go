package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/db"
)

// driverConn is the driver's connection, without database/sql's pool and copies.
type driverConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

type resultRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	NextResultSet() error
	ColumnTypePrecisionScale(index int) (precision, scale int64, ok bool)
}

type session struct {
	db.Defaults
	conn                      driverConn
	config                    db.Config
	traits                    db.Traits
	isMariaDB, logsStatements bool
	canceller                 canceller
	version                   version
	dictionaryDenied          bool // see childrenInDictionary
	zone                      sessionZone
	zeroIsNull                bool   // zero dates are read as null
	losslessQuery             string // the last one whose text was found to lose nothing
}

func (s *session) Traits() db.Traits { return s.traits }

// changesMode reports whether a statement may change what readSession has learnt.
func (s *session) changesMode(sql string) bool {
	switch s.traits.Syntax.Verb(sql) {
	case "USE":
		return true
	case "SET", "": // the second may be in an executable comment
		lower := strings.ToLower(sql)
		return strings.Contains(lower, "sql_mode") || strings.Contains(lower, "time_zone")
	}
	return false
}

func (s *session) Run(ctx context.Context, sql string, args []any, reader db.Reader) (int64, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	n, err := s.run(ctx, sql, args, reader)
	return n, s.stopIfCancelled(ctx, err)
}

// stopIfCancelled returns the error of a statement, once the server has been told if the statement was given up.
func (s *session) stopIfCancelled(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		s.canceller.cancel()
	}
	return err
}

// withArguments writes the arguments into a statement: that saves the round trip of preparing it, and keeps decimals exact.
func (s *session) withArguments(sql string, args []any) string {
	if len(args) > 0 {
		sql, _ = s.traits.Syntax.ReplaceMarkers(sql, func(i int) string { return s.argument(args[i]) })
	}
	return sql
}

func (s *session) run(ctx context.Context, template string, args []any, reader db.Reader) (changed int64, err error) {
	sql := s.withArguments(template, args)
	work := func() (err error) {
		if _, wantsValues := reader.(db.ValueReader); wantsValues {
			return s.queryValues(ctx, template, sql, reader)
		}
		changed, err = s.send(ctx, sql, reader)
		return err
	}
	if len(args) > 0 {
		err = s.withExactArguments(ctx, template, args, work)
	} else {
		err = s.withExactInstants(ctx, sql, work)
	}
	return changed, err
}

func (s *session) send(ctx context.Context, sql string, reader db.Reader) (int64, error) {
	if reader == nil {
		result, err := s.execText(ctx, sql)
		if err != nil && s.traits.Syntax.Verb(sql) == "DELIMITER" {
			return 0, &db.Error{Message: "DELIMITER is only for the mysql client; leave it out, and end each routine with a semicolon"}
		} else if err != nil {
			return 0, wrapError(ctx, err)
		}
		if s.changesMode(sql) {
			return 0, s.readSession(ctx)
		}
		return result.RowsAffected()
	}
	return 0, s.query(ctx, sql, reader)
}

// query uses the text protocol.
func (s *session) query(ctx context.Context, sql string, reader db.Reader) error {
	rows, err := s.queryText(ctx, sql)
	if err != nil {
		return wrapError(ctx, err)
	}
	return s.readAll(ctx, rows.(resultRows), reader)
}

func (s *session) readAll(ctx context.Context, rows resultRows, reader db.Reader) error {
	return s.finishReading(ctx, rows, s.read(ctx, rows, reader))
}

// finishReading closes a result whose reading has ended with err, which may be nil.
func (s *session) finishReading(ctx context.Context, rows resultRows, err error) error {
	if errors.Is(err, db.ErrAbandon) {
		_ = s.Close() // or the driver would read the rest
	}
	return cmp.Or(err, wrapError(ctx, rows.Close()))
}

func (s *session) read(ctx context.Context, rows resultRows, reader db.Reader) error {
	width := len(rows.Columns())
	if width == 0 {
		return nil
	}
	if err := reader.Columns(func() []db.ResultColumn { return s.resultColumns(rows) }); err != nil {
		return err
	}
	values := make([]driver.Value, width)
	row := make(db.Row, width)
	digits := make([][]byte, width)
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return wrapError(ctx, err)
		}
		for i, v := range values {
			switch v := v.(type) {
			case nil:
				row[i] = nil
				continue
			case []byte:
				row[i] = v
				continue
			case int64:
				digits[i] = strconv.AppendInt(digits[i][:0], v, 10)
			case float32:
				digits[i] = strconv.AppendFloat(digits[i][:0], float64(v), 'g', -1, 32)
			case float64:
				digits[i] = strconv.AppendFloat(digits[i][:0], v, 'g', -1, 64)
			default:
				digits[i] = fmt.Append(digits[i][:0], v)
			}
			row[i] = digits[i]
		}
		if err := reader.Row(row); err != nil {
			return err
		}
	}
}

func (s *session) argument(arg any) string {
	switch v := arg.(type) {
	case nil:
		return "NULL"
	case string:
		return s.traits.Syntax.Quote(v)
	case []byte:
		return "x'" + hex.EncodeToString(v) + "'"
	case db.Instant:
		return s.instantLiteral(v.Time)
	case time.Time:
		return v.Format("'" + db.WallClock + "'")
	}
	return fmt.Sprint(" ", arg) // a number or Boolean, kept apart from what comes before
}

func (s *session) Shape(ctx context.Context, sql string, markers int) (columns []db.ResultColumn, err error) {
	if _, err := s.Run(ctx, "SET sql_select_limit = 0", nil, nil); err != nil {
		return nil, err
	}
	_, err = s.Run(ctx, sql, make([]any, markers), (*db.ShapeReader)(&columns))
	_, restored := s.Run(ctx, "SET sql_select_limit = "+noSelectLimit, nil, nil)
	return columns, cmp.Or(err, restored)
}

func (s *session) Close() error {
	_ = s.conn.Close() // saying goodbye can fail only if the connection is gone
	return nil
}
