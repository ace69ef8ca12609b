package engine

import (
	"fmt"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/vars"
)

// diagnostics collects what is found while the settings of a file, or of one entry, are decoded.
type diagnostics struct {
	file      *flow.Pipeline
	problems  flow.Problems
	used      map[string]vars.Variable
	undefined []string // the variables that have no value
}

func newDiagnostics(file *flow.Pipeline) diagnostics {
	return diagnostics{file: file, used: map[string]vars.Variable{}}
}

// fail notes a fault of a step, or of the file itself if step is nil. A nil error is no fault.
func (d *diagnostics) fail(step *flow.Step, err error) { d.problems.Add(d.file.At(step), err) }

// missingAt starts a problem that is no fault of the file, which only lacks something from outside.
func missingAt(file *flow.Pipeline, step *flow.Step) flow.Problem {
	where := file.At(step)
	where.Missing = true
	return where
}

func (d *diagnostics) noteMissingParam(name string) {
	d.undefined = append(d.undefined, name)
	where := missingAt(d.file, nil)
	where.Variable = name
	d.problems.Add(where, fmt.Errorf("parameter %s needs a value; give it with -p %s=VALUE", name, name))
}

// noteUndefined reports each variable once, at its first use.
func (d *diagnostics) noteUndefined(step *flow.Step, at setting.Position, names []string, scope *vars.Scope) {
	for _, name := range names {
		if slices.Contains(d.undefined, name) {
			continue
		}
		d.undefined = append(d.undefined, name)
		var err error = &vars.UndefinedError{Names: []string{name}}
		if nearest := suggest.Nearest(name, scope.Names()); nearest != "" && len(name) > 3 {
			err = fmt.Errorf("%w (did you mean %s?)", err, nearest)
		}
		where := missingAt(d.file, step)
		where.Variable = name
		d.problems.Add(where, &setting.Error{Position: at, Err: err})
	}
}

// noteUndefinedInSecret is noteUndefined for a name that must not be shown.
func (d *diagnostics) noteUndefinedInSecret(step *flow.Step, at setting.Position) {
	d.problems.Add(missingAt(d.file, step), at.Errorf("a secret here refers to a variable that is not defined; "+
		"if that is plain text, write $[24] for its $ and $[25] for its %%, or take the secret from ${env:NAME}"))
}
