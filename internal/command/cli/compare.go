package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/compare"
	"gooseneck/internal/db"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/step/text"
)

type compareFlags struct {
	options                         compare.Options
	databases, tables               [2]string
	where                           string
	encoding, exclude, ignoreInName string
	values                          valueFlags
}

func (a *app) compareCommand() *cobra.Command {
	var f compareFlags
	command := &cobra.Command{
		Use:   "compare [LEFT RIGHT]",
		Short: "Show the rows in which two folders, files or tables differ",
		Long: `Compares two folders, two files or two tables, such as the results of Kettle's run and of ours.
It changes nothing.

Exit codes: 0 the same, 1 different, 2 they could not be compared, 130 interrupted.`,
		Example: `  gooseneck compare kettle/out ours/out --key id --ignore loaded_at --any-order
  gooseneck compare --db postgres://app@dw/stage --table orders_kettle --right-table orders`,
		RunE: func(command *cobra.Command, paths []string) error {
			report, err := a.compare(command.Context(), f, paths)
			if err == nil {
				err = a.printComparison(report)
			}
			if err != nil {
				return usageError{err} // as with diff, exit code 1 means only that there are differences
			}
			if !report.Same {
				return exitStatus(exitFailed)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.options.Key, "key", nil, "the `COLUMNS` that pair rows, so that changed values are shown")
	flags.StringSliceVar(&f.options.Ignore, "ignore", nil, "`COLUMNS` to leave out, such as the time of the load")
	flags.BoolVar(&f.options.AnyOrder, "any-order", false, "allow a file's rows to come in another order")
	flags.BoolVar(&f.options.ValuesOnly, "values-only", false, "allow other quotes, line ends, types and order of columns")
	flags.BoolVar(&f.options.EmptyIsNull, "empty-is-null", false, "count empty text as null")
	flags.IntVar(&f.options.Show, "show", 10, "how many differing rows to list for each file or table")
	flags.StringVar(&f.databases[0], "db", "", "the `URL` of the left table's database")
	flags.StringVar(&f.databases[1], "right-db", "", "the `URL` of the right table's database, if that is another")
	flags.StringVar(&f.tables[0], "table", "", "the left table, which may have its schema before it")
	flags.StringVar(&f.tables[1], "right-table", "", "the right table, if it has another name")
	flags.StringVar(&f.where, "where", "", "an SQL `CONDITION` that chooses the rows of both tables")
	flags.StringVar(&f.options.Separator, "separator", "", "what separates cells (default: found from each file's first line)")
	flags.StringVar(&f.options.Quote, "quote", `"`, "what encloses a cell")
	flags.BoolVar(&f.options.NoHeader, "no-header", false, "take a file's first row as data, and name the columns 1, 2 and so on")
	flags.StringVar(&f.encoding, "encoding", "UTF-8", "the encoding of the files")
	flags.StringVar(&f.exclude, "exclude", "", "leave out the files whose name below the folder matches this `REGEXP` as a whole")
	flags.StringVar(&f.ignoreInName, "ignore-in-name", "", "pair files whose names differ only in what matches this `REGEXP`")
	f.values.addVarFlag(command)
	command.MarkFlagsRequiredTogether("db", "table")
	for _, name := range []string{"separator", "quote", "no-header", "encoding", "exclude", "ignore-in-name"} {
		command.MarkFlagsMutuallyExclusive("db", name)
	}
	a.addJSONFlag(command)
	return command
}

func (a *app) compare(ctx context.Context, f compareFlags, paths []string) (*compare.Report, error) {
	f.options.Budget = a.budget
	for _, name := range f.options.Key {
		if slices.ContainsFunc(f.options.Ignore, func(ignored string) bool { return strings.EqualFold(ignored, name) }) {
			return nil, fmt.Errorf("%q is in both --key and --ignore", name)
		}
	}
	switch {
	case f.options.Show < 0:
		return nil, errors.New("--show cannot be negative")
	case f.databases[0] != "" && len(paths) == 0:
		return a.compareTables(ctx, f)
	case len(paths) == 2 && f.databases == [2]string{} && f.tables == [2]string{} && f.where == "":
		return a.comparePaths(ctx, f, paths[0], paths[1])
	}
	return nil, errors.New("give either two folders or files, or --db and --table; see gooseneck compare --help")
}

func (a *app) comparePaths(ctx context.Context, f compareFlags, left, right string) (_ *compare.Report, err error) {
	options := f.options
	options.Separator = text.ParseSeparator(options.Separator)
	if err := (delimited.Syntax{Separator: options.Separator, Quote: options.Quote}).Check(); err != nil {
		return nil, err
	}
	options.Encoding, err = files.Encoding(f.encoding)
	if err != nil {
		return nil, fmt.Errorf("--encoding: %w", err)
	}
	if f.exclude != "" {
		options.Exclude, err = regexp.Compile("^(?:" + f.exclude + ")$")
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	if f.ignoreInName != "" {
		options.IgnoreInName, err = regexp.Compile(f.ignoreInName)
		if err != nil {
			return nil, fmt.Errorf("--ignore-in-name: %w", err)
		}
	}
	report, err := compare.Paths(ctx, left, right, options)
	if err != nil {
		return nil, err
	}
	for _, name := range report.UnknownColumns {
		a.log.Warn(fmt.Sprintf("no file that was read as rows has a column %q", name))
	}
	return report, nil
}

func (a *app) compareTables(ctx context.Context, f compareFlags) (*compare.Report, error) {
	scope, err := a.scopeWith(f.values)
	if err != nil {
		return nil, err
	}
	var sides [2]compare.Table
	for side := range sides {
		expander := vars.Expander{Scope: scope}
		config := db.Config{URL: expander.URL(cmp.Or(f.databases[side], f.databases[0])), ReadOnly: true}
		name := db.TableName{Name: expander.Text(cmp.Or(f.tables[side], f.tables[0]))}
		where := expander.SQL(f.where, config.Syntax())
		if err := cmp.Or(expander.Err(), config.Check(a.secrets.Add)); err != nil {
			return nil, err
		}
		conn, err := db.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		sides[side] = compare.Table{Conn: conn, Name: name, Where: where}
	}
	return compare.Tables(ctx, sides[0], sides[1], f.options)
}
