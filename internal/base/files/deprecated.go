package files

import (
	"context"
	"io/fs"
)

// The functions in this file serve the callers that do not yet use a System.

// Path is LocalPath.
func Path(name string) (string, error) { return LocalPath(name) }

// Open is System.Open.
func Open(ctx context.Context, name string) (*Input, error) { return System{}.Open(ctx, name) }

// Stat is System.StatIfExists.
func Stat(name string) (fs.FileInfo, error) { return System{}.StatIfExists(context.TODO(), name) }

// ReadScript is System.ReadScript.
func ReadScript(name string) (string, error) { return System{}.ReadScript(context.TODO(), name) }
