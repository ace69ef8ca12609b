package value

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
)

// refused is how testdata/Tables.java marks an error.
const refused = "!"

// table returns the rows of one kind from a table that a JDK wrote.
func table(t *testing.T, file, kind string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(string(must(os.ReadFile("testdata/" + file)))) {
		if cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); cells[0] == kind {
			rows = append(rows, cells[1:])
		}
	}
	if rows == nil {
		t.Fatalf("%s has no %s rows", file, kind)
	}
	return rows
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func written[T any](codec Codec[T], v T) string { return string(codec.Append(nil, v)) }

var none Conventions

func TestNumberMasksThatJavaRefuses(t *testing.T) {
	for _, row := range table(t, "numbers.tsv", "bad") {
		if _, err := none.Numbers(Format{Mask: row[0]}); err == nil {
			t.Errorf("%q compiled", row[0])
		}
	}
}

func TestNumbersAreWrittenAsInJava(t *testing.T) {
	for _, row := range table(t, "numbers.tsv", "write") {
		f := Format{Mask: row[0]}
		big, _, _ := apd.NewFromString(row[1])
		got := []string{written(must(none.Numbers(f)), must(strconv.ParseFloat(row[1], 64))),
			written(must(none.BigNumbers(f)), *big), refused}
		if n, err := strconv.ParseInt(row[1], 10, 64); err == nil {
			got[2] = written(must(none.Integers(f)), n)
		}
		if strings.Join(got, "|") != strings.Join(row[2:], "|") {
			t.Errorf("%s under %q: got %q, want %q", row[1], row[0], got, row[2:])
		}
	}
}

func TestNumbersAreReadAsInJava(t *testing.T) {
	for _, row := range table(t, "numbers.tsv", "read") {
		got, err := must(none.Numbers(Format{Mask: row[0]})).Parse(row[1])
		want, wantErr := strconv.ParseFloat(row[2], 64)
		if (err == nil) != (wantErr == nil) || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%q under %q: got %v, %v; want %s", row[1], row[0], got, err, row[2])
		}
	}
}

func TestDatesAreWrittenAsInJava(t *testing.T) {
	for _, row := range table(t, "dates.tsv", "write") {
		codec := must(none.Instants(Date, Format{Mask: row[0], TimeZone: row[1], Locale: row[2]}))
		for _, cell := range row[3:] {
			ms, want, _ := strings.Cut(cell, "=")
			if got := written(codec, InstantOfMillis(must(strconv.ParseInt(ms, 10, 64)))); got != want {
				t.Errorf("%s under %q: got %q, want %q", ms, row[:3], got, want)
			}
		}
	}
}

func TestDatesAreReadAsInJava(t *testing.T) {
	for _, row := range table(t, "dates.tsv", "read") {
		for i, lenient := range []bool{false, true} {
			got := refused
			v, err := must(none.Instants(Date, Format{Mask: row[0], TimeZone: row[1], Lenient: lenient})).Parse(row[2])
			if err == nil {
				got = strconv.FormatInt(v.Millis(), 10)
			}
			if got != row[3+i] {
				t.Errorf("%q, lenient %v: got %s (%v), want %s", row[:3], lenient, got, err, row[3+i])
			}
		}
	}
}
