// Package sink is what the steps that write files share: making their names, keeping two steps from one file, and
// encoding and packing what is written.
package sink

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Name is the settings that name a step's files. A step embeds it.
type Name struct {
	File         string  `setting:"short" role:"file" doc:"The file to write. A lone - is standard output."`
	DateInName   string  `setting:"advanced" doc:"A date mask, such as _yyyyMMdd, by which the run's start is added to the name."`
	CopyInName   bool    `setting:"advanced" doc:"Adds the number of the step's copy to the name."`
	Extension    *string `setting:"advanced" doc:"Ends the name, after its date and numbers. The default is the extension that the name has."`
	CreateFolder bool    `default:"true" doc:"Creates the file's folder if it is missing."`
	AddToResult  bool    `setting:"advanced" doc:"Adds the file to the result files of the run."`
}

// Text is the settings of files that hold text. A step embeds it.
type Text struct {
	Compression   files.Compression `default:"auto" doc:"How the file is packed; auto goes by a name that ends in .gz or .zip."`
	Encoding      string            `doc:"The file's encoding. The default is UTF-8."`
	ByteOrderMark bool              `key:"bom" setting:"advanced" doc:"Starts the file with a byte order mark, by which Excel knows UTF-8."`
}

// Mode is what a file has to do with an older one of its name.
type Mode int

// The modes.
const (
	Replace Mode = iota
	Append       // it is written in place, after the old content
	Update       // it replaces the old one, whose content the step has read
)

// Set is the files of one step.
type Set struct {
	Name
	Text
	Files []*File // in the order in which they were opened
	// LineEnd, if set, is written first to a file that is appended to and ends in the middle of a line.
	LineEnd string

	env      *engine.Env
	mode     Mode
	encoding encoding.Encoding
	suffix   string // the date and the copy's number
}

// NewSet checks the settings. With the zero Text, bytes are written as they are.
func NewSet(env *engine.Env, name Name, text Text, mode Mode) (_ *Set, err error) {
	s := &Set{Name: name, Text: text, env: env, mode: mode}
	if s.DateInName != "" {
		field := value.NewField("date_in_name", value.Date)
		field.Mask = s.DateInName
		format, err := batch.NewFormatter(field, env.Conventions)
		if err != nil {
			return nil, fmt.Errorf("date_in_name: %w", err)
		}
		s.suffix = string(format(batch.Of(value.InstantOf(env.Started)))(nil, 0))
	}
	if s.CopyInName {
		s.suffix += "_" + strconv.Itoa(env.Copy)
	}
	if s.encoding, err = files.Encoding(s.Encoding); s.encoding == unicode.UTF16(unicode.BigEndian, unicode.UseBOM) {
		// Its encoder would start every batch with a mark.
		s.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
		s.ByteOrderMark = true
	}
	return s, err
}

// resolve returns a file's path, how it is packed, and the name of the text inside it.
func (s *Set) resolve(path, number string) (full string, packing files.Compression, inner string) {
	packing = s.Compression
	endings := map[files.Compression]string{files.Gzip: ".gz", files.Zip: ".zip"}
	var extension string
	if s.Extension == nil {
		for kind, ending := range endings {
			if stem, found := strings.CutSuffix(path, ending); found && (s.Compression == kind || s.Compression == files.Auto) {
				path, packing = stem, kind
				break
			}
		}
		extension = filepath.Ext(path)
		path = strings.TrimSuffix(path, extension)
	} else if *s.Extension != "" {
		extension = "." + *s.Extension
	}
	stem := path + s.suffix + number
	inner = filepath.Base(stem + extension)
	switch {
	case stem+extension == files.Stream:
		return files.Stream, packing, "data"
	case packing == files.Zip && s.Extension != nil:
		return stem + ".zip", packing, inner
	}
	return stem + extension + endings[packing], packing, inner
}

// maxOpenFiles is how many files of one step stay open between batches.
const maxOpenFiles = 32

// claims holds the files that a run's steps write, since of two that replace one file only the later would be kept.
type claims struct {
	sync.Mutex
	byPath map[string]*File
}

// Open starts the file of the given name and number, or returns the one that the step has started under another
// spelling of its name.
func (s *Set) Open(name, number string) (*File, error) {
	env := s.env
	path, err := files.Path(name)
	if err != nil {
		return nil, err
	}
	to := &File{owner: env, encoding: s.encoding, appends: s.mode == Append}
	to.Path, to.packing, to.member = s.resolve(path, number)
	absolute, err := filepath.Abs(to.Path)
	if err != nil {
		return nil, err
	}
	all, _ := engine.Shared(env, (*claims)(nil), func() (*claims, error) { return &claims{byPath: map[string]*File{}}, nil })
	all.Lock()
	defer all.Unlock()
	old, statErr := os.Stat(to.Path)
	isStream := to.Path == files.Stream || statErr == nil && !old.Mode().IsRegular()
	switch other := all.byPath[absolute]; {
	case other != nil && other.owner == env:
		return other, nil
	case other == nil, isStream, s.mode != Replace && other.committed.Load(), to.appends && other.appends && to.packing != files.Gzip:
	default:
		return nil, fmt.Errorf("step %q writes %s too, and one would lose the other's rows; use different names, or copy_in_name", other.owner.Name, to.Path)
	}
	to.Continued = to.appends && (statErr == nil && old.Size() > 0 || all.byPath[absolute] != nil && all.byPath[absolute].appends)
	if to.Continued && to.packing == files.Zip {
		return nil, fmt.Errorf("cannot append to the zip archive %s; use gzip", to.Path)
	}
	if s.ByteOrderMark && !to.Continued {
		to.mark = "\ufeff"
	}
	if !env.Preview {
		if to.file, err = s.create(to.Path); err != nil {
			return nil, err
		}
	}
	other := all.byPath[absolute]
	isBusy := other != nil && other.appends && !other.committed.Load() // that step has seen to the last line, and may be writing one
	all.byPath[absolute] = to
	to.crowded, s.Files = len(s.Files) >= maxOpenFiles, append(s.Files, to)
	if to.Continued && s.LineEnd != "" && !isStream && !isBusy && !env.Preview {
		if err := to.endLine(s.LineEnd); err != nil {
			return nil, err
		}
	}
	return to, to.rest()
}

func (s *Set) create(path string) (*files.Output, error) {
	if s.CreateFolder {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
	}
	if s.mode == Append {
		return files.Append(path, files.Shared)
	}
	return files.Create(path, files.Shared)
}

// Commit puts the files in place, in their order.
func (s *Set) Commit() error {
	for _, to := range s.Files {
		if to.committed.Load() {
			continue
		}
		if err := to.commit(); err != nil {
			return err
		}
		if s.AddToResult && !s.env.Preview {
			s.env.AddResultFile(to.Path, engine.GeneralFile, "This file was created by step "+s.env.Name)
		}
	}
	return nil
}

// Close abandons the files that are not in place. The set may be nil.
func (s *Set) Close() (err error) {
	if s == nil {
		return nil
	}
	for _, to := range s.Files {
		if to.file != nil {
			err = errors.Join(err, to.file.Close())
		}
	}
	return err
}
