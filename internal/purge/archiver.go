package purge

import (
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// archiver writes one worker's rows to the undo archive.
type archiver struct {
	archive  *record.Archive // nil without undo
	sections []record.Section
	first    int    // the journal's number for the first of them
	spare    []byte // a buffer to use again
}

// sectionWriter gathers rows of one section into blocks.
type sectionWriter struct {
	archiver *archiver
	section  int
	lines    []byte
	rows     int // in lines
	blocks   []record.Block
}

// writers returns a new writer for each section.
func (a *archiver) writers() []sectionWriter {
	writers := make([]sectionWriter, len(a.sections))
	for i := range writers {
		writers[i] = sectionWriter{archiver: a, section: i}
	}
	return writers
}

// add archives a row. Cells beyond the section's width are left out.
func (w *sectionWriter) add(row db.Row) error {
	if w.lines == nil {
		w.lines = w.archiver.spare
		w.archiver.spare = nil
	}
	w.lines = db.AppendLine(w.lines, row[:w.archiver.sections[w.section].Width()])
	w.rows++
	if len(w.lines) < record.BlockSize {
		return nil
	}
	return w.flush()
}

func (w *sectionWriter) flush() error {
	if w.rows == 0 {
		return nil
	}
	block, err := w.archiver.archive.Write(w.archiver.first+w.section, w.lines, w.rows)
	w.lines = w.lines[:0]
	w.rows = 0
	w.blocks = append(w.blocks, block)
	return err
}

// close writes the last block.
func (w *sectionWriter) close() error {
	err := w.flush()
	if cap(w.lines) > cap(w.archiver.spare) {
		w.archiver.spare = w.lines
	}
	w.lines = nil
	return err
}

// markJoined marks blocks whose rows may refer to each other, so that undo restores them in one transaction.
func markJoined(blocks []record.Block) {
	for i := range len(blocks) - 1 {
		blocks[i].Joined = true
	}
}
