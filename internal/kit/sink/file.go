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
	Continued bool // it is appended to, and already holds text
	Ended     bool

	owner       *engine.Env
	member      string // the name of the text inside a zip archive
	compression files.Compression
	encoding    encoding.Encoding
	pendingMark string // the byte order mark, until it is written
	output      files.Output
	writer      io.Writer // output, or the compressor in front of it; nil before the first write
	compressor  io.Closer

	appends   bool
	releases  bool  // it is closed between batches, since the step has too many files to keep them all open
	rows      int64 // its share of the step's output count
	committed atomic.Bool
}

// isKept is false in a preview, whose file system drops what is written.
func (f *File) isKept() bool { return !f.owner.Files.IsReadOnly() }

// Count adds rows that were written to the file to the step's output count. They are taken off again if the file is dropped.
func (f *File) Count(rows int) {
	if f.isKept() {
		f.rows += int64(rows)
		f.owner.Output.Add(int64(rows))
	}
}

// Write implements io.Writer. Text that is to be encoded must come in whole characters.
func (f *File) Write(text []byte) (int, error) {
	if err := f.write(text); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (f *File) write(text []byte) error {
	if f.pendingMark != "" {
		text = append([]byte(f.pendingMark), text...)
		f.pendingMark = ""
	}
	text, err := f.encode(text)
	if err != nil {
		return err
	}
	if f.writer == nil {
		if err := f.startCompressor(); err != nil {
			return err
		}
	}
	if _, err := f.writer.Write(text); err != nil {
		return err
	}
	return f.pause()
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
					return nil, fmt.Errorf("cannot write %s: its encoding has no %q, which is in %s; use UTF-8",
						f.Path, r, value.Quote(line))
				}
			}
		}
	}
	return encoded, err
}

func (f *File) startCompressor() (err error) {
	switch f.compression {
	case files.Gzip:
		compressor := NewGzip(f.output, gzip.DefaultCompression)
		f.writer, f.compressor = compressor, compressor
	case files.Zip:
		archive := zip.NewWriter(f.output)
		f.compressor = archive
		f.writer, err = archive.CreateHeader(&zip.FileHeader{Name: f.member, Method: zip.Deflate, Modified: time.Now()})
	default:
		f.writer = f.output
	}
	return err
}

func (f *File) closeCompressor() error {
	compressor := f.compressor
	f.writer, f.compressor = nil, nil
	if compressor == nil {
		return nil
	}
	return compressor.Close()
}

// pause runs after each write, and frees what a file that releases holds. A gzip file can continue with a new stream,
// so its compressor is closed too. The same keeps an appended gzip file valid if the run fails. A zip archive cannot do that.
func (f *File) pause() (err error) {
	if f.compression == files.Gzip && (f.releases || f.appends) {
		err = f.closeCompressor()
	}
	if f.releases {
		err = errors.Join(err, f.output.Release())
	}
	return err
}

// End completes the file, but does not yet put it in place.
func (f *File) End() error {
	f.Ended = true
	return errors.Join(f.closeCompressor(), f.output.Release())
}

func (f *File) close() error {
	if !f.committed.Load() && !f.output.InPlace() {
		f.owner.Output.Add(-f.rows)
		f.rows = 0
	}
	return f.output.Close()
}
