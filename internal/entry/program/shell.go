package program

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/process"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "shell", Title: "Shell", Category: "General",
		Doc: "Runs a script or a program, logs its output, and succeeds if it exits with 0. The job's variables are in its " +
			"environment. In a script, `${NAME}` is always one word of text, whatever it holds, " +
			"between quotes or not. A script with no `#!` line stops at the first command that fails, " +
			"and at an undefined variable.",
		Example: `
- shell: echo ${user.dir}`,
		New: func() engine.Entry { return new(shell) },
	})
	kettle.RegisterEntry("SHELL", "shell", func(m *kettle.Map) {
		m.Cosmetic("filename", "script")
		if m.On("insertScript") {
			m.Text("script", "script")
			m.Set("paste_variables", true)
		} else {
			m.Text("file", "filename")
		}
		m.Text("folder", "work_directory")
		readCommon(m)
	})
}

type shell struct {
	Script         string   `setting:"short" role:"verbatim" doc:"The commands, for sh unless a #! line names another shell."`
	File           string   `role:"file" doc:"A script or program to run, in place of script."`
	Args           []string `doc:"Its arguments."`
	Folder         string   `role:"file" doc:"Its working directory."`
	PerRow         bool     `doc:"Runs it once for each result row, and stops at the first failure."`
	InOrder        bool     `doc:"With per_row, runs one row at a time even on workers. Without workers it always does."`
	ArgsFromRows   bool     `doc:"Takes the arguments from the fields of the result rows, or of each row with per_row."`
	PasteVariables bool     `setting:"advanced" doc:"Pastes variables into the script as Kettle does, so that a value can be shell syntax, and goes on after a command fails."`
	Log            *logFile `setting:"advanced" doc:"A file that gets a copy of its output."`

	command *process.Command // without the arguments and the outputs of one run
}

func (s *shell) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	return runAll(ctx, env, s, outcome)
}

func (s *shell) Divide(env *engine.Env, _ *engine.Outcome) (Division, error) {
	if (s.Script == "") == (s.File == "") {
		return Division{}, errors.New("give either a script or a file to run")
	}
	log, err := s.Log.create(env)
	if err == nil {
		s.command, err = s.prepare(env)
	}
	return Division{PerRow: s.PerRow, InOrder: s.InOrder, Log: log}, err
}

func (s *shell) Run(ctx context.Context, env *engine.Env, part Part, outcome *engine.Outcome) (bool, error) {
	args, err := s.arguments(env, part.Row, outcome.Rows)
	if err == nil && s.command == nil { // Divide ran in another process
		s.command, err = s.prepare(env)
	}
	if err != nil {
		return false, err
	}
	log := part.Log.With(kettlelog.SubjectKey, env.Name)
	stdout := &lineLogger{log: log, prefix: "(stdout) "}
	stderr := &lineLogger{log: log, prefix: "(stderr) ", level: slog.LevelWarn}
	command := *s.command
	command.Args = slices.Concat(command.Args, args)
	command.Stdout, command.Stderr = stdout, stderr
	exit, err := command.Run(ctx, env)
	stdout.flush()
	stderr.flush()
	outcome.ExitStatus = exit.Status
	return err == nil, err
}

func (s *shell) arguments(env *engine.Env, row child.Row, all []engine.Rows) (args []string, err error) {
	if !s.ArgsFromRows {
		return s.Args, nil
	}
	if s.PerRow {
		return row.Texts(), nil
	}
	for row, err := range child.Each(all, env.Conventions) {
		if err != nil {
			return nil, err
		}
		args = append(args, row.Texts()...)
	}
	return args, nil
}

// prepare returns the program with its first arguments, folder and environment.
func (s *shell) prepare(env *engine.Env) (_ *process.Command, err error) {
	ctx := context.Background() // all its files are local, and no call on those waits for a context
	command := &process.Command{Env: environment(env.Vars)}
	var path string
	if s.File != "" {
		path, err = files.LocalPath(s.File)
	} else {
		path, err = s.writeScript(ctx, env, command)
	}
	if folder := strings.TrimSpace(s.Folder); folder != "" && err == nil {
		command.Dir, err = files.LocalPath(folder)
	}
	if err == nil {
		command.Args, err = interpreter(ctx, env.Files, path)
	}
	return command, err
}

// environment returns this process's environment with the job's variables added.
func environment(scope *vars.Scope) []string {
	entries := os.Environ()
	for _, name := range scope.Names() {
		if v, _ := scope.Get(name); v.Origin == vars.Request { // a client could name it PATH, or LD_PRELOAD
			continue
		}
		entry := name + "=" + scope.ExpandMessage("${"+name+"}")
		if !strings.Contains(name, "=") && !strings.Contains(entry, "\x00") {
			entries = append(entries, entry)
		}
	}
	return entries
}

// writeScript puts the script in a temporary file, and returns its path.
func (s *shell) writeScript(ctx context.Context, env *engine.Env, command *process.Command) (string, error) {
	script, err := s.substitute(env.Vars, command)
	if err != nil {
		return "", err
	}
	path := files.Join(os.TempDir(), "gooseneck-"+rand.Text())
	if s.PasteVariables && runtime.GOOS == "windows" {
		script = strings.ReplaceAll(script, "\n", "\r\n")
		path += ".bat"
	}
	file, err := env.Files.Create(ctx, path, files.Exclusive, files.Private)
	if err != nil {
		return "", err
	}
	env.AtEnd(func(ctx context.Context, _ error) error {
		if err := env.Files.Remove(ctx, path); !errors.Is(err, fs.ErrNotExist) { // a script may remove itself
			return err
		}
		return nil
	})
	_, err = io.WriteString(file, script)
	return path, cmp.Or(err, file.Close())
}

// substitute returns the script with its variables pasted in, or else with references to copies of them, which it adds
// to the command's environment.
func (s *shell) substitute(scope *vars.Scope, command *process.Command) (string, error) {
	script := strings.ReplaceAll(s.Script, "\r\n", "\n")
	if s.PasteVariables {
		return scope.Paste(script)
	}
	script = aliasReferences(script, func(reference string) string {
		name, _, _ := strings.Cut(strings.Trim(reference, "${}"), ":-")
		expander := vars.Expander{Scope: scope}
		text := expander.Text(reference)
		if _, defined := scope.Get(name); !defined && !strings.HasPrefix(name, "env:") || expander.Err() != nil {
			return ""
		}
		alias := fmt.Sprintf("GOOSENECK_VALUE_%d", len(command.Env))
		command.Env = append(command.Env, alias+"="+text)
		return alias
	})
	if !strings.HasPrefix(script, "#!") {
		script = "set -eu; " + script
	}
	return script, nil
}

// interpreter returns the command that runs a file, which need not be marked executable if it is a script.
func interpreter(ctx context.Context, system files.System, path string) ([]string, error) {
	path, err := files.Absolute(path)
	if err != nil {
		return nil, err
	}
	file, err := system.OpenFile(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(256) // a shorter file gives what it has
	line, _, _ := strings.Cut(string(head), "\n")
	named, hasShebang := strings.CutPrefix(line, "#!")
	switch {
	case runtime.GOOS == "windows" && filepath.Ext(path) != "", bytes.IndexByte(head, 0) >= 0:
		return []string{path}, nil
	case hasShebang && strings.TrimSpace(named) != "":
		return append(strings.Fields(named), path), nil
	}
	return []string{"sh", path}, nil
}

// lineLogger logs what is written to it, a line at a time.
type lineLogger struct {
	log     *slog.Logger
	level   slog.Level
	prefix  string
	pending []byte
}

// maxLine is the length at which a line is logged though it has not ended.
const maxLine = 64 << 10

func (l *lineLogger) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		l.pending = append(l.pending, line...)
		if bytes.HasSuffix(line, []byte("\n")) || len(l.pending) > maxLine {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lineLogger) flush() {
	if len(l.pending) > 0 {
		l.log.Log(context.Background(), l.level, l.prefix+strings.TrimRight(string(l.pending), "\r\n"))
		l.pending = l.pending[:0]
	}
}
