package expression

import (
	"os"
	"strings"
	"testing"
)

func TestFunctions(t *testing.T) {
	fields, rows := sample()
	for source, want := range map[string]string{
		"round(big + 0.05, 1) == 0.2": "YNN", "round(-2.5) == -3 and floor(-0.01) == -1 and trunc(1.99, 1) == 1.9": "YYY",
		"max(n, real, 0.05) == 0.1": "YNN",
		"string(1 / 4) == '0.25'":   "YYY", "sqrt(n - 1) > 0": "!Y?", "nullIf(n, 0) == nil": "YNY",
		"string(day, 'dd/MM') == '29/02'":     "YNN",
		"date('29.02.24', 'dd.MM.yy') == day": "YNN", "addYears(day, 1) == makeDate(2025, 2, 28)": "YNN",
		"yearsBetween(day, '2025-02-28') == 0": "YNN",
		"startOfMonth(day) == day":             "NYY", "isoWeek(day) == 9 and weekday(day) == 5": "YNN", "concat(n, ok) == ''": "NNY",
		"part(`first name`, ' ', 1) == \"d'Ivoire\"": "YNN", "padLeft(`first name`, 4, '0') == '0012'": "NYN", "substring(`first name`, 1) == '2'": "NYN",
		"extract(`first name`, \"'(.)\") == 'I'": "YNN", "replacePattern('a1', `first name` == '12' ? '1' : '(', '$0$0') == 'a11'": "!Y!",
		"left(md5(''), 4) == 'd41d'": "YYY", "uuid() != uuid()": "YYY",
		"makeDate(9007199254740993, 1, 1) == day": "!!!", "string(12345678901234567890) == '12345678901234567890'": "YYY",
	} {
		if got, err := evaluate(source, fields, rows); got != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
	for source, want := range map[string]string{"upper(n) == ''": "where String is needed",
		"left('a') == ''": "too few", "year(n) > 0": "where Date is needed"} {
		if _, err := evaluate(source, fields, rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", source, err, want)
		}
	}
}

func TestEveryFunctionIsInTheManualAndTakesAnyTypesCalmly(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/values.md")
	if err != nil {
		t.Fatal(err)
	}
	fields, rows := sample()
	operands := []string{"n", "real", "big", "`first name`", "day", "ok", "nil", "'yyyy'"}
	for name, f := range library() {
		if !strings.Contains(string(manual), "`"+name) {
			t.Errorf("the manual lacks %s", name)
		}
		for i := range len(operands) * len(operands) {
			args := []string{operands[i%len(operands)], operands[i/len(operands)], operands[i%5]}[:min(3, f.Most)]
			_, _ = evaluate(name+"("+strings.Join(args, ", ")+") == nil", fields, rows)
		}
	}
}
