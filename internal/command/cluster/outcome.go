package cluster

import (
	"errors"
	"slices"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// outcomeData is the part of an outcome that is kept out of Temporal's history. Its rows and files are stored once, however many
// outcomes hand them on.
type outcomeData struct {
	Lines map[string]int64
	Rows  []storedRows
	Files []ref // layers: each is a list of files to add to those of the layers before it
	// Assigned are the variables that an entry's runs have set. They travel here until the entry ends.
	Assigned engine.Assignments
}

type storedRows struct {
	At     ref
	Fields value.Fields
	Len    int
}

// maxLayers is how many lists of files may be added to each other before they are stored as one.
const maxLayers = 16

// outcomeStore moves outcomes between memory and the state folder. Loading a batch twice gives the same pointer,
// by which store and engine.Outcome.Join recognise rows that are only handed on.
type outcomeStore struct {
	file *taskFile

	mu      sync.Mutex
	batches map[ref]engine.Rows
	refs    map[*batch.Batch]ref
	// These are of the first outcome that was loaded. Later outcomes mostly add to its files, so only the additions are stored.
	baseLayers []ref
	baseFiles  []engine.File
}

func newOutcomeStore(file *taskFile) *outcomeStore {
	return &outcomeStore{file: file, batches: map[ref]engine.Rows{}, refs: map[*batch.Batch]ref{}}
}

func (s *outcomeStore) dataOf(o engine.Outcome) (data outcomeData, err error) {
	if o.Stored != "" {
		err = s.file.get(ref(o.Stored), &data)
	}
	return data, err
}

// load returns an outcome with its lines, rows and files, and the variables that were stored with it.
func (s *outcomeStore) load(o engine.Outcome) (engine.Outcome, engine.Assignments, error) {
	data, err := s.dataOf(o)
	if err != nil {
		return o, nil, err
	}
	o.Stored = ""
	o.Lines = data.Lines
	o.Rows = s.loadRows(data.Rows)
	o.Files, err = s.loadFiles(data.Files)
	return o, data.Assigned, err
}

// store returns an outcome that has only a reference in place of its lines, rows and files.
func (s *outcomeStore) store(o engine.Outcome, assigned engine.Assignments) (_ engine.Outcome, err error) {
	data := outcomeData{Lines: o.Lines, Assigned: assigned}
	if data.Rows, err = s.storeRows(o.Rows); err != nil {
		return o, err
	}
	if data.Files, err = s.storeFiles(o.Files); err != nil {
		return o, err
	}
	at, err := s.file.put(data)
	o.Lines = nil
	o.Rows = nil
	o.Files = nil
	o.Stored = string(at)
	return o, err
}

// loadRows reads no batch until it is asked for.
func (s *outcomeStore) loadRows(stored []storedRows) (all []engine.Rows) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range stored {
		rows, known := s.batches[each.At]
		if !known {
			rows = engine.StoredRows(each.Fields, each.Len, func() (*batch.Batch, error) {
				var encoded []byte
				if err := s.file.get(each.At, &encoded); err != nil {
					return nil, err
				}
				return batch.Decode(encoded)
			})
			s.batches[each.At] = rows
			s.refs[rows.Batch] = each.At
		}
		rows.Fields = each.Fields
		all = append(all, rows)
	}
	return all
}

func (s *outcomeStore) storeRows(all []engine.Rows) (stored []storedRows, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rows := range all {
		if _, known := s.refs[rows.Batch]; !known {
			loaded, err := rows.Load()
			if err != nil {
				return nil, err
			}
			at, err := s.file.put(batch.Encode(nil, loaded.Batch))
			if err != nil {
				return nil, err
			}
			s.refs[rows.Batch] = at
		}
		stored = append(stored, storedRows{s.refs[rows.Batch], rows.Fields, rows.Len})
	}
	return stored, nil
}

// loadRow reads the batch that holds one row.
func (s *outcomeStore) loadRow(stored []storedRows, row int) (engine.Rows, error) {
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

func (s *outcomeStore) loadFiles(layers []ref) ([]engine.File, error) {
	var all engine.Outcome
	rest := layers
	if known := len(s.baseLayers); known <= len(layers) && slices.Equal(layers[:known], s.baseLayers) {
		all.Files = s.baseFiles
		rest = layers[known:]
	}
	for _, layer := range rest {
		var more []engine.File
		if err := s.file.get(layer, &more); err != nil {
			return nil, err
		}
		all.AddFiles(more...)
	}
	if s.baseLayers == nil {
		s.baseLayers = layers
		s.baseFiles = all.Files
	}
	return all.Files, nil
}

func (s *outcomeStore) storeFiles(all []engine.File) ([]ref, error) {
	var layers []ref
	changed := all
	known := len(s.baseFiles)
	samePath := func(a, b engine.File) bool { return a.Path == b.Path }
	extendsBase := known <= len(all) && slices.EqualFunc(all[:known], s.baseFiles, samePath)
	if extendsBase && len(s.baseLayers) < maxLayers {
		layers = slices.Clip(s.baseLayers)
		changed = nil
		for i, file := range all {
			if i >= known || file != s.baseFiles[i] {
				changed = append(changed, file)
			}
		}
	}
	if len(changed) == 0 {
		return layers, nil
	}
	layer, err := s.file.put(changed)
	return append(layers, layer), err
}
