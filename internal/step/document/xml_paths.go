package document

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/xmldoc"
	"gooseneck/internal/kit/source"
)

// xmlPaths is the settings that find rows in a document.
type xmlPaths struct {
	Loop         string     `setting:"required" doc:"An XPath. Each node that it selects gives a row."`
	Fields       []xmlField `setting:"required" doc:"The fields to read."`
	DropComments bool       `setting:"advanced" doc:"Reads the document as if it had no comments."`
	Tokens       bool       `setting:"advanced" doc:"Lets @_NAME- in a path stand for the text of the earlier field NAME."`

	foundFields
}

type xmlField struct {
	source.Column
	Path   string `doc:"An XPath from the row's node; of several nodes the first is taken. The default is the child that has the field's name."`
	Markup bool   `setting:"advanced" doc:"Gives the element as XML, not only its text."`
}

func (x *xmlPaths) compile(env *engine.Env) (columns *source.Columns, err error) {
	if _, err := x.newReader(); err != nil {
		return nil, err
	}
	if columns, err = source.NewColumns(x.Fields, env.Conventions, "reject", xmlCode); err == nil {
		columns.MissingIsEmpty = env.Conventions.AreKettles()
		columns.RepeatsOverEmpty = env.Conventions.KeepsKettlesEmpty()
		if env.Conventions.LengthFormats {
			columns.ForgetTrim()
		}
		x.track(columns)
	}
	return columns, err
}

// xmlReader reads documents, one after the other. Each core needs its own.
type xmlReader struct {
	*xmlPaths
	loop  *xmldoc.Path
	paths []*xmldoc.Path // nil where a path has tokens
	cells []batch.Cell
}

func (x *xmlPaths) newReader() (_ *xmlReader, err error) {
	r := &xmlReader{xmlPaths: x, paths: make([]*xmldoc.Path, len(x.Fields)), cells: make([]batch.Cell, len(x.Fields))}
	if r.loop, err = xmldoc.Compile(x.Loop); err != nil {
		return nil, fmt.Errorf("loop: %w", err)
	}
	for i, field := range x.Fields {
		if r.paths[i], err = r.compilePath(i); err != nil {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		} else if x.Tokens && strings.Contains(field.Path, "@_") {
			r.paths[i] = nil
		}
	}
	return r, nil
}

func (r *xmlReader) compilePath(index int) (*xmldoc.Path, error) {
	var tokens []string
	for i := 0; r.Tokens && i < index; i++ {
		tokens = append(tokens, "@_"+r.Fields[i].Name+"-", xpathLiteral(r.cells[i].Text))
	}
	return xmldoc.Compile(strings.NewReplacer(tokens...).Replace(cmp.Or(r.Fields[index].Path, r.Fields[index].Name)))
}

func (r *xmlReader) read(ctx context.Context, text io.Reader, options xmldoc.Options, add addRow) error {
	options.MaxHeld, options.DropComments = maxDocument, r.DropComments
	r.note(&r.tried)
	return xmldoc.Read(text, options, func(part *xmldoc.Node) error {
		return r.loop.Each(ctx, part, func(at *xmldoc.Node) error {
			if err := r.fill(ctx, part, at); err != nil {
				return err
			}
			return add(r.cells, at.Line())
		})
	})
}

// fill sets the cells from a row's node.
func (r *xmlReader) fill(ctx context.Context, part, at *xmldoc.Node) (err error) {
	for i, path := range r.paths {
		if path == nil {
			if path, err = r.compilePath(i); err != nil {
				return err
			}
		}
		result, err := path.Evaluate(ctx, part, at)
		if err != nil {
			return err
		}
		if r.cells[i] = r.Fields[i].cell(result); r.cells[i].Kind != batch.NullCell {
			r.note(&r.seen[i])
		}
	}
	return nil
}

func (f *xmlField) cell(result any) batch.Cell {
	switch result := result.(type) {
	case *xmldoc.Node:
		if result == nil {
			break
		} else if f.Markup {
			return batch.Text(result.Markup())
		}
		return batch.Text(strings.Clone(result.Value()))
	case float64:
		text := strconv.FormatFloat(result, 'f', -1, 64)
		if !f.Type.IsNumeric() {
			return batch.Text(text)
		} else if !math.IsNaN(result) {
			return batch.Cell{Kind: batch.DecimalCell, Text: text}
		}
	case string:
		return batch.Text(result)
	case bool:
		return batch.Text(strconv.FormatBool(result))
	}
	return batch.Cell{}
}
