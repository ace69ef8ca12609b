package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

type session struct {
	db.Defaults
	conn     *pgconn.PgConn
	config   db.Config
	database string

	pooled       bool // the server's session is not ours alone; see settings.go
	readOnly     bool
	begun        bool // Begin has started the open transaction
	textSettings []setting
	tuning       db.Tuning

	uses     map[string]int // of each catalogue query
	prepared []string
	outlines map[string]outline // by the JSON that they were decoded from
	cursors  int                // how many Capture has opened, each with a name of its own
	// See Insert for these two.
	copiedOneRow, copyFailed bool
	mayBypass                *bool // the user may set session_replication_role; nil until it is tried
}

func marker(index int) string { return "$" + strconv.Itoa(index+1) }

func (s *session) Traits() db.Traits {
	traits := fixedTraits
	version, _, _ := strings.Cut(s.conn.ParameterStatus("server_version"), " ")
	traits.Server = "PostgreSQL " + version
	traits.Database = s.database
	traits.Syntax.Backslash = s.conn.ParameterStatus("standard_conforming_strings") == "off"
	return traits
}

// fixedTraits are those that are the same in every session.
var fixedTraits = db.Traits{
	Syntax: sqltext.Syntax{Postgres: true}, Quote: `"`, Marker: marker,
	SingleStatements: true, ReadsForeignKeys: true, ConcurrentIndexes: true,
	QueryTraits: db.QueryTraits{
		SelectLimit: true, KeyArrays: true, ValuesRow: "(", KeyFilter: "({} OR false)", Lateral: true,
		MaxKeys: 20_000, MaxTuples: 20_000, LongLists: true,
	},
	WriteTraits: db.WriteTraits{
		Returning: true, Streams: true, Transfers: true, Truncation: db.TruncateRollsBack, KeysAfterLoad: true, LocatesBadRows: true,
		ReturnKey: " RETURNING {}", KeysInOrder: true, OverridesSerial: true, OverrideClause: " OVERRIDING SYSTEM VALUE",
		NextValue: "SELECT nextval($gooseneck${}$gooseneck$)", Series: " FROM generate_series(1, %d)",
	},
	TransactionTraits: db.TransactionTraits{
		Lock: " FOR UPDATE", LocksOnlyMatches: true, Savepoints: db.StandardSavepoints, ErrorsAbort: true, Counting: db.CountsByTable,
	},
	ValueTraits: db.ValueTraits{Infinities: true},
}

func (s *session) Run(ctx context.Context, sql string, args []any, reader db.Reader) (int64, error) {
	texts, types := arguments(args)
	reading, stop := context.WithCancel(ctx)
	defer stop()
	if s.lacksSettings() && (s.readOnly || !s.needsOwnTransaction(sql)) {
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

func arguments(args []any) (texts [][]byte, types []uint32) {
	texts = make([][]byte, len(args))
	types = make([]uint32, len(args))
	for i, arg := range args {
		texts[i], types[i] = argument(arg)
	}
	return texts, types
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

// discard is DISCARD ALL but for the prepared statements, which it lists. A session is kept only with none but its own.
const discard = `CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; UNLISTEN *; SELECT pg_advisory_unlock_all();
	DISCARD TEMP; DISCARD SEQUENCES; %s; SELECT from_sql FROM pg_prepared_statements`

func (s *session) StartReset() func(context.Context) bool {
	if s.conn.IsClosed() || s.conn.TxStatus() != 'I' || s.pooled {
		return nil
	}
	s.tuning, s.mayBypass = db.Tuning{}, nil
	pending := s.conn.Exec(context.Background(), fmt.Sprintf(discard, s.currentSettings()))
	return func(ctx context.Context) bool {
		stop := context.AfterFunc(ctx, func() { _ = s.conn.Conn().Close() }) // that ends the wait, and the session is not kept
		results, err := pending.ReadAll()
		if !stop() || err != nil {
			return false
		}
		statements := results[len(results)-1].Rows
		isFromSQL := func(row [][]byte) bool { return row[0][0] == 't' }
		return len(statements) == len(s.prepared) && !slices.ContainsFunc(statements, isFromSQL)
	}
}

func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // saying goodbye can fail only if the connection is gone
	return nil
}
