package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load"
)

// valueFlags give a file's parameters and variables their values.
type valueFlags struct{ params, variables []string }

func (f *valueFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVarP(&f.params, "param", "p", nil, "give a parameter a value, as `NAME=VALUE`")
	f.addVarFlag(command)
}

// addVarFlag adds only --var, for a command that takes no parameters.
func (f *valueFlags) addVarFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.variables, "var", nil, "define a variable, as `NAME=VALUE`")
}

func completeFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "ktr", "kjb"}, cobra.ShellCompDirectiveFilterFileExt
}

func assignments(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, usagef("%s takes NAME=VALUE", flag)
		}
		if earlier, twice := values[name]; twice && earlier != text {
			return nil, usagef("%s gives %s two values; leave one out", flag, name)
		}
		values[name] = text
	}
	return values, nil
}

// optionsWith returns the engine's options, with variables from the process and the flags.
func (a *app) optionsWith(f valueFlags) (options engine.Options, err error) {
	options = a.options()
	if options.Params, err = assignments("-p", f.params); err != nil {
		return options, err
	}
	options.Vars, err = f.scope(a.secrets)
	return options, err
}

// scope returns the variables of the process and of the flags. It adds their secrets to the given ones.
func (f *valueFlags) scope(secrets *vars.Secrets) (*vars.Scope, error) {
	variables, err := assignments("--var", f.variables)
	if err != nil {
		return nil, err
	}
	process, err := vars.Process()
	if err != nil {
		return nil, usageError{err}
	}
	scope := vars.NewScope()
	scope.Secrets = secrets
	for _, name := range process.Names() {
		v, _ := process.Get(name)
		scope.Set(name, v)
	}
	for name, text := range variables {
		scope.Set(name, vars.Variable{Value: text, Origin: vars.Flag})
	}
	return scope, nil
}

// loadFile reads a file, and returns it with the options to run it.
func (a *app) loadFile(path string, f valueFlags) (*flow.Pipeline, engine.Options, error) {
	options, err := a.optionsWith(f)
	if err != nil {
		return nil, options, err
	}
	file, err := load.File(path, options.Vars)
	return file, options, err
}
