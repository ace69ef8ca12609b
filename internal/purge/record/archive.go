package record

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"

	"gooseneck/internal/base/files"
	"gooseneck/internal/db"
)

// Block is one Zstandard frame of an archive, holding rows of one section as db.AppendLine writes them.
type Block struct {
	Section  int    `json:"section"`
	Offset   int64  `json:"offset"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"checksum"` // CRC-32 of the frame
	Rows     int    `json:"rows"`
	// Joined means that its rows and those of the block after it may refer to each other.
	Joined bool `json:"joined,omitempty"`
	// Forgotten counts the rows that have been taken out of it.
	Forgotten int `json:"forgotten,omitempty"`
}

// archiveHeader is a frame that Zstandard's own tools skip. The version follows it, in one byte.
const archiveHeader = "\x50\x2a\x4d\x18\x12\x00\x00\x00gooseneck archive"

// BlockSize is how much text a block should hold.
const BlockSize = 1 << 20

// The options are constant and valid, so these cannot fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(BlockSize),
			zstd.WithEncoderConcurrency(4), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return d
	})
)

// Archive holds the rows that a delete removed. Blocks that the journal does not list as committed mean nothing.
// It is safe for concurrent use.
type Archive struct {
	file *os.File
	mu   sync.Mutex
	size int64
	gaps []span // the unused parts that new blocks may fill; only a rewrite has any
}

// OpenArchive opens the archive, and starts one if there is none.
func (d *Delete) OpenArchive() (*Archive, error) {
	file, err := os.OpenFile(d.path(archiveFile), os.O_RDWR|os.O_CREATE, files.Private)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file}
	if err := a.start(d.dir); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return a, nil
}

func (a *Archive) start(dir string) error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	header := append([]byte(archiveHeader), Version)
	a.size = info.Size()
	if a.size < int64(len(header)) {
		a.size = int64(len(header))
		_, err := a.file.WriteAt(header, 0)
		return errors.Join(err, files.SyncFolder(dir))
	}
	if _, err := a.file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte(archiveHeader)) {
		return fmt.Errorf("%s is damaged: it does not start as an archive does", a.file.Name())
	}
	if version := header[len(archiveHeader)]; version > Version {
		return fmt.Errorf("%s has format version %d; use a newer Gooseneck", a.file.Name(), version)
	}
	return nil
}

// Write adds a block of lines.
func (a *Archive) Write(section int, lines []byte, rows int) (Block, error) {
	frame := encoder().EncodeAll(lines, make([]byte, 0, len(lines)/3))
	size := int64(len(frame))
	block := Block{Section: section, Offset: a.allocate(size), Size: size, Checksum: crc32.ChecksumIEEE(frame), Rows: rows}
	_, err := a.file.WriteAt(frame, block.Offset)
	return block, archiveError(err)
}

// allocate returns the offset for a new block. What it leaves of a gap must have room for the header of an empty frame.
func (a *Archive) allocate(size int64) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, gap := range a.gaps {
		if gap.size == size || gap.size >= size+frameHeaderSize {
			a.gaps[i] = span{gap.offset + size, gap.size - size}
			return gap.offset
		}
	}
	a.size += size
	return a.size - size
}

// Sync puts all blocks on disk.
func (a *Archive) Sync() error { return archiveError(a.file.Sync()) }

func archiveError(err error) error {
	if err != nil {
		return fmt.Errorf("writing the undo archive: %w; make room there, or point GOOSENECK_HOME elsewhere", err)
	}
	return nil
}

// Verify checks a block against its checksum, and returns the size of its text.
func (a *Archive) Verify(block Block) (int64, error) {
	frame, err := a.frame(block)
	if err != nil {
		return 0, err
	}
	var header zstd.Header
	if header.Decode(frame) != nil {
		return 0, a.damaged(block)
	}
	return max(int64(header.FrameContentSize), block.Size), nil // a very small frame may not say
}

func (a *Archive) frame(block Block) ([]byte, error) {
	a.mu.Lock()
	inside := block.Offset >= 0 && block.Size >= 0 && block.Size <= a.size-block.Offset
	a.mu.Unlock()
	if inside {
		frame := make([]byte, block.Size)
		if _, err := a.file.ReadAt(frame, block.Offset); err != nil || crc32.ChecksumIEEE(frame) == block.Checksum {
			return frame, err
		}
	}
	return nil, a.damaged(block)
}

func (a *Archive) damaged(block Block) error {
	return fmt.Errorf("%s is damaged at byte %d; bring it back from a backup", a.file.Name(), block.Offset)
}

// Read returns the rows of a block, which have so many cells.
func (a *Archive) Read(block Block, width int) ([]db.Row, error) {
	frame, err := a.frame(block)
	if err != nil {
		return nil, err
	}
	lines, err := decoder().DecodeAll(frame, nil)
	rows := db.ParseLines(lines)
	whole := err == nil && len(rows) == block.Rows
	for _, row := range rows {
		whole = whole && len(row) == width
	}
	if !whole {
		return nil, a.damaged(block)
	}
	return rows, nil
}

// Close closes the archive. It may be called on nil.
func (a *Archive) Close() error {
	if a == nil {
		return nil
	}
	return a.file.Close()
}
