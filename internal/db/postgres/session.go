package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

type session struct {
	conn     *pgconn.PgConn
	config   db.Config
	database string

	pooled       bool // the server's session is not ours alone; see settings.go
	begun        bool // Begin has started the open transaction
	textSettings []setting
	tuning       db.Tuning

	uses     map[string]int // of each catalogue query
	prepared []string
	cursors  int // how many Capture has opened, each with a name of its own
	// copiedOneRow means that one row has gone in well by COPY, and copyFailed that a COPY has failed; see Insert.
	copiedOneRow, copyFailed bool
	mayBypass                *bool // the user may set session_replication_role; nil until it is tried
}

const nextValue = "SELECT nextval($gooseneck${}$gooseneck$)"

func marker(index int) string { return "$" + strconv.Itoa(index+1) }

func (s *session) Traits() db.Traits {
	version, _, _ := strings.Cut(s.conn.ParameterStatus("server_version"), " ")
	return db.Traits{
		Server: "PostgreSQL " + version, Database: s.database, Quote: `"`, Marker: marker,
		Syntax: sqltext.Syntax{Postgres: true, Backslash: s.conn.ParameterStatus("standard_conforming_strings") == "off"},
		Lock:   " FOR UPDATE", Returning: true, MaxKeys: 20_000, MaxTuples: 20_000, ReturnKey: " RETURNING {}",
		NextValue: nextValue, Series: " FROM generate_series(1, %d)", Savepoints: db.StandardSavepoints,
		ValuesRow: "(", Lateral: true, KeyFilter: "({} OR false)", Counting: db.CountsByTable, ReadsForeignKeys: true, ConcurrentIndexes: true,
	}
}

func (s *session) Run(ctx context.Context, sql string, args []any, reader db.Reader) (int64, error) {
	texts := make([][]byte, len(args))
	types := make([]uint32, len(args))
	for i, arg := range args {
		texts[i], types[i] = argument(arg)
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	if s.lacksSettings() && !s.needsOwnTransaction(sql) {
		var changed int64
		err := s.pipeline(ctx, sql, types, []db.Row{texts}, reader, func(n int64) error {
			changed = n
			return nil
		})
		return changed, err
	}
	result := s.conn.ExecParams(reading, sql, texts, types, nil, nil)
	failure := s.read(result, reader)
	if errors.Is(failure, db.ErrAbandon) {
		stop()
	}
	tag, err := result.Close()
	if err == nil && sql == "COMMIT" && tag.String() == "ROLLBACK" {
		return 0, db.ErrRolledBack
	}
	return tag.RowsAffected(), cmp.Or(failure, s.wrapError(ctx, err))
}

func (s *session) read(result *pgconn.ResultReader, reader db.Reader) (failure error) {
	if descriptions := result.FieldDescriptions(); reader != nil && descriptions != nil {
		failure = reader.Columns(func() []db.ResultColumn { return s.resultColumns(descriptions) })
		for failure == nil && result.NextRow() {
			failure = reader.Row(result.Values())
		}
	}
	return failure
}

// execSimple runs statements that take no arguments, in one round trip.
func (s *session) execSimple(ctx context.Context, sql string) error {
	return s.wrapError(ctx, s.conn.Exec(ctx, sql).Close())
}

// argument gives a value's text and type. Text and times have none, so that the server takes the column's.
func argument(arg any) ([]byte, uint32) {
	switch v := arg.(type) {
	case string:
		return append([]byte{}, v...), 0
	case int64:
		return strconv.AppendInt(nil, v, 10), pgtype.Int8OID
	case float64:
		return strconv.AppendFloat(nil, v, 'g', -1, 64), pgtype.Float8OID
	case db.Decimal:
		return []byte(v), pgtype.NumericOID
	case bool:
		return strconv.AppendBool(nil, v), pgtype.BoolOID
	case []byte:
		return hex.AppendEncode([]byte(`\x`), v), pgtype.ByteaOID
	case db.Instant:
		return argument(v.Time)
	case time.Time:
		return []byte(withEra(v.Format(db.WallClock + "-07:00:00"))), 0
	}
	return nil, 0
}

func (s *session) Shape(ctx context.Context, sql string, _ int) ([]db.ResultColumn, error) {
	statement, err := s.conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, s.wrapError(ctx, err)
	}
	return s.resultColumns(statement.Fields), nil
}

func (s *session) resultColumns(descriptions []pgconn.FieldDescription) []db.ResultColumn {
	columns := make([]db.ResultColumn, len(descriptions))
	for i, d := range descriptions {
		c := &columns[i]
		modifier := max(0, int(d.TypeModifier)-4)
		c.Field = value.NewField(d.Name, value.String)
		switch d.DataTypeOID {
		case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
			c.Type = value.Integer
		case pgtype.Float4OID, pgtype.Float8OID:
			c.Type = value.Number
		case pgtype.NumericOID:
			c.Field = s.config.DecimalField(d.Name, modifier>>16, numericScale(modifier))
		case pgtype.BoolOID:
			c.Type, c.Plain = value.Boolean, plainBoolean
		case pgtype.ByteaOID:
			c.Type, c.Plain = value.Binary, plainBytes
		case pgtype.DateOID:
			c.Field = s.config.TimeField(d.Name, db.KindDate)
		case pgtype.TimestampOID:
			c.Field = s.config.TimeField(d.Name, db.KindTimestamp)
		case pgtype.TimestamptzOID:
			c.Field = s.config.TimeField(d.Name, db.KindInstant)
		case pgtype.TimeOID:
			*c = s.config.TimeOfDay(d.Name)
		case pgtype.BitOID, pgtype.VarbitOID:
			c.Bits = true
		case pgtype.VarcharOID:
			c.Length = modifier
		case pgtype.BPCharOID:
			c.Length = modifier
			s.config.Unpad(c)
		}
		if c.Type.IsNumeric() {
			c.Length = 0 // a length would pad the number with zeros
		}
	}
	return columns
}

// numericScale reads the scale from a type modifier. A negative one counts as none.
func numericScale(modifier int) int { return max(0, (modifier&0x7ff^0x400)-0x400) }

var zeroOne = []byte("01")

func plainBoolean(cell []byte) []byte {
	if cell[0] == 't' {
		return zeroOne[1:]
	}
	return zeroOne[:1]
}

func plainBytes(cell []byte) []byte {
	plain, _ := hex.AppendDecode([]byte{}, cell[2:]) // the server wrote it
	return plain
}

func (s *session) Load(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) error {
	if t.Filtered { // COPY does not work under row security
		return db.InsertLiterals(ctx, s, t, columns, " OVERRIDING SYSTEM VALUE", rows, len(rows))
	}
	var data []byte
	for _, row := range rows {
		data = db.AppendLine(data, row)
	}
	_, err := s.conn.CopyFrom(ctx, bytes.NewReader(data), fmt.Sprintf("COPY %s (%s) FROM STDIN", t.SQL, db.NameList(columns)))
	s.copyFailed = s.copyFailed || err != nil
	return s.wrapError(ctx, err)
}

// discard is DISCARD ALL but for the prepared statements, which it lists. A session is kept only with none but its own.
const discard = `CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; UNLISTEN *; SELECT pg_advisory_unlock_all();
	DISCARD TEMP; DISCARD SEQUENCES; %s; SELECT from_sql FROM pg_prepared_statements`

func (s *session) Reset(ctx context.Context) bool {
	if s.conn.IsClosed() || s.conn.TxStatus() != 'I' || s.pooled {
		return false
	}
	s.tuning, s.mayBypass = db.Tuning{}, nil
	results, err := s.conn.Exec(ctx, fmt.Sprintf(discard, s.currentSettings())).ReadAll()
	if err != nil {
		return false
	}
	statements := results[len(results)-1].Rows
	return len(statements) == len(s.prepared) && !slices.ContainsFunc(statements, func(row [][]byte) bool { return row[0][0] == 't' })
}

func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // saying goodbye can fail only if the connection is gone
	return nil
}

func (s *session) wrapError(ctx context.Context, err error) error {
	switch server, answered := errors.AsType[*pgconn.PgError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case answered:
		return classify(server)
	case s.conn.IsClosed():
		return &db.Error{Class: db.Lost, Message: "the connection was lost: " + err.Error()}
	}
	return err
}

var copyColumn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^COPY .*?, line \d+, column ([^:\n]+)`) })

func classify(server *pgconn.PgError) error {
	e := &db.Error{Message: server.Message, Detail: server.Detail}
	if match := copyColumn().FindStringSubmatch(server.Where); match != nil && server.Code[:2] == "22" {
		e.Message = fmt.Sprintf("column %s: %s; %s", match[1], e.Message, db.UnfitCure)
	}
	switch code := server.Code; {
	case code == "40001", code == "40P01", code == "55P03":
		e.Class = db.Retry
	case code[:2] == "08", code == "57P01", code == "57P02", code == "57P03", code == "25P03", code == "57P05":
		e.Class = db.Lost
	case code[:2] == "22", code[:2] == "23", code[:2] == "27", code[:2] == "44", code[:2] == "P0":
		e.Class = db.BadRow
	case code == "42501" && server.Routine == "ExecWithCheckOptions": // row security refuses this row
	default:
		e.General = slices.Contains([]string{"25", "42", "53", "55", "57", "58", "XX"}, code[:2])
	}
	return e
}
