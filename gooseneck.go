// Package gooseneck lets a Go program run pipelines and jobs, from YAML or from Kettle's files, and add steps and entries
// of its own. Package steptest tests those, and package command is the whole command line with them in it.
// docs/go.md says how to depend on the module.
package gooseneck

import (
	"context"
	"log/slog"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all" // every built-in entry
	"gooseneck/internal/kit/host"
	"gooseneck/internal/load"
	"gooseneck/internal/purge/record"
	_ "gooseneck/internal/step/all" // every built-in step
)

// File is a pipeline or a job. It may be run any number of times, and at the same time.
type File struct{ model *flow.Pipeline }

// Load reads a .yaml, .ktr or .kjb.
func Load(path string) (*File, error) {
	scope, err := vars.Process()
	if err != nil {
		return nil, err
	}
	model, err := load.File(path, scope)
	if err != nil {
		return nil, err
	}
	return &File{model}, nil
}

// Options are the circumstances of a run. The zero value serves.
type Options struct {
	Params    map[string]string
	Variables map[string]string // above those of kettle.properties
	Log       *slog.Logger      // nil logs nothing
	Memory    int64             // how many bytes rows may fill before they spill to disk; 0 is 512 MiB
	// Rows, if not nil, sees the rows that leave each step of a pipeline. Different steps call it at the same time.
	Rows func(step string, fields Fields, rows *Batch)
}

type (
	// Stats is what one step has done.
	Stats = engine.Stats
	// Receipt is what one Delete step has done.
	Receipt = record.Receipt
)

// Result is what a run did, whether or not it ended well.
type Result struct {
	Steps   []Stats // of a pipeline
	Deletes []Receipt
}

// Run runs the file until it ends, or ctx does.
func (f *File) Run(ctx context.Context, options Options) (result Result, _ error) {
	scope, err := vars.Process()
	if err != nil {
		return result, err
	}
	for name, text := range options.Variables {
		scope.Set(name, vars.Variable{Value: text, Origin: vars.Flag})
	}
	var connections db.Cache
	defer connections.Close()
	own := engine.Options{Vars: scope, Params: options.Params, Log: options.Log, Services: host.Services(&connections)}
	if options.Memory > 0 {
		own.Budget = spill.NewBudget(options.Memory)
	}
	if options.Rows != nil {
		own.Tap = func(step string, fields Fields, rows *Batch) {
			if rows != nil {
				options.Rows(step, fields, rows)
			}
		}
	}
	program, err := engine.Compile(f.model, own)
	if err != nil {
		return result, err
	}
	err = program.Run(ctx)
	result.Steps = program.Stats()
	for _, report := range program.Reports() {
		if receipt, ok := report.(Receipt); ok {
			result.Deletes = append(result.Deletes, receipt)
		}
	}
	return result, err
}
