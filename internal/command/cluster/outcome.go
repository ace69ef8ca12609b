package cluster

import (
	"errors"
	"slices"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// bulk is the part of an outcome that stays out of Temporal. Its rows and files are stored once, however many
// outcomes hand them on.
type bulk struct {
	Lines map[string]int64
	Rows  []storedRows
	Files []ref // each a list to add to those before
	// Assigned are the variables that runs have set, until their entry ends.
	Assigned engine.Assignments
}

type storedRows struct {
	At     ref
	Fields value.Fields
	Len    int
}

// maxLayers is how many lists of files may be added to each other before they are stored as one.
const maxLayers = 16

// shelf moves outcomes between memory and the state folder. A batch that it loads twice is the same batch.
type shelf struct {
	book *notebook

	mu      sync.Mutex
	batches map[ref]engine.Rows
	refs    map[*batch.Batch]ref
	// The files of the first outcome that was loaded, which later ones mostly add to.
	layers []ref
	files  []engine.File
}

func newShelf(book *notebook) *shelf {
	return &shelf{book: book, batches: map[ref]engine.Rows{}, refs: map[*batch.Batch]ref{}}
}

func (s *shelf) bulkOf(o engine.Outcome) (b bulk, err error) {
	if o.Stored != "" {
		err = s.book.get(ref(o.Stored), &b)
	}
	return b, err
}

// load gives an outcome its bulk back.
func (s *shelf) load(o engine.Outcome) (engine.Outcome, engine.Assignments, error) {
	b, err := s.bulkOf(o)
	if err != nil {
		return o, nil, err
	}
	o.Stored, o.Lines, o.Rows = "", b.Lines, s.loadRows(b.Rows)
	o.Files, err = s.loadFiles(b.Files)
	return o, b.Assigned, err
}

// store takes an outcome's bulk from it.
func (s *shelf) store(o engine.Outcome, assigned engine.Assignments) (_ engine.Outcome, err error) {
	b := bulk{Lines: o.Lines, Assigned: assigned}
	if b.Rows, err = s.storeRows(o.Rows); err != nil {
		return o, err
	}
	if b.Files, err = s.storeFiles(o.Files); err != nil {
		return o, err
	}
	at, err := s.book.put(b)
	o.Lines = nil
	o.Rows = nil
	o.Files = nil
	o.Stored = string(at)
	return o, err
}

// loadRows reads no batch until it is asked for.
func (s *shelf) loadRows(stored []storedRows) (all []engine.Rows) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range stored {
		rows, known := s.batches[each.At]
		if !known {
			rows = engine.StoredRows(each.Fields, each.Len, func() (*batch.Batch, error) {
				var encoded []byte
				if err := s.book.get(each.At, &encoded); err != nil {
					return nil, err
				}
				return batch.Decode(encoded)
			})
			s.batches[each.At], s.refs[rows.Batch] = rows, each.At
		}
		rows.Fields = each.Fields
		all = append(all, rows)
	}
	return all
}

func (s *shelf) storeRows(all []engine.Rows) (stored []storedRows, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rows := range all {
		if _, known := s.refs[rows.Batch]; !known {
			loaded, err := rows.Load()
			if err != nil {
				return nil, err
			}
			if s.refs[rows.Batch], err = s.book.put(batch.Encode(nil, loaded.Batch)); err != nil {
				return nil, err
			}
		}
		stored = append(stored, storedRows{s.refs[rows.Batch], rows.Fields, rows.Len})
	}
	return stored, nil
}

// loadRow reads the batch that holds one row.
func (s *shelf) loadRow(stored []storedRows, row int) (engine.Rows, error) {
	for i, each := range stored {
		if row >= 0 && row < each.Len {
			rows, err := s.loadRows(stored[i : i+1])[0].Load()
			if err == nil {
				rows.Batch = rows.Slice(row, row+1)
			}
			return rows, err
		}
		row -= each.Len
	}
	return engine.Rows{}, errors.New("the entry has no such row")
}

func (s *shelf) loadFiles(layers []ref) ([]engine.File, error) {
	var all engine.Outcome
	rest := layers
	if known := len(s.layers); known <= len(layers) && slices.Equal(layers[:known], s.layers) {
		all.Files, rest = s.files, layers[known:]
	}
	for _, layer := range rest {
		var more []engine.File
		if err := s.book.get(layer, &more); err != nil {
			return nil, err
		}
		all.AddFiles(more...)
	}
	if s.layers == nil {
		s.layers, s.files = layers, all.Files
	}
	return all.Files, nil
}

func (s *shelf) storeFiles(all []engine.File) ([]ref, error) {
	layers, changed := []ref(nil), all
	if known := len(s.files); len(s.layers) < maxLayers && known <= len(all) &&
		slices.EqualFunc(all[:known], s.files, func(a, b engine.File) bool { return a.Path == b.Path }) {
		layers, changed = slices.Clip(s.layers), nil
		for i, file := range all {
			if i >= known || file != s.files[i] {
				changed = append(changed, file)
			}
		}
	}
	if len(changed) == 0 {
		return layers, nil
	}
	layer, err := s.book.put(changed)
	return append(layers, layer), err
}
