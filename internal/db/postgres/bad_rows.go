package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

const (
	setSavepoint     = "SAVEPOINT gooseneck_rows"
	undoSavepoint    = "ROLLBACK TO gooseneck_rows"
	releaseSavepoint = "RELEASE gooseneck_rows"
)

// goodRowLoader inserts all but the bad rows. A try is one round trip, since the statements for its savepoint go with it.
type goodRowLoader struct {
	session *session
	table   *db.Table
	columns []db.Column
	rows    []db.Row // nil if they come packed
	packed  [][]byte // nil if some value cannot be packed
	before  []string // what the next try must do first
}

func (s *session) InsertGood(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row, reject db.RejectRow) error {
	l := &goodRowLoader{session: s, table: t, columns: columns, rows: rows}
	if takesCopy(t) {
		l.packed = packCells(columns, rows)
	}
	return l.load(ctx, len(rows), reject)
}

func (p *packing) LoadGood(ctx context.Context, rows [][]byte, reject db.RejectRow) error {
	l := &goodRowLoader{session: p.session, table: p.table, columns: p.targets, packed: rows}
	return l.load(ctx, len(rows), reject)
}

func (l *goodRowLoader) load(ctx context.Context, n int, reject db.RejectRow) error {
	l.before = []string{setSavepoint}
	err := db.SkipBadRows(n, func(first, end int) (db.Suspects, error) {
		place, err := l.try(ctx, first, end)
		return db.Suspects{First: place, End: place + 1}, err
	}, reject)
	if err != nil {
		return err
	}
	return l.session.execSimple(ctx, strings.Join(append(l.before, releaseSavepoint), "; "))
}

// try inserts some rows, or else none, and then gives the place among them of the one that was refused.
func (l *goodRowLoader) try(ctx context.Context, first, end int) (place int, err error) {
	if !takesCopy(l.table) {
		return l.insertEach(ctx, first, end)
	}
	sql, data := l.copyOf(first, end)
	_, err = l.session.conn.CopyFrom(ctx, data, strings.Join(append(l.before, sql), "; "))
	line := failedLine(err, l.table)
	err = l.finishTry(ctx, err)
	switch {
	case db.ClassOf(err) != db.BadRow || end-first == 1:
		return 0, err
	case line >= 1 && line <= end-first:
		return line - 1, err
	}
	// Foreign keys are checked after the last line.
	return l.insertEach(ctx, first, end)
}

func (l *goodRowLoader) copyOf(first, end int) (sql string, data io.Reader) {
	if l.packed != nil {
		return binaryCopy(l.table, l.columns), packedData(l.packed[first:end])
	}
	return textCopy(l.table, l.columns), textData(l.rows[first:end])
}

// failedLine gives the line, from 1, at which a COPY has failed. It is 0 if the server names none, or not in English.
func failedLine(err error, t *db.Table) int {
	server, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		return 0
	}
	_, rest, _ := strings.Cut("\n"+server.Where, "\nCOPY "+t.Name+", line ")
	line, _ := strconv.Atoi(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")))
	return line
}

// insertEach is try with an INSERT for each row.
func (l *goodRowLoader) insertEach(ctx context.Context, first, end int) (place int, err error) {
	var runs pgconn.Batch
	for _, sql := range l.before {
		runs.ExecParams(sql, nil, nil, nil, nil)
	}
	for i := first; i < end; i++ {
		values, formats := l.arguments(i)
		if i == first {
			runs.ExecParams(insertSQL(l.table, l.columns), values, nil, formats, nil)
		} else {
			runs.ExecPrepared("", values, formats, nil)
		}
	}
	results := l.session.conn.ExecBatch(ctx, &runs)
	place = -len(l.before)
	for results.NextResult() {
		if _, err := results.ResultReader().Close(); err == nil {
			place++
		}
	}
	return max(0, place), l.finishTry(ctx, results.Close())
}

// arguments gives a row's values, and the format that they are in. A packed value is the same as a binary argument.
func (l *goodRowLoader) arguments(row int) (values [][]byte, formats []int16) {
	if l.rows != nil {
		return l.rows[row], nil
	}
	values = make([][]byte, len(l.columns))
	rest := l.packed[row][2:]
	for i := range values {
		size := int32(binary.BigEndian.Uint32(rest))
		rest = rest[4:]
		if size >= 0 {
			values[i], rest = rest[:size], rest[size:]
		}
	}
	return values, []int16{1}
}

func (l *goodRowLoader) finishTry(ctx context.Context, err error) error {
	l.before = []string{releaseSavepoint, setSavepoint}
	if err != nil {
		l.before = []string{undoSavepoint}
	}
	return l.session.wrapError(ctx, err)
}
