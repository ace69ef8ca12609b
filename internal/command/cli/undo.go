package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/files"
	"gooseneck/internal/purge"
)

func (a *app) undoCommand() *cobra.Command {
	var f pastFlags
	var keys keyFileFlags
	var dryRun bool
	command := &cobra.Command{
		Use:   "undo RUN",
		Short: "Put back the rows that a run deleted",
		Long: `Puts back the rows that a run deleted, parents first. RUN is an id from gooseneck runs, or last.
It never overwrites a row that has since appeared, and is safe to interrupt and to repeat.
With --keys it puts back only those rows, and all that went or was updated because of them. The rest can follow later.`,
		Example: `  gooseneck undo last
  gooseneck undo last --keys mistakes.csv --key email --dry-run
  gooseneck undo 20270101-093000-k3xq --db 'postgres://app:${env:SHOP_PASSWORD}@db1/shop' --yes`,
		RunE: func(command *cobra.Command, args []string) error {
			only, err := a.rowKeys(keys, command.Flags(), f.values)
			if err != nil {
				return err
			}
			f.keysOnStdin = keys.file == files.Stream
			a.yes = a.yes || dryRun
			run, err := a.openPast(args[0], f)
			if err != nil {
				return err
			}
			defer run.Close()
			ctx := command.Context()
			environment, stop := a.environment(run)
			undo := purge.RunUndo{Connect: run.connect, Environment: environment, Decisions: run.decided, Only: only, DryRun: dryRun}
			if !a.yes {
				undo.Confirm = func(pending map[string]map[string]int64) error { return a.confirmUndo(ctx, run, pending) }
			}
			receipt, err := undo.Execute(ctx, run.Run)
			stop()
			if err != nil && (dryRun || receipt.RowsChanged() == 0) {
				return err
			}
			if dryRun {
				return a.printUndo(receipt)
			}
			return errors.Join(cmp.Or(err, receipt.Shortfall()), a.printUndo(receipt))
		},
	}
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what would come back and the conflicts that can be seen, and change nothing")
	keys.addTo(command, "the table that the keys belong to (default: the one that the run deleted from)")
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
	heading, tense := "Put back", ""
	if r.DryRun {
		heading, tense = "Plan: put back", "to be "
	}
	rows := cmp.Or(r.RowsRestored, r.RowsChanged()) // the undo of an update inserts no row
	fmt.Fprintf(a.stdout, "%s %s of run %s\n", heading, count(rows, "row"), r.Run)
	if t := undoCounts(r, tense); len(t.rows) > 0 {
		fmt.Fprintln(a.stdout)
		t.print(a.stdout)
	}
	printList(a.stdout, "Schema changes", r.SchemaChanges, 0)
	printList(a.stdout, "Conflicts, left as they are", r.Conflicting, r.Conflicts)
	printList(a.stdout, "Not as they were", r.Alterations, 0)
	printList(a.stdout, "Keys that the run did not delete", r.NotFound, r.KeysNotFound)
	printList(a.stdout, "Waiting for other rows", r.Waits, r.Waiting)
	if r.InDoubt {
		fmt.Fprintln(a.stdout, "\nOne more transaction may have committed. The undo will find out; this plan takes it that it has not.")
	}
	if r.DryRun {
		fmt.Fprintln(a.stdout, "\nNothing was changed.")
	}
	return nil
}

func undoCounts(r purge.UndoReceipt, tense string) table {
	t := table{indent: "  "}
	if r.ByKeys {
		t.add("Keys read", r.KeysRead)
		t.add("  not deleted by the run", r.KeysNotFound)
	}
	addCounts(&t, "Rows "+tense+"restored to ", r.Tables)
	addCounts(&t, "Rows "+tense+"linked again in ", r.Relinked)
	addCounts(&t, "Rows "+tense+"given their values again in ", r.Reverted)
	if r.AlreadyThere > 0 {
		t.add("Rows that were there already", r.AlreadyThere)
	}
	addCounts(&t, "Rows of no one key, left in the archive, of ", r.Unattributed)
	if r.Unarchived > 0 && r.DryRun {
		t.add("Rows that the run did not archive", r.Unarchived)
	}
	if r.Forgotten > 0 {
		t.add("Rows that were forgotten, and cannot come back", r.Forgotten)
	}
	return t
}

// addCounts adds a line for each table, whose name follows the label.
func addCounts(t *table, label string, counts map[string]int64) {
	for _, name := range tablesOf(counts, "") {
		t.add(label+name, counts[name])
	}
}
