package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

func connectError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	server, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case !answered:
		lines := strings.Split(errors.Unwrap(err).Error(), "\n") // one for each way that was tried
		return &db.Error{Class: db.Lost, Message: lines[len(lines)-1]}
	case server.Code == "28P01":
		return fmt.Errorf("%s; give the password in the URL, in PGPASSWORD or in ~/.pgpass", server.Message)
	}
	return classify(server)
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

var copyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^COPY .*?, line (\d+)`) })

// withCopyRow puts the number of the row at which a COPY has failed in front of an error, if the server's answer tells it.
func withCopyRow(answer, err error) error {
	if server, answered := errors.AsType[*pgconn.PgError](answer); answered && db.ClassOf(err) == db.BadRow {
		if match := copyLine().FindStringSubmatch(server.Where); match != nil {
			return fmt.Errorf("row %s: %w", match[1], err)
		}
	}
	return err
}

// Classify turns an answer of the server into a *db.Error. It gives nil for any other error.
func Classify(err error) error {
	if server, answered := errors.AsType[*pgconn.PgError](err); answered {
		return classify(server)
	}
	return nil
}

func classify(server *pgconn.PgError) error {
	e := &db.Error{Message: server.Message, Detail: server.Detail}
	e.WriteRefused = server.Code == "25006" || server.Code == "25001" || server.Code == "2D000"
	if match := copyColumn().FindStringSubmatch(server.Where); match != nil && server.Code[:2] == "22" {
		e.Message = fmt.Sprintf("column %s: %s; %s", match[1], e.Message, db.UnfitCure)
	}
	if server.Code[:2] == "22" {
		e.ValueQuote = `"`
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
