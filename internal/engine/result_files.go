package engine

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gooseneck/internal/base/files"
)

// File is a file that a run has named in its result, for a later entry to send, move or delete.
type File struct {
	Path         string // absolute
	Kind         FileKind
	Parent, Step string // the pipeline or job, and the step or entry, that added it
	Comment      string
	Added        time.Time
}

// FileKind says what a result file holds.
type FileKind string

// The kinds of result file that Gooseneck itself adds.
const (
	GeneralFile FileKind = "general"
	LogFile     FileKind = "log"
)

// Choices lists the kinds of result file.
func (FileKind) Choices() []string {
	return []string{string(GeneralFile), string(LogFile), "error_line", "error", "warning"}
}

// Paths returns those of the result files.
func (o Outcome) Paths() []string {
	paths := make([]string, len(o.Files))
	for i, file := range o.Files {
		paths[i] = file.Path
	}
	return paths
}

// fileList lets an outcome add to the files of the one before it without copying them, so that a loop which adds a
// file each time round takes linear time. Earlier outcomes have shorter slices, and so see no change.
type fileList struct {
	mu    sync.Mutex
	files []File
	index map[string]int
}

// TakeFiles replaces the result files with those of another outcome.
func (o *Outcome) TakeFiles(from Outcome) { o.Files, o.fileList = from.Files, from.fileList }

// AddFiles adds result files. One that is there already keeps its place and takes the new details.
func (o *Outcome) AddFiles(more ...File) {
	if len(more) == 0 || o.fileList != nil && o.fileList.extend(o, more) {
		return
	}
	more = slices.Concat(o.Files, more)
	o.Files, o.fileList = nil, &fileList{index: map[string]int{}}
	o.fileList.extend(o, more)
}

// extend adds to the outcome's files, unless they are no longer the whole list.
func (l *fileList) extend(o *Outcome, more []File) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := len(o.Files)
	if seen != len(l.files) || seen > 0 && &o.Files[0] != &l.files[0] {
		return false
	}
	for _, file := range more {
		at, known := l.index[file.Path]
		if !known {
			l.index[file.Path] = len(l.files)
			l.files = append(l.files, file)
			continue
		}
		if at < seen {
			l.files, seen = slices.Clone(l.files), 0
		}
		l.files[at] = file
	}
	o.Files = slices.Clip(l.files)
	return true
}

// AddResultFile names a file in the result of the pipeline or the entry. Any goroutine may call it.
func (e *Env) AddResultFile(path string, kind FileKind, comment string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if files.IsLocal(path) && filepath.IsLocal(path) { // filepath.Abs would ask the system each time
		if e.workingFolder == "" {
			e.workingFolder, _ = os.Getwd() // without it, the path stays as it is
		}
		path = filepath.Join(e.workingFolder, path)
	} else if absolute, err := e.Files.Absolute(path); err == nil {
		path = absolute
	}
	e.result.Files = append(e.result.Files, File{path, kind, e.Pipeline.Name, e.Name, comment, time.Now()})
}
