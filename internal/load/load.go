// Package load reads a pipeline or a job from a file of any format.
package load

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/load/yaml"
)

// PipelineEnding ends the name of a converted transformation when a job has the same name.
const PipelineEnding = ".pipeline.yaml"

// YAMLEnding returns the ending that replaces a Kettle file's extension when it is converted to YAML.
func YAMLEnding(path string) string {
	extension := filepath.Ext(path)
	for _, job := range []string{".kjb", ".KJB"} {
		if _, err := os.Stat(strings.TrimSuffix(path, extension) + job); err == nil && !strings.EqualFold(extension, job) {
			return PipelineEnding
		}
	}
	return ".yaml"
}

// IsKettle reports whether path is named like one of Kettle's files.
func IsKettle(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".ktr" || extension == ".kjb" || extension == ".xml"
}

// File reads a .yaml, .ktr or .kjb. The scope, which may be nil, says where Kettle's shared files are.
// The error is a flow.Problems.
func File(path string, scope *vars.Scope) (*flow.Pipeline, error) {
	return readWith(Parse, path, scope)
}

// Drawing is File for a Kettle file that is to be converted; see kettle.ParseDrawing.
func Drawing(path string, scope *vars.Scope) (*flow.Pipeline, error) {
	return readWith(kettle.ParseDrawing, path, scope)
}

func readWith(parse func(string, []byte, *vars.Scope) (*flow.Pipeline, error), path string, scope *vars.Scope) (*flow.Pipeline, error) {
	data, err := read(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, flow.Problems{{Path: path, Message: pathErr.Err.Error(), Missing: true}}
	}
	if err != nil {
		return nil, flow.Problems{{Path: path, Message: err.Error()}}
	}
	return parse(path, data, scope)
}

// Parse is File for what has been read already.
func Parse(path string, data []byte, scope *vars.Scope) (file *flow.Pipeline, err error) {
	if IsKettle(path) || startsAsXML(data) {
		file, err = kettle.Parse(path, data, scope)
	} else {
		file, err = yaml.ParsePipeline(path, data)
	}
	if file != nil {
		file.Checksum = Checksum(data)
	}
	return file, err
}

// startsAsXML tells one of Kettle's files under any name, which Kettle allows. None of ours in YAML starts with <.
func startsAsXML(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("<"))
}

// read stops just past the size that the parsers refuse.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, max(kettle.MaxFileSize, yaml.MaxFileSize)+1))
}

// listKey finds the list of steps or of entries: at the start of a line, or anywhere in a file that is one mapping in braces.
var listKey = lazy.Regexp(`(?m)(?:^\x{FEFF}?|\A\x{FEFF}?\s*\{(?s:.*?[\s,])??)["']?(steps|entries)["']? *:`)

// Sniff tells, without parsing it, whether some YAML looks like ours, and like a job.
func Sniff(data []byte) (ours, isJob bool) {
	match := listKey().FindSubmatch(data)
	return match != nil, match != nil && string(match[1]) == "entries"
}

// Find returns the pipelines and jobs in a folder and below it, in order; or path itself, if that is a file.
// It skips hidden folders, and YAML that is for some other program. With an error, it returns what it could find.
func Find(path string) (found []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	root := path + string(filepath.Separator) // so that a link to a folder is followed
	var failures []error
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(name)); {
		case err != nil:
			failures = append(failures, err)
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case entry.Type()&^fs.ModeSymlink != 0:
		case extension == ".ktr" || extension == ".kjb":
			found = append(found, name)
		case extension == ".yaml" || extension == ".yml":
			data, err := read(name)
			if ours, _ := Sniff(data); ours || err != nil {
				found = append(found, name)
			}
		}
		return nil
	})
	return found, errors.Join(append(failures, err)...)
}

// Checksum identifies the text of a file.
func Checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// KettleTemplate reads a Kettle transformation whose XML is to take injected values.
func KettleTemplate(path string) (*kettle.Template, error) {
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	return kettle.ParseTemplate(path, data)
}
