package sink

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// File is one file being written.
type File struct {
	Path      string
	Continued bool // it held text before
	Ended     bool

	owner    *engine.Env
	member   string
	packing  files.Compression
	encoding encoding.Encoding
	mark     string        // still to be written
	file     *files.Output // nil in a preview
	packed   io.Writer
	packer   io.Closer

	appends   bool
	crowded   bool // too many files are open for it to stay so
	committed atomic.Bool
}

// Write implements io.Writer. Text that is to be encoded must come in whole characters.
func (f *File) Write(text []byte) (int, error) {
	if err := f.write(text); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (f *File) write(text []byte) (err error) {
	if f.mark != "" {
		text = append([]byte(f.mark), text...)
		f.mark = ""
	}
	if text, err = f.encode(text); err != nil || f.file == nil {
		return err
	}
	if f.packed == nil {
		if err := f.startPacking(); err != nil {
			return err
		}
	}
	if _, err := f.packed.Write(text); err != nil {
		return err
	}
	return f.rest()
}

func (f *File) encode(text []byte) ([]byte, error) {
	if f.encoding == unicode.UTF8 {
		return text, nil
	}
	encoder := f.encoding.NewEncoder()
	encoded, err := encoder.Bytes(text)
	if err != nil {
		for line := range strings.Lines(string(text)) {
			for _, r := range line {
				if _, err := encoder.String(string(r)); err != nil {
					return nil, fmt.Errorf("cannot write %s: its encoding has no %q, which is in %s; use UTF-8", f.Path, r, value.Quote(line))
				}
			}
		}
	}
	return encoded, err
}

func (f *File) startPacking() (err error) {
	switch f.packing {
	case files.Gzip:
		packer := NewGzip(f.file, gzip.DefaultCompression)
		f.packed, f.packer = packer, packer
	case files.Zip:
		packer := zip.NewWriter(f.file)
		f.packer = packer
		f.packed, err = packer.CreateHeader(&zip.FileHeader{Name: f.member, Method: zip.Deflate, Modified: time.Now()})
	default:
		f.packed = f.file
	}
	return err
}

func (f *File) stopPacking() error {
	packer := f.packer
	f.packed, f.packer = nil, nil
	if packer == nil {
		return nil
	}
	return packer.Close()
}

// rest lets go of what a crowded file holds between batches. A gzip file can go on with a new stream, and one that
// is appended to does so too, to be whole if the run fails. A zip archive cannot.
func (f *File) rest() (err error) {
	if f.packing == files.Gzip && (f.crowded || f.appends) {
		err = f.stopPacking()
	}
	if f.crowded && f.file != nil {
		err = errors.Join(err, f.file.Release())
	}
	return err
}

// End completes the file, but does not yet put it in place.
func (f *File) End() error {
	f.Ended = true
	if f.file == nil {
		return nil
	}
	return errors.Join(f.stopPacking(), f.file.Release())
}

func (f *File) commit() (err error) {
	if f.file != nil {
		err = f.file.Commit()
	}
	f.committed.Store(err == nil)
	return err
}
