package execute

import "gooseneck/internal/kit/dbstep"

func argumentLists(items []dbstep.Item) [][]any {
	lists := make([][]any, len(items))
	for i := range items {
		lists[i] = items[i].Args
	}
	return lists
}

// eachItem runs statements that may not be repeated, an item at a time. An error that is to end the step names its row.
func eachItem(l *dbstep.Link, items []dbstep.Item, run func(*dbstep.Item) error) error {
	for i := range items {
		err := run(&items[i])
		if err != nil && l.Env.OnError == nil {
			return items[i].Batch.Locate(items[i].Row, err)
		} else if err != nil {
			return dbstep.AsBadRow(err)
		}
	}
	return nil
}

// statementTask is the task of a step whose statements are the user's own.
func statementTask(l *dbstep.Link, code string, autocommit bool) *dbstep.Task {
	return &dbstep.Task{
		ErrorCode: code, WriteOnly: true, NeedsDetails: true,
		NoRetry: true, Autocommit: autocommit, NoSavepoints: !l.Conn.Traits().ErrorsAbort,
	}
}
