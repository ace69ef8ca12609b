package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
)

type variableReport struct {
	Name        string  `json:"name"`
	Value       *string `json:"value"` // nil if it has none
	Origin      string  `json:"origin"`
	Description string  `json:"description,omitempty"`
}

func (a *app) varsCommand() *cobra.Command {
	var values valueFlags
	command := &cobra.Command{
		Use:               "vars FILE",
		Short:             "Show every variable that a file uses: its value, and where that came from",
		Example:           "  gooseneck vars purge.yaml -p COUNTRY=Peru",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFile,
		RunE: func(_ *cobra.Command, args []string) error {
			file, options, err := a.loadFile(args[0], values)
			if err != nil {
				return err
			}
			program, _ := engine.Compile(file, options) // a file that cannot run yet still has variables
			reports := a.describeVariables(file, program)
			if a.json {
				return a.printJSON(map[string]any{"variables": reports})
			}
			var t table
			t.add("Variable", "Value", "From", "Description")
			for _, r := range reports {
				if r.Value == nil {
					r.Value = new("")
				}
				t.add(r.Name, *r.Value, r.Origin, r.Description)
			}
			t.print(a.stdout)
			return nil
		},
	}
	values.addTo(command)
	a.addJSONFlag(command)
	return command
}

func (a *app) describeVariables(file *flow.Pipeline, program engine.Program) []variableReport {
	used, undefined := program.Variables()
	names := slices.Concat(slices.Collect(maps.Keys(used)), undefined)
	slices.Sort(names)
	reports := []variableReport{}
	for _, name := range slices.Compact(names) {
		r := variableReport{Name: name, Origin: "not defined"}
		if v, defined := used[name]; defined {
			text := a.secrets.Mask(v.Value)
			if text != "" && vars.IsSecret(name) {
				text = vars.Masked
			}
			r.Value, r.Origin = &text, v.Origin
		}
		if i := slices.IndexFunc(file.Params, func(p flow.Param) bool { return p.Name == name }); i >= 0 {
			r.Description = file.Params[i].Description
		}
		reports = append(reports, r)
	}
	return reports
}
