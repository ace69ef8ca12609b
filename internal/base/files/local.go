package files

import (
	"context"
	"io/fs"
	"os"
	"time"
)

// local is this machine's disk. Its calls cannot be interrupted, so it ignores their contexts.
type local struct{}

func (local) Open(_ context.Context, path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (local) Create(_ context.Context, path string, mode WriteMode, perm fs.FileMode) (Output, error) {
	if mode == Replace {
		return replaceLocal(path, perm)
	}
	return writeInPlace(path, mode, perm)
}

func (local) Stat(_ context.Context, path string) (fs.FileInfo, error)   { return os.Stat(path) }
func (local) List(_ context.Context, path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }
func (local) MakeFolder(_ context.Context, path string) error            { return os.MkdirAll(path, os.ModePerm) }
func (local) Remove(_ context.Context, path string) error                { return os.Remove(path) }
func (local) RemoveAll(_ context.Context, path string) error             { return os.RemoveAll(path) }
func (local) Rename(_ context.Context, from, to string) error            { return os.Rename(from, to) }

func (local) SetModTime(_ context.Context, path string, at time.Time) error {
	return os.Chtimes(path, time.Time{}, at)
}
