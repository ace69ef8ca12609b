package files

import (
	"context"
	"io"

	"github.com/klauspost/compress/zip"
)

// Archive is a zip archive that is open for reading.
type Archive struct {
	*zip.Reader
	io.Closer
	Size int64 // as it is stored
}

// OpenZip opens a zip archive.
func (s System) OpenZip(ctx context.Context, name string) (*Archive, error) {
	file, err := s.OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	reader, err := zip.NewReader(file, info.Size())
	if err != nil {
		file.Close()
		return nil, err
	}
	return &Archive{Reader: reader, Closer: file, Size: info.Size()}, nil
}

// AddToZip packs the named file into an archive, as the given member.
func (s System) AddToZip(ctx context.Context, archive *zip.Writer, member, name string) error {
	source, info, err := s.openRegular(ctx, name)
	if err != nil {
		return err
	}
	defer source.Close()
	header := &zip.FileHeader{Name: member, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	content, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	return copyUntilDone(ctx, content, source)
}
