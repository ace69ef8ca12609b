package database

import (
	"context"
	"slices"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "combination_lookup", Title: "Combination lookup", Category: "Lookup", Writes: true, Rejects: true,
		Doc: "Gives each row the surrogate key of its combination of values, as in a junk dimension, and inserts the combinations " +
			"that are new. Null matches null.",
		Example: `
- csv_input: {file: orders.csv}
- combination_lookup: {connection: "sqlite:shop.db", table: order_kind, keys: [channel, gift], key_column: kind_id}`,
		New: func() engine.Step { return new(combinationLookup) },
	})
	kettle.RegisterStep("CombinationLookup", "combination_lookup", func(m *kettle.Map) {
		readSurrogate(m, true)
		m.Flag("drop_keys", "replace")
		m.Column("inserted_column", "last_update_field")
		m.RefuseIfOn("crc", "index the key columns instead")
		m.Cosmetic("crcfield")
	})
}

type combinationLookup struct {
	Link
	TableRef
	Keys []Pair `setting:"required" doc:"The columns of the combination."`
	Surrogate
	Numbering
	DropKeys       bool   `doc:"Drops the fields of the combination from the rows."`
	InsertedColumn string `setting:"advanced" doc:"A column that gets the time at which a row is inserted."`
	Committing

	layout   layout
	kept     []int // the places of the fields that go on
	target   *target
	numberer *numberer
	stamp    db.Row // the cell of InsertedColumn, if there is one
}

func (s *combinationLookup) Bind(_ *engine.Env, in value.Fields) (out value.Fields, err error) {
	s.layout = layout{in: in, keys: criteria(s.Keys, db.EqualOrNull), values: assignments(s.Keys)}
	for i, f := range in {
		if !s.DropKeys || !slices.ContainsFunc(s.Keys, func(key Pair) bool { return in.Index(key.field()) == i }) {
			out, s.kept = append(out, f), append(s.kept, i)
		}
	}
	return s.withKey(out), s.layout.check()
}

func (s *combinationLookup) Inspect(ctx context.Context) (value.Fields, error) {
	table, err := s.conn.TableOutline(ctx, s.name())
	if err != nil {
		return nil, err
	}
	if s.target, err = s.newTarget(table, s.layout); err != nil {
		return nil, err
	}
	columns := slices.Clone(s.target.columns)
	if s.InsertedColumn != "" {
		c, err := column(table, s.InsertedColumn)
		s.stamp = make(db.Row, 1)
		if err == nil {
			s.stamp[0], err = constant(&s.Link, &c, value.Date, value.InstantOf(time.Now()).WholeMillis())
		}
		columns = append(columns, c)
		if err != nil {
			return nil, err
		}
	}
	s.numberer, err = s.newNumberer(table, s.Schema, s.KeyColumn, s.Numbering, columns)
	return nil, err
}

func (s *combinationLookup) Run(ctx context.Context, port *engine.Port) error {
	t := &task{code: "CMB001", commit: s.Commit, apply: s.apply}
	t.start = func(ctx context.Context) error {
		if _, err := s.Inspect(ctx); err != nil {
			return err
		}
		t.convert, t.irreversible = s.target.convert, s.numberer.isIrreversible()
		t.noRollback = s.target.match.Table.NoRollback
		return nil
	}
	t.finish = func(b *batch.Batch, items []item) (*batch.Batch, error) {
		var columns []batch.Column
		for _, place := range s.kept {
			columns = append(columns, b.Columns[place])
		}
		return b.WithColumns(append(columns, numbers(items))...), nil
	}
	return s.work(ctx, port, t)
}

func (s *combinationLookup) apply(ctx context.Context, items []item) error {
	search := db.Search{Match: s.target.match, Columns: []db.Column{s.numberer.key}, Most: 1}
	return s.target.inGroups(ctx, items, s.target.storesOwnKey(), func(g group) error {
		keys := make([]db.Row, len(g.keys))
		err := s.conn.Find(ctx, search, g.keys, func(member int, row db.Row) error {
			if keys[member] == nil {
				keys[member] = row.Clone()
			}
			return nil
		})
		if err != nil {
			return err
		}
		var changes db.Changes
		for i, member := range g.members {
			r := &g.items[i]
			r.looked = 1
			if keys[member] == nil {
				keys[member] = s.numberer.add(&changes, member, slices.Concat(r.values, s.stamp))
				r.inserted = 1
			}
			r.result = keys[member]
		}
		return s.numberer.send(ctx, &changes, g.items)
	})
}
