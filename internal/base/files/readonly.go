package files

import (
	"context"
	"io/fs"
	"time"
)

// readOnly reads from the storage inside it, and lets every change succeed without making it. A step that writes can
// therefore still show its rows in a preview.
//
// It does not embed the storage, so that a method which is added to FS cannot pass through unnoticed.
type readOnly struct{ storage FS }

func (r readOnly) Open(ctx context.Context, name string) (File, error) {
	return r.storage.Open(ctx, name)
}

func (r readOnly) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return r.storage.Stat(ctx, name)
}

func (r readOnly) List(ctx context.Context, folder string) ([]fs.DirEntry, error) {
	return r.storage.List(ctx, folder)
}

func (readOnly) Create(context.Context, string, WriteMode, fs.FileMode) (Output, error) {
	return discard{}, nil
}

func (readOnly) MakeFolder(context.Context, string) error            { return nil }
func (readOnly) Remove(context.Context, string) error                { return nil }
func (readOnly) RemoveAll(context.Context, string) error             { return nil }
func (readOnly) Rename(context.Context, string, string) error        { return nil }
func (readOnly) SetModTime(context.Context, string, time.Time) error { return nil }

// discard is an Output that keeps nothing.
type discard struct{}

func (discard) Write(data []byte) (int, error) { return len(data), nil }
func (discard) InPlace() bool                  { return false }
func (discard) Release() error                 { return nil }
func (discard) Commit() error                  { return nil }
func (discard) Close() error                   { return nil }
