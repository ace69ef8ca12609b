// Package dimension holds the steps that look up and maintain a warehouse's dimensions, and give out surrogate keys.
package dimension

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "dimension_lookup", Title: "Dimension lookup", Category: "Lookup", Rejects: true,
		Doc: "Gives each row the surrogate key, and other columns, of the version of a slowly changing dimension that was valid on its date.",
		Example: `
- csv_input: {file: orders.csv}
- dimension_lookup:
    connection: sqlite:warehouse.db
    table: dim_customer
    keys: [{column: id, field: customer_id}]
    key_column: customer_key
    columns: [city]`,
		New: func() engine.Step { return new(dimensionLookup) },
	})
	kettle.RegisterStep("DimensionLookup", "dimension_lookup", func(m *kettle.Map) {
		readSurrogate(m, m.On("update"))
		m.Literal("date_field", "fields/date/name")
		m.Column("from_column", "fields/date/from")
		m.Column("to_column", "fields/date/to")
		m.Cosmetic("min_year", "max_year", "fields/return/version", "fields/field/update", "fields/field/name",
			"use_start_date_alternative", "start_date_alternative", "start_date_field_name")
		// MySQL would take a 0 as the wish for a number.
		if database := m.DatabaseType(); m.Get("fields/return/creation_method") == "autoinc" && (database == "MYSQL" || database == "MARIADB") {
			m.Set("unknown_key", 1)
		}
		if m.On("update") {
			readDimensionUpdate(m)
			return
		}
		m.List("columns", "fields/field", func(f *kettle.Map) { dbstep.ReadFetched(f, "lookup", "name") })
	})
}

// Dimension is the part of a step's settings that describes a slowly changing dimension.
type Dimension struct {
	dbstep.Link
	dbstep.TableRef
	Keys []dbstep.Pair `setting:"required" doc:"The columns of the natural key."`
	Surrogate
	DateField  string `role:"field" doc:"The field with each row's date. The default is the start of the run."`
	FromColumn string `default:"date_from" doc:"The column with the first moment at which a version is valid."`
	ToColumn   string `default:"date_to" doc:"The column with the first moment at which it no longer is. Null is never."`
	UnknownKey int64  `setting:"advanced" doc:"The key of the row that stands for unknown members."`

	layout     dbstep.Layout
	dates      []func(*batch.Batch) batch.Column // for the fields that layout has beyond the incoming ones
	target     *dbstep.Target
	key        db.Column
	from, to   *db.Column
	resolution int32 // the nanoseconds to which dates are cut
}

// bind starts the layout. Its values are the natural key, and then the row's date for the two columns of a version's span.
func (d *Dimension) bind(env *engine.Env, in value.Fields) error {
	d.layout = dbstep.Layout{In: in, Keys: dbstep.Criteria(d.Keys, db.Equal), Values: dbstep.Assignments(d.Keys)}
	date, err := d.addDate(env, d.DateField)
	d.layout.Values = append(d.layout.Values, d.spanValues(date)...)
	return err
}

// spanValues assigns one field to both ends of a version's span.
func (d *Dimension) spanValues(field string) []dbstep.Assignment {
	return dbstep.Assignments([]dbstep.Pair{{Column: d.FromColumn, Field: field}, {Column: d.ToColumn, Field: field}})
}

// addDate adds to the layout a field with the dates of a named field, or else with the start of the run.
func (d *Dimension) addDate(env *engine.Env, name string) (added string, err error) {
	f := value.NewField("date", value.Timestamp)
	f.TimeZone = constantZone(env.Database(d.Connection))
	// Whole seconds, since a column might round a fraction up, into the future.
	read := func(b *batch.Batch) batch.Column {
		return batch.Of(value.InstantOf(env.Started.Truncate(time.Second))).Repeat(0, b.Len)
	}
	if name != "" {
		ref, err := env.Field(d.layout.In, name)
		if err != nil {
			return "", err
		}
		convert, err := batch.NewConverter(ref.Field, value.Timestamp, env.Conventions)
		if err != nil {
			return "", err
		}
		f.TimeZone = ref.Field.TimeZone
		read = func(b *batch.Batch) batch.Column {
			values, _ := ref.Try(b)
			dates, _ := convert(values) // what does not convert is null, and is refused as such
			return dates
		}
	}
	d.layout.In = d.layout.In.With(f)
	d.dates = append(d.dates, read)
	return d.layout.In[len(d.layout.In)-1].Name, nil
}

func (d *Dimension) describe(ctx context.Context) (table *db.Table, err error) {
	if table, err = d.Conn.TableOutline(ctx, d.TableName()); err != nil {
		return nil, err
	}
	if d.target, err = d.NewTarget(table, d.layout); err != nil {
		return nil, err
	}
	d.from = &d.target.Columns[len(d.Keys)]
	d.to = &d.target.Columns[len(d.Keys)+1]
	for _, c := range []*db.Column{d.from, d.to} {
		if c.Kind != db.KindDate && c.Kind != db.KindTimestamp && c.Kind != db.KindInstant && !d.Conn.Config.IsFile() {
			return nil, fmt.Errorf("column %s is of type %s, and must hold dates or timestamps", c.Name, c.Type)
		} else if d.Conn.Config.IsFile() {
			c.Kind = db.KindTimestamp
		}
	}
	// MySQL would round up what the columns cannot hold, and a version would miss its own date.
	d.resolution = 1
	if d.Conn.Traits().Syntax.MySQL && !d.Conn.Traits().Portable {
		d.resolution = int32(math.Pow10(9 - min(d.from.Scale, d.to.Scale)))
	}
	d.key, err = dbstep.FindColumn(table, d.KeyColumn)
	return table, err
}

func (d *Dimension) convert(ctx context.Context, b *batch.Batch, items []dbstep.Item) error {
	for _, read := range d.dates {
		dates, _ := batch.Each(func(at value.Instant) (value.Instant, error) {
			at.Nano -= at.Nano % d.resolution
			return at.WithOffset(false), nil // so that all of a span's ends are written in one way
		})(read(b))
		b = b.Append(dates)
	}
	err := d.target.Convert(ctx, b, items)
	for row := 0; row < b.Len && err == nil; row++ {
		if items[row].Values[len(d.Keys)] == nil {
			items[row].Fault = fmt.Errorf("field %q holds no date, so no version can be chosen", d.DateField)
		}
	}
	return err
}

// version is one row of a member.
type version struct {
	key      db.Row // one cell
	from, to string // as Conn.Normal gives them
	starts   []byte // the cell of from
	cells    db.Row
}

// The ends of a span that is open, which sort before and after any time.
const always, never = "", "never"

// sortableTime gives a cell of the span's columns as text that sorts.
func (d *Dimension) sortableTime(c *db.Column, cell []byte, null string) string {
	if cell == nil || string(cell) == "infinity" {
		return null
	}
	return d.Conn.Normalise(c, cell)
}

// versions reads all the versions of each member of a group, with the cells of some more columns.
func (d *Dimension) versions(ctx context.Context, g dbstep.Group, more []db.Column) ([][]*version, error) {
	all := make([][]*version, len(g.Keys))
	search := db.Search{Match: d.target.Match, Columns: slices.Concat([]db.Column{d.key, *d.from, *d.to}, more)}
	var store db.RowStore
	return all, d.Conn.Find(ctx, search, g.Keys, func(member int, row db.Row) error {
		row = store.Clone(row)
		all[member] = append(all[member], &version{row[:1], d.sortableTime(d.from, row[1], always), d.sortableTime(d.to, row[2], never), row[1], row[3:]})
		return nil
	})
}

// versionFor finds the version that holds an item's date. Where versions overlap, it is the one that started last.
func (d *Dimension) versionFor(versions []*version, r *dbstep.Item) (found *version) {
	if len(versions) == 0 {
		return nil
	}
	start := d.sortableTime(d.from, r.Values[len(d.Keys)], always)
	end := d.sortableTime(d.to, r.Values[len(d.Keys)+1], never)
	for _, v := range versions {
		if v.from <= start && end < v.to && (found == nil || v.from > found.from) {
			found = v
		}
	}
	return found
}

type dimensionLookup struct {
	Dimension
	Columns []dbstep.Fetched `doc:"Further columns to add."`

	out     value.Fields
	fetcher *dbstep.Fetcher
}

func (s *dimensionLookup) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.out = s.withKey(in)
	if err := cmp.Or(s.bind(env, in), s.layout.Check()); err != nil || s.Columns == nil {
		return s.out, err
	}
	return nil, engine.ErrFieldsAtRunTime
}

func (s *dimensionLookup) Inspect(ctx context.Context) (value.Fields, error) {
	table, err := s.describe(ctx)
	if err == nil {
		s.fetcher, err = s.NewFetcher(ctx, table, s.Columns)
	}
	if err != nil || s.Columns == nil {
		return nil, err
	}
	return s.out.With(s.fetcher.Fields...), nil
}

func (s *dimensionLookup) Run(ctx context.Context, port *engine.Port) error {
	t := &dbstep.Task{ErrorCode: "DIM001", ReadOnly: true, StartsWithoutRows: s.Columns != nil, Convert: s.convert, Apply: s.lookUp}
	t.Start = func(ctx context.Context) error {
		fields, err := s.Inspect(ctx)
		if fields == nil {
			return err
		}
		return port.Declare(fields)
	}
	t.Output = func(b *batch.Batch, items []dbstep.Item) (*batch.Batch, error) {
		return s.fetcher.AddFields(b.Append(dbstep.Numbers(items)), items)
	}
	return s.RunTask(ctx, port, t)
}

func (s *dimensionLookup) lookUp(ctx context.Context, items []dbstep.Item) error {
	return s.target.InGroups(ctx, items, dbstep.AlwaysGroup, func(g dbstep.Group) error {
		versions, err := s.versions(ctx, g, s.fetcher.Columns)
		for i := 0; i < len(g.Items) && err == nil; i++ {
			r := &g.Items[i]
			r.Number = s.UnknownKey
			r.Found = true
			r.LookedUp = 1
			if g.Members[i] < 0 {
				continue
			}
			if v := s.versionFor(versions[g.Members[i]], r); v != nil {
				r.Result = v.cells
				r.Number, err = wholeNumber(s.Conn, &s.key, v.key[0])
			}
		}
		return err
	})
}
