package system

import (
	"context"

	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "file_exists", Title: "File exists", Category: "Utility", Rejects: true,
		Doc: "Adds a Boolean field that says whether the file or folder that a row names is there.",
		Example: `
- files_from_result:
- file_exists: {field: path, result_field: found}`,
		New: func() engine.Step { return new(fileExists) },
	})
	kettle.RegisterStep("FileExists", "file_exists", func(m *kettle.Map) {
		m.Literal("field", "filenamefield")
		m.Text("result_field", "resultfieldname")
		m.Cosmetic("filetypefieldname")
		if m.On("includefiletype") {
			m.Text("type_field", "filetypefieldname")
		}
		m.Flag("add_to_result", "addresultfilenames")
	})
}

type fileExists struct {
	Field       string `setting:"required,short" role:"field" doc:"The field that holds a path or a file:// URL."`
	ResultField string `default:"exists" doc:"The name of the new field."`
	TypeField   string `doc:"Adds a field that holds file or folder, or null."`
	AddToResult bool   `setting:"advanced" doc:"Adds the files that are there to the result files of the run."`

	rowwise.Loop
}

func (s *fileExists) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	found := value.NewField(s.ResultField, value.Boolean)
	kind := value.NewField(s.TypeField, value.String)
	return s.Start(env, in, "FileExistsO01", s.visit, found, kind), in.Need(s.Field)
}

func (s *fileExists) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	name := row.Get(s.Field)
	if name == "" {
		return give(false)
	}
	path, info, err := s.Env().Files.LookUp(ctx, name)
	if err != nil {
		return err
	}
	if info == nil {
		return give(false)
	}
	if s.AddToResult && !info.IsDir() {
		s.Env().AddResultFile(path, engine.GeneralFile, "")
	}
	return give(true, typeOf(info))
}
