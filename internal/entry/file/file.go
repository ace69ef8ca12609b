// Package file holds the entries that test, write, move, pack and delete files.
package file

import (
	"context"
	"errors"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
)

// source is a file, or the files of a folder.
type source struct {
	Path       string `setting:"required,short" role:"file" doc:"A file, or a folder of them."`
	Mask       string `role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
	Subfolders bool   `doc:"Looks in the folders below, too."`
}

func (s source) list(ctx context.Context, system files.System) ([]string, error) {
	path, err := files.Absolute(s.Path)
	if err != nil {
		return nil, err
	}
	return system.Find(ctx, path, files.Search{Mask: s.Mask, Subfolders: s.Subfolders})
}

// sources is the settings that choose files to read.
type sources struct {
	Files      []source `setting:"short" doc:"The files, or folders of them with masks."`
	FromRows   bool     `doc:"Also takes a path and a mask from the first two fields of each result row."`
	Subfolders bool     `doc:"Looks in the folders below every path, too."`
}

// list returns the files that it found, and the errors of the paths that it could not read.
func (s *sources) list(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (paths []string, failure error) {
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
		found, err := one.list(ctx, env.Files)
		paths = append(paths, found...)
		failure = errors.Join(failure, err)
	}
	return paths, failure
}

// leadingFields returns the first n fields of each result row. Those that a row lacks are empty. A Kettle job substitutes
// variables in them, and if they choose files to remove, each variable must have a value that is not empty.
func leadingFields(env *engine.Env, outcome *engine.Outcome, n int, removes bool) (all [][]string, _ error) {
	for row, err := range child.Each(outcome.Rows, env.Conventions) {
		if err != nil {
			return nil, err
		}
		texts := make([]string, n)
		copy(texts, row.Texts())
		for i := 0; env.Conventions.AreKettles() && i < n; i++ {
			if err := env.Vars.CheckFilled(texts[i]); err != nil && removes {
				return nil, err
			}
			texts[i] = env.Vars.ExpandMessage(texts[i])
		}
		all = append(all, texts)
	}
	return all, nil
}
