package file

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"gooseneck/internal/base/operator"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "measure_files", Title: "Measure files", Category: "Conditions", Harmless: true,
		Doc: "Counts files or adds up their sizes, and succeeds if the total passes a test. A missing path is an error.",
		Example: `
- measure_files: {files: {path: inbox, mask: '.*\.csv'}, is: '>=', value: 3}`,
		New: func() engine.Entry { return new(measure) },
	})
	kettle.RegisterEntry("EVAL_FILES_METRICS", "measure_files", readMetrics)
}

type measure struct {
	Files       []source      `doc:"The files to measure."`
	ResultFiles *string       `setting:"advanced" role:"pattern" doc:"Also measures the result files whose names match this regular expression."`
	FromRows    *sourceFields `setting:"advanced" doc:"Also measures the files that the result rows name."`
	Measure     quantity      `default:"count" doc:"What is added up: the files, or their size in a unit."`
	Is          comparison    `default:"=" doc:"The test, one of the [operators](values.md#conditions)."`
	Value       float64       `setting:"required" doc:"What the total is compared with; the lower bound for between."`
	Max         float64       `doc:"The upper bound for between. Both bounds are included."`
}

type sourceFields struct {
	Path       string `setting:"required,short" doc:"The field that holds a file or a folder."`
	Mask       string `doc:"The field that holds a mask."`
	Subfolders string `doc:"The field that holds Y to look in the folders below."`
}

type quantity string

func (quantity) Choices() []string { return []string{"count", "bytes", "KiB", "MiB", "GiB"} }

// comparison is an operator that applies to a total.
type comparison operator.Operator

func (comparison) Choices() []string {
	return operator.Names(operator.Orders(), []operator.Operator{operator.Between})
}

func (c *comparison) UnmarshalText(text []byte) error { return operator.Read(c, text) }

func readMetrics(m *kettle.Map) {
	m.Cosmetic("fields", "result_filenames_wildcard", "result_field_file", "result_field_wildcard", "result_field_includesubfolders",
		"comparevalue", "minvalue", "maxvalue", "scale")
	switch m.Get("source_files") {
	case "filenamesresult":
		m.TextOr("result_files", "result_filenames_wildcard", ".*")
	case "previousresult":
		m.Object("from_rows", func(f *kettle.Map) {
			f.TextOr("path", "result_field_file", "")
			f.Text("mask", "result_field_wildcard")
			f.Text("subfolders", "result_field_includesubfolders")
		})
	default:
		m.List("files", "fields/field", func(f *kettle.Map) {
			f.TextOr("path", "source_filefolder", "")
			f.Text("mask", "wildcard")
			f.Flag("subfolders", "include_subFolders")
		})
	}
	if m.Get("evaluation_type") != "count" {
		m.Enum("measure", "scale", map[string]string{"": "bytes", "bytes": "bytes", "kbytes": "KiB", "mbytes": "MiB", "gbytes": "GiB"})
	}
	m.Enum("is", "successnumbercondition", map[string]string{
		"equal": "", "different": "!=", "between": "between",
		"smaller": "<", "smallequal": "<=", "greater": ">", "greaterequal": ">=",
	})
	if m.Get("successnumbercondition") == "between" {
		m.Text("value", "minvalue")
		m.Text("max", "maxvalue")
	} else {
		m.Text("value", "comparevalue")
	}
}

func (e *measure) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	paths, err := e.list(ctx, env, outcome)
	if err != nil {
		return false, err
	}
	total := float64(len(paths))
	if unit := slices.Index(e.Measure.Choices(), string(e.Measure)); unit > 0 {
		var size int64
		for _, path := range paths {
			info, err := env.Files.Stat(ctx, path)
			if err != nil {
				return false, err
			}
			size += info.Size()
		}
		total = float64(size) / math.Pow(1024, float64(unit-1))
	}
	op := operator.Operator(e.Is)
	if op == operator.Between {
		return e.Value <= total && total <= e.Max, nil
	}
	return op.Holds(cmp.Compare(total, e.Value)), nil
}

func (e *measure) list(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (paths []string, err error) {
	switch {
	case e.FromRows != nil:
		for row, err := range child.Each(outcome.Rows, env.Conventions) {
			if err := cmp.Or(err, row.Need(e.FromRows.Path, e.FromRows.Mask, e.FromRows.Subfolders)); err != nil {
				return nil, err
			}
			subfolders := strings.EqualFold(row.Get(e.FromRows.Subfolders), "Y")
			e.Files = append(e.Files, source{row.Get(e.FromRows.Path), row.Get(e.FromRows.Mask), subfolders})
		}
	case e.Files == nil && e.ResultFiles == nil:
		return nil, errors.New("no files are named")
	}
	if e.ResultFiles != nil {
		paths, err = resultPaths(outcome, *e.ResultFiles, "")
		if err != nil {
			return nil, err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool {
			info, err := env.Files.StatIfExists(ctx, path)
			return info == nil && err == nil
		})
	}
	for _, s := range e.Files {
		found, err := s.list(ctx, env.Files)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}
