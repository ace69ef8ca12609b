package packed

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

const rows = 6

func columnOf[T any](t *rapid.T, values *rapid.Generator[T]) batch.Column {
	column := batch.Of(rapid.SliceOfN(values, rows, rows).Draw(t, "values")...)
	if null := rapid.IntRange(0, 2*rows).Draw(t, "null"); null < rows {
		column.SetNull(null)
	}
	return column
}

func drawColumn(t *rapid.T) (value.Field, batch.Column) {
	f := value.NewField("x", value.Type(rapid.IntRange(0, int(value.Binary)).Draw(t, "type")))
	f.Descending = rapid.Bool().Draw(t, "descending")
	switch f.Type {
	case value.Integer:
		return f, columnOf(t, rapid.Int64())
	case value.Number:
		return f, columnOf(t,
			rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)})))
	case value.Boolean:
		return f, columnOf(t, rapid.Bool())
	case value.BigNumber:
		return f, columnOf(t, rapid.Map(rapid.StringMatching(`-?[019]{1,3}(0{40})?(\.[01]{1,2})?(e-?[0-2])?`), func(text string) apd.Decimal {
			d, _, _ := apd.NewFromString(text)
			return *d
		}))
	case value.Date, value.Timestamp:
		return f, columnOf(t, rapid.Custom(func(t *rapid.T) value.Instant {
			return value.Instant{Sec: rapid.Int64Range(-2, 2).Draw(t, "sec"), Nano: rapid.Int32Range(0, 999_999_999).Draw(t, "nano")}
		}))
	}
	return f, columnOf(t, rapid.StringOfN(rapid.SampledFrom([]rune("\x00\x01\x02aé\ue000ｚ𝒳")), 0, 3, -1))
}

func drawBatch(t *rapid.T) (fields value.Fields, b *batch.Batch) {
	b = batch.New(rows)
	for range 3 {
		f, column := drawColumn(t)
		fields, b = append(fields, f), b.Append(column)
	}
	return fields, b
}

func TestKeysHaveTheOrderOfTheirRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields, b := drawBatch(t)
		keys, _ := Key{Raw(fields, 0), Raw(fields, 1), Raw(fields, 2)}.Of(b)
		for i := range rows {
			for j := range rows {
				want := 0
				for c, f := range fields {
					order := batch.NewComparer(f.Type)(b.Columns[c], b.Columns[c])(i, j)
					if f.Descending {
						order = -order
					}
					want = cmp.Or(want, order)
				}
				if got := bytes.Compare(keys.At(i), keys.At(j)); got != want {
					t.Fatalf("rows %d and %d compare as %d, and their keys as %d", i, j, want, got)
				}
			}
		}
	})
}

func TestFoldedKeys(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"Éa", "éA", 0}, {"_", "A", -1}, {"ſ", "S", 0}, {"\u212a", "k", 0}, {"a", "A\x00", -1}, {"𝒳", "Ｚ", -1},
	} {
		if got := bytes.Compare(appendFoldedKey(nil, c.a), appendFoldedKey(nil, c.b)); got != c.want ||
			value.CompareIgnoringCase(c.a, c.b) != got {
			t.Errorf("%q and %q compare as %d", c.a, c.b, got)
		}
	}
}

func TestRecordsGiveTheirRowsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields, b := drawBatch(t)
		b.Origin = batch.Origin{File: "a.csv", Lines: []int64{1, 2, 3, 500, 1 << 40, 6}}
		codec := NewCodec(fields)
		records := codec.Encode(b)
		if got := codec.Decode(records); !bytes.Equal(batch.Encode(nil, got), batch.Encode(nil, b)) {
			t.Fatalf("got %s", fmt.Sprint(got.Columns))
		}
		records.Add(nil)
		for _, column := range codec.Decode(records).Columns {
			if !column.IsNull(rows) {
				t.Fatal("an empty record holds a value")
			}
		}
	})
}

func TestRowsOfSeveralFilesNameNone(t *testing.T) {
	codec := NewCodec(nil)
	first := codec.Encode(&batch.Batch{Len: 1, Origin: batch.Origin{File: "a.csv", Lines: []int64{2}}})
	codec.Encode(&batch.Batch{Len: 1, Origin: batch.Origin{File: "b.csv", Lines: []int64{2}}})
	if origin := codec.Decode(first).Origin; !reflect.DeepEqual(origin, batch.Origin{}) {
		t.Errorf("the row is said to be from %v", origin)
	}
}

func TestTableNumbersKeysInOrder(t *testing.T) {
	const keys = 300_000 // enough for some to share a hash
	table := NewTable()
	for i := range 2 * keys {
		key := strconv.AppendInt(nil, int64(i%keys), 10)
		found := table.Find(key)
		if number, isNew := table.Add(key); number != i%keys || isNew != (i < keys) ||
			isNew != (found < 0) || !bytes.Equal(table.Key(number), key) {
			t.Fatalf("key %s was found as %d, and added as %d, %v", key, found, number, isNew)
		}
	}
}
