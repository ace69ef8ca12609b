package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/base/value"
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
	ColumnTypePrecisionScale(index int) (precision, scale int64, ok bool)
}

type session struct {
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

const nextValue = "SELECT NEXTVAL({})"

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
	if err != nil && ctx.Err() != nil {
		s.canceller.cancel()
	}
	return n, err
}

// run writes the arguments into the statement: that saves the round trip of preparing it, and keeps decimals exact.
func (s *session) run(ctx context.Context, template string, args []any, reader db.Reader) (changed int64, err error) {
	sql := template
	if len(args) > 0 {
		sql, _ = s.traits.Syntax.ReplaceMarkers(sql, func(i int) string { return s.argument(args[i]) })
	}
	err = s.withExactInstants(ctx, sql, func() (err error) {
		if _, wantsValues := reader.(db.ValueReader); wantsValues {
			return s.queryValues(ctx, template, sql, reader)
		}
		changed, err = s.send(ctx, sql, reader)
		return err
	})
	return changed, err
}

func (s *session) send(ctx context.Context, sql string, reader db.Reader) (int64, error) {
	if reader == nil {
		result, err := s.conn.ExecContext(ctx, sql, nil)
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
	rows, err := s.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		return wrapError(ctx, err)
	}
	return s.readAll(ctx, rows.(resultRows), reader)
}

func (s *session) readAll(ctx context.Context, rows resultRows, reader db.Reader) error {
	err := s.read(ctx, rows, reader)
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

func (s *session) resultColumns(rows resultRows) []db.ResultColumn {
	columns := make([]db.ResultColumn, len(rows.Columns()))
	for i, name := range rows.Columns() {
		c := &columns[i]
		c.Field = value.NewField(name, value.String)
		switch typeName := rows.ColumnTypeDatabaseTypeName(i); {
		case typeName == "UNSIGNED BIGINT":
			c.Type = value.BigNumber
		case strings.HasSuffix(typeName, "INT"), typeName == "YEAR":
			c.Type = value.Integer
		case typeName == "BOOLEAN":
			c.Type = value.Boolean
		case typeName == "FLOAT":
			c.Type, c.Plain = value.Number, plainFloat
		case typeName == "DOUBLE":
			c.Type = value.Number
		case typeName == "DECIMAL":
			precision, scale, _ := rows.ColumnTypePrecisionScale(i)
			c.Field = s.config.DecimalField(name, int(precision), int(scale))
			c.Length = 0 // a length would pad the number with zeros
		case typeName == "DATE":
			c.Field = s.config.TimeField(name, db.KindDate)
			c.Plain = s.plainDate
		case typeName == "TIMESTAMP" && !s.config.LocalTimes:
			*c = s.timestampColumn(name)
		case typeName == "DATETIME", typeName == "TIMESTAMP":
			c.Field = s.config.TimeField(name, db.KindTimestamp)
			c.Plain = s.plainDate
		case typeName == "TIME":
			*c = s.config.TimeOfDay(name)
		case typeName == "BIT" && s.config.LocalTimes:
			c.Type, c.Plain = value.Boolean, plainBits
		case typeName == "BIT":
			c.Type, c.Plain = value.BigNumber, plainBits
		case strings.HasSuffix(typeName, "BLOB"), strings.HasSuffix(typeName, "BINARY"), typeName == "GEOMETRY", typeName == "VECTOR":
			c.Type = value.Binary
		}
	}
	return columns
}

func plainBits(cell []byte) []byte {
	var n uint64
	for _, b := range cell {
		n = n<<8 | uint64(b)
	}
	return strconv.AppendUint(nil, n, 10)
}

// Reset declines: the driver cannot clear a session, and a new connection is cheap.
func (*session) Reset(context.Context) bool { return false }

func (s *session) Close() error {
	_ = s.conn.Close() // saying goodbye can fail only if the connection is gone
	return nil
}

// quotedValue gives the value in a message such as "Incorrect date value: '0000-00-00' for column".
func quotedValue(message string) string {
	_, rest, _ := strings.Cut(message, " value: '")
	quoted, _, _ := strings.Cut(rest, "'")
	return quoted
}

func wrapError(ctx context.Context, err error) error {
	server, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, mysql.ErrPktTooLarge):
		return &db.Error{Message: "a statement is larger than the server's max_allowed_packet; raise that"}
	case errors.Is(err, mysql.ErrNoTLS), strings.HasPrefix(err.Error(), "tls:"):
		return err
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn):
		return &db.Error{Class: db.Lost, Message: "the connection was lost"}
	case !answered:
		return &db.Error{Class: db.Lost, Message: err.Error()}
	}
	e := &db.Error{Message: cmp.Or(server.Message, fmt.Sprint("the server gave the error ", server.Number))}
	if db.IsZeroDate(quotedValue(e.Message)) {
		e.Message += "; the session's sql_mode forbids the zero date, so replace it, or take NO_ZERO_DATE out in the connection's setup"
	} else if strings.Contains(e.Message, " for column ") && slices.Contains([]uint16{1264, 1265, 1292, 1366, 1406, 3140}, server.Number) {
		e.Message += "; " + db.UnfitCure
	}
	class := string(server.SQLState[:2])
	switch server.Number {
	case 1205, 1213, 1020: // lock wait, deadlock, a row changed under a snapshot
		e.Class = db.Retry
	case 1053, 1927, 4031: // shutdown, killed, idle too long
		e.Class = db.Lost
	case 1045:
		e.Message += "; give the password in the URL, in MYSQL_PWD or in ~/.my.cnf"
		e.General = true
	case 1021, 1030, 1036, 1044, 1054, 1114, 1142, 1143, 1146, 1290, 1317, 1792, 1836: // no room, right, table or leave to write
		e.General = true
	case 1265, 1267, 1270, 1271, 1300, 1364, 1366, 1525, 1526, 3008, 3819, 3854, 3988: // values, collations, checks, cascades too deep
		e.Class = db.BadRow
	default:
		if class == "22" || class == "23" || class == "45" {
			e.Class = db.BadRow
		}
	}
	return e
}
