package mysql

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// InsertGood needs no savepoint, since a statement that fails leaves no trace. The server does not name the row, so a
// try is cut into statements, and the first that fails is cut up in its turn.
func (s *session) InsertGood(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row, reject db.RejectRow) error {
	return db.SkipBadRows(len(rows), func(first, end int) (db.Suspects, error) {
		return s.insertInPieces(ctx, t, columns, rows[first:end])
	}, reject)
}

func (s *session) insertInPieces(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) (db.Suspects, error) {
	const pieces = 16
	size := (len(rows) + pieces - 1) / pieces
	if slices.ContainsFunc(rows, isLong) {
		return s.insertInTurn(ctx, t, columns, rows)
	}
	var commands []db.Command
	ends := []int{0}
	for first := 0; first < len(rows); {
		end := first + db.FitRows(rows[first:], size)
		commands = append(commands, db.Command{SQL: db.InsertSQL(s, t, columns, "", rows[first:end])})
		ends = append(ends, end)
		first = end
	}
	err := s.RunSeveral(ctx, commands, func(int64) error {
		ends = ends[1:]
		return nil
	})
	if len(ends) < 2 {
		return db.Suspects{}, err
	}
	return db.Suspects{Kept: ends[0], First: ends[0], End: ends[1]}, err
}

func (s *session) insertInTurn(ctx context.Context, t *db.Table, columns []db.Column, rows []db.Row) (db.Suspects, error) {
	for i := range rows {
		if err := s.Load(ctx, t, columns, rows[i:i+1]); err != nil {
			return db.Suspects{Kept: i, First: i, End: i + 1}, err
		}
	}
	return db.Suspects{}, nil
}
