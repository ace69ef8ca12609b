package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"gooseneck/internal/purge"
)

func (a *app) undoCommand() *cobra.Command {
	var f pastFlags
	command := &cobra.Command{
		Use:   "undo RUN",
		Short: "Put back the rows that a run deleted",
		Long: `Puts back the rows that a run deleted, parents first. RUN is an id from gooseneck runs, or last.
It never overwrites a row that has since appeared, and is safe to interrupt and to repeat.`,
		Example: "  gooseneck undo last\n  gooseneck undo 20270101-093000-k3xq --db 'postgres://app:${env:SHOP_PASSWORD}@db1/shop' --yes",
		RunE: func(command *cobra.Command, args []string) error {
			run, err := a.openPast(args[0], f)
			if err != nil {
				return err
			}
			defer run.Close()
			ctx := command.Context()
			surroundings, stop := a.surroundings(run)
			undo := purge.RunUndo{Connect: run.connect, Surroundings: surroundings, Decisions: run.decided}
			if !a.yes {
				undo.Confirm = func(pending map[string]map[string]int64) error { return a.confirmUndo(ctx, run, pending) }
			}
			receipt, err := undo.Execute(ctx, run.Run)
			stop()
			if err != nil && receipt.RowsChanged() == 0 {
				return err
			}
			return errors.Join(cmp.Or(err, receipt.Shortfall()), a.printUndo(receipt))
		},
	}
	a.addPastFlags(command, &f)
	command.Flags().BoolVar(&f.decided.AcceptChanges, "accept-changes", false, "go ahead although a column is gone or has another type")
	command.Flags().BoolVar(&f.decided.OtherDatabase, "other-database", false,
		"put the rows into the database of --db though it is not the run's own, which can still be undone afterwards")
	command.MarkFlagsMutuallyExclusive("moved", "other-database")
	return command
}

func (a *app) confirmUndo(ctx context.Context, run *past, pending map[string]map[string]int64) error {
	defer a.screen.hold()()
	t := table{indent: "  "}
	for _, place := range slices.Sorted(maps.Keys(pending)) {
		for _, name := range tablesOf(pending[place], "") {
			t.add(name, pending[place][name], "in "+place)
		}
	}
	printSection(a.stderr, printable(fmt.Sprintf("Rows to put back from run %s (%s, %s)", run.ID, run.Title, localTime(run.Started))), t)
	return a.ask(ctx, "Put them back?")
}

func (a *app) printUndo(r purge.UndoReceipt) error {
	if a.json {
		return a.printJSON(r)
	}
	fmt.Fprintf(a.stdout, "Put back %s of run %s\n", count(r.RowsRestored, "row"), r.Run)
	t := table{indent: "  "}
	for _, name := range tablesOf(r.Tables, "") {
		t.add("Rows restored to "+name, r.Tables[name])
	}
	for _, name := range tablesOf(r.Relinked, "") {
		t.add("Rows linked again in "+name, r.Relinked[name])
	}
	for _, name := range tablesOf(r.Reverted, "") {
		t.add("Rows given their values again in "+name, r.Reverted[name])
	}
	if r.AlreadyThere > 0 {
		t.add("Rows that were there already", r.AlreadyThere)
	}
	if len(t.rows) > 0 {
		fmt.Fprintln(a.stdout)
		t.print(a.stdout)
	}
	printList(a.stdout, "Schema changes", r.SchemaChanges, 0)
	printList(a.stdout, "Conflicts, left as they are", r.Conflicting, r.Conflicts)
	printList(a.stdout, "Not as they were", r.Alterations, 0)
	return nil
}
