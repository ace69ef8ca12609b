// Package set holds the steps that work on a stream as a whole: they sort it, group it or drop its duplicates.
package set

import (
	"context"
	"errors"
	"iter"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "sort_rows", Title: "Sort rows", Category: "Sets", KeepsRows: true,
		Doc: "Sorts the rows of all incoming hops into one stream. Rows with equal keys keep their order, null comes " +
			"before any value, and text is ordered by its UTF-16 code units. " +
			"Data that does not fit in `--memory` goes to disk.",
		Example: `
- name: people
  data_grid:
    fields: [name, {name: age, type: Integer}]
    rows: [[Cy, 34], [Bo, 9], [Ana, 34]]
- name: oldest first
  sort_rows:
    by: [{field: age, descending: true}, name]`,
		New: func() engine.Step { return new(sortRows) },
	})
	kettle.RegisterStep("SortRows", "sort_rows", func(m *kettle.Map) {
		m.List("by", "fields/field", func(f *kettle.Map) {
			readSortKey(f)
			f.NotFlag("ignore_case", "case_sensitive", true)
			f.Flag("presorted", "presorted")
			if f.On("collator_enabled") {
				collations := value.ByLetters.Choices()
				f.Set("collate", collations[min(max(f.GetInt("collator_strength", 0), 0), len(collations)-1)])
			}
		})
		m.Flag("unique", "unique_rows")
		m.Cosmetic("directory", "prefix", "sort_size", "free_memory", "compress", "compress_variable", "fields/field/collator_strength")
	})
	// Sorting sorted streams merges them, and stays right if one of them is not sorted after all.
	kettle.RegisterStep("SortedMerge", "sort_rows", func(m *kettle.Map) { m.List("by", "fields/field", readSortKey) })
}

func readSortKey(f *kettle.Map) {
	f.Literal("field", "name")
	f.NotFlag("descending", "ascending", false)
}

type sortRows struct {
	By     []sortKey `setting:"short" doc:"The fields to sort by, the most important first."`
	Unique bool      `doc:"Keeps only the first row of each key."`

	env            *engine.Env
	out            value.Fields
	lazy           []batch.Ref
	key, presorted packed.Key
}

type sortKey struct {
	Field      string          `setting:"required,short" role:"field" doc:"The field."`
	Descending bool            `doc:"Puts the highest value first, and null last."`
	IgnoreCase *bool           `doc:"Treats upper and lower case alike, here and in the later steps that rely on this order. By default case matters, unless an earlier sort ignored it."`
	Collate    value.Collation `doc:"Orders text as an English dictionary does, in place of ignore_case. It names the least difference that counts; blanks and hyphens count as accents do."`
	Presorted  bool            `setting:"advanced" doc:"Keeps consecutive rows with the same value together and in their position, and sorts only among them."`
}

func (s *sortRows) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.Unique && len(s.By) == 0 && !env.Conventions.LengthFormats {
		return nil, errors.New("by is empty, so unique would keep only the first row; name the fields of the key")
	}
	s.env, s.out = env, slices.Clone(in)
	for _, by := range s.By {
		ref, err := env.Field(in, by.Field)
		if err != nil {
			return nil, err
		}
		if in[ref.Index].Lazy && s.out[ref.Index].Lazy {
			s.lazy = append(s.lazy, ref)
		}
		s.out[ref.Index] = ref.Field
		if by.Presorted {
			s.presorted = append(s.presorted, packed.Raw(s.out, ref.Index))
		}
		f := &s.out[ref.Index]
		f.Descending, f.Collation, f.KeepsDecimals = by.Descending, by.Collate, false
		if by.IgnoreCase != nil {
			f.IgnoresCase = *by.IgnoreCase
		}
		s.key = append(s.key, packed.Raw(s.out, ref.Index))
	}
	return s.out, nil
}

func (s *sortRows) Run(ctx context.Context, port *engine.Port) error {
	held, key := s.out, s.key
	if s.presorted != nil { // the rows gain the number of their run, which sorts first
		held = held.With(value.NewField("run", value.Integer))
		key = slices.Insert(key, 0, packed.Raw(held, len(s.out)))
	}
	sorter := packed.NewSorter(s.env, held, key)
	defer sorter.Close()
	var runs packed.Numbering
	err := sorter.Load(ctx, func(ctx context.Context) iter.Seq2[*batch.Batch, error] {
		return func(yield func(*batch.Batch, error) bool) {
			for b, err := range port.In.InTurn(ctx) {
				if err == nil {
					b, err = s.prepare(b, &runs)
				}
				if !yield(b, err) {
					return
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return batch.Visit(sorter.Rows(ctx, s.Unique), func(b *batch.Batch) error {
		return port.Emit(ctx, b.WithColumns(b.Columns[:len(s.out)]...))
	})
}

// prepare converts the lazy keys, and numbers the presorted runs.
func (s *sortRows) prepare(in *batch.Batch, runs *packed.Numbering) (_ *batch.Batch, err error) {
	b := in.Append()
	for _, ref := range s.lazy {
		if b.Columns[ref.Index], err = ref.Read(in); err != nil {
			return nil, err
		}
	}
	if s.presorted == nil {
		return b, nil
	}
	keys, err := s.presorted.Of(b)
	if err != nil {
		return nil, err
	}
	return b.Append(batch.Of(runs.Of(keys)...)), nil
}
