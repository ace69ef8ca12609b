package db

import "context"

// Command is a statement for Session.RunSeveral, with what Session.Run would take. The arguments and the reader may be nil.
type Command struct {
	SQL    string
	Args   []any
	Reader Reader
}

// RunSeveral waits for each command before it sends the next.
func (d Defaults) RunSeveral(ctx context.Context, commands []Command, done func(changed int64) error) error {
	return RunInTurn(ctx, d.Self, commands, done)
}

// RunInTurn is Session.RunSeveral with a round trip for each command.
func RunInTurn(ctx context.Context, s Session, commands []Command, done func(changed int64) error) error {
	for _, command := range commands {
		changed, err := s.Run(ctx, command.SQL, command.Args, command.Reader)
		if err == nil && done != nil {
			err = done(changed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ChangeSQL gives the statement of literals for a change whose Statement is an insert, or CanStream.
func ChangeSQL(d Dialect, change Change) string {
	c, statement := &Conn{Dialect: d}, change.Statement
	if statement.Verb == Inserts {
		return InsertSQL(d, statement.Table, statement.Columns, "", []Row{change.Cells})
	}
	if statement.Verb == Deletes {
		return "DELETE FROM " + statement.Table.SQL + " WHERE " + c.whereKey(statement.Match, change.Key.Strings())
	}
	return c.updateSQL(statement.Match, change.Key.Strings(), statement.Columns, change.Cells)
}

// SearchCommand gives the query of literals that hands each row of one key to a function. The key may have no null.
func SearchCommand(d Dialect, s Search, key Row, each func(Row)) Command {
	c := &Conn{Dialect: d}
	return Command{SQL: c.keyQuery(s, "0", c.whereKey(s.Match, key.Strings())), Reader: EachRow(func(row Row) error {
		each(row[1:])
		return nil
	})}
}
