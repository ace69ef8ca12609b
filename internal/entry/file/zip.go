package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "zip", Title: "Zip", Category: "Files",
		Doc: "Packs a file, or those of a folder, into a zip archive. No source is deleted or moved until the archive is on disk.",
		Example: `
- zip: {from: out, mask: '.*\.csv', to: archive/out.zip, date_in_name: _yyyyMMdd, after: delete}`,
		New: func() engine.Entry { return new(pack) },
	})
	kettle.RegisterEntry("ZIP_FILE", "zip", func(m *kettle.Map) {
		m.Stamp("SpecifyFormat", "date_time_format", "adddate", "addtime")
		m.Cosmetic("sourcedirectory", "wildcard", "wildcardexclude", "zipfilename", "stored_source_path_depth")
		if m.On("isfromprevious") {
			m.Set("from_rows", true)
			m.Int("depth", "stored_source_path_depth", 1)
		} else {
			m.Text("from", "sourcedirectory")
			m.Text("mask", "wildcard")
			m.Text("exclude", "wildcardexclude")
			m.Text("to", "zipfilename")
		}
		m.Flag("subfolders", "include_subfolders")
		m.NotFlag("allow_empty", "include_subfolders", false)
		m.Enum("level", "compressionrate", map[string]string{"-1": "", "0": "none", "1": "", "2": "best", "3": "fast"})
		m.Enum("if_exists", "ifzipfileexists", map[string]string{"": "overwrite", "-1": "overwrite", "0": "rename", "1": "append", "2": "skip", "3": "fail"})
		m.Flag("create_folder", "createparentfolder")
		m.Flag("add_to_result", "addfiletoresult")
		readAfterwards(m, "afterzip", "createMoveToDirectory")
	})
}

func readAfterwards(m *kettle.Map, tag, createTag string) {
	m.Enum("after", tag, map[string]string{"-1": "", "0": "", "1": "delete", "2": "move"})
	m.Cosmetic("movetodirectory", createTag)
	if m.Get(tag) == "2" {
		m.Text("move_to", "movetodirectory")
		m.Flag("create_move_to", createTag)
	}
}

// freeName is how an archive, or a file from one, gets a name that is not taken.
var freeName = files.Stamp{DateInName: "_yyyyMMdd_HHmmssSSS"}

type pack struct {
	From         string       `setting:"removes" role:"file" doc:"A file, or a folder of them."`
	Mask         string       `setting:"removes" role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
	Exclude      string       `role:"pattern" doc:"A regular expression for the names to leave out; with subfolders, also for whole paths."`
	Subfolders   bool         `doc:"Packs the folders below, too."`
	To           string       `role:"file" doc:"The archive's path."`
	IfExists     archiveClash `default:"fail" doc:"What to do when the archive is there already. With rename, the time is added to the name."`
	CreateFolder bool         `default:"true" doc:"Creates the archive's folder if it is missing."`
	files.Stamp
	files.Afterwards
	Level       level `default:"normal" setting:"advanced" doc:"How hard it compresses."`
	FromRows    bool  `setting:"advanced" doc:"Takes from, mask, exclude and to from the first four fields of each result row."`
	Depth       int   `default:"1" setting:"advanced" doc:"When from is a file: how many of the last parts of its path are kept, or 0 for all."`
	AllowEmpty  bool  `setting:"advanced" doc:"Writes an empty archive, rather than failing, when the masks choose none of a folder's files."`
	AddToResult bool  `setting:"advanced" doc:"Adds the archive to the result files."`
}

type archiveClash string

func (archiveClash) Choices() []string {
	return []string{"fail", "skip", "overwrite", "rename", "append"}
}

type level string

func (level) Choices() []string { return []string{"none", "fast", "normal", "best"} }

var levels = map[level]int{"none": flate.NoCompression, "fast": flate.BestSpeed, "normal": flate.DefaultCompression, "best": flate.BestCompression}

func (p *pack) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	if err := p.Prepare(); err != nil {
		return false, err
	}
	if !p.FromRows {
		to, err := p.Apply(p.To, time.Now())
		if err != nil {
			return false, err
		}
		return true, p.pack(ctx, env, to)
	}
	rows, err := leadingFields(env, outcome, 4, true)
	for i := 0; i < len(rows) && err == nil; i++ {
		p.From, p.Mask, p.Exclude = rows[i][0], rows[i][1], rows[i][2]
		err = p.pack(ctx, env, rows[i][3])
	}
	return true, err
}

func (p *pack) pack(ctx context.Context, env *engine.Env, name string) error {
	to, old, err := files.LookUp(name)
	if err != nil {
		return fmt.Errorf("to: %w", err)
	}
	from, info, err := files.LookUp(p.From)
	switch {
	case err != nil:
		return fmt.Errorf("from: %w", err)
	case info == nil:
		return fmt.Errorf("%s is missing", from)
	case old != nil && p.IfExists == "fail":
		return fmt.Errorf("%s is there already; see if_exists", to)
	case old == nil || p.IfExists != "skip":
		if to, err = p.replace(ctx, from, info.IsDir(), to, old); err != nil {
			return err
		}
	}
	if p.AddToResult {
		env.AddResultFile(to, engine.GeneralFile, "")
	}
	return nil
}

// replace writes the archive, disposes of the sources, and returns the archive's path.
func (p *pack) replace(ctx context.Context, from string, isFolder bool, to string, old fs.FileInfo) (string, error) {
	paths, err := p.list(from, to)
	if err == nil && p.IfExists == "rename" {
		to, err = freeName.Unique(to)
	}
	if err == nil {
		_, err = files.Folder(filepath.Dir(to), p.CreateFolder)
	}
	if err != nil {
		return "", err
	}
	out, err := files.Create(to, files.Shared)
	if err != nil {
		return "", err
	}
	defer out.Close()
	archive := zip.NewWriter(out)
	taken := map[string]bool{}
	packer, _ := flate.NewWriter(nil, levels[p.Level]) // each level is valid
	archive.RegisterCompressor(zip.Deflate, func(member io.Writer) (io.WriteCloser, error) {
		packer.Reset(member)
		return packer, nil
	})
	if old != nil && p.IfExists == "append" {
		if err := carryOver(to, archive, taken); err != nil {
			return "", fmt.Errorf("cannot add to %s: %w", to, err)
		}
	}
	for _, path := range paths {
		name := p.memberName(from, isFolder, path)
		if taken[name] {
			return "", fmt.Errorf("%s holds %s already", to, name)
		} else if err := files.AddToZip(ctx, archive, name, path); err != nil {
			return "", err
		}
	}
	if err = archive.Close(); err == nil {
		err = out.Commit()
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = p.Dispose(ctx, paths[i])
	}
	return to, err
}

// list leaves out the archive itself.
func (p *pack) list(from, archive string) ([]string, error) {
	paths, err := files.Search{Mask: p.Mask, Exclude: p.Exclude, Subfolders: p.Subfolders, Removes: p.Removes()}.At(from)
	if err == nil && p.Subfolders {
		paths, err = matchWhole(paths, "", p.Exclude)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return files.Distinct(path, archive) != nil })
	if len(paths) > 0 || err != nil {
		return paths, err
	}
	if all, _ := (files.Search{}).At(from); all == nil || !p.AllowEmpty || all[0] == from {
		return nil, errors.New("there is no file to pack in " + from)
	}
	return nil, nil
}

// matchWhole is Matcher.Filter for masks of whole paths.
func matchWhole(paths []string, mask, exclude string) (chosen []string, _ error) {
	matches, err := files.NewMatcher(mask, exclude)
	for i := 0; i < len(paths) && err == nil; i++ {
		var ok bool
		if ok, err = matches(filepath.ToSlash(paths[i])); ok {
			chosen = append(chosen, paths[i])
		}
	}
	return chosen, err
}

func (p *pack) memberName(from string, isFolder bool, path string) string {
	if isFolder {
		relative, _ := filepath.Rel(from, path) // both are absolute
		return filepath.ToSlash(relative)
	}
	parts := strings.Split(filepath.ToSlash(path), "/")[1:]
	if p.Depth > 0 {
		parts = parts[max(0, len(parts)-p.Depth):]
	}
	return strings.Join(parts, "/")
}

// carryOver copies the members of an old archive as they are packed, and notes their names.
func carryOver(path string, into *zip.Writer, names map[string]bool) error {
	old, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer old.Close()
	for _, member := range old.File {
		if err := into.Copy(member); err != nil {
			return err
		}
		names[member.Name] = true
	}
	return nil
}
