package files

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// ReadFile returns the whole content of a file.
func (s System) ReadFile(ctx context.Context, name string) ([]byte, error) {
	file, err := s.OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		content.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = content.ReadFrom(file)
	return content.Bytes(), err
}

// ReadScript returns the whole text of a file in UTF-8, without a byte order mark.
func (s System) ReadScript(ctx context.Context, name string) (string, error) {
	data, err := s.ReadFile(ctx, name)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", fmt.Errorf("%s is not UTF-8; save it as UTF-8", name)
	}
	script := strings.TrimPrefix(string(data), utf8Mark)
	if !strings.Contains(script, "\n") { // some databases end a comment only at a line feed, and would skip all the rest
		script = strings.ReplaceAll(script, "\r", "\n")
	}
	return script, nil
}

// WriteFile replaces the file at a local path, whole or not at all. It is for the program's own files, such as the
// record of a run. A step writes through its System.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	out, err := replaceLocal(path, perm)
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := out.Write(data); err != nil {
		return err
	}
	return out.Commit()
}
