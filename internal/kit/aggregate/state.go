package aggregate

import (
	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
)

// state holds an accumulator for each measure, which covers the groups that are in memory.
type state struct {
	*Grouping
	accumulators []accumulator
	groups       int
	batchRows    int // the most rows to emit at once: no more than came in at once, since the values may be long

	sorters      []*spill.Sorter
	spansBatches bool  // it holds values of many batches
	textSize     int64 // the bytes of the texts that it holds
}

func (g *Grouping) newState(spansBatches bool) *state {
	s := &state{Grouping: g, spansBatches: spansBatches, batchRows: 1}
	s.reset()
	return s
}

// reset forgets all groups, and frees what they held.
func (s *state) reset() {
	for _, sorter := range s.sorters {
		sorter.Close()
	}
	s.accumulators, s.sorters, s.groups = s.accumulators[:0], nil, 0
	for _, m := range s.Measures {
		s.accumulators = append(s.accumulators, m.start(s))
	}
}

// size estimates the bytes of memory in use, sorters apart.
func (s *state) size() int64 {
	const perValue = 48
	return s.textSize + int64(s.groups*len(s.Measures))*perValue
}

// grow makes sure that there are so many groups.
func (s *state) grow(groups int) {
	if groups > s.groups {
		s.groups = groups
		for _, a := range s.accumulators {
			a.grow(groups)
		}
	}
}

// add takes each row into its group. Running measures wait for the rows to be given out.
func (s *state) add(b *batch.Batch, groups []int) (err error) {
	type part struct {
		rows   *batch.Batch
		groups []int
	}
	s.batchRows = max(s.batchRows, b.Len)
	parts := []part{{b, groups}}
	if s.Split != nil {
		split, err := s.Split(b)
		if err != nil {
			return err
		}
		for _, rows := range split {
			parts = append(parts, part{})
			if rows != nil {
				parts[len(parts)-1] = part{b.Take(rows), batch.Of(groups...).Take(rows).(*batch.Vector[int]).Values}
			}
		}
	}
	for i := range s.Measures {
		m := &s.Measures[i]
		if part := parts[m.Part]; len(part.groups) > 0 && !m.running {
			values, err := m.subject.Read(part.rows)
			if err != nil {
				return err
			}
			if err := s.accumulators[i].add(values, part.groups); err != nil {
				return m.name(err)
			}
		}
	}
	return nil
}

// results returns a range of groups, with no columns for running measures.
func (s *state) results(from, to int) (_ *batch.Batch, err error) {
	out := batch.New(to-from, make([]batch.Column, len(s.Measures))...)
	for i := range s.Measures {
		if m := &s.Measures[i]; !m.running {
			if out.Columns[i], err = m.finish(s.accumulators[i].results(from, to)); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// emit gives out a row for each group.
func (s *state) emit(emit Emit) error {
	for from := 0; from < s.groups; from += s.batchRows {
		b, err := s.results(from, min(from+s.batchRows, s.groups))
		if err == nil {
			err = emit(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// annotate adds to each row the results of its group.
func (s *state) annotate(b *batch.Batch, groups []int, results *batch.Batch) (*batch.Batch, error) {
	columns := make([]batch.Column, len(s.Measures))
	for i := range s.Measures {
		m := &s.Measures[i]
		if !m.running {
			columns[i] = results.Columns[i].Take(groups)
			continue
		}
		values, err := m.subject.Read(b)
		if err == nil {
			columns[i], err = m.finish(s.accumulators[i].(runner).run(values, groups))
		}
		if err != nil {
			return nil, err
		}
	}
	return b.Append(columns...), nil
}
