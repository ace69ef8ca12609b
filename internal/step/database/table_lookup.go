package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "table_lookup", Title: "Table lookup", Category: "Lookup", Rejects: true,
		Doc: "Adds columns from the table's row that has each row's key. It asks for thousands of keys at once, so it needs no cache. " +
			"A row whose key is not found gets the defaults, or is rejected if there is an error hop.",
		Example: `
- csv_input: {file: orders.csv}
- table_lookup:
    connection: sqlite:shop.db
    table: customer
    keys: [{column: id, field: customer_id}]
    columns: [email, {column: country, default: unknown}]`,
		New: func() engine.Step { return new(tableLookup) },
	})
	kettle.RegisterStep("DBLookup", "table_lookup", func(m *kettle.Map) {
		readLookup(m)
		m.List("columns", "lookup/value", func(v *kettle.Map) {
			readFetched(v, "name", "rename")
			v.Literal("default", "default")
		})
		m.Literal("order_by", "lookup/orderby")
		m.Flag("reject_multiple", "lookup/fail_on_multiple")
		m.Flag("drop_missing", "lookup/eat_row_on_failure")
		m.Cosmetic("cache", "cache_load_all", "cache_size", "lookup/value/type")
	})
}

func readFetched(m *kettle.Map, columnTag, nameTag string) {
	m.Column("column", columnTag)
	name := m.LiteralNode(cmp.Or(m.Get(nameTag), m.Get(columnTag)))
	if column := m.Settings().Get("column"); column != nil && column.Text != name.Text {
		m.SetNode("as", name)
	}
}

// Fetched is a column that becomes a field, of the column's type.
type Fetched struct {
	Column  string `setting:"required,short" doc:"The table's column."`
	As      string `doc:"The name of the new field. The default is the column's."`
	Default string `doc:"Its value where the key is not found. The default is null."`
}

// fetcher turns the results of items into new fields.
type fetcher struct {
	columns  []db.Column
	decoder  *db.Decoder
	fields   value.Fields
	defaults []batch.Column // nil where there is none
}

func (l *Link) newFetcher(ctx context.Context, table *db.Table, wanted []Fetched) (*fetcher, error) {
	f := &fetcher{defaults: make([]batch.Column, len(wanted))}
	for _, w := range wanted {
		c, err := table.Column(w.Column)
		if err != nil {
			return nil, err
		}
		f.columns = append(f.columns, db.Column{SQL: c.SQL, Type: c.Type})
	}
	var shape []db.ResultColumn
	var err error
	if len(wanted) > 0 {
		if shape, err = l.conn.Shape(ctx, "SELECT "+db.NameList(f.columns)+" FROM "+table.SQL, 0); err != nil {
			return nil, err
		}
	}
	for i, w := range wanted {
		if c, _ := table.Column(w.Column); c.Kind == db.KindFloat32 || l.conn.HoldsInstants(c) { // whose own text loses something
			f.columns[i].Read = c.Read
		}
		field := shape[i].Field
		field.Name = cmp.Or(w.As, w.Column)
		field.Length = 0
		field.Precision = -1
		f.fields = append(f.fields, field)
		if w.Default != "" {
			if f.defaults[i], err = batch.ParseOne(w.Default, field, l.env.Conventions); err != nil {
				return nil, fmt.Errorf("the default of %s: %w", field.Name, err)
			}
		}
	}
	f.decoder, err = db.NewDecoder(shape)
	return f, err
}

func (f *fetcher) finish(b *batch.Batch, items []item) (*batch.Batch, error) {
	rows := results(items)
	sources := make([]int, len(items))
	for row := range items {
		sources[row] = row
		if rows[row] == nil {
			sources[row] = len(items)
		}
	}
	columns, err := f.decoder.Decode(rows)
	for i, fallback := range f.defaults {
		if fallback != nil && err == nil {
			columns[i].AppendRows(fallback, 0, 1)
			columns[i] = columns[i].Take(sources)
		}
	}
	return b.Append(columns...), err
}

type tableLookup struct {
	Link
	TableRef
	Keys           []Criterion `setting:"required" doc:"How to find a row."`
	Columns        []Fetched   `doc:"The columns to add."`
	OrderBy        string      `role:"sql" doc:"Which of several rows to take: the first in this order, as after ORDER BY."`
	RejectMultiple bool        `doc:"Rejects a row whose key has several rows."`
	DropMissing    bool        `doc:"Drops a row whose key is not found."`

	layout     layout
	target     *target
	fetcher    *fetcher
	search     db.Search
	second     *db.Conn
	askedAgain bool
}

func (s *tableLookup) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.layout = layout{in: in, keys: s.Keys}
	_, err := env.ExpandSQL(s.OrderBy, env.Database(s.Connection).Syntax())
	return nil, cmp.Or(err, s.layout.check(), engine.ErrFieldsAtRunTime)
}

func (s *tableLookup) Inspect(ctx context.Context) (value.Fields, error) {
	table, err := s.conn.TableOutline(ctx, s.name())
	if err != nil {
		return nil, err
	}
	if s.target, err = s.newTarget(table, s.layout); err != nil {
		return nil, err
	}
	if s.fetcher, err = s.newFetcher(ctx, table, s.Columns); err != nil {
		return nil, err
	}
	s.search = (db.Search{Match: s.target.match, Columns: s.fetcher.columns, Most: 1})
	if s.RejectMultiple {
		s.search.Most = 2
	}
	s.search.OrderBy, err = s.env.ExpandSQL(s.OrderBy, s.conn.Traits().Syntax)
	return s.layout.in.With(s.fetcher.fields...), err
}

func (s *tableLookup) Run(ctx context.Context, port *engine.Port) error {
	t := &task{code: "DBLOOKUPD001", readOnly: true, always: true, apply: s.lookUp}
	t.start = func(ctx context.Context) error {
		fields, err := s.Inspect(ctx)
		if err != nil {
			return err
		}
		t.convert, t.finish = s.target.convert, s.fetcher.finish
		return port.Declare(fields)
	}
	return s.work(ctx, port, t)
}

func (s *tableLookup) lookUp(ctx context.Context, items []item) error {
	return s.target.inGroups(ctx, items, anyItem, func(g group) error {
		first := make([]db.Row, len(g.keys))
		several := make([]bool, len(g.keys))
		err := s.find(ctx, g.keys, func(key int, row db.Row, store *db.RowStore) {
			if several[key] = first[key] != nil; !several[key] {
				first[key] = store.Clone(row)
			}
		})
		for i, member := range g.members {
			r := &g.items[i]
			switch {
			case member >= 0 && several[member] && s.RejectMultiple:
				fault := "table " + s.Table + " has several rows for "
				r.rejection = &engine.Rejection{Message: fault + s.target.describeKey(r), Redacted: fault + "this row's key"}
			case member >= 0 && first[member] != nil:
				r.result, r.looked = first[member], 1
			case s.DropMissing:
				r.dropped = true
			case s.env.OnError != nil:
				r.rejection = &engine.Rejection{Message: "No lookup found", Code: "DBL001"}
			}
		}
		return err
	})
}

// find shares many keys between two connections, so that the server works on one half while this side prepares the other.
func (s *tableLookup) find(ctx context.Context, keys []db.Row, each func(key int, row db.Row, store *db.RowStore)) error {
	const many = 15_000
	conns := []*db.Conn{s.conn}
	if len(keys) >= many && s.connectAgain(ctx) {
		conns = append(conns, s.second)
	}
	shares := make([][]db.Row, len(conns))
	places := make([][]int, len(conns))
	for i := range conns {
		shares[i] = make([]db.Row, 0, len(keys))
		places[i] = make([]int, 0, len(keys))
	}
	for i, key := range keys {
		share := 0
		if len(key) > 0 && len(key[0]) > 0 { // numbers that are near each other, and so likely on one page, stay together
			share = int(key[0][max(0, len(key[0])-4)]) % len(conns)
		}
		shares[share] = append(shares[share], key)
		places[share] = append(places[share], i)
	}
	var all errgroup.Group
	for i, conn := range conns {
		var store db.RowStore
		all.Go(func() error {
			return conn.Find(ctx, s.search, shares[i], func(key int, row db.Row) error {
				each(places[i][key], row, &store)
				return nil
			})
		})
	}
	return all.Wait()
}

// connectAgain reports whether there is a second connection. A server that has none to spare is no fault.
func (s *tableLookup) connectAgain(ctx context.Context) bool {
	if !s.askedAgain && s.turn == nil && s.env.Workers > 1 && !s.conn.Config.IsFile() {
		conn, err := s.env.Connect(ctx, s.Connection)
		s.askedAgain = true
		if err == nil && conn.Tune(ctx, db.Tuning{}) == nil {
			s.second = conn
		} else {
			_ = conn.Close() // it has done no work
		}
	}
	return s.second != nil
}

func (s *tableLookup) Close() error { return errors.Join(s.second.Close(), s.Link.Close()) }
