package system

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "list_folders", Title: "List folders", Category: "Input", Source: true,
		Doc: "Gives a row for each folder below a folder, at any depth and in the order of their paths, with the fields " +
			"folderName (the whole path), short_folderName, path (the folder above), ishidden, isreadable, iswriteable, " +
			"lastmodifiedtime, uri, rooturi and childrens (how many files and folders it holds).",
		Example: `
- list_folders: inbox`,
		New: func() engine.Step { return new(listFolders) },
	})
	kettle.RegisterStep("GetSubFolders", "list_folders", mapSubFolders)
}

func mapSubFolders(m *kettle.Map) {
	m.Cosmetic("file/name", "file/file_required", "foldername_field", "rownum_field")
	m.Int("limit", "limit", 0)
	if m.On("rownum") {
		m.Text("row_field", "rownum_field")
	}
	if m.On("foldername_dynamic") {
		m.Text("folder_field", "foldername_field")
		return
	}
	required := m.Each("file/file_required")
	for i, name := range m.Each("file/name") {
		if name.Get(".") == "" {
			continue
		}
		isRequired := i < len(required) && required[i].On(".")
		m.Append("folder", m.Nested(func(f *kettle.Map) {
			f.SetNode("path", name.Node("."))
			f.Set("optional", !isRequired)
			f.Set("needs_one", isRequired)
		}))
	}
}

type listFolders struct {
	Folder      []topFolder `setting:"short" doc:"The folder to look in, or a list of them."`
	FolderField string      `role:"field" doc:"In place of folder: the field that names one, in the rows of the step under from. One that is missing gives no row."`
	RowField    string      `doc:"Adds a field that numbers the rows from 1."`
	Limit       int64       `doc:"The most rows to give. 0 means all."`

	rowwise.Loop
	listed []string
	given  int64
}

type topFolder struct {
	Path     string `setting:"required,short" role:"file" doc:"The folder."`
	Optional bool   `doc:"Allows it to be missing."`
	NeedsOne bool   `setting:"advanced" doc:"Fails if it holds no folder."`
}

func (s *listFolders) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.FolderField == "" {
		in = nil
	} else if s.Folder != nil {
		return nil, errors.New("give either folder or folder_field")
	}
	return s.Start(env, in, "", s.visit,
		rowwise.Text("folderName", pathLength), rowwise.Text("short_folderName", pathLength), rowwise.Text("path", pathLength),
		value.NewField("ishidden", value.Boolean), value.NewField("isreadable", value.Boolean),
		value.NewField("iswriteable", value.Boolean), value.NewField("lastmodifiedtime", value.Date),
		value.NewField("uri", value.String), value.NewField("rooturi", value.String),
		rowwise.Counter(env, "childrens"), rowwise.Counter(env, s.RowField),
	), in.Need(s.FolderField)
}

// Open lists the folders before any step of the run can add to them.
func (s *listFolders) Open(ctx context.Context, env *engine.Env) error {
	for _, top := range s.Folder {
		found, err := top.list(ctx, env.Files)
		if err != nil {
			return err
		}
		s.listed = append(s.listed, found...)
	}
	slices.Sort(s.listed)
	return nil
}

func (f topFolder) list(ctx context.Context, system files.System) ([]string, error) {
	path, info, err := system.LookUp(ctx, f.Path)
	switch {
	case err != nil:
		return nil, err
	case f.Optional && (info == nil || !info.IsDir()):
		return nil, nil
	case info == nil:
		return nil, fmt.Errorf("the folder %s is missing; if that may happen, make it optional", path)
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file, not a folder", path)
	}
	found, err := system.Find(ctx, path, files.Search{Subfolders: true, Kind: files.OnlyFolders})
	if err == nil && found == nil && f.NeedsOne {
		return nil, fmt.Errorf("%s holds no folder; if that may happen, turn off needs_one (in Kettle, do not require it)", path)
	}
	return found, err
}

func (s *listFolders) Run(ctx context.Context, port *engine.Port) error {
	if s.FolderField == "" {
		return s.RunOnce(ctx, port)
	}
	return s.Loop.Run(ctx, port)
}

func (s *listFolders) visit(ctx context.Context, row child.Row, give rowwise.Give) (err error) {
	system := s.Env().Files
	if s.FolderField != "" {
		name := nameInField(s.Env(), row, s.FolderField)
		if name == "" {
			return nil
		}
		s.listed, err = topFolder{Path: name, Optional: true}.list(ctx, system)
		if err != nil {
			return err
		}
	}
	for _, path := range s.listed {
		info, err := system.StatIfExists(ctx, path)
		if err != nil {
			return err
		}
		if info == nil { // it has just been removed
			continue
		}
		children, err := system.List(ctx, path)
		if err != nil {
			return err
		}
		s.given++
		name := filepath.Base(path)
		read, write := system.Access(path)
		err = give(path, name, files.Dir(path), name[0] == '.', read, write,
			info.ModTime(), files.URL(path), files.RootURL(path), int64(len(children)), s.given)
		if err != nil {
			return err
		}
		if s.given == s.Limit {
			return rowwise.ErrEnough
		}
	}
	return nil
}
