package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/files"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/export"
)

func (a *app) exportCommand() *cobra.Command {
	var options export.Options
	var format string
	var values valueFlags
	command := &cobra.Command{
		Use:   "export RUN -o DIR",
		Short: "Write a run's archived rows as CSV or Parquet files",
		Long: `Writes a file for each table that a run deleted from, and another for the earlier values of the rows that it updated.
It needs no database, and replaces no file. On this machine, only you can read the files.`,
		Example: "  gooseneck runs export last -o leavers\n  gooseneck runs export last -o leavers --null NULL   # for MySQL's LOAD DATA",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeRun,
		RunE: func(command *cobra.Command, args []string) error {
			options.Parquet = format == "parquet"
			switch {
			case format != "csv" && !options.Parquet:
				return usagef("--format is %q; give csv or parquet", format)
			case options.Parquet && (options.Null != "" || options.GuardFormulas):
				return usagef("--null and --guard-formulas are for CSV; leave them out")
			}
			scope, err := values.scope(a.secrets)
			if err != nil {
				return err
			}
			options.Files = files.System{}.WithVariables(scope)
			return a.export(command.Context(), args[0], options)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&options.Dir, "output", "o", "", "the `DIR` for the files, which may be a URL")
	values.addVarFlag(command)
	flags.StringVar(&format, "format", "csv", "the files' `FORMAT`: csv or parquet")
	flags.StringVar(&options.Null, "null", "", "the `TEXT` that stands for null (default: an empty field with no quotes)")
	flags.BoolVar(&options.GuardFormulas, "guard-formulas", false, "put an apostrophe before text that a spreadsheet would run")
	_ = command.MarkFlagRequired("output") // it is defined above
	return command
}

func (a *app) export(ctx context.Context, id string, options export.Options) error {
	if options.Dir == "" {
		return usagef("--output is empty; name a folder")
	}
	run, err := findRun(a.store.Find, id)
	if err != nil {
		return err
	}
	if err := run.Lock(); err != nil {
		return err
	}
	defer run.Close()
	result, err := export.Run(ctx, run, options)
	if errors.Is(err, export.ErrNoArchive) {
		return &purge.Refusal{Reason: err.Error()}
	} else if err != nil {
		return err
	}
	if result.InDoubt {
		a.log.Warn("one more transaction may have committed, and its rows are in no file; resume or undo will find out")
	}
	t := table{indent: "  "}
	for _, file := range result.Files {
		what := "deleted from " + file.Table
		if file.Updated {
			what = "updated in " + file.Table + ", as they were before"
		}
		t.add(file.Path, file.Rows, what)
		if file.Formulas > 0 && !options.GuardFormulas {
			a.log.Warn(fmt.Sprintf("%s has %s that a spreadsheet would run as a formula; to open it in one, export with --guard-formulas",
				file.Path, count(file.Formulas, "value")))
		}
	}
	if a.json {
		return a.printJSON(result)
	}
	fmt.Fprintf(a.stdout, "Wrote %s of run %s\n", count(int64(len(result.Files)), "file"), run.ID)
	printSection(a.stdout, "Rows", t)
	return nil
}
