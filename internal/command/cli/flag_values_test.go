package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func checkLine(t *testing.T, words ...string) error {
	t.Helper()
	command, _, err := new(app).rootCommand().Find(words)
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	return checkFlagValues(command, words)
}

func TestNoFlagTakesAFlagAsItsValue(t *testing.T) {
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		path := strings.Fields(command.CommandPath())[1:]
		try := func(flag *pflag.Flag) {
			if flag.NoOptDefVal != "" || command.DisableFlagParsing {
				return
			}
			spellings := []string{"--" + flag.Name}
			if flag.Shorthand != "" {
				spellings = append(spellings, "-"+flag.Shorthand, "-q"+flag.Shorthand)
			}
			for _, spelling := range spellings {
				for _, next := range []string{"--dry-run", "-v", "--dryrun", "--memory=1GiB", "--", "--dry-run\r", "--dry-run --yes"} {
					if checkLine(t, append(path, spelling, next)...) == nil {
						t.Errorf("%s %s takes %q", command.CommandPath(), spelling, next)
					}
					if err := checkLine(t, append(path, spelling+"="+next, "--quiet")...); err != nil {
						t.Error(err)
					}
				}
			}
		}
		command.LocalFlags().VisitAll(try)
		command.InheritedFlags().VisitAll(try)
		for _, below := range command.Commands() {
			visit(below)
		}
	}
	visit(new(app).rootCommand())
}

func TestValuesThatOnlyStartWithADash(t *testing.T) {
	for _, words := range [][]string{
		{"delete", "--keys", "-", "--yes"},
		{"delete", "--throttle-above", "-1", "--lock-wait", "-.5s"},
		{"delete", "--query", "-- the leavers\nselect 1", "--where", "--old\nn > 1"},
		{"delete", "--where", "-balance > 5"},
		{"run", "-pA=p", "--dry-run", "-pp", "--json"},
		{"run", "--", "--var", "--odd.yaml"},
	} {
		if err := checkLine(t, words...); err != nil {
			t.Errorf("%q: %v", words, err)
		}
	}
}

func TestAFlagThatChoosesRowsTakesOneValue(t *testing.T) {
	for line, isRefused := range map[string]bool{
		"delete --where a --yes --where=b":  true,
		"update --keys a.csv --keys b.csv":  true,
		"compare --table x --table y":       true,
		"delete --schema a --schema b":      true,
		"delete --sheet a --sheet b":        true,
		"delete --table x --table x":        false,
		"delete --commit 5 --commit 9":      false,
		"copy --table x --table y":          false,
		"resume last --db first --db other": false,
	} {
		if err := checkLine(t, strings.Fields(line)...); (err != nil) != isRefused {
			t.Errorf("%s: %v", line, err)
		}
	}
}
