package sink

import (
	"bufio"
	"cmp"
	"io"

	"github.com/klauspost/compress/gzip"
)

// NewGzip returns a compressor at one of package gzip's levels. It buffers, since gzip writes a few hundred bytes at a time.
func NewGzip(to io.Writer, level int) io.WriteCloser {
	buffer := bufio.NewWriterSize(to, 64<<10)
	compressor, _ := gzip.NewWriterLevel(buffer, level)
	return bufferedGzip{compressor, buffer}
}

type bufferedGzip struct {
	*gzip.Writer
	buffer *bufio.Writer
}

func (g bufferedGzip) Close() error { return cmp.Or(g.Writer.Close(), g.buffer.Flush()) }
