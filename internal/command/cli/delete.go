package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// The steps of the delete command's pipeline.
const keysStep, deleteStep, placesStep, reportStep = "keys", "delete", "places", "report"

type deleteFlags struct {
	keyFile
	values                  valueFlags
	database, schema, table string
	query, report           string
	noUndo, dryRun          bool
	hideKeys                bool
	set                     *setting.Node // nil unless the command is update
}

// purgeCommands returns the commands that delete or anonymise rows, or prepare for that.
func (a *app) purgeCommands() []*cobra.Command {
	return []*cobra.Command{a.deleteCommand(), a.updateCommand(), a.rulesCommand()}
}

func (a *app) deleteCommand() *cobra.Command {
	var f deleteFlags
	command := &cobra.Command{
		Use:   "delete --db URL --table TABLE --keys FILE",
		Short: "Delete the rows of a table whose keys are in a file or a query",
		Long: `Deletes the rows of a table whose keys are in a file or a query, or that satisfy --where. All keys are read and checked first.
On a terminal it shows the plan and asks; elsewhere it needs --yes. gooseneck undo puts the rows back.`,
		Example: `  gooseneck delete --db postgres://app@db1/shop --table customer --keys leavers.csv --dry-run
  gooseneck delete --db sqlite:shop.db --table customer --keys leavers.csv --key email=address --yes
  gooseneck delete --db postgres://app@db1/shop --table event --where "day < '2020-01-01'" --archive-to old_event --run-time 2h
  gooseneck delete --db mysql://app@db2/shop --table orders --cascade --max-rows 50000 \
      --query "select id from orders where placed < '2015-01-01'"`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.delete(command.Context(), f, command.Flags()) },
	}
	a.addKeyedFlags(command, &f, settingFlags)
	return command
}

// addKeyedFlags adds the flags that delete and update share.
func (a *app) addKeyedFlags(command *cobra.Command, f *deleteFlags, settingFlags []settingFlag) {
	flags := command.Flags()
	flags.SortFlags = false
	f.addTableFlags(command, "the table whose rows the keys name")
	f.addFlags(flags)
	flags.StringVar(&f.query, "query", "", "`SQL` that gives the keys, in place of --keys")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan, and change nothing")
	a.addYesFlag(command)
	flags.BoolVar(&f.noUndo, "no-undo", false, "keep no copy of the rows or the keys, as an erasure needs")
	flags.StringVar(&f.report, "report", "", "write each key with its outcome to `FILE`, as CSV")
	flags.BoolVar(&f.hideKeys, "hide-keys", false, "name each key by its file and line, and not by its value, in --report and in messages")
	addSettingFlags(flags, settingFlags)
	f.values.addVarFlag(command)
	a.addJSONFlag(command)
	command.MarkFlagsOneRequired("keys", "query", "where")
	for _, fileOnly := range []string{"keys", "separator", "encoding", "sheet", "no-header"} {
		command.MarkFlagsMutuallyExclusive("query", fileOnly)
	}
}

func (f *deleteFlags) addTableFlags(command *cobra.Command, tableUsage string) {
	flags := command.Flags()
	flags.StringVar(&f.database, "db", "", "the database's `URL`: postgres://, mysql://, sqlite:PATH, sqlserver:// or oracle://")
	flags.StringVar(&f.table, "table", "", tableUsage)
	flags.StringVar(&f.schema, "schema", "", "the table's schema")
	_ = command.MarkFlagRequired("db") // they are defined above
	_ = command.MarkFlagRequired("table")
}

// settingFlag is a flag that stands for the Delete step's setting of the same name.
type settingFlag struct {
	name, usage string
	onResume    bool
}

var settingFlags = []settingFlag{
	{"where", "`SQL` that rows must satisfy; with no keys, it selects the rows by itself", false},
	{"match", "`HOW` to compare text keys: exact (the default), or loose, which ignores case and outer blanks", false},
	{"cascade", "also delete the rows that refer to these and would block them", false},
	{"rules", "a YAML `FILE` that says, for each relation, what becomes of the rows that refer to these", false},
	{"archive-to", "copy the table's deleted rows to this `TABLE`, or add them to a .csv or .jsonl file or a .parquet folder", false},
	{"archive-db", "the `URL` of the database that holds that table (default: --db)", false},
	{"note", "a `TEXT` for the receipt, such as the number of a request; also checks afterwards that no row remains", false},
	{"run-time", "stop cleanly after this `DURATION`, such as 2h", true},
	{"accept-loss", "go ahead although undo could not put everything back, such as what a trigger deletes", true},
	{"max-rows", "refuse if more than `N` of the table's rows would go", true},
	{"max-total-rows", "refuse if more than `N` rows would be deleted or updated, in all tables together", true},
	{"max-not-found", "refuse if more than `N` keys match no row", false},
	{"max-errors", "tolerate `N` rejected keys (default 0)", true},
	{"keep-for", "let the run expire this `DURATION` after it has finished, such as 30d (default: keep it until it is pruned)", false},
	{"commit", "`WHEN` to commit: row, a number of keys, all, or auto (the default)", true},
	{"batch-size", "send at most `N` keys in a statement", true},
	{"connections", "delete on up to `N` connections where the order is free (default 2)", true},
	{"rate", "delete at most `N` rows a second", true},
	{"throttle-query", "wait while this `SQL` gives a number above --throttle-above", true},
	{"throttle-above", "the highest `NUMBER` at which to go on", true},
	{"throttle-connection", "the `URL` where the throttle query runs, such as a replica's (default: --db)", false},
	{"pause-file", "wait while this `FILE` exists", true},
	{"lock-wait", "wait this `DURATION` for a lock, then roll back and try again (default 3s)", true},
	{"retries", "try a transaction again up to `N` times (default 8)", true},
}

func addSettingFlags(flags *pflag.FlagSet, wanted []settingFlag) {
	for _, flag := range wanted {
		if flag.name == "cascade" || flag.name == "accept-loss" {
			flags.Bool(flag.name, false, flag.usage)
		} else {
			flags.String(flag.name, "", flag.usage)
		}
	}
}

// settingsFromFlags returns the settings that flags were given for.
func settingsFromFlags(flags *pflag.FlagSet) (*setting.Node, error) {
	settings := setting.NewMapping()
	for _, flag := range settingFlags {
		if !flags.Changed(flag.name) {
			continue
		}
		text := flags.Lookup(flag.name).Value.String()
		if strings.TrimSpace(text) == "" { // as when a shell's variable is not set: the guard would be gone
			return nil, usagef("--%s is empty; give it a value, or leave it out", flag.name)
		}
		settings.Set(strings.ReplaceAll(flag.name, "-", "_"), setting.Text(text))
	}
	return settings, nil
}

func (a *app) delete(ctx context.Context, f deleteFlags, flags *pflag.FlagSet) error {
	settings, err := settingsFromFlags(flags)
	if err != nil {
		return err
	}
	options, err := a.optionsWith(f.values)
	if err != nil {
		return err
	}
	system := files.System{}.WithVariables(options.Vars)
	if !files.IsLocal(f.report) { // its name is stored with the run, and so must hold no password
		f.report, err = system.Resolve(f.report)
		if err != nil {
			return usagef("--report: %s", err)
		}
	}
	supervisor := a.supervise(&options)
	supervisor.DryRun = f.dryRun
	supervisor.Report = f.report
	supervisor.KeyFlags = keyFlagsOf(flags)
	if !f.dryRun && !a.yes {
		if err := a.canAsk(f.file == files.Stream); err != nil {
			return err
		}
		supervisor.Confirm = func(plan *purge.Plan) error { return a.confirmPlan(ctx, plan) }
	}
	if !f.dryRun {
		supervisor.KeysSHA256 = hashOfFile(ctx, system, f.file)
	}
	if sameFile(ctx, system, f.file, f.report) {
		return usagef("--report would replace the file of keys; name another")
	}
	archive := settings.Get("archive_to")
	if archive != nil && (sameFile(ctx, system, archive.Text, f.report) || archive.Text == f.report) {
		return usagef("--report would replace the file of --archive-to; name another")
	}
	if !f.dryRun {
		a.store.NoteAttempt(f.title())
	}
	keys, err := a.keysOf(ctx, f, options.Vars)
	if err != nil {
		return err
	}
	// An empty --keys, as from a shell variable that is not set, must not turn a guard into the selection.
	if !flags.Changed("keys") && !flags.Changed("query") {
		supervisor.Selects = true
		if f.query, err = a.selectionQuery(ctx, f, keys, settings.Get("where").Text, options.Vars); err != nil {
			return err
		}
	}
	program, err := engine.Compile(f.pipeline(keys, settings), options)
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return usagef("%s", inFlagTerms(problems))
	}
	err = withoutStep(a.runProgram(ctx, program))
	return a.printDeletes(program.Reports(), err)
}

// title names the run in the record.
func (f deleteFlags) title() string {
	if f.set != nil {
		return "update"
	}
	return "delete"
}

// hashOfFile returns the SHA-256 of an ordinary file, or else "". A pipe can be read only once, and a file that
// cannot be read is reported by the step that reads the keys.
func hashOfFile(ctx context.Context, system files.System, name string) string {
	if info, err := system.Stat(ctx, name); err != nil || !info.Mode().IsRegular() || name == files.Stream {
		return ""
	}
	file, err := system.OpenFile(ctx, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func sameFile(ctx context.Context, system files.System, a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	first, err := system.Stat(ctx, a)
	return err == nil && first.Mode().IsRegular() && system.Distinct(ctx, a, b) != nil
}

// inFlagTerms words the problems of the command's pipeline by its flags.
func inFlagTerms(problems flow.Problems) string {
	var lines []string
	for _, problem := range problems {
		for _, flag := range settingFlags {
			if name := strings.ReplaceAll(flag.name, "-", "_"); name != flag.name || strings.HasPrefix(problem.Message, name+":") {
				problem.Message = strings.ReplaceAll(problem.Message, name, "--"+flag.name)
			}
		}
		lines = append(lines, problem.Message)
	}
	return strings.Join(lines, "\n")
}

// keysOf reads the --key flags, or else asks the database for the table's primary key.
func (a *app) keysOf(ctx context.Context, f deleteFlags, scope *vars.Scope) (keys []purge.Key, err error) {
	keys = f.givenKeys()
	if keys != nil {
		return keys, nil
	}
	conn, name, err := a.connectTo(ctx, f, scope)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	table, err := conn.TableOutline(ctx, name)
	if err != nil {
		return nil, err
	}
	return purge.KeysOf(table)
}

// selectionQuery returns the query that stands for --keys when --where is given alone.
func (a *app) selectionQuery(ctx context.Context, f deleteFlags, keys []purge.Key, where string, scope *vars.Scope) (string, error) {
	conn, name, err := a.connectTo(ctx, f, scope)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	table, err := conn.TableOutline(ctx, name)
	if err != nil {
		return "", err
	}
	return purge.SelectionQuery(conn, table, keys, where)
}

// connectTo opens the database of --db, and returns the name in --schema and --table.
func (a *app) connectTo(ctx context.Context, f deleteFlags, scope *vars.Scope) (*db.Conn, db.TableName, error) {
	expander := vars.Expander{Scope: scope}
	config := db.Config{URL: expander.URL(f.database)}
	name := db.TableName{Schema: expander.Text(f.schema), Name: expander.Text(f.table)}
	if err := cmp.Or(expander.Err(), config.Check(a.secrets.Add)); err != nil {
		return nil, name, usageError{err}
	}
	conn, err := a.connections.Open(ctx, config)
	return conn, name, err
}

// pipeline builds what the command runs: a source of keys, the Delete step, and the report if one is wanted.
func (f deleteFlags) pipeline(keys []purge.Key, settings *setting.Node) *flow.Pipeline {
	mappings := setting.ListOf()
	for _, key := range keys {
		field := cmp.Or(key.Field, key.Column)
		mappings.Items = append(mappings.Items,
			setting.NewMapping().Set("column", setting.Literal(key.Column)).Set("field", setting.Literal(field)))
	}
	const connection = "--db"
	source, _ := f.step(keys)
	if f.query != "" {
		source.Type = "table_input"
		source.Settings = setting.NewMapping().Set("connection", setting.Text(connection)).Set("sql", setting.Text(f.query))
	}
	target := setting.NewMapping().Set("connection", setting.Text(connection)).Set("schema", setting.Text(f.schema)).
		Set("table", setting.Text(f.table)).Set("keys", mappings).Set("undo", setting.Text(fmt.Sprint(!f.noUndo)))
	target.Entries = append(target.Entries, settings.Entries...)
	if f.set != nil {
		target.Set("set", f.set)
	}
	p := &flow.Pipeline{
		Name: f.title(), Connections: map[string]*setting.Node{connection: setting.Text(f.database)},
		Steps: []*flow.Step{source, {Name: deleteStep, Type: "delete", Settings: target}},
		Hops:  []flow.Hop{{From: keysStep, To: deleteStep}},
	}
	target.Set("hide_keys", setting.Text(fmt.Sprint(f.hideKeys)))
	if f.report != "" {
		target.Set("status_field", setting.Text("outcome")).Set("reason_field", setting.Text("reason"))
		report := setting.NewMapping().Set("file", setting.Literal(f.report)).Set("guard_formulas", setting.Text("true"))
		last := deleteStep
		if f.hideKeys {
			// A key may have the name of a column of the report, so those get their names only when the keys have been left out.
			columns := setting.ListOf()
			for _, column := range [][2]string{{"place_field", "place"}, {"status_field", "outcome"}, {"reason_field", "reason"}} {
				target.Set(column[0], setting.Text("--"+column[1]))
				columns.Items = append(columns.Items, setting.NewMapping().Set("name", setting.Text("--"+column[1])).
					Set("rename", setting.Text(column[1])))
			}
			selection := setting.NewMapping().Set("select", columns)
			p.Steps = append(p.Steps, &flow.Step{Name: placesStep, Type: "select_values", Settings: selection})
			p.Hops = append(p.Hops, flow.Hop{From: deleteStep, To: placesStep})
			last = placesStep
		}
		p.Steps = append(p.Steps, &flow.Step{Name: reportStep, Type: "text_output", Settings: report})
		p.Hops = append(p.Hops, flow.Hop{From: last, To: reportStep})
	}
	return p
}
