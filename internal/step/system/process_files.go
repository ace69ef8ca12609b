package system

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "process_files", Title: "Process files", Category: "Utility", Rejects: true, Writes: true,
		Doc: "Copies, moves or deletes the file that each row names, in order, and passes the row on. It never touches a folder.",
		Example: `
- list_files: {file: {path: work, mask: '.*\.tmp'}}
- process_files: {action: delete, field: filename}`,
		New: func() engine.Step { return new(processFiles) },
	})
	kettle.RegisterStep("ProcessFiles", "process_files", func(m *kettle.Map) {
		m.Enum("action", "operation_type", map[string]string{"": "copy", "copy": "copy", "move": "move", "delete": "delete"})
		m.Literal("field", "sourcefilenamefield")
		m.Cosmetic("targetfilenamefield")
		if m.Get("operation_type") != "delete" {
			m.Literal("to_field", "targetfilenamefield")
		}
		m.Set("if_exists", "skip")
		if m.On("overwritetargetfile") {
			m.Set("if_exists", "overwrite")
		}
		m.Flag("create_folder", "createparentfolder")
		m.Flag("simulate", "simulate")
		m.Flag("add_to_result", "addresultfilenames")
	})
}

type processFiles struct {
	Action       action `setting:"required" doc:"What to do with each file."`
	Field        string `setting:"required" role:"field" doc:"The field that names the file."`
	ToField      string `role:"field" doc:"The field that holds its new path, to copy or move it."`
	IfExists     clash  `default:"reject" doc:"What to do when the new path is taken."`
	CreateFolder bool   `default:"true" doc:"Creates the new path's folder if it is missing."`
	Simulate     bool   `setting:"advanced" doc:"Examines each row, and changes nothing."`
	AddToResult  bool   `setting:"advanced" doc:"Adds the new files to the result files of the run."`

	rowwise.Loop
}

type (
	action string
	clash  string
)

func (action) Choices() []string { return []string{"copy", "move", "delete"} }
func (clash) Choices() []string  { return []string{"reject", "skip", "overwrite"} }

func (s *processFiles) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if (s.Action == "delete") != (s.ToField == "") {
		return nil, errors.New("to_field is needed to copy or move, and has no meaning for delete")
	}
	s.Simulate = s.Simulate || env.Preview
	return s.Start(env, in, "ProcessFiles001", s.visit), in.Need(s.Field, s.ToField)
}

func (s *processFiles) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	from, info, err := fileAt(row.Get(s.Field))
	switch {
	case err != nil:
	case info == nil:
		err = fmt.Errorf("%s is missing", from)
	case s.Action != "delete":
		err = s.put(ctx, from, row.Get(s.ToField))
	case !s.Simulate:
		err = os.Remove(from)
	}
	if err != nil {
		return err
	}
	return give()
}

func (s *processFiles) put(ctx context.Context, from, name string) error {
	to, old, err := fileAt(name)
	switch {
	case err != nil:
		return err
	case old != nil && s.IfExists == "reject":
		return fmt.Errorf("%s is there already; see if_exists", to)
	case s.Simulate && s.CreateFolder:
		return nil
	}
	if _, err := files.Folder(filepath.Dir(to), s.CreateFolder); err != nil || s.Simulate {
		return err
	}
	if old == nil || s.IfExists == "overwrite" {
		transfer := files.Copy
		if s.Action == "move" {
			transfer = files.Move
		}
		err = transfer(ctx, from, to)
	}
	if err == nil && s.AddToResult {
		s.Env().AddResultFile(to, engine.GeneralFile, "")
	}
	return err
}

// fileAt returns the absolute path of a name and the file that is there, which may be nil. A folder is an error.
func fileAt(name string) (path string, info fs.FileInfo, err error) {
	if path, info, err = files.LookUp(name); info != nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder, not a file", path)
	}
	return path, info, err
}
