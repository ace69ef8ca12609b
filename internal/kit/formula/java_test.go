package formula

import (
	"flag"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

var callsFile = flag.String("calls", "testdata/calls.tsv", "the cases that were recorded from a JDK; see testdata/forms.txt")

var (
	// Java itself lets these differ in the last digit from one machine to another.
	inexact = regexp.MustCompile(`^Math.(pow|exp|log|sin|cos|tan)\(`)
	// refusal matches the errors that may stand for a result of Java's.
	refusal = regexp.MustCompile(`not supported|too many arguments|also needs a scale`)
)

// agrees compares an expression's value with a recorded result, whose first character gives its type.
func agrees(source, got, want string) bool {
	switch want[0] {
	case '"':
		text, _ := strconv.Unquote(want)
		return got == text
	case '=':
		return got == want[1:]
	case '@':
		return result(new(Java), source+".getTime()") == want[1:]
	case '#':
		x, err := strconv.ParseFloat(got, 64)
		y, _ := strconv.ParseFloat(want[1:], 64)
		return err == nil && (x == y || math.IsNaN(x) && math.IsNaN(y) || inexact.MatchString(source) && math.Abs(x-y) <= 1e-13*math.Abs(y))
	}
	return got == want
}

func TestJavaGivesWhatTheJDKDoes(t *testing.T) {
	recorded, err := os.ReadFile(*callsFile)
	if err != nil {
		t.Fatal(err)
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	defer func(machines *time.Location) { time.Local = machines }(time.Local)
	time.Local = berlin
	for line := range strings.Lines(string(recorded)) {
		source, want, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		got := result(new(Java), source)
		isExcused := strings.HasPrefix(got, "!") && (want == "!" || refusal.MatchString(got))
		if !isExcused && !agrees(source, got, want) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
	for name, f := range javaMembers() {
		isMethod := f.Least > 0 && len(name) > 1 && !strings.ContainsAny(name, "([")
		if isMethod && !strings.Contains(string(recorded), strings.TrimSuffix(name, ".length")) {
			t.Errorf("no case calls %s; add a form to testdata/forms.txt", name)
		}
	}
}
