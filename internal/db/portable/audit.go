package portable

import (
	"context"

	"gooseneck/internal/db"
)

// There is no portable way to ask a database who it is or what it has changed, and the dialect cannot undo.

func (*session) Identify(context.Context) (db.Server, error) { return db.Server{}, nil }

func (*session) Versions(_ context.Context, tables []db.TableName) ([]string, error) {
	return make([]string, len(tables)), nil
}

func (*session) CountChanges(_ context.Context, work func() error) (db.ChangeCounts, error) {
	return nil, work()
}

func (*session) Capture(context.Context, []*db.Table, func() error, func(db.RowChange) error) error {
	return db.ErrCannotCapture
}

func (*session) RollbackWasPartial(context.Context) bool { return false }

func (*session) MayOverride(context.Context, db.Override) (bool, error) { return false, nil }

func (*session) Override(_ context.Context, _ db.Override, work func() error) error { return work() }

func (*session) CheckRestorable(*db.Column, []byte) error { return nil }

func (*session) Respell(_ context.Context, _ *db.Column, cells [][]byte) ([][]byte, error) {
	return cells, nil
}
