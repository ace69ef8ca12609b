package program

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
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
	InOrder        bool     `doc:"With per_row, takes one row at a time on workers too, as it always does without them."`
	ArgsFromRows   bool     `doc:"Takes the arguments from the fields of the result rows, or of each row with per_row."`
	PasteVariables bool     `setting:"advanced" doc:"Pastes variables into the script as Kettle does, so that a value can be shell syntax, and goes on after a command fails."`
	Log            *logFile `setting:"advanced" doc:"A file that gets a copy of its output."`

	launch *exec.Cmd
}

// outputGrace is how long output is awaited from processes that a command leaves behind.
const outputGrace = 2 * time.Second

func (s *shell) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	return runAll(ctx, env, s, outcome)
}

func (s *shell) Divide(env *engine.Env, _ *engine.Outcome) (Division, error) {
	if (s.Script == "") == (s.File == "") {
		return Division{}, errors.New("give either a script or a file to run")
	}
	log, err := s.Log.create(env)
	if err == nil {
		s.launch, err = s.prepare(env)
	}
	return Division{PerRow: s.PerRow, InOrder: s.InOrder, Log: log}, err
}

func (s *shell) Run(ctx context.Context, env *engine.Env, part Part, outcome *engine.Outcome) (bool, error) {
	args, err := s.arguments(env, part.Row, outcome.Rows)
	if err == nil && s.launch == nil { // another process has divided it
		s.launch, err = s.prepare(env)
	}
	if err != nil {
		return false, err
	}
	log := part.Log.With(kettlelog.SubjectKey, env.Name)
	stdout, stderr := &lines{log: log, prefix: "(stdout) "}, &lines{log: log, prefix: "(stderr) ", level: slog.LevelWarn}
	command := exec.CommandContext(ctx, s.launch.Args[0], slices.Concat(s.launch.Args[1:], args)...)
	command.Dir, command.Env = s.launch.Dir, s.launch.Env
	command.Stdout, command.Stderr, command.WaitDelay = stdout, stderr, outputGrace
	if err = command.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	stdout.flush()
	stderr.flush()
	outcome.ExitStatus = command.ProcessState.ExitCode()
	return err == nil, err
}

func (s *shell) arguments(env *engine.Env, row child.Row, all []engine.Rows) (args []string, err error) {
	if !s.ArgsFromRows {
		return s.Args, nil
	} else if s.PerRow {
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
func (s *shell) prepare(env *engine.Env) (*exec.Cmd, error) {
	launch := &exec.Cmd{Env: os.Environ()}
	for _, name := range env.Vars.Names() {
		if v, _ := env.Vars.Get(name); v.Origin == vars.Request { // it could be named PATH, or LD_PRELOAD
			continue
		}
		if entry := name + "=" + env.Vars.ExpandMessage("${"+name+"}"); !strings.Contains(name, "=") && !strings.Contains(entry, "\x00") {
			launch.Env = append(launch.Env, entry)
		}
	}
	var path string
	var err error
	if s.File != "" {
		path, err = files.Path(s.File)
	} else {
		path, err = s.writeScript(env, launch)
	}
	if folder := strings.TrimSpace(s.Folder); folder != "" && err == nil {
		launch.Dir, err = files.Path(folder)
	}
	if err == nil {
		launch.Args, err = interpreter(path)
	}
	return launch, err
}

// writeScript puts the script in a temporary file. Its variables go into the environment, unless they are to be pasted.
func (s *shell) writeScript(env *engine.Env, launch *exec.Cmd) (string, error) {
	script := strings.ReplaceAll(s.Script, "\r\n", "\n")
	name := "gooseneck-*"
	if s.PasteVariables {
		var err error
		if script, err = env.Vars.Paste(script); err != nil {
			return "", err
		} else if runtime.GOOS == "windows" {
			script = strings.ReplaceAll(script, "\n", "\r\n")
			name = name + ".bat"
		}
	} else {
		script = aliasReferences(script, func(reference string) string {
			stem, _, _ := strings.Cut(strings.Trim(reference, "${}"), ":-")
			expander := vars.Expander{Scope: env.Vars}
			text := expander.Text(reference)
			if _, defined := env.Vars.Get(stem); !defined && !strings.HasPrefix(stem, "env:") || expander.Err() != nil {
				return ""
			}
			alias := fmt.Sprintf("GOOSENECK_VALUE_%d", len(launch.Env))
			launch.Env = append(launch.Env, alias+"="+text)
			return alias
		})
		if !strings.HasPrefix(script, "#!") {
			script = "set -eu; " + script
		}
	}
	file, err := os.CreateTemp("", name)
	if err != nil {
		return "", err
	}
	env.AtEnd(func(context.Context, error) error { return os.RemoveAll(file.Name()) })
	_, err = io.WriteString(file, script)
	return file.Name(), cmp.Or(err, file.Close())
}

// interpreter returns the command that runs a file, which need not be marked executable if it is a script.
func interpreter(path string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(256) // a shorter file gives what it has
	line, _, _ := strings.Cut(string(head), "\n")
	switch named, hasShebang := strings.CutPrefix(line, "#!"); {
	case runtime.GOOS == "windows" && filepath.Ext(path) != "", bytes.IndexByte(head, 0) >= 0:
		return []string{path}, nil
	case hasShebang && strings.TrimSpace(named) != "":
		return append(strings.Fields(named), path), nil
	}
	return []string{"sh", path}, nil
}

// lines logs what is written to it, a line at a time.
type lines struct {
	log     *slog.Logger
	level   slog.Level
	prefix  string
	pending []byte
}

// maxLine is the length at which a line is logged though it has not ended.
const maxLine = 64 << 10

func (l *lines) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if l.pending = append(l.pending, line...); bytes.HasSuffix(line, []byte("\n")) || len(l.pending) > maxLine {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lines) flush() {
	if len(l.pending) > 0 {
		l.log.Log(context.Background(), l.level, l.prefix+strings.TrimRight(string(l.pending), "\r\n"))
		l.pending = l.pending[:0]
	}
}
