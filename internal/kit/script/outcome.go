package script

import (
	"gooseneck/internal/base/batch"
	"gooseneck/internal/engine"
)

// outcome holds the rows that the scripts give for one batch, and those that they reject.
type outcome struct {
	in       *batch.Batch
	sources  []int          // for each outgoing row, the incoming one
	columns  []batch.Column // nil for a field that only passes through
	rejected []engine.Rejection
	stop     error // what ends the run, after these rows
}

func (p *Program) newOutcome(in *batch.Batch) *outcome {
	o := &outcome{in: in, sources: make([]int, 0, in.Len), columns: make([]batch.Column, len(p.out))}
	for i, isBuilt := range p.built {
		if isBuilt {
			o.columns[i] = batch.NewColumn(p.out[i].Type, in.Len)
		}
	}
	return o
}

func (o *outcome) add(source int, values []any) {
	o.sources = append(o.sources, source)
	for i, column := range o.columns {
		if column != nil {
			appendCell(column, values[i])
		}
	}
}

// addRun adds a run of incoming rows, whose built fields a translation has worked out.
func (o *outcome) addRun(from, to int, built []batch.Column) {
	for row := from; row < to; row++ {
		o.sources = append(o.sources, row)
	}
	for i, column := range built {
		if column != nil {
			o.columns[i].AppendRows(column, from, to)
		}
	}
}

func (o *outcome) rows() *batch.Batch {
	kept := o.in
	areAll := len(o.sources) == o.in.Len
	for i, source := range o.sources {
		areAll = areAll && source == i
	}
	if !areAll {
		kept = o.in.Take(o.sources)
	}
	for i, column := range o.columns {
		if column == nil {
			o.columns[i] = kept.Columns[i]
		}
	}
	return kept.WithColumns(o.columns...)
}
