package load

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/files"
)

// Locate returns the local path of the pipeline or job that another one calls by name. It tries the name as it is, and
// then with other endings: a name from a Kettle repository has none, and a Kettle file may have been converted to YAML.
func Locate(name string, isJob bool) (string, fs.FileInfo, error) {
	path, err := files.LocalPath(name)
	if err != nil {
		return "", nil, err
	}
	path = filepath.Clean(path)
	endings := []string{".ktr", PipelineEnding, ".yaml"}
	if isJob {
		endings = []string{".kjb", ".yaml"}
	}
	candidates := []string{path}
	for _, ending := range endings {
		candidates = append(candidates, strings.TrimSuffix(path, endings[0])+ending)
	}
	for _, candidate := range candidates {
		info, err := os.Stat(candidate)
		if err == nil && !info.IsDir() {
			return candidate, info, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return "", nil, err
		}
	}
	return "", nil, errors.New("there is no such file")
}
