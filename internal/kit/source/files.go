// Package source is what the steps that make rows from files share: choosing the files, converting their values,
// adding facts about them, and sending the rows on.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Files is the settings that choose a step's files. A step embeds it.
type Files struct {
	File        []files.Selection `setting:"short" doc:"The file to read, or a list of files and of folders with masks."`
	FileField   string            `role:"field" doc:"In place of file: the field of the incoming rows that names the files. Name their step with from."`
	KeepFields  bool              `setting:"advanced" doc:"Starts each row with the fields of the incoming row that named its file."`
	Limit       int64             `doc:"Stops after this many rows. 0 is no limit."`
	AddFields   []addedField      `doc:"Further fields, which tell where each row came from."`
	SkipEmpty   bool              `setting:"advanced" doc:"Passes over files of no bytes."`
	AddToResult bool              `setting:"advanced" doc:"Adds the files to the result files of the run."`

	env       *engine.Env
	in        value.Fields
	nameField batch.Ref
	columns   *Columns

	files       []file
	chosen      bool
	done, total int64 // bytes
	taken, sent int64 // rows
}

type file struct {
	path    string
	namedBy *batch.Batch // the one row that named it, if any did
}

// ErrEnough ends the reading when no more is needed.
var ErrEnough = errors.New("enough has been read")

// Check is the first half of a step's Bind.
func (s *Files) Check(env *engine.Env, in value.Fields) (err error) {
	s.env = env
	if (len(s.File) == 0) == (s.FileField == "") {
		err = errors.New("give either file or file_field")
	} else if s.FileField != "" {
		s.nameField, err = TextField(env, in, s.FileField, "file names")
		if s.KeepFields {
			s.in = in
		}
	}
	for _, selection := range s.File {
		err = errors.Join(err, selection.Check())
	}
	return err
}

// Outgoing is the second half: it takes the files' own fields, and returns the step's.
func (s *Files) Outgoing(columns *Columns) value.Fields {
	s.columns = columns
	own := columns.Fields()
	for _, added := range s.AddFields {
		own = append(own, added.field())
	}
	return s.in.With(own...)
}

// TextField binds a field that must be a String, since it holds what is said.
func TextField(env *engine.Env, in value.Fields, name, holds string) (batch.Ref, error) {
	ref, err := env.Field(in, name)
	if err == nil && ref.Field.Type != value.String {
		err = fmt.Errorf("field %q holds %s, so it must be a String, not a %s", name, holds, ref.Field.Type)
	}
	return ref, err
}

// Choose lists the files that the settings name, once.
func (s *Files) Choose(env *engine.Env) error {
	if s.chosen {
		return nil
	}
	s.chosen = true
	for _, selection := range s.File {
		paths, err := selection.List()
		if err != nil {
			return err
		} else if len(paths) == 0 {
			env.Log.Warn("found no file to read at " + selection.Path)
		}
		for _, path := range paths {
			s.files = append(s.files, file{path: path})
		}
	}
	return nil
}

// First opens the first file for a look ahead of the run. It gives nil if there is none, or if a look would use it up.
func (s *Files) First(ctx context.Context) (*files.Input, error) {
	if err := s.Choose(s.env); err != nil || len(s.files) == 0 || s.files[0].path == files.Stream {
		return nil, err
	}
	return files.Open(ctx, s.files[0].path)
}

// collect takes all the names before a file is read, since the steps that send them may still be writing it.
func (s *Files) collect(ctx context.Context, in *engine.Input) error {
	for rows, err := range in.Batches(ctx) {
		if err != nil {
			return err
		}
		for row, name := range rows.Columns[s.nameField.Index].(*batch.Strings).Values {
			path, err := files.Path(name)
			if err != nil {
				return rows.Locate(row, fmt.Errorf("field %q: %w", s.FileField, err))
			}
			s.files = append(s.files, file{path, rows.Slice(row, row+1)})
		}
	}
	return nil
}

// Each calls read for every file, until the limit is reached.
func (s *Files) Each(ctx context.Context, port *engine.Port, read func(context.Context, *Delivery) error) error {
	err := s.Choose(s.env)
	if err == nil && s.FileField != "" {
		err = s.collect(ctx, port.In)
	}
	if err != nil {
		return err
	}
	for _, f := range s.files {
		if info, err := os.Stat(f.path); err == nil {
			s.total += info.Size()
		}
	}
	for _, f := range s.files {
		if info, err := os.Stat(f.path); s.SkipEmpty && err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			continue
		}
		d := &Delivery{step: s, port: port, file: f, facts: fileFacts(f.path)}
		err := read(ctx, d)
		err = cmp.Or(d.flush(ctx), err) // what came before a fault still goes on, wherever the batches were cut
		if d.input != nil {
			s.done += d.input.Size
			d.input.Close()
		}
		if errors.Is(err, ErrEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
