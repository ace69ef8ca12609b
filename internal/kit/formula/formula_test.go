package formula

import (
	"strings"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
)

type language interface {
	UnmarshalText([]byte) error
	Bind(*binder, *value.Type) term
}

// result works a formula out on one row, and gives its text, NULL, or ! and its error.
func result(f language, source string) string {
	if err := f.UnmarshalText([]byte(source)); err != nil {
		return "!" + err.Error()
	}
	b := &binder{Env: &engine.Env{Vars: vars.NewScope()}, Loose: true}
	row := batch.New(1)
	for _, given := range [][3]string{
		{"s", "String", " a  b,c "}, {"i", "Integer", "-7"}, {"n", "Number", "2.5"}, {"big", "BigNumber", "1.005"},
		{"d", "Date", "2024-01-31 10:59:59"}, {"ok", "Boolean", "Y"}, {"none", "Integer", ""},
	} {
		field := value.NewField(given[0], 0)
		_ = field.Type.UnmarshalText([]byte(given[1]))
		column, _ := batch.ParseOne(given[2], field, value.Conventions{})
		b.Fields, row = append(b.Fields, field), row.Append(column)
	}
	text := b.PlainText(f.Bind(b, nil))
	if b.Err() != nil {
		return "!" + b.Err().Error()
	}
	column, faults := text.Eval(row)
	if len(faults) > 0 {
		return "!" + faults[0].Err.Error()
	} else if column.IsNull(0) {
		return "NULL"
	}
	return column.Value(0).(string)
}

func check(t *testing.T, f language, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got := result(f, source); got != want && (want[0] != '!' || got[0] != '!' || !strings.Contains(got, want[1:])) {
			t.Errorf("%.60s: got %q, want %q", source, got, want)
		}
	}
}

func TestOpenFormula(t *testing.T) {
	check(t, new(Open), map[string]string{
		`=-2^2+50%`: "4.5", `0.1+0.2=0.3`: "true", `MOD([i];3)`: "2", `[n]*2&"/"&[n]`: "5/2.5", `AVERAGE(1;[n])`: "1.75", `[i]<"-6"`: "true",
		`TRIM([s])`: "a b,c", `MID([s];5;99)`: "b,c ", `REPLACE("abcd";2;2;"x")`: "axd", `TEXT([i];"000")`: "-007", `CHOOSE(2;"a";[i])`: "-7",
		`MINUTE([d])`: "59", `DAY([d]+1)`: "1", `[d]>"2024-01-01"`: "true", `DATEDIF([d];DATE(2025;3;2);"md")`: "2", `WEEKDAY([d];3)`: "2",
		`IF([ok];;1)`: "NULL", `IF([i]>0;1)`: "0", `[none]+1`: "NULL", `ISNA([none]+1)`: "true", `IF([ok];1;1/0)`: "1", `ISERROR(FIND("z";[s]))`: "true",
		`1/0`: "!divided by zero", `[s]*2`: "!a  b", `[x]`: "!no field", `VLOOKUP(1)`: "!VLOOKUP is not supported", `LEN()`: "!too few",
		`IF(1,2)`: `!"," where ) is needed`, `1 2`: "!an operator", `"a`: "!where a number", strings.Repeat("(", 2000): "!nests",
		strings.Repeat("MAX(", 40) + "[i]" + strings.Repeat(";0)", 40): "0", strings.Repeat(" ", MaxLength+1): "!longer",
	})
}

func TestJava(t *testing.T) {
	check(t, new(Java), map[string]string{
		`i / 2 + 0x10L`: "13", `1 + 2 + "a" + 1 + n + none`: "3a12.5null", `(int) -n`: "-2", `!ok ^ i < 0`: "true", `"\u00e9\t\"".length()`: "3",
		`s.split(",")[1].trim()`: "c", `s.charAt(1) == 'a'`: "true", `s.replaceFirst("\\s+", "") /* once */`: "a  b,c ", `"b".compareTo("d")`: "-2",
		`big.divide(new java.math.BigDecimal("3"), 2, BigDecimal.ROUND_HALF_UP)`: "0.34", `Integer.parseInt("12") + Double.valueOf("1e1")`: "22",
		`String.format("%-3s|%,.2f|%04d%%", "a", big.add(BigDecimal.valueOf(1000)), i)`: "a  |1,001.01|-007%",
		`new java.text.SimpleDateFormat("dd.MM").format(d) + d.getMonth()`:              "31.010",
		`none != null && none > 0`: "false", `none + 1`: "!none is null", `s.substring(99)`: "!has no part", `'a' + 1`: "!does not apply",
		`ok ? 1 : "a"`: "!convert one", `s == 1`: "!does not apply", `Long.parseLong("1.0")`: "!not a whole number", `99999999999999999999`: "!long can hold",
		`java.io.File.separator`: "!java.io.File.separator is not supported", `Math.cbrt(n)`: "!Math.cbrt is not supported", `i++`: "!an operator",
		`"\d"`: "!escapes nothing", strings.Repeat("!", 2000): "!nests", strings.Repeat("ok ? 1 : ", 2000): "!nests",
	})
}

// The fuzz targets check that no text causes a panic, when it is read, bound or worked out.

func FuzzOpenFormula(f *testing.F) {
	f.Add(`IF(AND([ok];ISNA(NA()));SUBSTITUTE([s];"a";[d];2)&-[n]^2%;MAX([d];[big])-MOD([none];))`)
	f.Add(`CHOOSE([i];DATEDIF([d];1;"y");TEXT([d];"yy");URLENCODE([s]))<>REPLACE(1;[n];[ok];IFNA([s];1.5))`)
	f.Fuzz(func(_ *testing.T, source string) { result(new(Open), source) })
}

func FuzzJava(f *testing.F) {
	f.Add(`ok && d.before(new Date(i)) ? String.format("%5s", new Object[] {null}) : s.split("a")[(int) n] + 'x' + big.setScale(1, RoundingMode.UP)`)
	f.Add(`Math.max(-none, i % 2).equals(s.compareTo(d)) | new StringBuilder().append(n).toString().matches(s)`)
	f.Fuzz(func(_ *testing.T, source string) { result(new(Java), source) })
}

// Every function meets every mixture of types, which fuzzing would take long to reach.
func TestNoMixtureOfTypesPanics(t *testing.T) {
	operands := []string{"s", "i", "n", "big", "d", "ok"}
	mixtures := func(f func(a, b, c string)) {
		for i, a := range operands {
			for j, b := range operands {
				f(a, b, operands[(i+j)%len(operands)])
			}
		}
	}
	worked := 0
	count := func(got string) {
		if !strings.HasPrefix(got, "!") {
			worked++
		}
	}
	for name, f := range openFunctions() {
		mixtures(func(a, b, c string) {
			args := []string{"[" + a + "]", "[" + b + "]", "[" + c + "]", "NA()"}
			count(result(new(Open), name+"("+strings.Join(args[:min(4, f.most)], ";")+")"))
		})
	}
	for name, f := range javaMembers() {
		mixtures(func(a, b, c string) {
			args := []string{a, b, c, "null"}[:min(4, f.Most)]
			source := name
			if name[0] == '.' {
				source, args = a+name, args[1:]
			}
			count(result(new(Java), source+"("+strings.Join(args, ",")+")"))
		})
	}
	if worked < 1000 {
		t.Errorf("only %d of the mixtures gave a value", worked)
	}
}
