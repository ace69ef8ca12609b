package document

import (
	"cmp"
	"context"
	"errors"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/sink"
	"gooseneck/internal/kit/source"
)

// formatted is rows with the text of each.
type formatted struct {
	rows  *batch.Batch
	texts *batch.Strings
}

// formatAll formats the incoming batches on all cores, and uses them in order.
func formatAll(ctx context.Context, env *engine.Env, port *engine.Port,
	format func(*batch.Batch) (*batch.Strings, error), use func(formatted) error) error {
	return parallel.Ordered(ctx, min(env.Workers, source.MaxWorkers), port.In.Batches, func(rows *batch.Batch) (formatted, error) {
		texts, err := format(rows)
		return formatted{rows, texts}, err
	}, use)
}

// frame is what stands round and between the rows of a document.
type frame struct{ head, between, afterEach, tail string }

// documentFiles is the settings of a step that writes its rows as one document, or as several of a given size.
type documentFiles struct {
	sink.Name
	sink.Text
	SplitRows int  `setting:"advanced" doc:"Starts a new, numbered file after this many rows. 0 never does."`
	SkipEmpty bool `setting:"advanced" doc:"Writes no file when no row comes."`

	frame
	number      func(index int) string
	env         *engine.Env
	set         *sink.Set
	to          *sink.File // nil between files
	written     int        // rows in it
	pending     []byte
	pendingRows int
}

func (s *documentFiles) bind(env *engine.Env, mode sink.Mode) (err error) {
	s.env = env
	if s.File == "" {
		return errors.New("give the file to write")
	}
	if s.set, err = sink.NewSet(env, s.Name, s.Text, mode); err != nil {
		return err
	}
	s.set.LineEnd = s.afterEach
	return nil
}

func (s *documentFiles) write(ctx context.Context, texts *batch.Strings) error {
	for _, text := range texts.Values {
		if s.to != nil {
			s.pending = append(s.pending, s.between...)
		} else if err := s.start(ctx); err != nil {
			return err
		}
		s.pending = append(append(s.pending, text...), s.afterEach...)
		s.written++
		s.pendingRows++
		if s.written == s.SplitRows {
			if err := s.end(); err != nil {
				return err
			}
		}
	}
	return s.flush()
}

func (s *documentFiles) start(ctx context.Context) (err error) {
	var number string
	if s.SplitRows > 0 {
		number = s.number(len(s.set.Files))
	}
	s.to, err = s.set.Create(ctx, s.File, number)
	s.written = 0
	s.pending = append(s.pending, s.head...)
	return err
}

func (s *documentFiles) flush() (err error) {
	if s.to != nil {
		_, err = s.to.Write(s.pending)
		if err == nil {
			s.to.Count(s.pendingRows)
		}
	}
	s.pending, s.pendingRows = s.pending[:0], 0
	return err
}

func (s *documentFiles) end() error {
	s.pending = append(s.pending, s.tail...)
	err := cmp.Or(s.flush(), s.to.End())
	s.to = nil
	return err
}

func (s *documentFiles) finish(ctx context.Context) (err error) {
	if len(s.set.Files) == 0 && !s.SkipEmpty {
		err = s.start(ctx)
	}
	if s.to != nil {
		err = s.end()
	}
	if err != nil {
		return err
	}
	return s.set.Commit()
}

// Close abandons the files of a run that failed.
func (s *documentFiles) Close() error { return s.set.Close() }
