package system

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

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
	Action       action   `setting:"required" doc:"What to do with each file."`
	Field        string   `setting:"required" role:"field" doc:"The field that names the file."`
	ToField      string   `role:"field" doc:"The field that holds its new path, to copy or move it."`
	IfExists     ifExists `default:"reject" doc:"What to do when the new path is taken."`
	CreateFolder bool     `default:"true" doc:"Creates the new path's folder if it is missing."`
	Simulate     bool     `setting:"advanced" doc:"Examines each row, and changes nothing."`
	AddToResult  bool     `setting:"advanced" doc:"Adds the new files to the result files of the run."`

	rowwise.Loop
}

type (
	action   string
	ifExists string
)

func (action) Choices() []string   { return []string{"copy", "move", "delete"} }
func (ifExists) Choices() []string { return []string{"reject", "skip", "overwrite"} }

func (s *processFiles) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if (s.Action == "delete") != (s.ToField == "") {
		return nil, errors.New("to_field is needed to copy or move, and has no meaning for delete")
	}
	return s.Start(env, in, "ProcessFiles001", s.visit), in.Need(s.Field, s.ToField)
}

func (s *processFiles) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	system := s.Env().Files
	if s.Simulate {
		system = system.ReadOnly()
	}
	from, info, err := fileAt(ctx, system, row.Get(s.Field))
	switch {
	case err != nil:
	case info == nil:
		err = fmt.Errorf("%s is missing", from)
	case s.Action == "delete":
		err = system.Remove(ctx, from)
	default:
		err = s.put(ctx, system, from, row.Get(s.ToField))
	}
	if err != nil {
		return err
	}
	return give()
}

func (s *processFiles) put(ctx context.Context, system files.System, from, name string) error {
	to, old, err := fileAt(ctx, system, name)
	if err != nil {
		return err
	}
	if old != nil && s.IfExists == "reject" {
		return fmt.Errorf("%s is there already; see if_exists", to)
	}
	if _, err := system.Folder(ctx, files.Dir(to), s.CreateFolder); err != nil {
		return err
	}
	switch {
	case old != nil && s.IfExists == "skip":
	case s.Action == "move":
		err = system.Move(ctx, from, to)
	default:
		err = system.Copy(ctx, from, to)
	}
	if err == nil && s.AddToResult && !system.IsReadOnly() {
		s.Env().AddResultFile(to, engine.GeneralFile, "")
	}
	return err
}

// fileAt returns the absolute form of a name and the file that has it, which may be nil. A folder is an error.
func fileAt(ctx context.Context, system files.System, name string) (string, fs.FileInfo, error) {
	path, info, err := system.LookUp(ctx, name)
	if info != nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder, not a file", path)
	}
	return path, info, err
}
