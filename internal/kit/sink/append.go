package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"

	"gooseneck/internal/base/files"
)

// tailSize is enough bytes for a line end or a byte order mark in any encoding, and one more.
const tailSize = 5

// endLine adds a line end to the file that is appended to, unless it ends with one.
func (f *File) endLine(ctx context.Context, lineEnd string) error {
	tail, err := f.tail(ctx)
	if errors.Is(err, fs.ErrPermission) { // a user may be allowed to append to a file but not to read it
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot append to %s, since its end cannot be read: %w", f.Path, err)
	}
	mark, _ := f.encoding.NewEncoder().Bytes([]byte("\ufeff")) // empty if the encoding has none
	if len(tail) == 0 || bytes.Equal(tail, mark) {
		return nil
	}
	for _, end := range []string{"\n", "\r"} {
		if encoded, err := f.encode([]byte(end)); err != nil || bytes.HasSuffix(tail, encoded) {
			return err
		}
	}
	return f.write([]byte(lineEnd))
}

// tail returns the last bytes of the file's text. Only reading all of a gzip file finds them.
func (f *File) tail(ctx context.Context) ([]byte, error) {
	file, err := f.owner.Files.OpenFile(ctx, f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var text io.Reader = io.NewSectionReader(file, max(0, info.Size()-tailSize), tailSize)
	if f.compression == files.Gzip {
		text, err = gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
	}
	var last lastBytes
	_, err = io.Copy(&last, text)
	return last, err
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(p []byte) (int, error) {
	*l = append(*l, p[max(0, len(p)-tailSize):]...)
	*l = (*l)[max(0, len(*l)-tailSize):]
	return len(p), nil
}
