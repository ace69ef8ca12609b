package delimited

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// EndOfFile is Ctrl-Z, with which DOS programs and Windows's copy command end a text file.
const EndOfFile = "\x1a"

// maxHeld is the most bytes of such marks, and of the line ends after them, that are dropped. CP/M filled a sector of 128.
const maxHeld = 512

// WithoutEndOfFile drops Ctrl-Z from the end of a text. Anywhere else it stays.
func WithoutEndOfFile(source io.Reader) io.Reader { return &endTrimmer{source: source} }

type endTrimmer struct {
	source io.Reader
	held   []byte // a mark and what has followed it, which may yet be the end
	ready  []byte // what was held, and has turned out not to be
	err    error
}

func (t *endTrimmer) Read(p []byte) (int, error) {
	for len(t.ready) == 0 {
		if t.err != nil || len(p) == 0 {
			return 0, t.err
		}
		var n int
		n, t.err = t.source.Read(p)
		if len(t.held) == 0 && startOfEnd(p[:n]) == n {
			return n, t.err
		}
		all := slices.Concat(t.held, p[:n])
		end := startOfEnd(all)
		if t.err != nil && !errors.Is(t.err, io.EOF) {
			end = len(all)
		}
		t.ready, t.held = all[:end], bytes.Clone(all[end:])
	}
	n := copy(p, t.ready)
	t.ready = t.ready[n:]
	return n, nil
}

// startOfEnd returns the place of the first mark that only marks and line ends follow, or else the length of text.
func startOfEnd(text []byte) int {
	tail := max(len(bytes.TrimRight(text, EndOfFile+"\r\n")), len(text)-maxHeld)
	if at := bytes.IndexByte(text[tail:], EndOfFile[0]); at >= 0 {
		return tail + at
	}
	return len(text)
}
