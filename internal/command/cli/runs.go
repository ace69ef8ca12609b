package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"gooseneck/internal/purge/record"
)

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func (a *app) runsCommand() *cobra.Command {
	show := func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return a.listRuns()
		}
		return a.showRun(args[0])
	}
	command := &cobra.Command{
		Use: "runs [RUN]", Short: "List the record of past deletes, show or export one, or remove runs or rows from it",
		Example: "  gooseneck runs\n  gooseneck runs show last\n  gooseneck runs prune --older-than 30d",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRun, RunE: show,
	}
	command.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	var age string
	prune := &cobra.Command{
		Use: "prune [RUN...]", Short: "Remove runs, with their undo archives and keys",
		Long:              "Removes the named runs, or all that are older than an age. By age, runs that can still be resumed are kept.",
		ValidArgsFunction: a.completeRun,
		RunE:              func(command *cobra.Command, ids []string) error { return a.prune(command.Context(), ids, age) },
	}
	prune.Flags().StringVar(&age, "older-than", "", "an `AGE` such as 30d or 12h")
	a.addYesFlag(prune)
	command.AddCommand(prune, a.exportCommand(), a.forgetCommand(),
		&cobra.Command{Use: "list", Short: "List the runs", Args: cobra.NoArgs, RunE: show},
		&cobra.Command{
			Use: "show RUN", Short: "Show a run's receipts", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeRun, RunE: show,
		})
	return command
}

func (a *app) listRuns() error {
	runs, err := a.store.List()
	if err != nil {
		return err
	}
	overviews := make([]record.Overview, len(runs))
	for i, run := range runs {
		overviews[i] = run.Overview()
	}
	return a.printOverviews(overviews)
}

func (a *app) printOverviews(overviews []record.Overview) error {
	if a.json {
		return a.printJSON(map[string]any{"runs": overviews})
	}
	t := overviewTable(overviews)
	t.print(a.stdout)
	return nil
}

func overviewTable(overviews []record.Overview) table {
	var t table
	t.add("Run", "Started", "What", "Table", "Rows", "Size", "State")
	for _, o := range overviews {
		var tables []string
		var rows int64
		for _, receipt := range o.Deletes {
			rows += receipt.RowsOfTarget()
			if !slices.Contains(tables, receipt.Table) {
				tables = append(tables, receipt.Table)
			}
		}
		state := cmp.Or(o.Problem, string(o.State))
		t.add(o.Run, localTime(o.Started), o.Title, strings.Join(tables, ", "), rows, humanize.IBytes(uint64(o.Bytes)), state)
	}
	return t
}

func (a *app) showRun(id string) error {
	run, err := findRun(a.store.Find, id)
	if err != nil {
		return err
	}
	o := run.Overview()
	if a.json {
		return a.printJSON(o)
	}
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf("Run %s (%s) started %s, and is %s", o.Run, o.Title, localTime(o.Started), o.State)))
	if !o.Expires.IsZero() {
		fmt.Fprintln(a.stdout, "It expires", localTime(o.Expires))
	}
	if o.Forgotten > 0 {
		fmt.Fprintln(a.stdout, "Its archive has lost", count(o.Forgotten, "row"), "to gooseneck runs forget")
	}
	for _, receipt := range o.Deletes {
		fmt.Fprintln(a.stdout)
		printReceipt(a.stdout, receipt)
	}
	if o.Problem != "" {
		return errors.New(o.Problem)
	}
	return nil
}

func (a *app) prune(ctx context.Context, ids []string, age string) error {
	runs, err := a.runsToPrune(ids, age)
	if err != nil {
		return err
	}
	overviews := make([]record.Overview, len(runs))
	for i, run := range runs {
		overviews[i] = run.Overview()
	}
	if !a.yes && len(runs) > 0 {
		if err := a.canAsk(false); err != nil {
			return err
		}
		t := overviewTable(overviews)
		t.print(a.stderr)
		question := fmt.Sprintf("Remove %s? They can then be neither undone nor resumed.", count(int64(len(runs)), "run"))
		if err := a.ask(ctx, question); err != nil {
			return err
		}
	}
	for _, run := range runs {
		if err := run.Lock(); err != nil {
			return err
		}
		if err := run.Remove(); err != nil {
			return err
		}
	}
	if a.json {
		return a.printOverviews(overviews)
	}
	_, err = fmt.Fprintln(a.stdout, "Removed", count(int64(len(runs)), "run"))
	return err
}

func (a *app) runsToPrune(ids []string, age string) (runs []*record.Run, err error) {
	if (len(ids) == 0) == (age == "") {
		return nil, usagef("name the runs to remove, or give --older-than, but not both")
	}
	for _, id := range ids {
		run, err := findRun(a.store.FindToChange, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(runs, func(r *record.Run) bool { return r.ID == run.ID }) {
			runs = append(runs, run)
		}
	}
	if age == "" {
		return runs, nil
	}
	var oldest record.Age
	if oldest.UnmarshalText([]byte(age)) != nil {
		return nil, usagef("--older-than takes an age such as 30d or 12h")
	}
	runs, err = a.store.List()
	return slices.DeleteFunc(runs, func(run *record.Run) bool {
		isRecent := time.Since(run.Started) < time.Duration(oldest)
		return isRecent || slices.Contains([]record.State{record.Running, record.Unfinished}, run.Overview().State)
	}), err
}
