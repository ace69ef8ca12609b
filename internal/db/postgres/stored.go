package postgres

import (
	"bytes"
	"context"
	"strings"

	"gooseneck/internal/db"
)

func (*session) IsCanonical(c *db.Column, cell []byte) bool {
	var room [16]byte
	switch c.Kind {
	case db.KindOther:
		// JSON and XML are stored as they are given. A cast to the others would cut a value that an insert refuses.
		return c.Cast == "json" || c.Cast == "xml" || c.Cast == "text" ||
			strings.Contains(c.Cast, "bit") || strings.Contains(c.Cast, "char")
	case db.KindTime:
		return false
	case db.KindDate:
		return packDate(room[:0], cell) != nil
	case db.KindTimestamp:
		return packTimestamp(room[:0], cell) != nil && !c.RoundsTime(cell)
	case db.KindInstant:
		return packInstant(room[:0], cell) != nil && !c.RoundsTime(cell)
	case db.KindBoolean:
		return packBoolean(room[:0], cell) != nil
	case db.KindDecimal:
		return !bytes.ContainsAny(cell, "eE_")
	}
	return true
}

func (s *session) AsStored(ctx context.Context, column *db.Column, cells [][]byte) ([][]byte, error) {
	declared := *column
	declared.Cast = column.Type
	return s.Respell(ctx, &declared, cells)
}
