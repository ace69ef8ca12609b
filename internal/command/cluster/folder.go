package cluster

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/purge/record"
)

// The files of a job. Whatever may hold a secret or a row is in work, which goes when the job ends.
const (
	logFile       = "log"
	resultFile    = "result"
	lockFile      = "lock"
	workFolder    = "work"
	requestFile   = "work/request"
	secretsFile   = "work/secrets" // those that occur in the other files, so that every worker masks them
	runFile       = "work/run"     // the id of the run that holds the job's deletes
	haltFile      = "work/halt"
	cancelledFile = "work/cancelled"
)

const privateFolder = 0o700

// pollInterval is how often the folder is looked at for news.
const pollInterval = 100 * time.Millisecond

// folder is one job's part of the state folder.
type folder struct {
	id, dir string
	store   record.Store
}

func jobsIn(home string) string { return filepath.Join(home, "jobs") }

func folderOf(home, id string) *folder {
	return &folder{id, filepath.Join(jobsIn(home), id), record.StoreIn(home)}
}

func createFolder(home string, request Request) (*folder, error) {
	words := fmt.Sprintf("%.30s %s %s", request.Name, time.Now().UTC().Format("20060102-150405"), rand.Text()[:6])
	f := folderOf(home, strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(words), "-"), "-"))
	if err := os.MkdirAll(f.path(workFolder), privateFolder); err != nil {
		return nil, fmt.Errorf("%w; set GOOSENECK_HOME to a folder that this user may write", err)
	}
	return f, errors.Join(f.write(requestFile, request), files.WriteFile(f.path(logFile), nil, files.Private), files.SyncFolder(jobsIn(home)))
}

func findFolder(home, id string) (*folder, error) {
	f := folderOf(home, id)
	if !isName(id) || !f.has(logFile) {
		return nil, fmt.Errorf("%w as %q in %s", ErrNoJob, id, jobsIn(home))
	}
	return f, nil
}

// isName reports whether a text that has come from outside can name only a file of one folder.
func isName(text string) bool { return filepath.IsLocal(text) && filepath.Base(text) == text }

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func encode(v any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(v)
	return encoded.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }

func (f *folder) write(name string, v any) error {
	data, err := encode(v)
	if err != nil {
		return err
	}
	return files.WriteFile(f.path(name), data, files.Private)
}

func (f *folder) read(name string, into any) error {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return decode(data, into)
}

// readAny is read for a file that need not be there.
func (f *folder) readAny(name string, into any) error {
	if err := f.read(name, into); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *folder) lock(name string) *flock.Flock {
	return flock.New(f.path(name), flock.SetPermissions(files.Private))
}

// update changes a file, or makes it, while no other process does.
func update[T any](f *folder, name string, change func(*T) error) error {
	lock := f.lock(name + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return err
	}
	var content T
	if err := f.readAny(name, &content); err != nil {
		return err
	}
	if err := change(&content); err != nil {
		return err
	}
	return f.write(name, content)
}

// halt lets no further entry or row start, and makes the job fail.
func (f *folder) halt(why Halt) error {
	return update(f, haltFile, func(h *Halt) error {
		h.add(why.Reason)
		h.Invalid = why.Invalid
		return nil
	})
}

func (h *Halt) add(reason string) {
	if !strings.Contains(h.Reason, reason) {
		h.Reason = strings.TrimSpace(h.Reason + "\n" + reason)
	}
}

func (f *folder) isStopped() bool { return f.has(haltFile) || f.has(cancelledFile) }

// share tells the other workers of those secrets that are in data.
func (f *folder) share(secrets *vars.Secrets, known *[]string, data []byte) error {
	found := slices.DeleteFunc(secrets.Within(data), func(secret string) bool { return slices.Contains(*known, secret) })
	if len(found) == 0 {
		return nil
	}
	*known = append(*known, found...)
	return update(f, secretsFile, func(all *[]string) error {
		*all = slices.Compact(slices.Sorted(slices.Values(append(*all, found...))))
		return nil
	})
}

// addSecretsTo adds the secrets of the request, and those that tasks have shared.
func (f *folder) addSecretsTo(secrets *vars.Secrets) error {
	var request Request
	var shared []string
	err := errors.Join(f.read(requestFile, &request), f.readAny(secretsFile, &shared))
	for _, values := range []map[string]string{request.Params, request.Vars} {
		for name, text := range values {
			if vars.IsSecret(name) {
				secrets.Add(text)
			}
		}
	}
	for _, secret := range shared {
		secrets.Add(secret)
	}
	return err
}

// joinRun returns the one run that holds all deletes of the job, so that they are undone as one.
func (f *folder) joinRun(title string) (*record.Run, error) {
	var id string
	err := f.readAny(runFile, &id)
	if err == nil && id == "" {
		err = update(f, runFile, func(stored *string) error {
			if id = *stored; id != "" {
				return nil
			}
			run, err := f.store.Create(title)
			if err != nil {
				return err
			}
			id, *stored = run.ID, run.ID
			return run.Close()
		})
	}
	if err != nil {
		return nil, err
	}
	run, err := f.store.Find(id)
	if err != nil {
		return nil, err
	}
	return run, run.Share()
}

// conclude returns the job's result, which it writes unless that has been done, and removes the work.
func (f *folder) conclude(ok bool, reason string) (result Result, err error) {
	lock := f.lock(lockFile)
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return result, err
	}
	if err = f.read(resultFile, &result); errors.Is(err, fs.ErrNotExist) {
		if result, err = f.result(ok, reason); err == nil {
			err = f.write(resultFile, result)
		}
	}
	if err != nil {
		return result, err
	}
	// All at once, so that a worker which wakes up now cannot take a task whose notes have gone for a new one.
	gone := f.path(workFolder + ".gone")
	if err := os.Rename(f.path(workFolder), gone); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	return result, os.RemoveAll(gone)
}

func (f *folder) result(ok bool, reason string) (r Result, err error) {
	var id string
	if err := errors.Join(f.readAny(haltFile, &r.Halt), f.readAny(runFile, &id)); err != nil {
		return r, err
	}
	r.add(reason)
	r.OK = ok && r.Reason == ""
	r.Cancelled = !r.OK && r.Reason == "" && f.has(cancelledFile)
	run, err := f.store.Find(id)
	if id == "" || errors.Is(err, record.ErrNoRun) { // it has deleted nothing, or its run has been pruned
		return r, nil
	} else if err != nil {
		return r, err
	}
	deletes, err := run.Deletes()
	for _, stored := range deletes {
		receipt, _, err := stored.Status()
		if err != nil {
			return r, err
		}
		r.Receipts = append(r.Receipts, receipt)
	}
	return r, err
}
