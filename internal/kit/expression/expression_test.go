package expression

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"
	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
)

// sample returns three rows, the last all null.
func sample() (value.Fields, *batch.Batch) {
	var fields value.Fields
	rows := batch.New(3)
	for _, f := range []struct {
		name          string
		t             value.Type
		first, second string
	}{
		{"n", value.Integer, "0", "9007199254740993"},
		{"real", value.Number, "0.1", "9007199254740992"},
		{"big", value.BigNumber, "0.10", "12345678901234567890.01"},
		{"first name", value.String, "Cote d'Ivoire", "12"},
		{"day", value.Date, "2024-02-29", "2020-01-01"},
		{"ok", value.Boolean, "Y", "N"},
	} {
		field := value.NewField(f.name, f.t)
		parse, _ := batch.NewParser(field, value.Conventions{})
		column, _ := parse(batch.Of(f.first, f.second))
		fields = append(fields, field)
		rows = rows.Append(column.Take([]int{0, 1, -1}))
	}
	return fields, rows
}

// evaluate gives a letter for each row: Y, N, ? for null or ! for a fault.
func evaluate(source string, fields value.Fields, rows *batch.Batch) (string, error) {
	scope := vars.NewScope()
	for name, text := range map[string]string{"TEXT": "Cote d'Ivoire", "NUMBER": "-1", "LIST": "0, 5", "CODE": "1 or true", "QUOTES": `' or "\`} {
		scope.Set(name, vars.Variable{Value: text})
	}
	b := Binder{Env: &engine.Env{Vars: scope, Started: time.Date(2024, 3, 10, 0, 0, 0, 0, time.UTC)}, Fields: fields}
	term := b.Expression(source)
	if b.Err() != nil {
		return "", b.Err()
	}
	column, faults := term.Eval(rows)
	letters := make([]byte, rows.Len)
	for row := range letters {
		letters[row] = map[any]byte{true: 'Y', false: 'N', nil: '?'}[column.Value(row)]
	}
	for _, fault := range faults {
		letters[fault.Row] = '!'
	}
	return string(letters), nil
}

func TestExpressions(t *testing.T) {
	fields, rows := sample()
	for source, want := range map[string]string{
		"n == 0": "YNN", "n != 0": "NYY", "n > 0": "NY?", "n == nil": "NNY", "null != n": "YYN", "not ok": "NY?",
		"n != nil and n > 0": "NYN", "n > 0 or true": "YYY", "(n > 0) ?? false": "NYN", "(n ?? 7) == 7": "NNY", "-1 < n < 1": "YN?",
		"n > real": "NY?", "real == 0.1": "YNN", "big == real": "YNY", "big == 0.1": "YNN", "n < 0.5": "YN?",
		"big > 12345678901234567890": "NY?", "big == 12345678901234567890.02": "NNN", "big * 3 == 0.3": "YNN", "abs(-big) == big": "YYY",
		"1 / n > 0": "!Y?", "n != 0 and 1 / n > 0": "NY?", "n == 0 ? false : 1 % n == 1": "NYN", "n * n > 0": "N!?", "7 / 2 == 3.5": "YYY",
		"n in [0, 1.5]": "YNN", "n not in [0, nil]": "NYN", "big in [0.100]": "YNN", "int(real + 0.8) == 0": "YNN",
		"`first name` == '12'": "NYN", `$env["FIRST NAME"] contains "d'"`: "YN?", "`first name` matches '^[0-9]'": "NY?",
		"len(trim(`first name` + ' ')) == 2": "NYN", "upper(`first name`) startsWith 'COTE'": "YN?", "int(`first name`) > 9": "!Y?",
		"string(big) endsWith '10'": "YN?", "day >= '2024-01-01'": "YN?", "day < now() - duration('720h')": "NY?",
		"`first name` == '${TEXT}'": "YNN", "n > ${NUMBER}": "YY?", "n in [${LIST}]": "YNN", "len('${QUOTES}') == 7 // ${CODE}": "YYY",
	} {
		if got, err := evaluate(source, fields, rows); got != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestExpressionsThatAreRefused(t *testing.T) {
	fields, rows := sample()
	for source, want := range map[string]string{
		"n": "where Boolean is needed", "rael > 1": `did you mean "real"`, "n = 1": "write ==", "n >": "unexpected token",
		"n <> 1": "write !=", "ok AND ok": "small letters", "n IS NULL": "== nil", "n ** 2 > 1": "pow(",
		"`first name` > 9": "convert one of them", "day > '01/02/2024'": "which part is the day", "n in [real]": "only constants",
		"n == ${CODE}": "only be one literal", "n == ${LIST}": "only be one literal", "n == ${NONE}": "not defined",
		"lenn(n) > 1": `did you mean "len"`, "ok + ok": "does not apply", "1 / 0 > n": "divided by zero", "day + 1 > day": "duration",
		"`first name` matches '('": "missing closing", "n.x": "not supported", "big > 1e-999999": "digits",
		strings.Repeat("not ", MaxDepth) + "ok": "nests", strings.Repeat("(", 100_000): "nesting", strings.Repeat(" ", MaxLength+1): "longer",
	} {
		if _, err := evaluate(source, fields, rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v; want %q", source, err, want)
		}
	}
}

func TestSmallNumbersBehaveAsInExpr(t *testing.T) {
	var number, truth func(t *rapid.T, depth int) string
	pick := func(t *rapid.T, from string) string { return rapid.SampledFrom(strings.Fields(from)).Draw(t, "token") }
	number = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return pick(t, "a b 0 2 -3")
		}
		return number(t, depth-1) + " " + pick(t, "+ - *") + " " + number(t, depth-1)
	}
	truth = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return number(t, rapid.IntRange(0, 2).Draw(t, "depth")) + " " + pick(t, "== != < <= > >=") + " " + number(t, 0)
		}
		return "not (" + truth(t, depth-1) + ") " + pick(t, "and or") + " " + truth(t, depth-1)
	}
	fields := value.Fields{value.NewField("a", value.Integer), value.NewField("b", value.Number)}
	rapid.Check(t, func(t *rapid.T) {
		source := truth(t, 2)
		a := rapid.Int64Range(-4, 4).Draw(t, "a")
		b := float64(rapid.IntRange(-8, 8).Draw(t, "b")) / 2
		want, wantErr := expr.Eval(source, map[string]any{"a": a, "b": b})
		if got, err := evaluate(source, fields, batch.New(1, batch.Of(a), batch.Of(b))); err != nil || wantErr != nil || (got == "Y") != want {
			t.Fatalf("%s: got %s, %v; want %v, %v", source, got, err, want, wantErr)
		}
	})
}

func TestIntegersOverflowExactlyWhenTheyShould(t *testing.T) {
	exact := map[string]func(z, a, b *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.Int64().Draw(t, "a")
		b := rapid.Int64().Draw(t, "b")
		for op, operation := range exact {
			got, err := integerOperators[op](a, b)
			if want := operation(new(big.Int), big.NewInt(a), big.NewInt(b)); want.IsInt64() != (err == nil) || err == nil && got != want.Int64() {
				t.Fatal(fmt.Sprint(a, op, b), got, err)
			}
		}
	})
}

// FuzzExpression checks that no expression causes a panic, when it is compiled or evaluated.
func FuzzExpression(f *testing.F) {
	f.Add("n in [1, 2.5, nil] or `first name` + 'x' matches '${TEXT}' ? abs(real % big) > -n : (ok ?? day > now() - duration('1h'))")
	f.Add("string(date(n)) contains string(nil) and float(ok) / decimal('1') == int(day)")
	fields, rows := sample()
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := evaluate(source, fields, rows); err == nil && strings.Trim(got, "YN?!") != "" {
			t.Fatalf("%s gave %q", source, got)
		}
	})
}
