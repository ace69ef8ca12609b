package db

import (
	"bytes"
	"context"

	"gooseneck/internal/base/value"
)

// Transfer inserts rows of another session's query, without turning them into values. It tells progress of the rows since
// its last call. See Writer.PlanTransfer.
type Transfer func(ctx context.Context, progress func(rows int64)) error

// Source is where the rows of a Transfer come from. It has either Query or Feed.
type Source struct {
	Conn *Conn
	// Query has not run yet. A Transfer takes all of its rows.
	Query string
	// Feed calls take with the rows of a query that is running, whose result has the given Columns. It stops at the first row
	// that is not taken. That row and those after it are left to Insert.
	Feed    func(take func(Row) bool)
	Columns []ResultColumn
}

// PlanTransfer leaves the rows to Insert.
func (Defaults) PlanTransfer(context.Context, Source, *Table, []Column) (Transfer, error) {
	return nil, nil
}

// KeepsValues reports whether none of the connection's settings changes a value, as both ends of a Transfer need.
func (c *Conn) KeepsValues() bool {
	config := c.Config
	return !config.ApproximateDecimals && !config.TimestampsAsDates && !config.LocalTimes && !config.BooleansAsText
}

// TakesPlainText reports whether the column is for the same sort of value as a result's, so that the plain text of that needs no
// conversion. The column may still be too small for it.
func (c *Column) TakesPlainText(given ResultColumn) bool {
	if given.Check != nil || c.InUTC || c.Charset != nil {
		return false
	}
	switch given.Type {
	case value.Integer, value.BigNumber:
		return c.Kind == KindInteger || c.Kind == KindDecimal
	case value.Number:
		return c.Kind == KindFloat
	case value.String:
		return c.Kind == KindText || c.Kind == KindUUID
	case value.Binary:
		return c.Kind == KindBinary
	case value.Date, value.Timestamp:
		return given.Holds == value.Days && c.Kind == KindDate || given.Holds == value.WallClocks && c.Kind == KindTimestamp ||
			given.Holds == value.Instants && c.Kind == KindInstant
	}
	return false
}

// RoundingTest gives the test of whether the column would round the plain text of a number or a time. It gives nil if the column
// never does.
func (c *Column) RoundingTest() func(text []byte) bool {
	var kept int
	switch {
	case c.Kind == KindDecimal && c.Exact:
		kept = c.Scale
	case c.Resolution > 0 && (c.Kind == KindTimestamp || c.Kind == KindInstant):
		kept = c.decimalsOfSeconds()
	default:
		return nil
	}
	return func(text []byte) bool {
		decimals := 0
		if point := bytes.IndexByte(text, '.'); point >= 0 {
			decimals = len(text) - point - 1
		}
		return decimals > kept && decimalsOf(string(text)) > kept
	}
}
