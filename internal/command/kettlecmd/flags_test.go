package kettlecmd

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// A positional argument is always one of the words, as it was given.
func FuzzFlags(f *testing.F) {
	f.Add("-file=a.ktr|/level|Basic|-param:A=1|x|-|/tmp/y|-norep")
	f.Fuzz(func(t *testing.T, text string) {
		words := strings.Split(text, "|")
		line, _ := Kitchen.parse(words)
		for _, arg := range line.args {
			if !slices.Contains(words, arg) {
				t.Errorf("%q gave the argument %q", words, arg)
			}
		}
	})
}

func TestNoFlagTakesAFlagAsItsValue(t *testing.T) {
	for _, name := range slices.Concat(valueFlags, Kitchen.valueFlags) {
		for _, next := range []string{"-listparam", "/listparam", "-param:A=hunter2", "/param:A=hunter2", "--dry-run", "-hunter2"} {
			_, err := Kitchen.parse([]string{"/" + name, next})
			if err == nil || !strings.Contains(err.Error(), "-"+name+"=VALUE") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("/%s %s gave %v", name, next, err)
			}
		}
	}
	line, err := Kitchen.parse(strings.Fields("-file /log/a.kjb -dir /export -maxloglines -1 -pass=-x -logfile /tmp -job -"))
	want := map[string]string{"file": "/log/a.kjb", "dir": "/export", "maxloglines": "-1", "pass": "-x", "logfile": "/tmp", "job": "-"}
	if err != nil || !maps.Equal(line.flags, want) {
		t.Errorf("got %v and %v, want %v", line.flags, err, want)
	}
}
