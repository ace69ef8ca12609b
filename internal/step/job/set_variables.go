package job

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "set_variables", Title: "Set variables", Category: "Job",
		Doc: "Sets variables from the fields of its one row, for the later entries of the job. The other steps of this " +
			"pipeline do not see them. A second row fails the run.",
		Example: `
- files_from_result:
- set_variables:
    variables: [{name: LATEST, field: filename, scope: all}]`,
		New: func() engine.Step { return new(setVariables) },
	})
	kettle.RegisterStep("SetVariable", "set_variables", func(m *kettle.Map) {
		m.List("variables", "fields/field", func(v *kettle.Map) {
			v.Literal("name", "variable_name")
			v.Literal("field", "field_name")
			v.Text("default", "default_value")
			v.Enum("scope", "variable_type",
				map[string]string{"": "global", "JVM": "global", "ROOT_JOB": "all", "PARENT_JOB": "job", "GP_JOB": "parent_job"})
		})
		m.Set("expand_fields", true)
		m.NotFlag("ignore_formats", "use_formatting", false)
	})
}

type setVariables struct {
	Variables     []assignment `setting:"short" doc:"The variables to set."`
	ExpandFields  bool         `setting:"advanced" doc:"Lets a field's value refer to variables, as in Kettle."`
	IgnoreFormats bool         `setting:"advanced" doc:"Writes Integers, Numbers and Dates as Java does, not by their fields' masks."`

	env *engine.Env
}

type assignment struct {
	Name    string       `setting:"required" doc:"The variable's name."`
	Field   string       `role:"field" doc:"The field that holds its value. Null gives empty text."`
	Default string       `doc:"Its value if no row comes. With none, it then stays as it is."`
	Scope   engine.Reach `default:"job" doc:"How far up it is set: the job that runs this pipeline, the one above that too, or all. With global, it also reaches a pipeline that is run with hide_job_variables."`
}

// WorksWithoutInput implements engine.Standalone.
func (*setVariables) WorksWithoutInput() bool { return true }

func (s *setVariables) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env = env
	for _, a := range s.Variables {
		if _, err := in.Find(a.Field); err != nil && env.HasInput {
			return nil, err
		}
	}
	return in, nil
}

func (s *setVariables) Run(ctx context.Context, port *engine.Port) error {
	rows := 0
	for b, err := range port.In.Batches(ctx) {
		if err == nil && rows == 0 {
			err = s.setFrom(port.In.Fields, b.Slice(0, 1))
		}
		if err != nil {
			return err
		}
		if rows += b.Len; rows > 1 {
			return errors.New("it takes one row, and a second has come")
		}
		if err := port.Emit(ctx, b); err != nil {
			return err
		}
	}
	for _, a := range s.Variables {
		if rows == 0 && a.Default != "" {
			if err := s.set(a, a.Default); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *setVariables) setFrom(fields value.Fields, row *batch.Batch) error {
	for _, a := range s.Variables {
		text, err := s.text(fields, row, a.Field)
		if err == nil {
			err = s.set(a, child.AsVariable(text, s.ExpandFields))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *setVariables) text(fields value.Fields, row *batch.Batch, name string) (string, error) {
	ref, err := s.env.Field(fields, name)
	if err != nil {
		return "", err
	}
	column, err := ref.Read(row)
	if err != nil || column.IsNull(0) {
		return "", err
	}
	field, conventions := ref.Field, s.env.Conventions
	if s.IgnoreFormats {
		if numbers, ok := column.(*batch.Numbers); ok {
			return string(value.AppendDouble(nil, numbers.Values[0])), nil
		}
		switch field.Type { // Kettle writes the other types by their formats even so
		case value.Integer:
			field, conventions = value.NewField(name, field.Type), value.Conventions{}
		case value.Date:
			field = value.NewField(name, field.Type)
		default:
		}
	}
	format, err := batch.NewFormatter(field, conventions)
	if err != nil {
		return "", err
	}
	return format.Texts(column).Values[0], nil
}

func (s *setVariables) set(a assignment, text string) error {
	if err := s.env.SetVariable(a.Name, &text, a.Scope); err != nil {
		return err
	}
	if vars.IsSecret(a.Name) {
		text = vars.Masked
	}
	s.env.Log.Info(s.env.Vars.Secrets.Mask(fmt.Sprintf("Set variable %s to value [%s]", a.Name, text)))
	return nil
}
