package command

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// page is a page of the manual.
type page struct {
	path   string
	blocks []block
	prose  string // all else
}

type block struct{ language, text string }

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	orFatal(t, err)
	p := page{path: path, prose: fenced.ReplaceAllString(string(text), "")}
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{match[1], match[2]})
	}
	return p
}

func manual(t *testing.T) (pages []page) {
	for _, pattern := range []string{"../../*.md", "../../docs/*.md"} {
		paths, err := filepath.Glob(pattern)
		orFatal(t, err)
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}

// found returns the first group of each match.
func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// inFolder runs a command apart from the user's own state and kettle.properties.
func inFolder(dir, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOOSENECK_HOME="+filepath.Join(dir, "state"), "KETTLE_HOME="+dir)
	output, err := command.CombinedOutput()
	return string(output), err
}

// An example is a whole file, or a list of steps; in the page of entries, a list of those.
func TestManualYAMLChecks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := []string{"check", "--verbose"}
	for _, p := range manual(t) {
		for i, b := range p.blocks {
			if b.language != "yaml" {
				continue
			}
			if strings.HasPrefix(b.text, "- ") {
				b.text = map[bool]string{true: "entries:\n", false: "steps:\n"}[filepath.Base(p.path) == "entries.md"] + b.text
			}
			name := fmt.Sprintf("%s-block-%d.yaml", filepath.Base(p.path), i+1)
			orFatal(t, os.WriteFile(filepath.Join(dir, name), []byte(b.text), 0o600))
			args = append(args, name)
		}
	}
	if output, err := inFolder(dir, "gooseneck", args...); err != nil {
		t.Errorf("%v\n%s", err, strings.Join(found(`(?m)^(.*\[unsupported\]|error.*)$`, output), "\n"))
	}
}

func TestManualCommandsExist(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	helps := ""
	flags := map[string]string{}
	lines := map[string]string{"": ""} // to the page that shows each
	for _, p := range manual(t) {
		code := found("`([^`]+)`", strings.ReplaceAll(p.prose, "\n", " "))
		for _, b := range p.blocks {
			if b.language != "go" && b.language != "yaml" {
				code = append(code, strings.ReplaceAll(b.text, "\\\n", " "))
			}
		}
		for _, line := range found(`(?m)(?:^|\s|bin/|cmd/)gooseneck +([-a-z][^#|;>&\n]*)`, strings.Join(code, "\n")) {
			lines[strings.TrimSpace(line)] = p.path
		}
		for _, flag := range found("`(--[a-z-]+)", p.prose) {
			flags[flag] = p.path
		}
	}
	root, err := inFolder(dir, "gooseneck", "--help")
	orFatal(t, err)
	for _, name := range found(`(?m)^  ([a-z]+)  `, root) {
		lines[name] = ""
	}
	for line, path := range lines {
		words := strings.Fields(line)
		if name, _, _ := strings.Cut(line, " "); name == "pan" || name == "kitchen" { // they read their own flags
			if output, _ := inFolder(dir, "gooseneck", append(words, "-listparam")...); strings.Contains(output, "flag") {
				t.Errorf("%s: gooseneck %s: %s", path, line, output)
			}
		} else if output, err := inFolder(dir, "gooseneck", append(words, "--help")...); err == nil {
			helps += output
		} else if name != "encr" {
			t.Errorf("%s: gooseneck %s: %s", path, line, output)
		}
	}
	for flag, path := range flags {
		if !strings.Contains(helps, flag+" ") {
			t.Errorf("%s: no command has the flag %s", path, flag)
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	notInAnchor := regexp.MustCompile(`[^\pL\d_ -]`)
	anchors := map[string][]string{}
	pages := manual(t)
	for _, p := range pages {
		for _, heading := range found(`(?m)^#+ (.*)`, p.prose) {
			anchors[p.path] = append(anchors[p.path], strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
	}
	for _, p := range pages {
		for _, link := range found(`\]\(([^):]+)\)`, regexp.MustCompile("`[^`\n]+`").ReplaceAllString(p.prose, "")) {
			name, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(p.path), name)
			if name == "" {
				target = p.path
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: the link to %s leads nowhere", p.path, link)
			}
		}
	}
}

// The README's console blocks run in order, and print what they show, where … is any text. A YAML block that starts
// with a file's name is that file.
func TestREADMEWalksThrough(t *testing.T) {
	t.Parallel()
	dir, ran := t.TempDir(), 0
	runID := regexp.MustCompile(`\d{8}-\d{6}-\w{4}`)
	for _, b := range readPage(t, "../../README.md").blocks {
		if names := found(`^# (\S+\.yaml)\n`, b.text); names != nil {
			orFatal(t, os.WriteFile(filepath.Join(dir, names[0]), []byte(b.text), 0o600))
		} else if b.language != "console" {
			continue
		}
		for _, step := range strings.Split("\n"+b.text, "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			output, err := inFolder(dir, "sh", "-c", line)
			want := strings.ReplaceAll(runID.ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(shown)), "…"), "…", ".*")
			ran++
			if err != nil || !regexp.MustCompile(`(?s)^`+want+`\s*$`).MatchString(output) {
				t.Fatalf("%s: %v\n%s\nThe README shows:\n%s", line, err, output, shown)
			}
		}
	}
	if ran == 0 {
		t.Error("the README has no console block")
	}
}
