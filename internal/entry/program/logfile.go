package program

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

// logFile is a file that gets a copy of what an entry logs.
type logFile struct {
	File         string          `setting:"required,short" role:"file" doc:"The file's path, or the start of it."`
	AddDate      bool            `doc:"Adds _yyyyMMdd to the name."`
	AddTime      bool            `doc:"Adds _HHmmss to the name."`
	Extension    string          `doc:"Ends the name, after a full stop."`
	Append       bool            `default:"true" doc:"Adds to a file that exists, rather than replacing it."`
	CreateFolder bool            `doc:"Creates the file's folder if it is missing."`
	Level        kettlelog.Level `default:"basic" doc:"The level of detail that is written to it."`
}

// readCommon reads the tags that Kettle's entries for transformations, jobs and scripts share.
func readCommon(m *kettle.Map) {
	for i := 0; m.Get("argument"+strconv.Itoa(i)) != ""; i++ {
		m.Texts("args", "argument"+strconv.Itoa(i), ".")
	}
	m.Flag("per_row", "exec_per_row")
	m.Flag("args_from_rows", "arg_from_previous")
	m.Cosmetic("logfile", "logext", "add_date", "add_time", "set_append_logfile", "create_parent_folder", "loglevel")
	if m.On("set_logfile") {
		m.Object("log", func(log *kettle.Map) {
			log.Text("file", "logfile")
			log.Flag("add_date", "add_date")
			log.Flag("add_time", "add_time")
			log.Text("extension", "logext")
			log.Flag("append", "set_append_logfile")
			log.Flag("create_folder", "create_parent_folder")
			log.Set("level", kettlelog.LevelOf(log.Get("loglevel")))
		})
	}
}

// LogCopy is a log file that has been created. The zero value means that there is none.
type LogCopy struct {
	Path  string
	Level kettlelog.Level
}

// create makes the file, unless l is nil, and adds it to the result.
func (l *logFile) create(env *engine.Env) (LogCopy, error) {
	if l == nil {
		return LogCopy{}, nil
	}
	name := l.File
	now := time.Now()
	if l.AddDate {
		name += "_" + now.Format("20060102")
	}
	if l.AddTime {
		name += "_" + now.Format("150405")
	}
	if l.Extension != "" {
		name += "." + l.Extension
	}
	mode := files.Truncate
	if l.Append {
		mode = files.Append
	}
	ctx := context.Background() // no call on a local file waits for a context
	path, err := localLogPath(name)
	if err == nil && l.CreateFolder {
		err = env.Files.MakeFolder(ctx, files.Dir(path))
	}
	if err != nil {
		return LogCopy{}, err
	}
	file, err := env.Files.Create(ctx, path, mode, files.Shared)
	if err != nil {
		return LogCopy{}, err
	}
	env.AddResultFile(path, engine.LogFile, "")
	return LogCopy{path, l.Level}, file.Close()
}

// localLogPath insists on a local file, since each line must reach it at once and several entries may add to it.
func localLogPath(name string) (string, error) {
	if name == files.Stream { // for a log it is an ordinary name
		name = "./" + name
	}
	return files.LocalPath(name)
}

// Open returns a logger that writes to log and to the file.
func (l LogCopy) Open(log *slog.Logger, secrets *vars.Secrets) (_ *slog.Logger, closeFile func(), err error) {
	if l.Path == "" {
		return log, func() {}, nil
	}
	// A job is never previewed, so it needs no Env to say whether files may change.
	file, err := files.System{}.Create(context.Background(), l.Path, files.Append, files.Shared)
	if err != nil {
		return nil, nil, err
	}
	return kettlelog.Tee(log, file, l.Level, secrets), func() { file.Close() }, nil
}
