// Package file holds the entries that test, write, move, pack and delete files.
package file

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

// source is a file, or the files of a folder.
type source struct {
	Path       string `setting:"required,short" role:"file" doc:"A file, or a folder of them."`
	Mask       string `role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
	Subfolders bool   `doc:"Looks in the folders below, too."`
}

func (s source) list() ([]string, error) {
	path, err := files.Absolute(s.Path)
	if err != nil {
		return nil, err
	}
	return files.Search{Mask: s.Mask, Subfolders: s.Subfolders}.At(path)
}

// sources is the settings that choose files to read.
type sources struct {
	Files      []source `setting:"short" doc:"The files, or folders of them with masks."`
	FromRows   bool     `doc:"Also takes a path and a mask from the first two fields of each result row."`
	Subfolders bool     `doc:"Looks in the folders below every path, too."`
}

// list returns what it could find, beside the errors of the paths that it could not read.
func (s *sources) list(env *engine.Env, outcome *engine.Outcome) (paths []string, failure error) {
	if s.FromRows {
		rows, err := leadingFields(env, outcome, 2, false)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			s.Files = append(s.Files, source{Path: row[0], Mask: row[1]})
		}
	}
	for _, one := range s.Files {
		one.Subfolders = one.Subfolders || s.Subfolders
		found, err := one.list()
		paths = append(paths, found...)
		failure = errors.Join(failure, err)
	}
	return paths, failure
}

// tolerance is the settings that say when an entry that works on many files has failed.
type tolerance struct {
	FailAt    int  `default:"1" setting:"advanced" doc:"The number of errors at which it fails, and stops."`
	KeepGoing bool `setting:"advanced" doc:"Tries the remaining files even when it has failed."`
	AtLeast   *int `setting:"advanced" doc:"In place of fail_at: tries all, and succeeds if at least so many went well."`

	done, failed int
}

func readTolerance(m *kettle.Map, limitTag string) {
	m.Cosmetic(limitTag)
	switch m.Get("success_condition") {
	case "success_if_errors_less", "success_if_bad_formed_files_less":
		m.Int("fail_at", limitTag, 10)
	case "success_when_at_least":
		m.Int("at_least", limitTag, 10)
	}
}

// note counts how one file went, and logs its error.
func (t *tolerance) note(env *engine.Env, err error) {
	if err == nil {
		t.done++
		return
	}
	t.failed++
	env.Log.Error(env.Vars.Secrets.Mask(err.Error()))
}

func (t *tolerance) broken() bool { return t.AtLeast == nil && t.failed >= max(1, t.FailAt) }

func (t *tolerance) goesOn(ctx context.Context) bool {
	return ctx.Err() == nil && (t.KeepGoing || !t.broken())
}

// verdict is the entry's answer. Errors that were tolerated do not count against the job.
func (t *tolerance) verdict(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	ok := !t.broken()
	if t.AtLeast != nil && t.done < *t.AtLeast {
		ok = false
		env.Log.Info(fmt.Sprintf("%d went well, and at_least is %d", t.done, *t.AtLeast))
	}
	if !ok {
		outcome.Errors += int64(t.failed)
	}
	return ok, context.Cause(ctx)
}

// leadingFields returns the first n fields of each result row, with their variables substituted. Those that a row
// lacks are empty. With removes, they are held to the rule for settings that choose files to remove.
func leadingFields(env *engine.Env, outcome *engine.Outcome, n int, removes bool) (all [][]string, _ error) {
	for row, err := range child.Each(outcome.Rows, env.Conventions) {
		if err != nil {
			return nil, err
		}
		texts := make([]string, n)
		for i, text := range texts[:copy(texts, row.Texts())] {
			if err := env.Vars.CheckFilled(text); err != nil && removes {
				return nil, err
			}
			texts[i] = env.Vars.ExpandMessage(text)
		}
		all = append(all, texts)
	}
	return all, nil
}
