package record

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/db"
)

// Rows are taken out of an archive in four steps, so that the process may die at any moment:
//
//  1. The new version of each block that changes is written to an unused part of the archive, and synced. No journal lists it yet.
//  2. Each journal of an undo into another database is replaced by one that knows both versions of those blocks.
//  3. The delete's own journal is replaced by one that lists the new versions. This rename is the commit.
//  4. Every byte of the archive that the journal does not list is overwritten.
//
// Before step 3 nothing has changed. After it only step 4 can be missing, and every Rewrite takes that step.

// Edit returns what a block's rows are to become, with nil for each that goes. It returns nil if none changes, and then
// need not read them.
type Edit func(block Block, read func() ([]db.Row, error)) ([]db.Row, error)

// movedBlock is a block and its new version.
type movedBlock struct {
	from, to Block
	places   []int // the new place of each old row, or -1
}

// Rewrite edits the archive of a delete whose run is locked. It also removes what else could quote a row: the blocks of
// transactions that were rolled back, the witnesses of undos, and the messages about a finished delete's rejected keys.
func (d *Delete) Rewrite(edit Edit) error {
	history, _, err := readJournal(d.path(journalFile))
	if err != nil {
		return err
	}
	if err := d.CheckComplete(history); err != nil {
		return err
	}
	others, err := d.otherJournals()
	if err != nil {
		return err
	}
	archive, err := d.OpenArchive()
	if err != nil {
		return err
	}
	defer archive.Close()
	moved, err := writeEdited(archive, history, edit)
	if err != nil {
		return err
	}
	if len(moved) > 0 && slices.ContainsFunc(append(slices.Collect(maps.Values(others)), history), (*History).needsRowsForDoubt) {
		return fmt.Errorf("a commit of run %s is in doubt; repeat its undo, so that the outcome is known", d.Receipt.Run)
	}
	for path, other := range others {
		if len(moved) > 0 || other.hasWitness {
			if err := replaceJournal(path, other, moved); err != nil {
				return err
			}
		}
	}
	if len(moved) > 0 || history.hasWitness || d.Finished && history.hasMessages {
		d.dropMessages(history)
		if err := replaceJournal(d.path(journalFile), history, moved); err != nil {
			return err
		}
	}
	return errors.Join(archive.eraseUnlisted(history), d.removeTemporaryFiles())
}

// needsRowsForDoubt reports whether a commit in doubt has to be resolved by looking for some of its rows.
func (h *History) needsRowsForDoubt() bool {
	return h.Doubt != nil && (h.Doubt.Delete != nil || h.Doubt.Restore.Witness != nil)
}

func (d *Delete) dropMessages(history *History) {
	for _, tx := range history.Committed {
		for i := 0; d.Finished && i < len(tx.Rejected); i++ {
			tx.Rejected[i].Message = ""
		}
	}
}

// otherJournals reads the journals of undos into other databases, by their paths.
func (d *Delete) otherJournals() (map[string]*History, error) {
	entries, err := os.ReadDir(d.dir)
	others := map[string]*History{}
	for _, entry := range entries {
		if isOther, _ := filepath.Match(journalFile+"-*", entry.Name()); isOther && err == nil { // the pattern is well formed
			others[d.path(entry.Name())], _, err = readJournal(d.path(entry.Name()))
		}
	}
	return others, err
}

// removeTemporaryFiles removes the journals that an earlier rewrite was writing when it was killed.
func (d *Delete) removeTemporaryFiles() error {
	entries, err := os.ReadDir(d.dir)
	for _, entry := range entries {
		if files.IsTemp(entry.Name()) {
			err = errors.Join(err, os.Remove(d.path(entry.Name())))
		}
	}
	return err
}

// writeEdited takes step 1, and puts the new blocks in the history's transactions.
func writeEdited(archive *Archive, history *History, edit Edit) (moved []movedBlock, _ error) {
	archive.gaps = archive.unlisted(history)
	var lines []byte
	for _, tx := range history.Committed {
		for i, block := range tx.Blocks {
			rows, err := edit(block, func() ([]db.Row, error) { return archive.Read(block, history.Sections[block.Section].Width()) })
			if err != nil {
				return nil, err
			} else if rows == nil {
				continue
			}
			m := movedBlock{from: block, places: slices.Repeat([]int{-1}, block.Rows)}
			lines = lines[:0]
			kept := 0
			for place, row := range rows {
				if row != nil {
					lines = db.AppendLine(lines, row)
					m.places[place] = kept
					kept++
				}
			}
			if m.to, err = archive.Write(block.Section, lines, kept); err != nil {
				return nil, err
			}
			m.to.Joined = block.Joined
			m.to.Forgotten = block.Forgotten + block.Rows - kept
			tx.Blocks[i] = m.to
			moved = append(moved, m)
		}
	}
	if moved == nil {
		return nil, nil
	}
	return moved, archive.Sync()
}

// withMoved returns lists of places by block, with a further one for the new version of each block that has moved.
func withMoved(lists map[int64][]int, moved []movedBlock) map[int64][]int {
	lists = maps.Clone(lists)
	for _, m := range moved {
		delete(lists, m.to.Offset) // an earlier version of some block may have stood there
		old, isListed := lists[m.from.Offset]
		if !isListed {
			continue
		}
		var places []int
		for _, place := range old {
			if place >= 0 && place < len(m.places) && m.places[place] >= 0 {
				places = append(places, m.places[place])
			}
		}
		lists[m.to.Offset] = places
	}
	return lists
}

// replaceJournal writes a history in the fewest entries, and then gives the file the journal's name.
func replaceJournal(path string, h *History, moved []movedBlock) error {
	entries := []*Entry{{Version: Version}, {Sections: h.Sections, Passing: h.Passing}}
	for _, tx := range h.Committed {
		entries = append(entries, &Entry{Delete: tx}, &Entry{Outcome: committed})
	}
	if len(h.Left)+len(h.Restored) > 0 {
		progress := &Restoration{Left: withMoved(h.Left, moved), Restored: withMoved(h.Restored, moved)}
		entries = append(entries, &Entry{Restore: progress}, &Entry{Outcome: committed})
	}
	if h.Doubt != nil {
		if undo := h.Doubt.Restore; undo != nil {
			undo.Left = withMoved(undo.Left, moved)
			undo.Restored = withMoved(undo.Restored, moved)
		}
		entries = append(entries, h.Doubt)
	}
	var text []byte
	for _, entry := range entries {
		line, err := journalLine(entry)
		if err != nil {
			return err
		}
		text = append(text, line...)
	}
	return errors.Join(files.WriteFile(path, text, files.Private), files.SyncFolder(filepath.Dir(path)))
}

// skippableFrame starts a frame that Zstandard's tools pass over. Its length follows, in four bytes.
const skippableFrame, frameHeaderSize = "\x50\x2a\x4d\x18", 8

type span struct{ offset, size int64 }

// unlisted returns the parts of the archive that hold no block of a committed transaction, or of one in doubt.
func (a *Archive) unlisted(history *History) (gaps []span) {
	listed := slices.Collect(history.Blocks())
	if history.Doubt != nil && history.Doubt.Delete != nil {
		listed = append(listed, history.Doubt.Delete.Blocks...)
	}
	slices.SortFunc(listed, func(a, b Block) int { return cmp.Compare(a.Offset, b.Offset) })
	from := int64(len(archiveHeader) + 1)
	for _, block := range append(listed, Block{Offset: a.size}) {
		if to := min(block.Offset, a.size); from < to {
			gaps = append(gaps, span{from, to - from})
		}
		from = max(from, block.Offset+block.Size)
	}
	return gaps
}

// eraseUnlisted takes step 4.
func (a *Archive) eraseUnlisted(history *History) error {
	hasWritten := false
	for _, gap := range a.unlisted(history) {
		for gap.size > 0 {
			size := gap.size
			if size > 2*BlockSize {
				size = BlockSize
			}
			wrote, err := a.erase(gap.offset, size)
			if err != nil {
				return archiveError(err)
			}
			hasWritten = hasWritten || wrote
			gap = span{gap.offset + size, gap.size - size}
		}
	}
	if !hasWritten {
		return nil
	}
	return a.Sync()
}

// erase makes some bytes an empty frame, unless they are one already.
func (a *Archive) erase(offset, size int64) (wrote bool, _ error) {
	blank := make([]byte, size)
	if size >= frameHeaderSize {
		binary.LittleEndian.PutUint32(blank[copy(blank, skippableFrame):], uint32(size-frameHeaderSize))
	}
	present := make([]byte, size)
	if _, err := a.file.ReadAt(present, offset); err != nil || slices.Equal(present, blank) {
		return false, err
	}
	_, err := a.file.WriteAt(blank, offset)
	return true, err
}

// Redact replaces the note and the parameters of a receipt, as far as quotesRow says that they name a forgotten row.
func (d *Delete) Redact(quotesRow func(name, text string) bool) error {
	const replacement = "(forgotten)"
	isChanged := false
	redact := func(name, text string) string {
		if text == "" || text == replacement || !quotesRow(name, text) {
			return text
		}
		isChanged = true
		return replacement
	}
	d.Receipt.Note = redact("note", d.Receipt.Note)
	for name, text := range d.Receipt.Parameters {
		d.Receipt.Parameters[name] = redact(name, text)
	}
	if !isChanged {
		return nil
	}
	return writeJSON(d.dir, summaryFile, d.Summary, true)
}

// DiscardUnbegun removes the keys of the deletes that were killed before they began. The run must be locked.
func (r *Run) DiscardUnbegun() error {
	deletes, err := r.Deletes()
	for number := 1; number <= r.last && err == nil; number++ {
		if !slices.ContainsFunc(deletes, func(d *Delete) bool { return d.number == number }) {
			err = r.Discard(number)
		}
	}
	return err
}
