// Package system holds the steps that look at files, move them and run programs.
package system

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/kit/source"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "list_files", Title: "List files", Category: "Input", Source: true,
		Doc: "Gives a row for each file, in the order of their paths, with the fields filename (the whole path), " +
			"short_filename, path (its folder), type, exists, ishidden, isreadable, iswriteable, lastmodifiedtime, size, " +
			"extension, uri and rooturi. A mask that matches nothing is no error.",
		Example: `
- list_files: {file: {path: inbox, mask: '.*\.csv'}}`,
		New: func() engine.Step { return new(listFiles) },
	})
	kettle.RegisterStep("GetFileNames", "list_files", func(m *kettle.Map) {
		m.Cosmetic("filename_Field", "wildcard_Field", "exclude_wildcard_Field", "dynamic_include_subfolders", "rownum_field")
		source.IgnoreFiles(m)
		if m.On("filefield") {
			m.Literal("file_field", "filename_Field")
			m.Literal("mask_field", "wildcard_Field")
			m.Literal("exclude_field", "exclude_wildcard_Field")
			m.Flag("subfolders", "dynamic_include_subfolders")
		} else {
			source.MapFiles(m, false, false)
		}
		m.Enum("kind", "filter/filterfiletype", map[string]string{"only_files": "", "only_folders": "folders", "all_files": "both"})
		m.Flag("allow_none", "doNotFailIfNoFile")
		m.Flag("add_to_result", "isaddresult")
		m.Int("limit", "limit", 0)
		if m.On("rownum") {
			m.Text("row_field", "rownum_field")
		}
	})
}

type listFiles struct {
	File         []files.Selection `setting:"short" doc:"A file or a folder, or a list of them with masks."`
	Kind         files.Kind        `default:"files" doc:"What to list in a folder."`
	FileField    string            `role:"field" doc:"In place of file: the field that names a file or folder, in the rows of the step under from. One that is missing gives no row."`
	MaskField    string            `role:"field" doc:"With file_field: the field that holds the mask."`
	ExcludeField string            `role:"field" setting:"advanced" doc:"With file_field: the field that holds the names to leave out."`
	Subfolders   bool              `doc:"Looks in the folders below every path, too."`
	RowField     string            `doc:"Adds a field that numbers the rows from 1."`
	Limit        int64             `doc:"The most rows to give. 0 means all."`
	AllowNone    bool              `setting:"advanced" doc:"Allows missing paths, provided that nothing at all is found."`
	AddToResult  bool              `setting:"advanced" doc:"Adds the files to the result files of the run."`

	rowwise.Loop
	listed []string
	given  int64
}

const pathLength = 500

func (s *listFiles) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.FileField == "" {
		in = nil
	}
	var added value.Fields
	for _, name := range []string{"filename", "short_filename", "path", "type"} {
		added = append(added, rowwise.Text(name, pathLength))
	}
	for _, name := range []string{"exists", "ishidden", "isreadable", "iswriteable"} {
		added = append(added, value.NewField(name, value.Boolean))
	}
	added = append(added, value.NewField("lastmodifiedtime", value.Date), env.Conventions.NewField("size", value.Integer))
	for _, name := range []string{"extension", "uri", "rooturi"} {
		added = append(added, value.NewField(name, value.String))
	}
	added = append(added, rowwise.Counter(env, s.RowField))
	return s.Start(env, in, "", s.visit, added...), in.Need(s.FileField, s.MaskField, s.ExcludeField)
}

// Open lists the files before any step of the run can add to them.
func (s *listFiles) Open(ctx context.Context, env *engine.Env) (err error) {
	s.listed, err = s.list(ctx, env.Files, s.File...)
	return err
}

func (s *listFiles) list(ctx context.Context, system files.System, selections ...files.Selection) (all []string, missing error) {
	for _, chosen := range selections {
		if chosen.Path == "" {
			continue
		}
		path, err := s.Env().Files.Absolute(chosen.Path)
		if err != nil {
			return nil, err
		}
		search := files.Search{Mask: chosen.Mask, Exclude: chosen.Exclude, Subfolders: chosen.Subfolders || s.Subfolders, Kind: s.Kind}
		found, err := system.Find(ctx, path, search)
		all = append(all, found...)
		switch {
		case err == nil && !slices.Contains(found, path): // as in Kettle, each folder causes the whole list so far to be sorted
			slices.Sort(all)
		case err != nil && !errors.Is(err, files.ErrMissing):
			return nil, err
		case err != nil && !chosen.Optional:
			missing = err
		}
	}
	if all == nil && s.AllowNone {
		return nil, nil
	}
	return all, missing
}

func (s *listFiles) Run(ctx context.Context, port *engine.Port) error {
	if s.FileField == "" {
		return s.RunOnce(ctx, port)
	}
	return s.Loop.Run(ctx, port)
}

func (s *listFiles) visit(ctx context.Context, row child.Row, give rowwise.Give) (err error) {
	system := s.Env().Files
	if s.FileField != "" {
		name := func(field string) string { return nameInField(s.Env(), row, field) }
		chosen := files.Selection{Path: name(s.FileField), Mask: name(s.MaskField), Exclude: name(s.ExcludeField), Optional: true}
		s.listed, err = s.list(ctx, system, chosen)
		if err != nil {
			return err
		}
	}
	for _, path := range s.listed {
		info, err := system.StatIfExists(ctx, path)
		if err != nil {
			return err
		}
		if info == nil { // a broken link, or a file that has just been removed
			continue
		}
		var size any
		if !info.IsDir() {
			size = info.Size()
		}
		s.given++
		if s.AddToResult {
			s.Env().AddResultFile(path, engine.GeneralFile, "")
		}
		name := filepath.Base(path)
		_, extension, _ := strings.Cut(filepath.Ext(name[1:]), ".") // the full stop that hides a file does not start an extension
		read, write := system.Access(path)
		err = give(path, name, files.Dir(path), typeOf(info), true, name[0] == '.', read, write,
			info.ModTime(), size, extension, files.URL(path), files.RootURL(path), s.given)
		if err != nil {
			return err
		}
		if s.given == s.Limit {
			return rowwise.ErrEnough
		}
	}
	return nil
}

// nameInField returns a row's path or mask. Only in a Kettle file may it refer to variables.
func nameInField(env *engine.Env, row child.Row, field string) string {
	if env.Conventions.AreKettles() {
		return env.Vars.ExpandMessage(row.Get(field))
	}
	return row.Get(field)
}

func typeOf(info fs.FileInfo) string {
	if info.IsDir() {
		return "folder"
	}
	return "file"
}
