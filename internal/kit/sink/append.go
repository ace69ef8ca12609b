package sink

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"gooseneck/internal/base/files"
)

// tailSize is enough bytes for a line end or a byte order mark in any encoding, and one more.
const tailSize = 5

// endLine ends the last line of the file that is continued, unless it has an end.
func (f *File) endLine(lineEnd string) error {
	tail, err := f.tail()
	if errors.Is(err, fs.ErrPermission) { // a file may be open to additions and not to reading
		return nil
	} else if err != nil {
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
func (f *File) tail() ([]byte, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text io.Reader = file
	if f.packing == files.Gzip {
		text, err = gzip.NewReader(file)
	} else {
		err = seekTail(file)
	}
	if err != nil {
		return nil, err
	}
	var last lastBytes
	_, err = io.Copy(&last, text)
	return last, err
}

func seekTail(file *os.File) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Seek(max(0, size-tailSize), io.SeekStart)
	}
	return err
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(p []byte) (int, error) {
	*l = append(*l, p[max(0, len(p)-tailSize):]...)
	*l = (*l)[max(0, len(*l)-tailSize):]
	return len(p), nil
}
