package mysql

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/db"
)

// storedForm gives the expression that spells the literal {} as a column would store it, or "" if none is needed.
func (s *session) storedForm(c *db.Column) string {
	switch {
	case c.Kind == db.KindTime:
		return fmt.Sprintf("CAST({} AS TIME(%d))", c.Scale)
	case c.Kind == db.KindDate:
		return "CAST({} AS DATE)"
	case c.Kind == db.KindTimestamp && c.Read != "":
		return readSeconds(fmt.Sprintf("CAST({} AS DATETIME(%d))", c.Scale))
	case c.Kind == db.KindTimestamp:
		return fmt.Sprintf("CAST({} AS DATETIME(%d))", c.Scale)
	case c.Type == "json" && !s.isMariaDB:
		return "CAST({} AS JSON)"
	case c.Type == "inet4", c.Type == "inet6", strings.HasPrefix(c.Type, "binary("):
		return "CAST({} AS " + c.Type + ")"
	case c.Type == "year", c.Type == "year(4)":
		return "YEAR(MAKEDATE({}, 1))"
	case (c.Kind == db.KindFloat || c.Kind == db.KindFloat32) && strings.Contains(c.Type, ","):
		return fmt.Sprintf("ROUND({} * 1e0, %d)", c.Scale)
	}
	return ""
}

func isEnumOrSet(c *db.Column) bool {
	return strings.HasPrefix(c.Type, "enum(") || strings.HasPrefix(c.Type, "set(")
}

// IsCanonical also holds for a cell that an insert would refuse and a cast would cut short, since the cast would make
// it look like a stored value.
func (s *session) IsCanonical(c *db.Column, cell []byte) bool {
	switch c.Kind {
	case db.KindText:
		return !isEnumOrSet(c)
	case db.KindDate:
		return len(cell) == len(time.DateOnly) || !looksLikeTime(cell)
	case db.KindTimestamp:
		isFull := len(cell) >= len(time.DateTime) && cell[len(time.DateOnly)] == ' '
		return isFull && !c.RoundsTime(cell) || !looksLikeTime(bytes.TrimSuffix(cell, []byte("+00")))
	case db.KindTime:
		return !looksLikeTime(cell)
	case db.KindBinary:
		size, isFixed := strings.CutPrefix(c.Type, "binary(")
		if !isFixed {
			return true
		}
		width, _ := strconv.Atoi(strings.TrimSuffix(size, ")")) // the server wrote it
		return len(cell) >= width
	case db.KindOther:
		return s.storedForm(c) == ""
	}
	return s.storedForm(c) == "" || !db.IsNumber(string(cell))
}

func looksLikeTime(cell []byte) bool { return len(bytes.Trim(cell, "0123456789-/:. T")) == 0 }

func (s *session) AsStored(ctx context.Context, c *db.Column, cells [][]byte) ([][]byte, error) {
	if isEnumOrSet(c) {
		return asMembers(c, cells), nil
	}
	form := s.storedForm(c)
	var stored [][]byte
	collect := db.EachRow(func(row db.Row) error {
		stored = append(stored, row.Clone()...)
		return nil
	})
	for rest := cells; len(rest) > 0; {
		var items []string
		for size := 0; len(rest) > 0 && len(items) < db.MaxUnionRows && size < longRow; rest = rest[1:] {
			items = append(items, strings.ReplaceAll(form, "{}", string(s.AppendLiteral(nil, c, rest[0]))))
			size += len(rest[0])
		}
		if _, err := s.Run(ctx, "SELECT "+strings.Join(items, ", "), nil, collect); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// asMembers spells the cells of an ENUM or a SET as its type does, whatever their case and order.
func asMembers(c *db.Column, cells [][]byte) [][]byte {
	kind, list, _ := strings.Cut(strings.TrimSuffix(c.Type, "')"), "('")
	members := strings.Split(list, "','")
	stored := slices.Clone(cells)
	for i, cell := range cells {
		given := []string{string(cell)}
		if kind == "set" {
			given = strings.Split(given[0], ",")
		}
		places := make([]int, len(given))
		for n, name := range given {
			places[n] = slices.Index(members, name)
			if places[n] < 0 {
				places[n] = slices.IndexFunc(members, func(member string) bool { return strings.EqualFold(member, name) })
			}
		}
		if slices.Contains(places, -1) {
			continue
		}
		slices.Sort(places)
		var names []string
		for _, place := range slices.Compact(places) {
			names = append(names, members[place])
		}
		stored[i] = []byte(strings.Join(names, ","))
	}
	return stored
}
