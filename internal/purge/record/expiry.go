package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
)

// Age is a length of time that may be written in days.
type Age time.Duration

const day = 24 * time.Hour

// UnmarshalText reads an age such as 30d or 12h.
func (a *Age) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if days, inDays := strings.CutSuffix(string(text), "d"); inDays {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(n) * day
	}
	if err != nil || duration < 0 {
		return fmt.Errorf("%s is not a length of time such as 30d or 12h", value.Quote(string(text)))
	}
	*a = Age(duration)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (a Age) MarshalText() ([]byte, error) {
	duration := time.Duration(a)
	if duration%day == 0 {
		return fmt.Appendf(nil, "%dd", duration/day), nil
	}
	return []byte(duration.String()), nil
}

// expiringFolder has an empty file for each delete that will expire, named by the time and the run. It spares each new
// run from reading all the others. The summaries decide; these files only say where to look.
const expiringFolder = "expiring"

// setExpiry is called when a delete finishes. Its time starts only then, so a run that was resumed late keeps its undo.
func (d *Delete) setExpiry() error {
	if d.KeepFor == nil {
		return nil
	}
	d.Expires = time.Now().Add(time.Duration(*d.KeepFor))
	store, id := filepath.Split(filepath.Dir(d.dir))
	dir := filepath.Join(store, expiringFolder)
	if err := os.MkdirAll(dir, privateFolder); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d_%s", d.Expires.UnixNano(), id)), nil, files.Private)
}

// expiry returns when the last of some deletes expires. It returns zero if one never does, or is unfinished.
func expiry(deletes []*Delete) (latest time.Time) {
	for _, d := range deletes {
		if !d.Finished || d.Expires.IsZero() {
			return time.Time{}
		}
		if d.Expires.After(latest) {
			latest = d.Expires
		}
	}
	return latest
}

// PruneExpiredOnce removes the other runs whose deletes have all finished and expired, and returns their ids. Later calls
// do nothing.
func (r *Run) PruneExpiredOnce() (pruned []string, err error) {
	r.pruning.Do(func() { pruned, err = Store{filepath.Dir(r.dir)}.pruneExpired() })
	return pruned, err
}

func (s Store) pruneExpired() (pruned []string, _ error) {
	dir := filepath.Join(s.dir, expiringFolder)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		stamp, id, _ := strings.Cut(entry.Name(), "_")
		if due, notNumber := strconv.ParseInt(stamp, 10, 64); notNumber != nil || id == "" || due > time.Now().UnixNano() {
			continue
		}
		isRemoved, lookAgain, failure := s.pruneIfExpired(id)
		if isRemoved {
			pruned = append(pruned, id)
		}
		if failure == nil && !lookAgain {
			failure = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
		err = errors.Join(err, failure)
	}
	return pruned, err
}

// pruneIfExpired asks to look again at a run that is in use. Any other that stays has a delete which will either be
// noted by itself, or never expire.
func (s Store) pruneIfExpired(id string) (isRemoved, lookAgain bool, _ error) {
	run, err := s.open(id)
	if errors.Is(err, fs.ErrNotExist) {
		return false, false, nil
	} else if err != nil {
		return false, true, err
	}
	if run.IsBusy() || run.Lock() != nil {
		return false, true, nil
	}
	deletes, err := run.Deletes()
	expires := expiry(deletes)
	// With no deletes, it is what remains of a removal that was cut short.
	if err != nil || len(deletes) > 0 && (expires.IsZero() || expires.After(time.Now())) {
		return false, false, errors.Join(err, run.Close())
	}
	err = run.Remove()
	return err == nil, false, err
}
