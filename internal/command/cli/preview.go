package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
)

func (a *app) previewCommand() *cobra.Command {
	var values valueFlags
	var step string
	shown := &supervise.Sample{}
	command := &cobra.Command{
		Use:               "preview FILE",
		Short:             "Show the rows that leave a step, and change nothing anywhere",
		Example:           `  gooseneck preview purge.yaml --step "bad addresses" --rows 50`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFile,
		RunE: func(command *cobra.Command, args []string) error {
			file, options, err := a.loadFile(args[0], values)
			switch {
			case err != nil:
				return err
			case file.IsJob || len(file.Steps) == 0:
				return usagef("%s has no steps to preview; preview one of the pipelines that a job runs", args[0])
			case shown.Wanted < 1:
				return usagef("--rows must be at least 1")
			case step == "":
				step = file.Steps[len(file.Steps)-1].Name
			}
			ctx, stop := context.WithCancelCause(command.Context())
			defer stop(nil)
			var program engine.Program
			options.Preview = step
			options.BatchRows = min(shown.Wanted, engine.DefaultBatchRows)
			options.Tap = func(from string, fields value.Fields, b *batch.Batch) {
				if from == step {
					if err := shown.Take(fields, b, program.Conventions()); err != nil {
						stop(err)
					}
				}
			}
			if program, err = compile(ctx, file, options); err != nil {
				return err
			}
			if err := a.runProgram(ctx, program); err != nil && !errors.Is(err, supervise.ErrEnough) {
				return err
			}
			return a.printSample(shown)
		},
	}
	values.addTo(command)
	command.Flags().StringVar(&step, "step", "", "the step to look at (default: the last)")
	command.Flags().IntVar(&shown.Wanted, "rows", 20, "how many rows to show")
	a.addJSONFlag(command)
	return command
}

func (a *app) printSample(s *supervise.Sample) error {
	page := s.Page(0, s.Wanted, a.secrets)
	if a.json {
		return a.printJSON(page)
	}
	var t table
	var names, types []string
	for i, f := range page.Fields {
		names = append(names, f.Name)
		types = append(types, f.Type.String())
		if f.Type.IsNumeric() {
			t.alignRight(i)
		}
	}
	t.addValues(names)
	t.addValues(types)
	for _, row := range page.Rows {
		t.addValues(spellNulls(row))
	}
	t.print(a.stdout)
	_, err := fmt.Fprintf(a.stdout, "(%s)\n", count(int64(len(page.Rows)), "row"))
	return err
}
