// Package vars holds variables, knows where each value came from, and substitutes them into text, URLs and SQL.
package vars

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gooseneck/internal/base/lazy"
)

// The origins of values that do not come from a file.
const (
	BuiltIn     = "built in"
	Environment = "environment"
	Flag        = "--var"
	Parameter   = "parameter"
	Request     = "request"
	RunDialog   = "run dialog"
	Default     = "parameter default"
	Fallback    = "default in the reference"
)

// Variable is a value and its origin.
type Variable struct {
	Value  string
	Origin string
	SQL    bool // declared to hold SQL, so it may be anything outside quotes
	Global bool `json:",omitempty"` // set for the whole run, so that even a pipeline from which its job's variables are hidden has it
}

// Scope is a flat set of variables. A child gets a copy, and does not see later changes in its parent.
// It may be read concurrently.
type Scope struct {
	settled map[string]Variable  // never changed, so that copies can share it
	changes map[string]*Variable // since then; nil is a removal
	Secrets *Secrets             // shared by all copies
	trusted map[string]Variable  // nil unless SetUntrusted has restricted it; then the variables that it held before
}

// NewScope returns an empty scope.
func NewScope() *Scope { return &Scope{changes: map[string]*Variable{}, Secrets: &Secrets{}} }

// Clone returns a copy that can change on its own.
func (s *Scope) Clone() *Scope {
	return &Scope{settled: s.settled, changes: maps.Clone(s.changes), Secrets: s.Secrets, trusted: s.trusted}
}

// Flatten merges the changes into a map that later copies share, so that each copies only what changes afterwards.
// Call it before making many copies.
func (s *Scope) Flatten() {
	s.settled = s.all()
	s.changes = map[string]*Variable{}
}

func (s *Scope) all() map[string]Variable {
	all := make(map[string]Variable, len(s.settled)+len(s.changes))
	maps.Copy(all, s.settled)
	for name, v := range s.changes {
		if v == nil {
			delete(all, name)
		} else {
			all[name] = *v
		}
	}
	return all
}

// CloneForNewRun is Clone for an unrelated run, which gets its own list of secrets so that a server's list does not grow for ever.
func (s *Scope) CloneForNewRun() *Scope {
	s.Secrets.mu.RLock()
	defer s.Secrets.mu.RUnlock()
	apart := s.Clone()
	apart.Secrets = &Secrets{values: slices.Clone(s.Secrets.values), names: maps.Clone(s.Secrets.names)}
	return apart
}

// Set defines or replaces a variable.
func (s *Scope) Set(name string, v Variable) {
	if v.Origin != BuiltIn && IsSecret(name) {
		s.Secrets.addVariable(name, v.Value)
	}
	s.changes[name] = &v
}

// Unset removes a variable.
func (s *Scope) Unset(name string) { s.changes[name] = nil }

// Get returns a variable. A name of the form env:NAME reads the environment.
func (s *Scope) Get(name string) (Variable, bool) {
	changed, hasChanged := s.changes[name]
	if changed != nil {
		return *changed, true
	}
	if v, ok := s.settled[name]; ok && !hasChanged {
		return v, true
	}
	key, ok := strings.CutPrefix(name, "env:")
	if !ok {
		return Variable{}, false
	}
	text, ok := os.LookupEnv(key)
	if IsSecret(key) {
		s.Secrets.addVariable(name, text)
	}
	return Variable{Value: text, Origin: Environment}, ok
}

// Names returns the names of all variables, sorted.
func (s *Scope) Names() []string { return slices.Sorted(maps.Keys(s.all())) }

// Change sets a variable, or removes it.
type Change struct {
	Name string
	Variable
	Removed bool
}

// Since returns the changes that turn base into s.
func (s *Scope) Since(base *Scope) (changes []Change) {
	now, before := s.all(), base.all()
	for name, v := range now {
		if old, known := before[name]; !known || old != v {
			changes = append(changes, Change{Name: name, Variable: v})
		}
	}
	for name := range before {
		if _, kept := now[name]; !kept {
			changes = append(changes, Change{Name: name, Removed: true})
		}
	}
	return changes
}

// Apply makes changes.
func (s *Scope) Apply(changes ...Change) {
	for _, change := range changes {
		if change.Removed {
			s.Unset(change.Name)
		} else {
			s.Set(change.Name, change.Variable)
		}
	}
}

// Process returns the variables that every run starts from: kettle.properties, above it the built-in ones, and
// above those the -D options that Kettle's scripts would hand to Java.
func Process() (*Scope, error) {
	s := NewScope()
	if err := s.LoadProperties(PropertiesPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// What the system cannot tell stays undefined, and is reported if a file uses it.
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	builtIn := map[string]string{
		"java.io.tmpdir": os.TempDir(),
		"user.home":      home,
		"user.dir":       dir,
		"os.name":        map[string]string{"linux": "Linux", "darwin": "Mac OS X", "windows": "Windows"}[runtime.GOOS],
		"os.arch":        runtime.GOARCH,
		"file.encoding":  "UTF-8",
		"file.separator": string(filepath.Separator),
		"path.separator": string(filepath.ListSeparator),
		"line.separator": "\n",
	}
	// Kettle's scripts pass these on from the environment.
	for _, name := range []string{"KETTLE_HOME", "KETTLE_REPOSITORY", "KETTLE_USER", "KETTLE_JNDI_ROOT"} {
		builtIn[name] = os.Getenv(name)
	}
	if runtime.GOOS == "windows" {
		builtIn["line.separator"] = "\r\n"
	}
	if current, err := user.Current(); err == nil {
		builtIn["user.name"] = current.Username
	}
	for name, text := range builtIn {
		if text != "" {
			s.Set(name, Variable{Value: text, Origin: BuiltIn})
		}
	}
	for _, source := range []string{"OPT", "PENTAHO_DI_JAVA_OPTIONS"} {
		for _, option := range javaOption().FindAllStringSubmatch(os.Getenv(source), -1) {
			s.Set(option[1], Variable{Value: strings.Trim(option[2], `"'`), Origin: source})
		}
	}
	return s, nil
}

var javaOption = lazy.Regexp(`(?:^|\s)"?-D([^\s=]+)=("[^"]*"|'[^']*'|\S*)`)

// KettleDir returns the folder .kettle, in KETTLE_HOME or else in the user's home.
func KettleDir() string {
	home := os.Getenv("KETTLE_HOME")
	if home == "" {
		home, _ = os.UserHomeDir() // with no home, the working directory serves
	}
	return filepath.Join(home, ".kettle")
}

// PropertiesPath returns the kettle.properties in force: the working directory's, or else the one in KettleDir.
func PropertiesPath() string {
	const name = "kettle.properties"
	if _, err := os.Stat(name); err == nil {
		return name
	}
	return filepath.Join(KettleDir(), name)
}

// LoadProperties defines the variables of a Java properties file.
func (s *Scope) LoadProperties(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return s.AddProperties(path, data)
}

// AddProperties is LoadProperties for the content of a file that has been read.
func (s *Scope) AddProperties(path string, data []byte) error {
	loaded, err := ParseProperties(PropertiesText(data))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, text := range loaded.Map() {
		s.Set(name, Variable{Value: text, Origin: path})
	}
	return nil
}
