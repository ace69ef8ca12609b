package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/jsondoc"
	"gooseneck/internal/kit/source"
)

// jsonPaths is the settings that find rows in a document.
type jsonPaths struct {
	Loop        string           `role:"json_path" doc:"A JSONPath. Each value that it selects is a document of its own to the fields' paths. The default is the whole, or its items if it is an array and no field has a path."`
	Fields      []jsonField      `doc:"The fields to read, which only json_input can find by itself. A path that selects several values gives a row for each, beside the values of the items that hold it."`
	Required    bool             `doc:"Rejects a document in which some field finds no value."`
	SkipMissing bool             `setting:"advanced" doc:"Selects nothing, in place of a null, where an object lacks a member."`
	NullRows    nullRows         `setting:"advanced" default:"keep" doc:"With lone, a row of only nulls is dropped from among several, and is given for a document that has no row."`
	Spelling    jsondoc.Spelling `setting:"advanced" default:"plain" doc:"How numbers, arrays and objects look in a String field: with the document's digits, or as Kettle's Java libraries write them."`

	foundFields
	loop     *jsondoc.Path
	join     *jsondoc.Join
	hasPath  bool
	hasLists bool // some path can select several values, and so also none
}

type jsonField struct {
	source.Column
	Path   string `role:"json_path" doc:"A JSONPath. The default is the member that has the field's name. An array or an object is read as its JSON."`
	AsJSON bool   `key:"as_json" setting:"advanced" doc:"Reads a string as its JSON too, with its quotes, so that it differs from a number."`

	path *jsondoc.Path
}

type nullRows string

func (nullRows) Choices() []string { return []string{"keep", "lone"} }

func (j *jsonPaths) compile(env *engine.Env) (*source.Columns, error) {
	if err := j.compilePaths(); err != nil {
		return nil, err
	}
	columns, err := j.newColumns(env, jsonCode)
	if err == nil {
		columns.MissingIsEmpty = env.Conventions.MissingIsEmpty()
		columns.SpacesAreEmpty = env.Conventions.SpacesAreEmpty()
		columns.RepeatsOnlyMissing = env.Conventions.AreKettles()
	}
	return columns, err
}

func (j *jsonPaths) compilePaths() (err error) {
	if j.loop, err = jsondoc.Compile(j.Loop); err != nil {
		return fmt.Errorf("loop: %w", err)
	}
	var paths []*jsondoc.Path
	for i := range j.Fields {
		field := &j.Fields[i]
		field.path = jsondoc.Member(field.Name)
		if field.Path != "" {
			j.hasPath = true
			if field.path, err = jsondoc.Compile(field.Path); err != nil {
				return fmt.Errorf("field %q: %w", field.Name, err)
			}
			j.hasLists = j.hasLists || !field.path.IsSingle()
		}
		paths = append(paths, field.path)
	}
	j.join = jsondoc.NewJoin(paths)
	return nil
}

// array returns the array whose items give their rows without regard to each other, or nil.
func (j *jsonPaths) array() *jsondoc.Array {
	array, found := j.loop.Array()
	switch {
	case j.Loop != "":
	case !j.hasPath:
		found = true // the root
	case !j.Required && !j.SkipMissing:
		paths := make([]*jsondoc.Path, len(j.Fields))
		for i, field := range j.Fields {
			paths[i] = field.path
		}
		array, found = jsondoc.SharedArray(paths)
	}
	if !found {
		return nil
	}
	return &array
}

// newColumns takes the code with which rows are rejected.
func (j *jsonPaths) newColumns(env *engine.Env, code string) (*source.Columns, error) {
	columns, err := source.NewColumns(j.Fields, env.Conventions, "reject", code)
	if err == nil {
		j.track(columns)
	}
	return columns, err
}

// jsonReader reads documents, one after the other.
type jsonReader struct {
	*jsonPaths
	document jsondoc.Document
	finder   jsondoc.Finder // of the loop
	items    []jsondoc.Node
	found    jsondoc.Rows
	cells    []batch.Cell
}

func (j *jsonPaths) newReader() *jsonReader {
	r := &jsonReader{jsonPaths: j, cells: make([]batch.Cell, len(j.Fields))}
	r.found.KeepPlaces = !j.SkipMissing
	return r
}

func (r *jsonReader) read(ctx context.Context, text string, add addRow) error {
	return r.readPart(ctx, jsondoc.Part{Text: text}, add)
}

func (r *jsonReader) readPart(ctx context.Context, part jsondoc.Part, add addRow) (err error) {
	d := &r.document
	if err := d.ParsePart(part); err != nil {
		return err
	}
	r.note(&r.tried)
	if r.items, err = r.finder.Find(ctx, r.items, d, jsondoc.Root, r.loop); err != nil {
		return err
	}
	if r.Loop == "" && !r.hasPath && d.IsArray(jsondoc.Root) {
		r.items = d.Children(r.items[:0], jsondoc.Root)
	}
	for _, item := range r.items {
		rows, err := r.find(ctx, item)
		for row := 0; row < rows && err == nil; row++ {
			if first := r.fill(row); first != jsondoc.Missing {
				err = add(r.cells, d.Line(first))
			} else if rows == 1 || r.NullRows == "keep" {
				err = add(r.cells, d.Line(item))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// find selects the values of every field, and returns how many rows they make.
func (r *jsonReader) find(ctx context.Context, item jsondoc.Node) (rows int, err error) {
	rows, err = r.found.Fill(ctx, &r.document, item, r.join)
	if err != nil {
		return 0, r.explain(err)
	}
	for i := 0; r.Required && i < len(r.Fields); i++ {
		if !slices.ContainsFunc(r.found.Columns[i], func(n jsondoc.Node) bool { return !r.document.IsNull(n) }) {
			field := r.Fields[i]
			return 0, fmt.Errorf("field %q finds no value at %s; if that may happen, do not require it (in Kettle, ignore missing paths)",
				field.Name, cmp.Or(field.Path, field.Name))
		}
	}
	if r.NullRows == "lone" || !r.hasLists {
		rows = max(rows, 1)
	}
	return rows, nil
}

// explain words the error of a join by the names of the fields.
func (r *jsonReader) explain(err error) error {
	uneven, ok := errors.AsType[*jsondoc.UnevenError](err)
	if !ok {
		return err
	}
	const cure = "so they do not make rows; read the outer level first, and the inner in a second step"
	a, b := r.Fields[uneven.Columns[0]].Name, r.Fields[uneven.Columns[1]].Name
	if uneven.Counts[0] == uneven.Counts[1] {
		return fmt.Errorf("fields %q and %q find values that belong to different items, %s", a, b, cure)
	}
	return fmt.Errorf("field %q finds %d values and field %q finds %d, %s", a, uneven.Counts[0], b, uneven.Counts[1], cure)
}

// fill sets the cells of a row, and returns the first of its values that is not null.
func (r *jsonReader) fill(row int) jsondoc.Node {
	first := jsondoc.Missing
	for i, found := range r.found.Columns {
		r.cells[i] = (batch.Cell{})
		if row >= len(found) || found[row] == jsondoc.Missing {
			continue
		}
		n := found[row]
		r.note(&r.seen[i])
		if r.document.IsNull(n) && (!r.Fields[i].AsJSON || !r.document.IsOwnNull(n)) {
			continue
		} else if first == jsondoc.Missing {
			first = n
		}
		switch field := &r.Fields[i]; {
		case field.Type.IsNumeric() && r.document.IsNumber(n):
			r.cells[i] = batch.Cell{Kind: batch.DecimalCell, Text: r.document.Text(n, jsondoc.Plain)}
		case field.AsJSON && r.document.IsString(n):
			r.cells[i] = batch.Text(string(r.Spelling.AppendString(nil, r.document.Text(n, r.Spelling))))
		default:
			r.cells[i] = batch.Text(r.document.Text(n, r.Spelling))
		}
	}
	return first
}
