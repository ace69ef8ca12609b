package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/format/jsondoc"
)

// A document gives no row until all of it has been checked. So one that is too large to hold is read twice: once to check it,
// and then a part at a time. The second reading is of a copy, since the file may be a pipe, or may change.

const (
	largeDocument = 1 << 20
	jsonPartSize  = 256 << 10
	copyBudget    = 128 << 20 // a spool keeps a share of this in memory
)

// isLarge reads the start of a text, and gives a reader of all of it.
func isLarge(text io.Reader) (all io.Reader, large bool, err error) {
	head, err := io.ReadAll(io.LimitReader(text, largeDocument))
	return io.MultiReader(bytes.NewReader(head), text), len(head) == largeDocument, err
}

// copiedText passes a text on, and keeps a copy of what has passed.
type copiedText struct {
	ctx    context.Context
	source io.Reader
	blocks *spill.Spool
	err    error // that is no fault of the text's syntax
}

func newCopiedText(ctx context.Context, source io.Reader) *copiedText {
	return &copiedText{ctx: ctx, source: source, blocks: spill.NewSpool(spill.NewBudget(copyBudget))}
}

func (c *copiedText) Read(into []byte) (int, error) {
	n, err := c.source.Read(into)
	if n > 0 {
		err = cmp.Or(c.blocks.AddBytes(into[:n]), context.Cause(c.ctx), err)
	}
	if !errors.Is(err, io.EOF) {
		c.err = cmp.Or(c.err, err)
	}
	return n, err
}

// again reads the text from its start: the copy, and then whatever had not been read.
func (c *copiedText) again() io.Reader {
	return io.MultiReader(&spoolReader{blocks: c.blocks}, c.source)
}

type spoolReader struct {
	blocks  *spill.Spool
	next    int
	pending []byte
}

func (r *spoolReader) Read(into []byte) (n int, err error) {
	if len(r.pending) == 0 && r.next == r.blocks.Len() {
		return 0, io.EOF
	} else if len(r.pending) == 0 {
		r.pending, err = r.blocks.Bytes(r.next)
		r.next++
	}
	n = copy(into, r.pending)
	r.pending = r.pending[n:]
	return n, err
}

// readJSON calls read with a document, or with each of its parts if it is large and has the array. That may be nil.
func readJSON(ctx context.Context, text files.Text, array *jsondoc.Array, read func(jsondoc.Part) error) error {
	all, large, err := isLarge(text)
	if err != nil {
		return err
	}
	if !large || array == nil {
		return readWholeJSON(all, text.Size, nil, read)
	}
	copied := newCopiedText(ctx, all)
	defer copied.blocks.Close()
	division, err := jsondoc.Divide(copied, *array, jsonPartSize)
	switch {
	case copied.err != nil:
		return copied.err
	case errors.Is(err, jsondoc.ErrIndivisible) || err == nil && division.Largest() > maxDocument:
		return readWholeJSON(copied.again(), text.Size, nil, read)
	case err != nil: // reading it whole tells the line of the fault
		return readWholeJSON(copied.again(), text.Size, fmt.Errorf("not valid JSON: %w", err), read)
	}
	for part, err := range division.Parts(copied.again()) {
		if err == nil {
			err = read(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readWholeJSON takes the fault that is known already, if any. It says more than that the text is too large.
func readWholeJSON(text io.Reader, size int64, fault error, read func(jsondoc.Part) error) error {
	all, err := readAll(text, size)
	if err != nil {
		return cmp.Or(fault, err)
	}
	if err := checkEncoding(all); err != nil {
		return err
	}
	return read(jsondoc.Part{Text: all})
}
