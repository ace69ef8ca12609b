package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// AsStored asks about the types that the server rounds or spells in its own way.
func (s *session) AsStored(ctx context.Context, c *db.Column, cells [][]byte) (stored [][]byte, err error) {
	var form string
	switch {
	case c.Kind == db.KindTime:
		form = fmt.Sprintf("CAST({} AS TIME(%d))", c.Scale)
	case c.Kind == db.KindTimestamp:
		form = fmt.Sprintf("CAST({} AS DATETIME(%d))", c.Scale)
	case c.Type == "json" && !s.isMariaDB:
		form = "CAST({} AS JSON)"
	case strings.HasPrefix(c.Type, "enum("), strings.HasPrefix(c.Type, "set("):
		return asMembers(c, cells), nil
	case c.Type == "inet4", c.Type == "inet6", strings.HasPrefix(c.Type, "binary("):
		form = "CAST({} AS " + c.Type + ")"
	case c.Type == "year", c.Type == "year(4)":
		form = "YEAR(MAKEDATE({}, 1))"
	case (c.Kind == db.KindFloat || c.Kind == db.KindFloat32) && strings.Contains(c.Type, ","):
		form = fmt.Sprintf("ROUND({} * 1e0, %d)", c.Scale)
	default:
		return cells, nil
	}
	if c.Kind == db.KindTimestamp && c.Read != "" {
		form = readSeconds(form)
	}
	for some := range slices.Chunk(cells, db.MaxUnionRows) {
		items := make([]string, len(some))
		for i, cell := range some {
			items[i] = strings.ReplaceAll(form, "{}", string(s.AppendLiteral(nil, c, cell)))
		}
		_, failure := s.Run(ctx, "SELECT "+strings.Join(items, ", "), nil, db.EachRow(func(row db.Row) error {
			stored = append(stored, row.Clone()...)
			return nil
		}))
		err = cmp.Or(err, failure)
	}
	return stored, err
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
