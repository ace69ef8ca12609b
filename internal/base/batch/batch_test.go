package batch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"gooseneck/internal/base/value"
)

// texts shows a column of type t, with NULL spelled out.
func texts(t value.Type, c Column) []string {
	format, _ := NewFormatter(value.Field{Type: t, Format: value.Format{TimeZone: "UTC"}}, value.Conventions{})
	shown := slices.Clone(format.Texts(c).Values)
	for row := range shown {
		if c.IsNull(row) {
			shown[row] = "NULL"
		}
	}
	return shown
}

func vectorOf[T any](t *rapid.T, n int, values *rapid.Generator[T]) Column {
	column := Of(rapid.SliceOfN(values, n, n).Draw(t, "values")...)
	for row := range n {
		if rapid.IntRange(0, 5).Draw(t, "null") == 5 {
			column.SetNull(row)
		}
	}
	return column
}

// drawColumn favours small values, so that equal ones meet.
func drawColumn(t *rapid.T, kind value.Type, n int) Column {
	switch kind {
	case value.Integer:
		return vectorOf(t, n, rapid.Int64())
	case value.Number:
		return vectorOf(t, n, rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1)})))
	case value.BigNumber:
		return vectorOf(t, n, rapid.Map(rapid.StringMatching(`-?([01]0?|[1-9]\d{40})(\.0{1,2}|\.5)?`), func(text string) apd.Decimal {
			d, _, _ := apd.NewFromString(text)
			return *d
		}))
	case value.Boolean:
		return vectorOf(t, n, rapid.Bool())
	case value.Date, value.Timestamp:
		return vectorOf(t, n, rapid.Map(rapid.Int64Range(-1e14, 1e14), value.InstantOfMillis))
	}
	return vectorOf(t, n, rapid.String())
}

var anyType = rapid.Map(rapid.IntRange(0, int(value.Binary)), func(i int) value.Type { return value.Type(i) })

func TestEncodingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kinds := rapid.SliceOfN(anyType, 0, 5).Draw(t, "types")
		b := New(rapid.IntRange(0, 12).Draw(t, "rows"))
		for _, kind := range kinds {
			b = b.Append(drawColumn(t, kind, b.Len))
		}
		if b.Len > 0 && rapid.Bool().Draw(t, "origin") {
			b.Origin = Origin{"keys.csv", rapid.SliceOfN(rapid.Int64Min(1), b.Len, b.Len).Draw(t, "lines")}
		}
		data := Encode(nil, b)
		back, err := Decode(data)
		if err != nil || back.Len != b.Len || len(back.Columns) != len(kinds) || fmt.Sprint(back.Origin) != fmt.Sprint(b.Origin) {
			t.Fatalf("got %+v, %v", back, err)
		}
		for i, kind := range kinds {
			if got, want := texts(kind, back.Columns[i]), texts(kind, b.Columns[i]); !slices.Equal(got, want) {
				t.Fatalf("got %q; want %q", got, want)
			}
		}
		if _, err := Decode(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a part of a batch was decoded")
		}
	})
}

func TestVectorsBehaveAsSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := anyType.Draw(t, "type")
		first := drawColumn(t, kind, 6)
		second := drawColumn(t, kind, 6)
		a := texts(kind, first)
		b := texts(kind, second)
		from := rapid.IntRange(0, 4).Draw(t, "from")
		grown := first.Slice(from, 5)
		grown.AppendRows(second, from, 6)
		grown.AppendNull()
		for name, c := range map[string]struct {
			got  Column
			want []string
		}{
			"Take":     {first.Take([]int{5, -1, from}), []string{a[5], "NULL", a[from]}},
			"Repeat":   {first.Repeat(from, 2), []string{a[from], a[from]}},
			"grown":    {grown, slices.Concat(a[from:5], b[from:], []string{"NULL"})},
			"original": {first, a},
		} {
			if got := texts(kind, c.got); !slices.Equal(got, c.want) {
				t.Fatalf("%s: got %q; want %q", name, got, c.want)
			}
		}
	})
}

func TestRowsKeepTheirPlaceInTheFile(t *testing.T) {
	b := &Batch{Columns: []Column{Of("1", "x", "3")}, Len: 3, Origin: Origin{"in.csv", []int64{2, 5, 9}}}
	ref, _ := NewRef(value.Fields{{Name: "id", Type: value.Integer, Lazy: true}}, "ID", value.Conventions{})
	if _, err := ref.Read(b.Filter([]bool{true, false, false}, false)); err == nil || !strings.HasPrefix(err.Error(), `in.csv, line 5: field "id": "x"`) {
		t.Errorf("got %v", err)
	}
}

func TestEmptyAsNullLeavesItsInputAlone(t *testing.T) {
	in := Of("a", "")
	if got := texts(value.String, EmptyAsNull(in)); !slices.Equal(got, []string{"a", "NULL"}) || in.IsNull(1) {
		t.Errorf("got %q from %+v", got, in)
	}
}

func TestConverters(t *testing.T) {
	for _, c := range []struct {
		from, to    value.Type
		given, want string // a fault gives NULL
	}{
		{value.Number, value.Integer, "2.5|-2.5|0.49999999999999994|1e19", "3|-2|0|NULL"},
		{value.BigNumber, value.Integer, "2.9|-2.9|9223372036854775808", "2|-2|NULL"},
		{value.Number, value.BigNumber, "0.1", "0.1"},
		{value.Number, value.Boolean, "0.5|-1", "false|true"},
		{value.Boolean, value.BigNumber, "Y|N", "1|0"},
		{value.Integer, value.Date, "-1", "1969-12-31 23:59:59.999"},
		{value.Timestamp, value.Date, "2024-01-01 00:00:00.999999", "2024-01-01 00:00:00.999"},
		{value.Date, value.Number, "1970-01-02", "86400000"},
		{value.String, value.Integer, "7|12.9", "7|NULL"},
	} {
		from := value.Field{Type: c.from, Format: value.Format{TimeZone: "UTC"}}
		parse, _ := NewParser(from, value.Conventions{})
		in, _ := parse(Of(strings.Split(c.given, "|")...))
		in.AppendNull()
		convert, err := NewConverter(from, c.to, value.Conventions{})
		if err != nil {
			t.Fatal(err)
		}
		out, faults := convert(in)
		if got := strings.Join(texts(c.to, out), "|"); got != c.want+"|NULL" || len(faults) != strings.Count(c.want, "NULL") {
			t.Errorf("%s to %s: got %s, %v; want %s", c.from, c.to, got, faults, c.want)
		}
	}
	if _, err := NewConverter(value.NewField("day", value.Date), value.Boolean, value.Conventions{}); err == nil {
		t.Error("a Date converts to a Boolean")
	}
}

func TestComparersOrderAsKettleDoes(t *testing.T) {
	for kind, ascending := range map[value.Type]Column{
		value.String:    Of("", "10", "9", "Z", "a", "é", "😀", "\uff5e"),
		value.Binary:    Of("\x80", "\x00", "\x7f", "\x00\x00"),
		value.Number:    Of(math.Inf(-1), -1, 0, math.Inf(1), math.NaN()),
		value.BigNumber: Of(*apd.New(-1, 0), *apd.New(150, -2), *apd.New(2, 0)),
		value.Boolean:   Of(false, true),
		value.Date:      Of(value.InstantOfMillis(-1), value.InstantOfMillis(0), value.InstantOfMillis(1)),
	} {
		column := Nulls(kind, 1)
		column.AppendRows(ascending, 0, ascending.Len())
		order := NewComparer(kind)(column, column)
		for i := range column.Len() {
			for j := range column.Len() {
				if got := order(i, j); got != cmp.Compare(i, j) {
					t.Errorf("%s: row %d against row %d gives %d", kind, i, j, got)
				}
			}
		}
	}
}

func TestTextIsInUTF16Order(t *testing.T) {
	runes := rapid.SliceOfN(rapid.SampledFrom([]rune{'a', 'é', 0xd7ff, 0xe000, 0xffee, 0x10000, 0x1f600, 0x10ffff}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := runes.Draw(t, "a"), runes.Draw(t, "b")
		if got := value.CompareText(string(a), string(b)); got != slices.Compare(utf16.Encode(a), utf16.Encode(b)) {
			t.Fatalf("got %d", got)
		}
	})
}

func TestSetsFindWhatComparesEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := anyType.Draw(t, "type")
		members := drawColumn(t, kind, 8)
		probes := drawColumn(t, kind, 8)
		set := NewSet(kind)
		set.Add(members)
		order := NewComparer(kind)(probes, members)
		for i, got := range set.Contains(probes) {
			want := false
			for j := range members.Len() {
				want = want || !probes.IsNull(i) && order(i, j) == 0
			}
			if got != want {
				t.Fatalf("%q in %q: got %v", texts(kind, probes)[i], texts(kind, members), got)
			}
		}
	})
}

// FuzzDecode checks that a damaged spool gives an error or a whole batch, and never a panic.
func FuzzDecode(f *testing.F) {
	f.Add(Encode(nil, New(1, Of("a"), Nulls(value.Date, 1), Of(*apd.New(15, -1)), Of(true), Of(0.5))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := Decode(data); err == nil && slices.ContainsFunc(b.Columns, func(c Column) bool { return c.Len() != b.Len }) {
			t.Fatalf("the columns of %+v differ in length", b)
		}
	})
}
