// Package child is what the steps and entries that run another file have in common: finding and loading it, and
// handing it parameters and variables.
package child

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load"
)

// Call is the settings that name a file and its parameters. The child gets a copy of its caller's variables.
type Call struct {
	File             string           `setting:"required,short" role:"file" doc:"The file to run. Start with ${Internal.Entry.Current.Directory} for one beside this one."`
	Params           map[string]Param `doc:"Values for its parameters. A name that it does not declare becomes a variable there."`
	Inherit          Inherit          `default:"variables" doc:"What fills its other parameters before their defaults do: the caller's variables of the same names, the values that the caller's own parameters started with, or none."`
	ExpandFields     bool             `setting:"advanced" doc:"Lets a field's value refer to variables, as in Kettle."`
	OnlyDeclared     bool             `setting:"advanced" doc:"Drops the params that it does not declare."`
	HideJobVariables bool             `setting:"advanced" doc:"Hides the variables and parameters of the calling jobs from it, apart from those that the run started with and those set as global."`
}

// Param is the value of one parameter.
type Param struct {
	Value string `setting:"short" doc:"The value. With a field, it serves when that is empty."`
	Field string `role:"field" doc:"The field that holds the value."`
}

// Inherit says what fills the parameters that a call does not name.
type Inherit string

// Choices lists what can be inherited.
func (Inherit) Choices() []string { return []string{"variables", "parameters", "none"} }

// Load returns the pipeline or job that the call names. A file is parsed once for as long as it stays the same.
// While a variable in its name has no value, Load returns nothing.
func (c *Call) Load(env *engine.Env, isJob bool) (*flow.Pipeline, error) {
	if strings.Contains(c.File, "${") || c.File == "" {
		return nil, nil
	}
	path, info, err := load.Locate(c.File, isJob)
	if callable := env.Services.Callable; callable != nil && err == nil && !callable(path) {
		err = load.ErrOutside
	}
	if err != nil {
		return nil, flow.Problems{{Path: c.File, Missing: true, AtStart: true, Message: err.Error()}}
	}
	type version struct {
		path     string
		size     int64
		modified time.Time
	}
	parse := func() (*flow.Pipeline, error) { return load.File(path, env.Vars) }
	file, err := engine.SharedByAll(env, version{path, info.Size(), info.ModTime()}, parse)
	if err == nil && !file.HoldsIn(env.Vars.ExpandMessage) {
		file, err = parse()
	}
	if err == nil && file.IsJob != isJob {
		wanted := "pipeline"
		if isJob {
			wanted = "job"
		}
		return nil, fmt.Errorf("%s is not a %s", path, wanted)
	}
	return file, err
}

// MustLoad is Load for when the file is about to run.
func (c *Call) MustLoad(env *engine.Env, isJob bool) (*flow.Pipeline, error) {
	file, err := c.Load(env, isJob)
	if file == nil && err == nil {
		err = fmt.Errorf("%q is not the name of a file", c.File)
	}
	return file, err
}

// Options returns the options for one run of file. The row gives the values of the parameters that name fields.
func (c *Call) Options(env *engine.Env, file *flow.Pipeline, row Row) (engine.Options, error) {
	options := env.ChildOptions()
	if c.HideJobVariables {
		options.Vars = env.GlobalVariables()
	}
	for _, param := range file.Params {
		if c.Inherit == "parameters" {
			options.Params[param.Name] = env.Parameter(param.Name)
		} else if c.Inherit == "variables" && c.Params[param.Name].Field == "" {
			v, _ := env.Vars.Get(param.Name)
			options.Params[param.Name] = v.Value
		}
	}
	for name, param := range c.Params {
		text := AsVariable(param.Value, env.Pipeline.VariablesAreSQL) // it has been substituted, and may have come from data
		if param.Field != "" {
			if given, err := row.Text(param.Field); err != nil {
				return options, fmt.Errorf("parameter %s: %w", name, err)
			} else if given != "" {
				text = AsVariable(given, c.ExpandFields)
			}
		}
		declared := slices.ContainsFunc(file.Params, func(p flow.Param) bool { return p.Name == name })
		switch {
		case declared && text != "":
			options.Params[name] = text
		case !declared && !c.OnlyDeclared && (text != "" || param.Field != ""):
			options.Vars.Set(name, vars.Variable{Value: text, Origin: vars.Parameter})
		}
	}
	return options, nil
}

// Expected is Options before the run. It leaves out the values that come from rows, or from variables that are not yet set.
func (c *Call) Expected(env *engine.Env, file *flow.Pipeline) engine.Options {
	known := *c
	known.Params = maps.Clone(c.Params)
	maps.DeleteFunc(known.Params, func(_ string, p Param) bool { return p.Field != "" || vars.HasReference(p.Value) })
	options, _ := known.Options(env, file, Row{}) // only a field could fail
	return options
}

// AsVariable returns the value that makes a variable mean a field's text. Unless the text is to be expanded, nothing
// in the data can then read another variable, or the environment.
func AsVariable(text string, expand bool) string {
	if expand {
		return text
	}
	return setting.Literal(text).Text
}
