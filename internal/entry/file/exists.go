package file

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/pause"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "file_exists", Title: "File exists", Category: "Conditions", Harmless: true,
		Doc: "Succeeds if a file or a folder is there, or all of a list.",
		Example: `
- file_exists: keys.csv`,
		New: func() engine.Entry { return new(exists) },
	})
	engine.RegisterEntry(engine.EntrySpec{
		Type: "folder_is_empty", Title: "Folder is empty", Category: "Conditions", Harmless: true,
		Doc: "Succeeds if a folder holds no file. Folders in it do not count, and a missing folder is an error.",
		Example: `
- folder_is_empty: {folder: inbox, mask: '.*\.csv'}`,
		New: func() engine.Entry { return new(isEmpty) },
	})
	engine.RegisterEntry(engine.EntrySpec{
		Type: "wait_for_file", Title: "Wait for a file", Category: "Conditions", Harmless: true,
		Doc: "Waits until a file is there, and succeeds.",
		Example: `
- wait_for_file: {file: inbox/keys.csv, timeout: 2h, until_stable: true}`,
		New: func() engine.Entry { return new(waitFor) },
	})
	kettle.RegisterEntry("FILE_EXISTS", "file_exists", func(m *kettle.Map) { m.TextOr("file", "filename", "") })
	kettle.RegisterEntry("FILES_EXIST", "file_exists", func(m *kettle.Map) {
		m.Texts("file", "fields/field", "name")
		m.Cosmetic("filename")
	})
	kettle.RegisterEntry("FOLDER_IS_EMPTY", "folder_is_empty", func(m *kettle.Map) {
		m.TextOr("folder", "foldername", "")
		m.Flag("subfolders", "include_subfolders")
		m.Cosmetic("wildcard")
		if m.On("specify_wildcard") {
			m.Text("mask", "wildcard")
		}
	})
	kettle.RegisterEntry("WAIT_FOR_FILE", "wait_for_file", func(m *kettle.Map) {
		m.Text("file", "filename")
		m.Duration("timeout", "maximum_timeout", "s")
		m.Duration("every", "check_cycle_time", "s")
		m.Flag("optional", "success_on_timeout")
		m.Flag("until_stable", "file_size_check")
		m.Flag("add_to_result", "add_filename_result")
	})
}

type exists struct {
	File []string `setting:"short" role:"file" doc:"A path, or a list of them. Wildcards are not expanded."`
}

func (e *exists) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	for _, name := range e.File {
		if _, info, err := env.Files.LookUp(ctx, name); info == nil {
			return false, err
		}
	}
	return true, nil
}

type isEmpty struct {
	Folder     string `setting:"required,short" role:"file" doc:"The folder's path."`
	Mask       string `role:"pattern" doc:"A regular expression: only files whose whole name matches it count."`
	Subfolders bool   `doc:"Looks in the folders below, too."`
}

func (e *isEmpty) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	folder, err := env.Files.Folder(ctx, e.Folder, false)
	if err != nil {
		return false, err
	}
	found, err := env.Files.Find(ctx, folder, files.Search{Mask: e.Mask, Subfolders: e.Subfolders})
	return found == nil, err
}

type waitFor struct {
	File        string        `setting:"required,short" role:"file" doc:"The file's path."`
	Timeout     time.Duration `doc:"How long to wait for it to appear before failing. The default is for ever."`
	Every       time.Duration `default:"1m" doc:"The time between checks."`
	Optional    bool          `doc:"Succeeds even if the timeout is reached."`
	UntilStable bool          `doc:"Also waits until its size is the same at two checks in a row."`
	AddToResult bool          `setting:"advanced" doc:"Adds the file to the result files."`
}

func (w *waitFor) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	if w.Every <= 0 {
		return false, errors.New("every must be more than zero")
	}
	end := time.Now().Add(w.Timeout)
	size := int64(-1)
	for {
		path, info, err := env.Files.LookUp(ctx, w.File)
		interval, left := w.Every, time.Until(end)
		switch {
		case err != nil:
			return false, err
		case info != nil && w.UntilStable && info.Size() != size:
			size = info.Size()
		case info != nil:
			if w.AddToResult && !info.IsDir() {
				env.AddResultFile(path, engine.GeneralFile, "")
			}
			return true, nil
		case w.Timeout > 0 && left <= 0:
			env.Log.Info(fmt.Sprintf("%s has not appeared in %s", path, w.Timeout))
			return w.Optional, nil
		case w.Timeout > 0:
			interval = min(interval, left)
		}
		if err := pause.Sleep(ctx, interval); err != nil {
			return false, err
		}
	}
}
