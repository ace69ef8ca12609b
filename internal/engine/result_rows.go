package engine

import (
	"runtime"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
)

// Rows is a batch of result rows. Each has its own fields, since several steps may add to one result.
// Until Load, the batch may have only a length.
type Rows struct {
	Fields value.Fields
	*batch.Batch
	fetch func() (*batch.Batch, error)
}

// StoredRows returns n rows that are not in memory, and that fetch reads when they are needed.
func StoredRows(fields value.Fields, n int, fetch func() (*batch.Batch, error)) Rows {
	return Rows{fields, batch.New(n), fetch}
}

// Load returns the rows with their columns.
func (r Rows) Load() (Rows, error) {
	if r.fetch == nil {
		return r, nil
	}
	b, err := r.fetch()
	return Rows{Fields: r.Fields, Batch: b}, err
}

// rowSpool spools the result rows of one step or entry. Outcomes share them for as long as they like, so only the
// garbage collector can tell when to close the spool.
type rowSpool struct {
	mu    sync.Mutex
	spool *spill.Spool
}

// Keep makes result rows of a batch. All but the first count against the run's memory, and spill past it.
func (e *Env) Keep(fields value.Fields, b *batch.Batch) (Rows, error) {
	kept := e.rowSpool
	if kept == nil {
		e.rowSpool = new(rowSpool)
		return Rows{Fields: fields, Batch: b}, nil
	}
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.spool == nil {
		kept.spool = spill.NewSpool(e.Budget)
		runtime.AddCleanup(kept, (*spill.Spool).Close, kept.spool)
	}
	place := kept.spool.Len()
	return StoredRows(fields, b.Len, func() (*batch.Batch, error) {
		kept.mu.Lock()
		defer kept.mu.Unlock()
		return kept.spool.At(place)
	}), kept.spool.Add(b)
}
