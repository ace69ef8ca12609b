package command

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

var helpdeskTables = []string{"orgs", "users", "tickets", "attachments", "invoices", "legal_holds", "events", "old_events"}

// walkthrough says what a section of docs/walkthroughs.md must do to the database.
type walkthrough struct {
	heading string
	changes []change // in the page's order. Any other command must leave the rows as they are.
	// erased is a pattern that nothing in the record of runs may match at the end.
	erased string
}

// change is the state of the database after a command.
type change struct {
	command string // a part of it
	// script makes that state from the first one. COUNT stands for the number in the command's first line of output.
	script string
}

const eraseBob = `DELETE FROM attachments WHERE id IN (1, 2); DELETE FROM tickets WHERE id = 1;
	UPDATE tickets SET resolved_by = NULL WHERE id = 2; UPDATE invoices SET user_id = NULL, bill_to = 'erased' WHERE id = 1;
	DELETE FROM users WHERE id = 2;`

const removeCobalt = `DELETE FROM attachments WHERE id = 6; DELETE FROM tickets WHERE id = 6;
	UPDATE tickets SET resolved_by = NULL WHERE id = 7; UPDATE invoices SET user_id = NULL WHERE id = 4;
	UPDATE orgs SET owner_id = NULL WHERE id = 3; DELETE FROM users WHERE id = 7; DELETE FROM orgs WHERE id = 3;`

const removeBirch = `DELETE FROM attachments WHERE id IN (4, 5); DELETE FROM tickets WHERE id = 5;
	UPDATE tickets SET resolved_by = NULL WHERE id = 4; UPDATE invoices SET user_id = NULL WHERE id = 3;
	UPDATE orgs SET owner_id = NULL WHERE id = 2; DELETE FROM users WHERE id IN (5, 6); DELETE FROM orgs WHERE id = 2;`

const moveEvents = `INSERT INTO old_events SELECT * FROM events WHERE day < '2024-01-01' ORDER BY id LIMIT %s;
	DELETE FROM events WHERE id IN (SELECT id FROM old_events)`

var walkthroughs = []walkthrough{
	{
		heading: "An erasure",
		changes: []change{
			{"--where 'id = 2'", eraseBob},
			{"undo last", ""},
			{"--note", eraseBob + "DELETE FROM tickets WHERE id = 3; DELETE FROM users WHERE id = 3"},
		},
		erased: "bob[@. ]|cy@|cannot log in|login.png",
	},
	{
		heading: "A nightly retention",
		changes: []change{{"--run-time 2s", fmt.Sprintf(moveEvents, "COUNT")}, {"--run-time 2h", fmt.Sprintf(moveEvents, "600")}},
	},
	{
		heading: "A tenant's offboarding",
		changes: []change{{"--max-total-rows 20", removeBirch + removeCobalt}, {"undo last --keys", removeCobalt}},
	},
}

// Each section's commands run as the page has them, print what it shows, and leave the rows that plain SQL would.
func TestWalkthroughs(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../docs/walkthroughs.md")
	orFatal(t, err)
	sections := strings.Split(string(text), "\n## ")[1:]
	if len(sections) != len(walkthroughs) {
		t.Fatalf("the page has %d sections, want %d", len(sections), len(walkthroughs))
	}
	for i, w := range walkthroughs {
		t.Run(w.heading, func(t *testing.T) {
			if !strings.HasPrefix(sections[i], w.heading+"\n") {
				t.Fatalf("section %d of the page has another heading", i+1)
			}
			dbtest.On(t, dbtest.Servers, func(t *testing.T, d *dbtest.Database) { w.follow(t, d, promptsIn(sections[i])) })
		})
	}
}

func (w walkthrough) follow(t *testing.T, d *dbtest.Database, prompts []prompt) {
	s := shell{t, d, t.TempDir()}
	orFatal(t, os.CopyFS(s.dir, os.DirFS("../../examples/helpdesk")))
	schema, err := os.ReadFile(filepath.Join(s.dir, "schema.sql"))
	orFatal(t, err)
	untouched := dbtest.New(t, d.Kind)
	d.Exec(string(schema))
	untouched.Exec(string(schema))

	want, changes := contents(untouched, helpdeskTables...), w.changes
	for _, p := range prompts {
		command := s.command(p.line)
		output, _ := command.CombinedOutput()
		if code := fmt.Sprint(command.ProcessState.ExitCode()); code != p.code || !p.matches(string(output)) {
			t.Fatalf("%s\nexited with %s, and printed:\n%s\nThe page shows %s, and:\n%s", p.line, code, output, p.code, p.shown)
		}
		if len(changes) > 0 && strings.Contains(p.line, changes[0].command) {
			count := regexp.MustCompile(`\d+`).FindString(string(output))
			want = contentsAfter(untouched, strings.ReplaceAll(changes[0].script, "COUNT", count), helpdeskTables...)
			changes = changes[1:]
		}
		wantContents(t, "after "+p.line, contents(d, helpdeskTables...), want)
	}
	if len(changes) > 0 {
		t.Errorf("the page has no command with %s", changes[0].command)
	}
	if w.erased != "" {
		// Archives are compressed, so the search also goes through an export of each.
		s.want(0, "Wrote", `mkdir all; for run in $(ls state/runs); do
			if test -s state/runs/$run/1/archive; then gooseneck runs export $run -o all/$run || exit; fi; done`)
		s.want(1, "", "grep -riE '"+w.erased+"' state all")
	}
}

// prompt is a command in a console block, with the output and the exit code that the page shows.
type prompt struct{ line, shown, code string }

// promptsIn reads the console blocks of a text. An exit code is 0, unless "echo $?" shows another.
func promptsIn(text string) (prompts []prompt) {
	for _, match := range fenced.FindAllStringSubmatch(text, -1) {
		for _, step := range strings.Split("\n"+strings.ReplaceAll(match[2], "\\\n", ""), "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			shown = strings.TrimSuffix(shown, "\n")
			if line == "echo $?" {
				prompts[len(prompts)-1].code = shown
			} else {
				prompts = append(prompts, prompt{line, shown, "0"})
			}
		}
	}
	return prompts
}

// matches takes … for any text within a line, and on a line of its own for any number of lines.
func (p prompt) matches(output string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(p.shown) {
		line = strings.TrimSuffix(line, "\n")
		if line == "…" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `\n`)
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(output)
}
