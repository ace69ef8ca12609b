package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/engine"
)

func (a *app) runCommand() *cobra.Command {
	var values valueFlags
	var workers handover
	var dryRun bool
	command := &cobra.Command{
		Use:   "run FILE [ARGUMENT...]",
		Short: "Run a pipeline or a job: .yaml, .ktr or .kjb",
		Example: `  gooseneck run purge.yaml -p COUNTRY=Mexico
  gooseneck run nightly.kjb --var HOST=db1
  gooseneck run tenants.yaml --temporal localhost:7233 --parallel 32`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFile,
		RunE: func(command *cobra.Command, args []string) error {
			if err := workers.check(command); err != nil {
				return err
			}
			file, options, err := a.loadFile(args[0], values)
			if err != nil {
				return err
			}
			options.Args, options.DryRun = args[1:], dryRun
			if workers.address != "" {
				return a.handOver(command.Context(), workers, values, file, options)
			}
			a.supervise(&options)
			program, err := compile(command.Context(), file, options)
			if err != nil {
				return err
			}
			err = a.runProgram(command.Context(), program)
			return a.printRun(program.Stats(), program.Reports(), err)
		},
	}
	values.addTo(command)
	workers.addTo(command)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "run a pipeline without changing anything, and show the plan of each delete")
	a.addJSONFlag(command)
	return command
}

// compile is engine.Compile, but gives up when ctx ends. Compiling a script works out its constant expressions, which
// can take minutes and cannot be interrupted. Nothing outside has been touched by then, so the process may simply exit.
func compile(ctx context.Context, file *flow.Pipeline, options engine.Options) (engine.Program, error) {
	var program engine.Program
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		program, err = engine.Compile(file, options)
	}()
	select {
	case <-done:
		return program, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (a *app) runProgram(ctx context.Context, program engine.Program) error {
	defer a.screen.watch(func() engine.Progress { return progressOf(program.Stats()) })()
	err := program.Run(ctx)
	if files.StdoutTaken() { // the counts and receipts must not end up among the rows
		a.stdout = a.stderr
	}
	return err
}

// printRun prints what a run did, even if it failed, and passes its error on.
func (a *app) printRun(stats []engine.Stats, reports []any, runErr error) error {
	if a.json {
		return errors.Join(a.explainRefusal(reports, runErr), a.printJSON(struct {
			OK      bool           `json:"ok"`
			Steps   []engine.Stats `json:"steps"`
			Deletes []any          `json:"deletes"`
		}{runErr == nil, stats, deleteReports(reports)}))
	}
	if len(stats) == 0 {
		return a.printDeletes(reports, runErr)
	}
	var t table
	t.add("Step", "Input", "Read", "Written", "Output", "Updated", "Rejected", "Time", "State")
	for _, s := range stats {
		if s.Copy > 0 {
			s.Step += fmt.Sprintf(" (%d)", s.Copy+1)
		}
		t.add(s.Step, s.Input, s.Read, s.Written, s.Output, s.Updated, s.Rejected, s.Elapsed.Round(time.Millisecond), s.State)
	}
	t.alignRight(7)
	t.print(a.stdout)
	if len(deleteReports(reports)) > 0 {
		fmt.Fprintln(a.stdout)
	}
	return a.printDeletes(reports, runErr)
}
