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
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
)

// ref names something that a task has stored, as the task's name, a space, and its place in that task's file.
type ref string

// note is one thing that an attempt at a task has written down for the next. One of its parts is set.
type note struct {
	Divided *spread
	// Began names the worker that is about to act. Afresh says that it takes up nothing of an earlier attempt.
	Began  string
	Afresh bool
	Ended  *endedStep
	Delete int // the number of a delete that is about to begin
	Result *result
	// Applied says that the result's changes have reached their frame.
	Applied bool
}

// result is what a task has come to.
type result struct {
	Verdict  verdict
	Frame    string // the one that the entry is in, if it has changed it
	Assigned engine.Assignments
}

// past is the sum of the notes.
type past struct {
	divided *spread
	worker  string
	ended   []endedStep
	deletes []int
	result  *result
	applied bool
}

func (p *past) add(n note) {
	switch {
	case n.Divided != nil:
		p.divided = n.Divided
	case n.Began != "":
		p.worker = n.Began
		if n.Afresh {
			p.ended = nil
		}
	case n.Ended != nil:
		p.ended = append(p.ended, *n.Ended)
	case n.Delete != 0:
		p.deletes = append(p.deletes, n.Delete)
	case n.Result != nil:
		p.result = n.Result
	case n.Applied:
		p.applied = true
	}
}

// A task's file is a sequence of records, each of a length, a checksum of the rest, a kind and a gob.
const (
	headerSize         = 12
	noteKind, dataKind = 'n', 'd'
)

// notebook is the file of one task, which only the holder of the task's lock may write.
type notebook struct {
	job     *folder
	name    string
	past    past // of the earlier attempts
	secrets *vars.Secrets

	mu     sync.Mutex
	file   *os.File
	size   int64
	shared []string // the secrets that all workers know of
	listed bool     // the file's name is on disk
}

// open reads what earlier attempts have written, and drops a record that a crash has cut short.
func (n *notebook) open() (err error) {
	if n.file, err = os.OpenFile(n.job.path(filepath.Join(workFolder, n.name)), os.O_RDWR|os.O_CREATE, files.Private); err != nil {
		return err
	}
	for {
		body, err := readRecord(n.file, n.size)
		if errors.Is(err, errCutShort) {
			return n.file.Truncate(n.size)
		} else if err != nil {
			return err
		}
		n.size += headerSize + int64(len(body))
		if body[0] == noteKind {
			var earlier note
			if err := decode(body[1:], &earlier); err != nil {
				return err
			}
			n.past.add(earlier)
		}
	}
}

// learnSecrets has the task mask those that other tasks have stored. It must follow the reading of what holds them.
func (n *notebook) learnSecrets() error {
	err := n.job.readAny(secretsFile, &n.shared)
	for _, secret := range n.shared {
		n.secrets.Add(secret)
	}
	return err
}

var errCutShort = errors.New("a record in the state folder is damaged")

func readRecord(file *os.File, at int64) ([]byte, error) {
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:], at); errors.Is(err, io.EOF) {
		return nil, errCutShort
	} else if err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint64(header[:]) & math.MaxInt64)
	body, err := io.ReadAll(io.NewSectionReader(file, at+headerSize, size))
	if err == nil && (size == 0 || int64(len(body)) < size || crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(header[8:])) {
		err = errCutShort
	}
	return body, err
}

func (n *notebook) append(kind byte, v any) (ref, error) {
	encoded, err := encode(v)
	if err != nil {
		return "", err
	}
	whole := append(append(make([]byte, headerSize, headerSize+1+len(encoded)), kind), encoded...)
	binary.LittleEndian.PutUint64(whole, uint64(len(whole)-headerSize))
	binary.LittleEndian.PutUint32(whole[8:], crc32.ChecksumIEEE(whole[headerSize:]))
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.job.share(n.secrets, &n.shared, encoded); err != nil {
		return "", err
	}
	at := n.size
	if _, err := n.file.WriteAt(whole, at); err != nil {
		return "", err
	}
	n.size += int64(len(whole))
	return ref(fmt.Sprint(n.name, " ", at)), nil
}

// put stores something for any task of the job to get, once a later note has been committed.
func (n *notebook) put(v any) (ref, error) { return n.append(dataKind, v) }

func (n *notebook) get(r ref, into any) error {
	name, place, _ := strings.Cut(string(r), " ")
	at, err := strconv.ParseInt(place, 10, 64)
	if err != nil || !isName(name) {
		return fmt.Errorf("%q refers to nothing", r)
	}
	file, err := os.Open(n.job.path(filepath.Join(workFolder, name)))
	if err != nil {
		return err
	}
	defer file.Close()
	body, err := readRecord(file, at)
	if err != nil {
		return err
	}
	return decode(body[1:], into)
}

// jot writes a note that outlasts the process, but perhaps not the machine.
func (n *notebook) jot(entry note) error {
	_, err := n.append(noteKind, entry)
	return err
}

// commit writes a note, and puts it on disk with all before it.
func (n *notebook) commit(entry note) error {
	if err := n.jot(entry); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.file.Sync(); err != nil || n.listed {
		return err
	}
	n.listed = true
	return files.SyncFolder(n.job.path(workFolder))
}
