package value

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"
)

var kettle = Conventions{
	IntegerFormat: "####0;-####0", NumberFormat: "####0.0#########", BigNumberFormat: "######0.0###################",
	DateFormat: "yyyy/MM/dd HH:mm:ss.SSS", TimestampFormat: "yyyy/MM/dd HH:mm:ss.SSSSSSSSS", LengthFormats: true,
}

// recode reads a text by one format and writes it by another.
func recode(c Conventions, t Type, from, to Format, text string) (string, error) {
	switch t {
	case Integer:
		return recodeWith(c.Integers, from, to, text)
	case Number:
		return recodeWith(c.Numbers, from, to, text)
	case BigNumber:
		return recodeWith(c.BigNumbers, from, to, text)
	case Boolean:
		return recodeWith(func(f Format) (Codec[bool], error) { return c.Booleans(f), nil }, from, to, text)
	}
	return recodeWith(func(f Format) (Codec[Instant], error) {
		f.TimeZone = cmp.Or(f.TimeZone, "UTC")
		return c.Instants(t, f)
	}, from, to, text)
}

func recodeWith[T any](compile func(Format) (Codec[T], error), from, to Format, text string) (string, error) {
	reader, err := compile(from)
	writer, writerErr := compile(to)
	if err = cmp.Or(err, writerErr); err != nil {
		return "", err
	}
	v, err := reader.Parse(text)
	return written(writer, v), err
}

func TestReadingAndWriting(t *testing.T) {
	mask := func(mask string) Format { return Format{Mask: mask} }
	for _, c := range []struct {
		conventions Conventions
		t           Type
		from, to    Format
		text, want  string
		wantErr     string
	}{
		{t: Integer, text: "+007", want: "7"},
		{t: Integer, text: "-9223372036854775808", want: "-9223372036854775808"},
		{t: Integer, text: "12.000", want: "12"},
		{t: Integer, text: "12.9", wantErr: "has a fraction"},
		{t: Integer, text: "9223372036854775808", wantErr: "does not fit"},
		{t: Integer, text: "100000000000000000000000", wantErr: "does not fit"},
		{t: Integer, text: "1.23457E+18", wantErr: "spreadsheet"},
		{t: Integer, text: " 5", wantErr: "set trim"},
		{t: Integer, text: "1_000", wantErr: `"1_000" is not an Integer`},
		{t: Integer, from: Format{Lenient: true}, text: "12abc", want: "12"},
		{t: Integer, from: mask("#%"), text: "1200%", want: "12"},
		{t: Number, text: "1.5e-7", want: "0.00000015"},
		{t: Number, text: "1E+21", want: "1000000000000000000000"},
		{t: Number, text: "1,5", wantErr: "decimal, grouping"},
		{t: Number, text: "NaN", wantErr: "not a Number"},
		{t: Number, text: "0x1p4", wantErr: "not a Number"},
		{t: Number, text: "1e400", wantErr: "does not fit"},
		{t: Number, text: "1e-400", wantErr: "does not fit"},
		{t: Number, from: Format{Decimal: ",", Grouping: "."}, to: Format{Mask: "#,##0.00", Decimal: ","}, text: "1.234,5", want: "1.234,50"},
		{t: BigNumber, text: "12345678901234567890.1250", want: "12345678901234567890.1250"},
		{t: BigNumber, text: "-0.00", want: "0.00"},
		{t: BigNumber, text: "1e999999999", wantErr: "digits when written out"},
		{t: BigNumber, from: Format{Mask: "0.0", Decimal: ","}, text: "0,12345678901234567890123", want: "0.12345678901234567890123"},
		{t: Boolean, text: "Yes", want: "true"},
		{t: Boolean, text: "T", wantErr: "not a Boolean"},

		{conventions: kettle, t: Integer, text: "1,234", want: "1234"},
		{conventions: kettle, t: Integer, text: "12,34,567", want: "1234567"},
		{conventions: kettle, t: Integer, text: "1E3", want: "1000"},
		{conventions: kettle, t: Integer, text: "1,5", wantErr: "out of place"},
		{conventions: kettle, t: Integer, text: "+5", wantErr: "not an Integer"},
		{conventions: kettle, t: BigNumber, text: "+1e3", want: "1000.0"},
		{conventions: kettle, t: Integer, to: Format{Length: 9}, text: "42", want: " 000000042"},
		{conventions: kettle, t: Number, to: Format{Length: 8, Precision: 2}, text: "-1234.567", want: "-001234.57"},
		{conventions: kettle, t: Number, to: Format{Length: 5}, text: "1.5", want: " 00002."},
		{conventions: kettle, t: Boolean, text: "true", want: "Y"},
		{conventions: kettle, t: Timestamp, text: "2024-02-29 01:02:03.012345", want: "2024/02/29 01:02:03.012345000"},

		{t: Date, text: "2024-02-29", want: "2024-02-29 00:00:00"},
		{t: Date, text: "2024/2/9 1:02", want: "2024-02-09 01:02:00"},
		{t: Date, text: "2024-02-29T23:30:00.1239+05:30", want: "2024-02-29 18:00:00.123+00:00"},
		{t: Timestamp, text: "1969-12-31 23:59:59.000000001Z", want: "1969-12-31 23:59:59.000000001+00:00"},
		{t: Date, text: "01/02/2024", wantErr: "give the field a format such as dd/MM/yyyy"},
		{t: Date, text: "2023-02-29", wantErr: "is not a Date"},
		{t: Date, from: Format{TimeZone: "America/New_York"}, text: "2024-03-10 02:30:00", wantErr: "clocks skipped"},
		{t: Date, from: Format{TimeZone: "GMT+2"}, text: "2024-03-10 02:30:00", want: "2024-03-10 00:30:00"},
		{t: Date, from: Format{TimeZone: "Mars/Olympus"}, wantErr: "not a time zone"},
		{t: Date, from: Format{Locale: "tlh"}, wantErr: `locale "tlh"`},
		{t: Date, from: Format{Mask: "d MMMM yyyy", Locale: "de_AT"}, text: "1 MÄRZ 2024", want: "2024-03-01 00:00:00"},
		{t: Date, from: mask("dd/MM/yyyy"), text: "14/02/24", wantErr: "write the year in full"},
		{t: Date, from: mask("yyyy-MM-dd"), text: "202-02-14", wantErr: "write the year in full"},
		{t: Timestamp, text: "0044-03-15 12:00:00+00:53:28 BC", want: "0044-03-15 11:06:32+00:00 BC"},
		{t: Date, text: "-Infinity", want: "-infinity"},
		{t: Date, text: "0000-00-00", wantErr: "null_if"},
		{t: Date, from: mask("dd/MM/yyyy"), text: "01/01/0001", want: "0001-01-01 00:00:00"},
		{t: Date, from: mask("YYYY-MM-dd"), text: "2024-12-30", want: "2024-12-30 00:00:00"},
		{t: Date, from: mask("yyyy-MM-dd"), text: "2024-02-29 and more", wantErr: "goes on after"},
		{t: Date, from: mask("yyyy-MM-dd HH:mm:ss"), text: "2024-02-29 01:02:03 PM", wantErr: "goes on after"},
		{t: Date, from: mask("yyyy-MM-ddTHH"), wantErr: "single quotes"},
		{t: Date, from: Format{Mask: "HH:mm:ss.SSS", Lenient: true}, text: "01:02:03.123456", wantErr: "does not have the format"},
		{t: Date, from: Format{Mask: "yyyy-MM-dd HH z", TimeZone: "Asia/Shanghai"}, text: "2024-01-01 08 CST", want: "2024-01-01 00:00:00"},
		{t: Timestamp, to: mask("ss.SSSSSS"), text: "2024-01-01 00:00:00.012345", want: "00.012345"},
		{t: Timestamp, from: mask("yyyy-dd-MM HH:mm:ss"), text: "2024-01-02 00:00:00", want: "2024-02-01 00:00:00"},
	} {
		got, err := recode(c.conventions, c.t, c.from, c.to, c.text)
		if c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)) ||
			c.wantErr == "" && (err != nil || got != c.want) {
			t.Errorf("%s %q: got %q, %v; want %q%s", c.t, c.text, got, err, c.want, c.wantErr)
		}
	}
}

func TestShortNumbersAgreeWithTheGeneralCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Format{Mask: rapid.SampledFrom([]string{"", "#", "0.00", "#,##0.###", "000.0#########",
			"#.00", "#.##", "0.000000", "#."}).Draw(t, "mask")}
		n := must(none.numberFormat(Number, f, ""))
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?(\d{0,19}(\.\d{0,6})?|[0-9./:é]{4,8})`), 50, 50).Draw(t, "texts") {
			agree(t, text, n.parseInteger, n.writer.parseInteger)
			agree(t, text, n.parseFloat, n.writer.parseFloat)
			agree(t, text, n.parseBig, n.writer.parseBig)
			if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
				if quick, general := n.writer.appendInteger(nil, whole),
					n.writer.appendBig(nil, *apd.New(whole, 0)); string(quick) != string(general) {
					t.Fatalf("%d is written as %s and %s", whole, quick, general)
				}
			}
			if want, err := strconv.ParseFloat(text, 64); err == nil {
				got := must(n.parseFloat(text))
				if quick, general := written(must(none.Numbers(f)), got),
					string(n.writer.appendFloat(nil, got)); quick != general || got != want {
					t.Fatalf("%q is read as %v and written as %s and %s", text, got, quick, general)
				}
			}
		}
	})
}

func TestDigitsAreThoseOfStrconv(t *testing.T) {
	for n := range uint64(10_000) { // each half of a word is spread by itself
		for _, v := range []uint64{n, n*10_000 + 9999 - n, math.MaxUint64 - n} {
			if got, want := string(appendDigits(nil, v, int(n%22)+1)), fmt.Sprintf("%0*d", n%22+1, v); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}

func agree[T any](t *rapid.T, text string, quick, general func(string) (T, error)) {
	a, aErr := quick(text)
	b, bErr := general(text)
	if (aErr == nil) != (bErr == nil) || !reflect.DeepEqual(a, b) {
		t.Fatalf("%q: %v, %v against %v, %v", text, a, aErr, b, bErr)
	}
}

func TestPlainNumbersLoseNothing(t *testing.T) {
	codec := must(none.Numbers(Format{}))
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64().Draw(t, "v")
		text := written(codec, v)
		if text != strconv.FormatFloat(v, 'f', -1, 64) || math.Float64bits(must(codec.Parse(text))) != math.Float64bits(v) {
			t.Fatalf("%v became %s", v, text)
		}
	})
}

func TestFixedLayoutsAgreeWithTheGeneralCodeAndPackageTime(t *testing.T) {
	zones := []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca", "Europe/Dublin"}
	rapid.Check(t, func(t *rapid.T) {
		m := must(Conventions{}.compileDateMask("dd/MM/yyyy HH:mm:ss.SSS", Date,
			Format{TimeZone: rapid.SampledFrom(zones).Draw(t, "zone")}))
		fixed := newFixedLayout(m)
		start := rapid.OneOf(rapid.Int64Range(-6e13, 2e14), rapid.Int64Range(-3e12, 5e12)).Draw(t, "start")
		for step := range int64(500) {
			v := InstantOfMillis(start + step*63_000_007)
			quick, _ := fixed.append(nil, v)
			if want := v.In(m.zone.location).Format("02/01/2006 15:04:05.000"); string(quick) != want || string(m.append(nil, v)) != want {
				t.Fatalf("%v is written as %s and %s; want %s", v, quick, m.append(nil, v), want)
			}
			if back, _ := fixed.parse(string(quick)); back.Compare(v) < 0 || string(m.append(nil, back)) != string(quick) {
				t.Fatalf("%s is read back as %v; want %v or its repeat", quick, back, v)
			}
			quick[step%int64(len(quick))] = "0139:/ \xb5"[step%8]
			got, ok := fixed.parse(string(quick))
			if want, rest, err := m.parse(string(quick)); ok && (err != nil || rest != "" || got != want) {
				t.Fatalf("%q is read as %v, but in general as %v, %v", quick, got, want, err)
			}
		}
	})
}

func TestCommonShapesDoNotAllocate(t *testing.T) {
	for name, work := range commonShapes() {
		if n := testing.AllocsPerRun(10, work); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkCommonShapes(b *testing.B) {
	for name, work := range commonShapes() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
		})
	}
}

func commonShapes() map[string]func() {
	shapes := map[string]func(){}
	addShape(shapes, "integer", must(none.Integers(Format{Mask: "#"})), "1234567")
	addShape(shapes, "number", must(none.Numbers(Format{Mask: "0.00"})), "1234.56")
	addShape(shapes, "grouped", must(none.Numbers(Format{Mask: "#,##0.00"})), "1,234.56")
	addShape(shapes, "big", must(none.BigNumbers(Format{})), "1234.56")
	addShape(shapes, "date", must(none.Instants(Date, Format{Mask: "yyyy-MM-dd HH:mm:ss", TimeZone: "Europe/Berlin"})),
		"2024-02-29 13:05:09")
	addShape(shapes, "named", must(none.Instants(Date, Format{Mask: "d MMM yy"})), "29 Feb 24")
	addShape(shapes, "iso", must(none.Instants(Timestamp, Format{})), "2024-02-29T13:05:09.123456Z")
	return shapes
}

func addShape[T any](shapes map[string]func(), name string, codec Codec[T], text string) {
	v := must(codec.Parse(text))
	buffer := make([]byte, 0, 64)
	shapes["read "+name] = func() { v, _ = codec.Parse(text) }
	shapes["write "+name] = func() { codec.Append(buffer, v) }
}

// FuzzNumberMasks checks that no mask or text causes a panic, and that what is read is finite.
func FuzzNumberMasks(f *testing.F) {
	f.Add("#,##0.00;(#)", "(1,234.5)")
	f.Add("##0.0E00%", "1E-3%")
	f.Add("", "-1.5e10")
	f.Fuzz(func(t *testing.T, mask, text string) {
		for _, kind := range []Type{Integer, Number, BigNumber} {
			if plain, err := recode(none, kind, Format{Mask: mask}, Format{}, text); err == nil {
				if strings.Trim(plain, "-.0123456789") != "" {
					t.Fatalf("%q under %q is the %s %s", text, mask, kind, plain)
				}
				must(recode(none, kind, Format{}, Format{Mask: mask}, plain))
			}
		}
	})
}

// FuzzDateMasks checks that no mask or text causes a panic, and that an ISO time means what package time says.
func FuzzDateMasks(f *testing.F) {
	f.Add("EEE, d MMM yy hh:mm a z", "Thu, 29 Feb 24 01:05 PM CET", true)
	f.Add("YYYY ww u G SSS", "2024 09 4 BC 5", false)
	f.Add("", "2024-02-29T13:05:09.5+01:00", false)
	f.Fuzz(func(t *testing.T, mask, text string, lenient bool) {
		codec, err := none.Instants(Timestamp, Format{Mask: mask, Lenient: lenient, TimeZone: "Europe/Berlin"})
		if err != nil {
			return
		}
		got, err := codec.Parse(text)
		codec.Append(nil, got)
		want, wantErr := time.Parse(time.RFC3339Nano, text)
		if mask == "" && err == nil && wantErr == nil && got.Compare(InstantOf(want)) != 0 {
			t.Fatalf("%q is read as %v; want %v", text, got, want)
		}
	})
}
