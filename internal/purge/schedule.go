package purge

import (
	"sync"
	"sync/atomic"

	"gooseneck/internal/db"
)

const (
	// A further connection pays from so many keys, or from fewer if each may stand for many rows.
	parallelKeys, parallelParentKeys = 5000, 2000
	// Each connection waits for the one before to commit, so longer runs of keys would leave it idle.
	mostKeysInParallel = 20_000
)

// hasOneRowPerKey reports whether a key changes one row at most, in all tables together.
func (s *strategy) hasOneRowPerKey() bool { return len(s.sections) == 1 && s.match.IsUnique() }

// keysAreApart reports whether several connections can each delete their own keys from the target table.
//
// Under a collation, two spellings of a key may match one row. If the later one locks it first, its wait for its turn
// times out and it lets the row go, so the result is still that of the keys' order.
func (s *strategy) keysAreApart(traits db.Traits) bool {
	m := s.match
	if !m.IsExact() {
		return m.IsUnique() && m.Narrow == nil && !m.Table.NoRollback && !s.cannotLock()
	}
	return m.IsUnique() || m.IsList() && m.IsIndexed() && traits.LocksOnlyMatches
}

func (s *strategy) leastParallelKeys() int {
	if !s.hasOneRowPerKey() {
		return parallelParentKeys
	}
	return parallelKeys
}

// scheduler hands runs of keys to the workers, sized by how long earlier ones took. It is safe for concurrent use.
type scheduler struct {
	commit  Commit
	keys    int // how many there are
	workers int
	maxRows int // in one transaction of commit: auto

	// isContended is set once a worker has had to roll back for another. From then on, one works alone.
	isContended atomic.Bool
	// trying is shared by the open transactions until then, and afterwards is held by one at a time.
	trying sync.RWMutex

	mu       sync.Mutex
	claimed  int
	keySizer sizer
	rowSizer sizer // for one key that has too many rows for a transaction
	lastSize int   // of the final round of runs
}

func newScheduler(s *strategy, from, keys, workers int) *scheduler {
	most := s.maxRows
	if s.settings.Rate > 0 {
		most = max(1, min(most, int(s.settings.Rate*targetTime.Seconds())))
	}
	sc := &scheduler{
		commit: s.settings.Commit, keys: keys, workers: workers, maxRows: most, claimed: from,
		keySizer: sizer{min(firstKeys, most), most, s.targetTime}, rowSizer: sizer{min(10*firstKeys, most), most, s.targetTime},
	}
	if len(s.sections) > 1 || workers > 1 && !s.hasOneRowPerKey() {
		sc.keySizer.size = min(firstKeys/10, most) // each key may stand for many rows
	}
	if workers > 1 {
		sc.keySizer.most = min(most, mostKeysInParallel)
	}
	return sc
}

// claim returns the next range of keys. Its length follows from the time that earlier ranges took, but it reaches at
// least to scansTo(from), so that a table with no index is scanned less often.
func (s *scheduler) claim(scansTo func(from int) int) (from, to int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from = s.claimed
	switch s.commit {
	case CommitAll:
		to = s.keys
	case CommitAuto:
		size := s.keySizer.size
		if left := s.keys - from; s.workers > 1 && left < size*s.workers { // so that they end together
			size = min(size, max(left/s.workers+1, s.lastSize))
			s.lastSize = size
		}
		to = max(from+size, scansTo(from))
	default:
		to = from + min(int(s.commit), s.keys)
	}
	s.claimed = min(to, s.keys)
	return from, s.claimed
}

// partSize returns how many of one key's rows a transaction should take.
func (s *scheduler) partSize() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.rowSizer.size)
}

// observe learns from a committed transaction.
func (s *scheduler) observe(tx *transaction) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tx.entry.To == tx.entry.From {
		s.rowSizer.observe(int(tx.entry.Matched), tx.rows(), tx.took)
	} else if tx.entry.Rejected == nil {
		s.keySizer.observe(tx.entry.To-tx.entry.From, tx.rows(), tx.took)
	}
}
