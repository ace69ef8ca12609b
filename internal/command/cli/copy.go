package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/command/copying"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

type copyFlags struct {
	copying.Request
	values                valueFlags
	append, replace, sync bool
	noUndo, dryRun, print bool
}

// copyDeletionFlags are the flags of delete that also apply to the rows that a copy deletes.
var copyDeletionFlags = []string{"max-rows", "max-total-rows", "cascade", "rules", "accept-loss", "note", "keep-for"}

func (a *app) copyCommand() *cobra.Command {
	var f copyFlags
	command := &cobra.Command{
		Use:   "copy --from SOURCE --to TARGET [--table TABLE]",
		Short: "Copy tables, a query or a file to a database or a file",
		Long: `Copies rows between databases and files. A URL of a database is a database; anything else is a file, whose ending gives
its format. A missing target is made, and one that has rows needs --append, --replace or --sync. A copy that fails or is
killed leaves the target as it was.`,
		Example: `  gooseneck copy --from mysql://app@db2/shop --to postgres://app@dw/stage --table orders
  gooseneck copy --from postgres://app@dw/stage --table 'order*' --to 's3://lake/{table}.parquet'
  gooseneck copy --from orders.csv --to sqlite:shop.db --to-table orders --append
  gooseneck copy --from mysql://app@db2/shop --to postgres://app@dw/stage --table orders --sync --cursor updated_at --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.copy(command.Context(), f, command.Flags()) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.From, "from", "", "the `SOURCE`: a database's URL, a file, or - for standard input")
	flags.StringVar(&f.To, "to", "", "the `TARGET`: a database's URL, a file, or - for standard output; {table} is each table's name")
	flags.StringArrayVar(&f.Tables, "table", nil, "a `TABLE` to copy, or a pattern with * and ?; repeat it for more")
	flags.StringVar(&f.Query, "query", "", "`SQL` that gives the rows, in place of --table")
	flags.StringVar(&f.Schema, "schema", "", "the schema of the source's tables")
	flags.StringVar(&f.ToTable, "to-table", "", "the `TABLE` to write, in which {table} stands for the source's (default: the same name)")
	flags.StringVar(&f.ToSchema, "to-schema", "", "the schema of the target's tables")
	flags.BoolVar(&f.append, "append", false, "add to the rows that the target has")
	flags.BoolVar(&f.replace, "replace", false, "replace the rows that the target has, all at once")
	flags.BoolVar(&f.sync, "sync", false, "insert the rows whose keys are new, and update those that differ")
	flags.StringArrayVar(&f.Keys, "key", nil, "a `COLUMN` that identifies rows; repeat it for a composite key (default: the primary key)")
	flags.StringVar(&f.Cursor, "cursor", "", "copy only what is new, by this `COLUMN` of numbers or times that only grows")
	flags.BoolVar(&f.DeleteMissing, "delete-missing", false, "with --sync, delete the rows that the source lacks, with a plan and undo")
	addSettingFlags(flags, slices.DeleteFunc(slices.Clone(settingFlags), func(flag settingFlag) bool {
		return !slices.Contains(copyDeletionFlags, flag.name)
	}))
	flags.BoolVar(&f.noUndo, "no-undo", false, "keep no copy of the rows that --delete-missing deletes")
	flags.StringVar(&f.FromFormat, "from-format", "", "the source's `FORMAT`, if not its ending: csv, tsv, jsonl, json, xlsx or parquet")
	flags.StringVar(&f.ToFormat, "to-format", "", "the target's `FORMAT`, likewise")
	flags.StringVar(&f.Separator, "separator", "", "what separates the file's columns (default: a comma, or a tab for .tsv)")
	flags.StringVar(&f.Encoding, "encoding", "", "the file's encoding (default: UTF-8, or as its byte order mark says)")
	flags.StringVar(&f.Sheet, "sheet", "", "the workbook's sheet (default: all that it has)")
	flags.BoolVar(&f.CutNanoseconds, "cut-nanoseconds", false, "cut a Parquet file's times to the microsecond, the finest that tables keep")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan, and change nothing")
	flags.BoolVar(&f.print, "print", false, "print the pipeline as YAML, and change nothing")
	a.addYesFlag(command)
	f.values.addVarFlag(command)
	a.addJSONFlag(command)
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("from"), command.MarkFlagRequired("to")))
	command.MarkFlagsMutuallyExclusive("append", "replace", "sync")
	command.MarkFlagsMutuallyExclusive("table", "query")
	command.MarkFlagsMutuallyExclusive("schema", "query")
	command.MarkFlagsMutuallyExclusive("print", "dry-run")
	command.MarkFlagsMutuallyExclusive("print", "json")
	return command
}

// request completes the request from the flags that are not its own fields.
func (f copyFlags) request(flags *pflag.FlagSet) (r copying.Request, err error) {
	r = f.Request
	switch {
	case f.append:
		r.Mode = copying.Append
	case f.replace:
		r.Mode = copying.Replace
	case f.sync:
		r.Mode = copying.Sync
	default:
		r.Mode = copying.Fill
	}
	// An empty value, as from a shell variable that is not set, must not copy to another table, or copy everything again.
	for _, name := range []string{"query", "schema", "to-table", "to-schema", "cursor"} {
		if flags.Changed(name) && strings.TrimSpace(flags.Lookup(name).Value.String()) == "" {
			return r, usagef("--%s is empty; give it a value, or leave it out", name)
		}
	}
	if r.Deletion, err = settingsFromFlags(flags); err != nil {
		return r, err
	}
	if f.noUndo {
		r.Deletion.Set("undo", setting.Text("false"))
	}
	if len(r.Deletion.Entries) > 0 && !r.DeleteMissing {
		return r, usagef("--%s and --no-undo need --delete-missing", strings.Join(copyDeletionFlags, ", --"))
	}
	return r, nil
}

func (a *app) copy(ctx context.Context, f copyFlags, flags *pflag.FlagSet) error {
	request, err := f.request(flags)
	if err != nil {
		return err
	}
	options, err := a.optionsWith(f.values)
	if err != nil {
		return err
	}
	plan, err := copying.NewPlan(ctx, request, options.Vars, a.secrets, &a.connections)
	if is[copying.RequestError](err) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer plan.Close()
	if f.print {
		_, err := a.stdout.Write(plan.YAML())
		return err
	}
	if err := plan.Refusal(); err != nil {
		return err
	}
	for _, warning := range plan.Warnings() {
		a.log.Warn(warning)
	}
	supervisor := a.supervise(&options)
	options.DryRun = f.dryRun
	program, err := engine.Compile(plan.Pipeline(), options)
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return usagef("%s", inFlagTerms(problems))
	} else if err != nil {
		return err
	}
	if f.dryRun {
		return a.rehearseCopy(ctx, plan, program)
	}
	if plan.ChangesRows() && !a.yes {
		if err := a.confirmCopy(ctx, plan); err != nil {
			return err
		}
		supervisor.Confirm = func(deletion *purge.Plan) error { return a.confirmPlan(ctx, deletion) }
	}
	return a.runCopy(ctx, plan, program, options)
}

func (a *app) confirmCopy(ctx context.Context, plan *copying.Plan) error {
	if err := a.canAsk(plan.ReadsStdin()); err != nil {
		return err
	}
	printCopyPlan(a.stderr, plan)
	fmt.Fprintln(a.stderr)
	if plan.Mode == copying.Replace {
		return a.ask(ctx, "Replace these rows, with no way back?")
	}
	return a.ask(ctx, "Update the rows that differ, with no way back?")
}

func printCopyPlan(out io.Writer, plan *copying.Plan) {
	fmt.Fprintln(out, printable("Plan: copy to "+plan.Place())+"\n")
	t := table{indent: "  "}
	t.add("From", "To", "Action")
	for _, item := range plan.Items {
		t.add(item.Source, item.Target, plan.Action(item))
	}
	t.print(out)
}

// rehearseCopy shows the plan. It reads the rows only if that is the way to learn which would be deleted.
func (a *app) rehearseCopy(ctx context.Context, plan *copying.Plan, program engine.Program) (err error) {
	if plan.Deletes() {
		err = withoutStep(a.runProgram(ctx, program))
	}
	deletes := deleteReports(program.Reports())
	if a.json {
		var targets []map[string]string
		for _, item := range plan.Items {
			targets = append(targets, map[string]string{"source": item.Source, "target": item.Target, "action": plan.Action(item)})
		}
		return errors.Join(err, a.printJSON(map[string]any{"ok": err == nil, "dry_run": true, "tables": targets, "deletes": deletes}))
	}
	printCopyPlan(a.stdout, plan)
	fmt.Fprintln(a.stdout)
	if len(deletes) == 0 {
		fmt.Fprintln(a.stdout, "Nothing was changed.")
	}
	return a.printDeletes(deletes, err)
}

// withoutStep takes the name of a step off an error, for a user who has not heard of the steps.
func withoutStep(err error) error {
	if failure, ok := errors.AsType[*engine.StepError](err); ok {
		return failure.Err
	}
	return err
}

// copyResult is what copy --json prints.
type copyResult struct {
	OK      bool            `json:"ok"`
	Rows    int64           `json:"rows"` // inserted or updated, in all targets
	Elapsed time.Duration   `json:"elapsed_ns"`
	Tables  []copying.Count `json:"tables"`
	Deletes []any           `json:"deletes"`
}

func (a *app) runCopy(ctx context.Context, plan *copying.Plan, program engine.Program, options engine.Options) error {
	start := time.Now()
	if err := plan.Prepare(ctx); err != nil {
		return err
	}
	stopWatching := a.screen.watch(func() engine.Progress { return plan.Progress(program.Stats()) })
	runErr := plan.Explain(program.Run(ctx))
	stopWatching()
	if plan.PrepareRetry(runErr, program.Stats()) {
		a.log.Warn("a late value needs a wider type than the rows before it, so the copy starts again")
		again, err := engine.Compile(plan.Pipeline(), options)
		if err != nil {
			return err
		}
		return a.runCopy(ctx, plan, again, options)
	}
	if files.StdoutTaken() {
		a.stdout = a.stderr
	}
	result := copyResult{OK: runErr == nil, Elapsed: time.Since(start), Deletes: deleteReports(program.Reports())}
	var err error
	if result.Tables, err = plan.Counts(ctx, program.Stats(), program.Reports(), result.OK); err != nil {
		a.log.Warn("the copy is complete, but its rows could not be counted in the target: " + err.Error())
	}
	for _, c := range result.Tables {
		result.Rows += c.Inserted + c.Updated
	}
	switch {
	case a.json:
		return errors.Join(runErr, a.printJSON(result))
	case result.OK || result.Rows > 0:
		printCopyResult(a.stdout, plan, result)
	}
	if !result.OK {
		return runErr
	}
	receipts := slices.DeleteFunc(result.Deletes, func(report any) bool {
		receipt, ok := report.(record.Receipt)
		return ok && receipt.KeysRead == 0
	})
	if len(receipts) > 0 {
		fmt.Fprintln(a.stdout)
	}
	return a.printDeletes(receipts, nil)
}

func printCopyResult(out io.Writer, plan *copying.Plan, result copyResult) {
	fmt.Fprintln(out, printable("Copied "+count(result.Rows, "row")+" to "+plan.Place())+"\n")
	t := table{indent: "  "}
	t.add("Target", "Read", "Inserted", "Updated", "Deleted")
	for _, c := range result.Tables {
		if c.Created {
			c.Target += " (new)"
		}
		t.add(c.Target, c.Read, c.Inserted, c.Updated, c.Deleted)
	}
	t.print(out)
}
