package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// keyFileFlags name archived rows by a file of keys, as those of the delete command name a table's.
type keyFileFlags struct {
	schema, table, file        string
	separator, encoding, sheet string
	match                      string
	keys                       []string
	noHeader                   bool
}

var keyFileFlagNames = []string{"table", "schema", "keys", "key", "match", "separator", "encoding", "sheet", "no-header"}

func (f *keyFileFlags) addTo(command *cobra.Command, tableUsage string) {
	flags := command.Flags()
	flags.StringVar(&f.file, "keys", "", "the `FILE` that holds the keys, or - for standard input")
	flags.StringVar(&f.table, "table", "", tableUsage)
	flags.StringVar(&f.schema, "schema", "", "the table's schema")
	flags.StringArrayVar(&f.keys, "key", nil, "a key, as `COLUMN[=FIELD]`; repeat it for a composite one (default: the primary key)")
	flags.StringVar(&f.match, "match", "exact", "`HOW` to compare texts: exact, or loose to ignore case and the blanks around them")
	flags.StringVar(&f.separator, "separator", "", "what separates the file's columns (default: comma, semicolon, tab or pipe)")
	flags.StringVar(&f.encoding, "encoding", "", "the file's encoding (default: UTF-8, or as its byte order mark says)")
	flags.StringVar(&f.sheet, "sheet", "", "the workbook's sheet (default: the only one whose header names the keys)")
	flags.BoolVar(&f.noHeader, "no-header", false, "the file has no header; FIELD may be a column's number")
}

// rowKeys returns nil if none of the flags is given. Any of them without a file is an error, since the command would
// otherwise act on all rows.
func (a *app) rowKeys(f keyFileFlags, flags *pflag.FlagSet, values valueFlags) (*purge.RowKeys, error) {
	if f.file == "" {
		for _, name := range keyFileFlagNames {
			if flags.Changed(name) {
				return nil, usagef("--%s needs a file of keys; name it with --keys", name)
			}
		}
		return nil, nil
	}
	if f.match != "exact" && f.match != "loose" {
		return nil, usagef("--match takes exact or loose")
	}
	options, err := a.optionsWith(values)
	if err != nil {
		return nil, err
	}
	expander := vars.Expander{Scope: options.Vars}
	keys := &purge.RowKeys{Table: db.TableName{Schema: expander.Text(f.schema), Name: expander.Text(f.table)}, Loose: f.match == "loose"}
	if err := expander.Err(); err != nil {
		return nil, usageError{err}
	}
	for _, given := range f.keys {
		column, field, _ := strings.Cut(given, "=")
		keys.Keys = append(keys.Keys, purge.Key{Column: strings.TrimSpace(column), Field: strings.TrimSpace(field)})
	}
	keys.Read = func(ctx context.Context, keys []purge.Key, each func(*batch.Batch) error) error {
		return f.read(ctx, options, keys, each)
	}
	return keys, nil
}

// read runs the step that reads the keys of the delete command.
func (f keyFileFlags) read(ctx context.Context, options engine.Options, keys []purge.Key, each func(*batch.Batch) error) error {
	var names []string
	var places []int // of each key's field
	fields := setting.ListOf()
	for _, key := range keys {
		name := cmp.Or(key.Field, key.Column)
		if !slices.Contains(names, name) {
			names = append(names, name)
			fields.Items = append(fields.Items, setting.Literal(name))
		}
		places = append(places, slices.Index(names, name))
	}
	settings := setting.NewMapping().
		Set("file", setting.Text(f.file)).Set("fields", fields).Set("no_header", setting.Text(fmt.Sprint(f.noHeader))).
		Set("separator", setting.Text(f.separator)).Set("encoding", setting.Text(f.encoding)).Set("sheet", setting.Text(f.sheet))
	var failure error
	options.Tap = func(_ string, _ value.Fields, b *batch.Batch) {
		if b == nil { // the step has only announced its fields
			return
		}
		columns := make([]batch.Column, len(places))
		for i, place := range places {
			columns[i] = b.Columns[place]
		}
		failure = cmp.Or(failure, each(b.WithColumns(columns...)))
	}
	pipeline := &flow.Pipeline{Name: keysStep, Steps: []*flow.Step{{Name: keysStep, Type: "key_file", Settings: settings}}}
	program, err := engine.Compile(pipeline, options)
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return usagef("%s", inFlagTerms(problems))
	} else if err != nil {
		return err
	}
	err = program.Run(ctx)
	if stepFailure, ok := errors.AsType[*engine.StepError](err); ok {
		err = stepFailure.Err // the user has not heard of the step
	}
	return cmp.Or(err, failure)
}
