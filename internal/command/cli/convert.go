package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/convert"
	"gooseneck/internal/load"
)

func (a *app) convertCommand() *cobra.Command {
	var values valueFlags
	var converter convert.Converter
	command := &cobra.Command{
		Use:   "convert PATH -o DIR",
		Short: "Write Kettle's files, one or a whole folder, as YAML",
		Long: `Convert keeps the tree of folders and each file's meaning, notes and layout. It copies no
password, and leaves alone any file that it cannot convert in full; the exit code is then 2.`,
		Example:           "  gooseneck convert /srv/etl -o pipelines",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFile,
		RunE: func(_ *cobra.Command, args []string) error {
			paths, err := findFiles(args)
			if err != nil {
				return err
			}
			converter.From = args[0]
			if paths[0] == args[0] {
				converter.From = filepath.Dir(args[0])
			}
			if paths = slices.DeleteFunc(paths, func(path string) bool { return !load.IsKettle(path) }); len(paths) == 0 {
				return usagef("%s holds no .ktr or .kjb file", args[0])
			}
			options, err := a.optionsWith(values)
			if err != nil {
				return err
			}
			converter.Scope = options.Vars
			return a.printConversion(converter.Run(paths))
		},
	}
	command.Flags().StringVarP(&converter.To, "output", "o", "", "the `DIR` to write to, which may be the one that is read")
	command.Flags().BoolVar(&converter.Overwrite, "force", false, "replace YAML files that exist")
	values.addVarFlag(command)
	cobra.CheckErr(command.MarkFlagRequired("output"))
	a.addJSONFlag(command)
	return command
}

func (a *app) printConversion(results []*convert.Result) (err error) {
	failed := 0
	for _, r := range results {
		if r.Error != "" {
			failed++
		}
		switch {
		case a.json:
		case r.Error != "":
			for line := range strings.SplitSeq(r.Error, "\n") {
				fmt.Fprintln(a.stderr, "error:", printable(line))
			}
		default:
			fmt.Fprintln(a.stdout, printable(r.Output))
			for _, note := range r.Notes {
				fmt.Fprintln(a.stdout, " ", printable(a.secrets.Mask(note)))
			}
		}
	}
	if a.json {
		err = a.printJSON(map[string]any{"files": results})
	} else {
		fmt.Fprintf(a.stdout, "Converted: %d of %d.\n", len(results)-failed, len(results))
	}
	if err == nil && failed > 0 {
		return exitStatus(exitUsage)
	}
	return err
}
