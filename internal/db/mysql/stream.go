package mysql

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// Stream calls seen once all the changes have been sent.
func (s *session) Stream(ctx context.Context, changes []db.Change, look *db.Search, seen func(int, []db.Row) error) error {
	var commands []db.Command
	var store db.RowStore
	found := make([][]db.Row, len(changes))
	for i, change := range changes {
		if look != nil && !slices.ContainsFunc(change.Key, func(cell []byte) bool { return cell == nil }) {
			commands = append(commands, db.SearchCommand(s, *look, change.Key, func(row db.Row) {
				found[i] = append(found[i], store.Clone(row))
			}))
		}
		switch statement := change.Statement; {
		case statement == nil:
		case statement.Verb == db.Inserts && isLong(change.Cells):
			if err := s.RunSeveral(ctx, commands, nil); err != nil {
				return err
			}
			commands = nil
			if err := s.insertLong(ctx, statement.Table, statement.Columns, change.Cells); err != nil {
				return err
			}
		default:
			commands = append(commands, db.Command{SQL: db.ChangeSQL(s, change)})
		}
	}
	err := s.RunSeveral(ctx, commands, nil)
	for i := 0; i < len(found) && look != nil && err == nil; i++ {
		err = seen(i, found[i])
	}
	return err
}
