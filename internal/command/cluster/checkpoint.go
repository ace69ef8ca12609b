package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
)

// ref refers to a value that a task has stored. It is the task's name, a space, and the offset in that task's file.
type ref string

// checkpoint is one fact that an attempt at a task saves for the next attempt. Each has one of these set.
type checkpoint struct {
	// Divided is the state of an entry that has been prepared, and whose single run this task does itself.
	Divided *storedRuns
	// Began names the worker that is about to start the work. Afresh says that it uses no step of an earlier attempt.
	Began  string
	Afresh bool
	// Ended is a step of the task's pipeline that has done its work.
	Ended *endedStep
	// Delete is the number of a delete that is about to begin.
	Delete int
	// Result says that the task's work is done.
	Result *storedTaskResult
	// Applied says that the result's variables have been written to their invocation.
	Applied bool
}

// progress is what the checkpoints of a task add up to.
type progress struct {
	runs    *runsState
	worker  string // the last that began the work
	ended   []endedStep
	deletes []int
	result  *taskResult
	applied bool
}

func (p *progress) hasBegun() bool { return p.worker != "" }

func (p *progress) add(c checkpoint) {
	switch {
	case c.Divided != nil:
		p.runs = c.Divided.loaded()
	case c.Began != "":
		p.worker = c.Began
		if c.Afresh {
			p.ended = nil
		}
	case c.Ended != nil:
		p.ended = append(p.ended, *c.Ended)
	case c.Delete != 0:
		p.deletes = append(p.deletes, c.Delete)
	case c.Result != nil:
		p.result = c.Result.loaded()
	case c.Applied:
		p.applied = true
	}
}

// A task's file is a sequence of records. The header of each has the length and the checksum of its body. The body is one
// byte for its kind, and a gob.
const (
	headerSize     = 12
	checkpointKind = 'n'
	dataKind       = 'd'
)

// taskFile is the append-only file of one task. It holds the task's checkpoints, and the data that the task hands on to
// others. Only the holder of the task's lock may write it.
type taskFile struct {
	job     *jobFolder
	name    string
	secrets *vars.Secrets

	mu            sync.Mutex
	file          *os.File
	size          int64
	sharedSecrets []string // those that all workers know of
	folderSynced  bool     // so the file's name would survive a crash of the machine
}

// openTaskFile opens or creates a task's file, and returns what earlier attempts have done.
func openTaskFile(job *jobFolder, name string, secrets *vars.Secrets) (*taskFile, progress, error) {
	file, err := os.OpenFile(job.path(filepath.Join(workFolder, name)), os.O_RDWR|os.O_CREATE, files.Private)
	if err != nil {
		return nil, progress{}, err
	}
	f := &taskFile{job: job, name: name, secrets: secrets, file: file}
	earlier, err := f.readCheckpoints()
	if err != nil {
		return nil, earlier, errors.Join(err, file.Close())
	}
	return f, earlier, nil
}

// readCheckpoints reads the whole file, and drops a last record that a crash has cut short.
func (f *taskFile) readCheckpoints() (earlier progress, _ error) {
	for {
		body, err := readRecord(f.file, f.size)
		if errors.Is(err, errCutShort) {
			return earlier, f.file.Truncate(f.size)
		}
		if err != nil {
			return earlier, err
		}
		f.size += headerSize + int64(len(body))
		if body[0] == checkpointKind {
			var c checkpoint
			if err := decode(body[1:], &c); err != nil {
				return earlier, err
			}
			earlier.add(c)
		}
	}
}

func (f *taskFile) close() { f.file.Close() }

// learnSecrets has the task mask the secrets that other tasks have stored. Call it after reading their data, because a task
// shares a secret just before it writes the data that holds it.
func (f *taskFile) learnSecrets() error {
	err := f.job.readIfExists(secretsFile, &f.sharedSecrets)
	for _, secret := range f.sharedSecrets {
		f.secrets.Add(secret)
	}
	return err
}

// shareSecrets tells the other workers of the secrets that occur in data.
func (f *taskFile) shareSecrets(data []byte) error {
	found := slices.DeleteFunc(f.secrets.Within(data), func(secret string) bool { return slices.Contains(f.sharedSecrets, secret) })
	if len(found) == 0 {
		return nil
	}
	f.sharedSecrets = append(f.sharedSecrets, found...)
	return update(f.job, secretsFile, func(all *[]string) error {
		*all = slices.Compact(slices.Sorted(slices.Values(append(*all, found...))))
		return nil
	})
}

var errCutShort = errors.New("a record in the state folder is damaged")

func readRecord(file *os.File, offset int64) (body []byte, err error) {
	var header [headerSize]byte
	_, err = file.ReadAt(header[:], offset)
	if errors.Is(err, io.EOF) {
		return nil, errCutShort
	}
	if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint64(header[:]) & math.MaxInt64)
	checksum := binary.LittleEndian.Uint32(header[8:])
	body, err = io.ReadAll(io.NewSectionReader(file, offset+headerSize, size))
	if err == nil && (size == 0 || int64(len(body)) < size || crc32.ChecksumIEEE(body) != checksum) {
		err = errCutShort
	}
	return body, err
}

func (f *taskFile) appendRecord(kind byte, v any) (ref, error) {
	encoded, err := encode(v)
	if err != nil {
		return "", err
	}
	record := slices.Concat(make([]byte, headerSize), []byte{kind}, encoded)
	body := record[headerSize:]
	binary.LittleEndian.PutUint64(record, uint64(len(body)))
	binary.LittleEndian.PutUint32(record[8:], crc32.ChecksumIEEE(body))

	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.shareSecrets(encoded); err != nil {
		return "", err
	}
	offset := f.size
	if _, err := f.file.WriteAt(record, offset); err != nil {
		return "", err
	}
	f.size += int64(len(record))
	return ref(fmt.Sprint(f.name, " ", offset)), nil
}

// put stores a value for any task of the job to get. It is safely on disk after the next durable checkpoint.
func (f *taskFile) put(v any) (ref, error) { return f.appendRecord(dataKind, v) }

// get reads a value that this or any other task has stored.
func (f *taskFile) get(r ref, into any) error {
	name, offsetText, _ := strings.Cut(string(r), " ")
	offset, err := strconv.ParseInt(offsetText, 10, 64)
	if err != nil || !isPlainName(name) {
		return fmt.Errorf("%q refers to nothing", r)
	}
	file, err := os.Open(f.job.path(filepath.Join(workFolder, name)))
	if err != nil {
		return err
	}
	defer file.Close()
	body, err := readRecord(file, offset)
	if err != nil {
		return err
	}
	return decode(body[1:], into)
}

// checkpoint writes a checkpoint that survives a crash of the process, but perhaps not one of the machine.
func (f *taskFile) checkpoint(c checkpoint) error {
	_, err := f.appendRecord(checkpointKind, c)
	return err
}

// checkpointDurably writes a checkpoint, and waits until it and all earlier records are on disk.
func (f *taskFile) checkpointDurably(c checkpoint) error {
	if err := f.checkpoint(c); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.file.Sync(); err != nil || f.folderSynced {
		return err
	}
	f.folderSynced = true
	return files.SyncFolder(f.job.path(workFolder))
}
