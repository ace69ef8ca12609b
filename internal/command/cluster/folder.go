package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/purge/record"
)

// The files of a job. Whatever may hold a secret or a row is in the work folder, which is removed when the job ends.
const (
	logFile          = "log"
	resultFile       = "result"
	lockFile         = "lock"
	workFolder       = "work"
	requestFile      = "work/request"
	secretsFile      = "work/secrets" // those that occur in the other files, so that every worker masks them
	deleteRecordFile = "work/run"     // the id of the record.Run that holds the job's deletes
	failureFile      = "work/halt"
	cancelledFile    = "work/cancelled"
)

const privateFolder = 0o700

// pollInterval is how often the folder is checked for new log lines, a cancellation or a free lock.
const pollInterval = 100 * time.Millisecond

// jobFolder is one job's part of the state folder.
type jobFolder struct {
	id, dir string
	store   record.Store
}

func jobsIn(home string) string { return filepath.Join(home, "jobs") }

func folderOf(home, id string) *jobFolder {
	return &jobFolder{id, filepath.Join(jobsIn(home), id), record.StoreIn(home)}
}

func newJobID(name string) string {
	words := fmt.Sprintf("%.30s %s %s", name, time.Now().UTC().Format("20060102-150405"), rand.Text()[:6])
	hyphenated := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(words), "-")
	return strings.Trim(hyphenated, "-")
}

func createFolder(home string, request Request) (*jobFolder, error) {
	f := folderOf(home, newJobID(request.Name))
	if err := os.MkdirAll(f.path(workFolder), privateFolder); err != nil {
		return nil, fmt.Errorf("%w; set GOOSENECK_HOME to a folder that this user may write", err)
	}
	if err := f.write(requestFile, request); err != nil {
		return nil, err
	}
	if err := files.WriteFile(f.path(logFile), nil, files.Private); err != nil {
		return nil, err
	}
	return f, files.SyncFolder(jobsIn(home))
}

func findFolder(home, id string) (*jobFolder, error) {
	f := folderOf(home, id)
	if !isPlainName(id) || !f.has(logFile) {
		return nil, fmt.Errorf("%w as %q in %s", ErrNoJob, id, jobsIn(home))
	}
	return f, nil
}

// isPlainName reports whether a text is a file's name without a path, so that it cannot lead out of a folder.
func isPlainName(text string) bool { return filepath.IsLocal(text) && filepath.Base(text) == text }

func (f *jobFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *jobFolder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func (f *jobFolder) write(name string, v any) error {
	data, err := encode(v)
	if err != nil {
		return err
	}
	return files.WriteFile(f.path(name), data, files.Private)
}

func (f *jobFolder) read(name string, into any) error {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return decode(data, into)
}

func (f *jobFolder) readIfExists(name string, into any) error {
	if err := f.read(name, into); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *jobFolder) lock(name string) *flock.Flock {
	return flock.New(f.path(name), flock.SetPermissions(files.Private))
}

// update changes or creates a file, under a lock that keeps other processes from doing so at the same time.
func update[T any](f *jobFolder, name string, change func(*T) error) error {
	lock := f.lock(name + ".lock")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return err
	}
	var content T
	if err := f.readIfExists(name, &content); err != nil {
		return err
	}
	if err := change(&content); err != nil {
		return err
	}
	return f.write(name, content)
}

// fail makes the job fail, and lets no further entry or run start.
func (f *jobFolder) fail(why Failure) error {
	return update(f, failureFile, func(failure *Failure) error {
		failure.addReason(why.Reason)
		failure.Invalid = why.Invalid
		return nil
	})
}

func (f *Failure) addReason(reason string) {
	if !strings.Contains(f.Reason, reason) {
		f.Reason = strings.TrimSpace(f.Reason + "\n" + reason)
	}
}

func (f *jobFolder) isStopped() bool { return f.has(failureFile) || f.has(cancelledFile) }

// addSecretsTo adds the secrets of the request, and those that tasks have shared.
func (f *jobFolder) addSecretsTo(secrets *vars.Secrets) error {
	var request Request
	var shared []string
	err := errors.Join(f.read(requestFile, &request), f.readIfExists(secretsFile, &shared))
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

// joinDeleteRecord returns the one record that holds all deletes of the job, so that they can be undone together.
func (f *jobFolder) joinDeleteRecord(title string) (*record.Run, error) {
	id, err := f.deleteRecordID(title)
	if err != nil {
		return nil, err
	}
	run, err := f.store.Find(id)
	if err != nil {
		return nil, err
	}
	return run, run.Share()
}

// deleteRecordID creates the record, unless another task has.
func (f *jobFolder) deleteRecordID(title string) (id string, err error) {
	err = f.readIfExists(deleteRecordFile, &id)
	if err != nil || id != "" {
		return id, err
	}
	err = update(f, deleteRecordFile, func(stored *string) error {
		id = *stored
		if id != "" {
			return nil
		}
		run, err := f.store.Create(title)
		if err != nil {
			return err
		}
		id = run.ID
		*stored = id
		return run.Close()
	})
	return id, err
}

// finish returns the job's result, and removes its work folder. The first call writes the result, and later ones read it.
func (f *jobFolder) finish(ok bool, reason string) (Result, error) {
	lock := f.lock(lockFile)
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return Result{}, err
	}
	result, err := f.readOrWriteResult(ok, reason)
	if err != nil {
		return result, err
	}
	// Renaming removes all files at once. Otherwise a worker that wakes up now could find its task's checkpoints gone, and
	// take the task for a new one.
	gone := f.path(workFolder + ".gone")
	if err := os.Rename(f.path(workFolder), gone); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	return result, os.RemoveAll(gone)
}

func (f *jobFolder) readOrWriteResult(ok bool, reason string) (Result, error) {
	var stored storedJobResult
	if err := f.read(resultFile, &stored); !errors.Is(err, fs.ErrNotExist) {
		return stored.loaded(), err
	}
	result, err := f.collectResult(ok, reason)
	if err != nil {
		return result, err
	}
	return result, f.write(resultFile, result.stored())
}

func (f *jobFolder) collectResult(ok bool, reason string) (r Result, err error) {
	var id string
	if err := errors.Join(f.readIfExists(failureFile, &r.Failure), f.readIfExists(deleteRecordFile, &id)); err != nil {
		return r, err
	}
	r.addReason(reason)
	r.OK = ok && r.Reason == ""
	r.Cancelled = !r.OK && r.Reason == "" && f.has(cancelledFile)
	run, err := f.store.Find(id)
	if id == "" || errors.Is(err, record.ErrNoRun) { // it has deleted nothing, or its run has been pruned
		return r, nil
	}
	if err != nil {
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
