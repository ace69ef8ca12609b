package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// keyFileFlags name archived rows by a file of keys, as those of the delete command name a table's.
type keyFileFlags struct {
	keyFile
	schema, table, match string
}

var keyFileFlagNames = []string{"table", "schema", "keys", "key", "match", "separator", "encoding", "sheet", "no-header"}

func (f *keyFileFlags) addTo(command *cobra.Command, tableUsage string) {
	flags := command.Flags()
	f.addFlags(flags)
	flags.StringVar(&f.table, "table", "", tableUsage)
	flags.StringVar(&f.schema, "schema", "", "the table's schema")
	flags.StringVar(&f.match, "match", "exact", "`HOW` to compare texts: exact, or loose to ignore case and the blanks around them")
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
	keys.Keys = f.givenKeys()
	keys.Read = func(ctx context.Context, keys []purge.Key, each func(*batch.Batch) error) error {
		return f.read(ctx, options, keys, each)
	}
	return keys, nil
}

// read runs the step that reads the keys of the delete command.
func (f keyFileFlags) read(ctx context.Context, options engine.Options, keys []purge.Key, each func(*batch.Batch) error) error {
	step, places := f.step(keys)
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
	pipeline := &flow.Pipeline{Name: keysStep, Steps: []*flow.Step{step}}
	program, err := engine.Compile(pipeline, options)
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return usagef("%s", inFlagTerms(problems))
	} else if err != nil {
		return err
	}
	err = withoutStep(program.Run(ctx))
	return cmp.Or(err, failure)
}
