package files

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/lazy"
)

// Stream is the name of standard input or standard output.
const Stream = "-"

// urlStart matches the start of a URL, also of a nested one such as zip:file://.
var urlStart = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+.-]+:([a-z]+:)*//`)

// splitURL cuts a URL into its root, such as s3://bucket or zip:file:///a.zip!, and the rest. The root of a local name is empty.
func splitURL(name string) (root, rest string) {
	if !strings.Contains(name, ":") || strings.HasPrefix(name, "file:") {
		return "", name
	}
	if packed, ok := parsePacked(name); ok {
		return name[:len(name)-len(packed.member)], packed.member
	}
	start := urlStart().FindString(name)
	if start == "" {
		return "", name
	}
	hasPorts := !schemes[strings.ToLower(strings.TrimSuffix(start, "://"))].IsObjectStore
	end := len(start) + authorityLength(name[len(start):], hasPorts)
	return name[:end], name[end:]
}

// authorityLength returns where the path starts in what follows a URL's ://. A password may hold a slash, as S3's often do.
func authorityLength(text string, hasPorts bool) int {
	authority, _, _ := strings.Cut(text, "/")
	_, port, hasColon := strings.Cut(authority, ":")
	isPort := hasPorts && port != "" && strings.Trim(port, "0123456789") == ""
	isWhole := strings.ContainsAny(authority, "@[") || !hasColon || isPort
	at := strings.Index(text, "@")
	if isWhole || at < 0 {
		return len(authority)
	}
	host, _, _ := strings.Cut(text[at:], "/")
	return at + len(host)
}

// PathOf returns the part of a resolved URL that follows its host.
func PathOf(name string) string {
	_, rest := splitURL(name)
	return rest
}

// IsLocal reports whether a name is on this machine's disk.
func IsLocal(name string) bool {
	root, _ := splitURL(name)
	return root == ""
}

// locate returns the storage that serves a name, and the name that the storage gets, which holds no password.
func (s System) locate(name string) (FS, string, error) {
	name, err := Resolve(name)
	if err != nil || IsLocal(name) {
		return local{}, name, err
	}
	if packed, ok := parsePacked(name); ok {
		storage := archiveFS{"the members of an archive can only be read; pack files with zip", s}
		return storage, packed.within(s.conceal(packed.archive)), nil
	}
	scheme, _, _ := strings.Cut(name, ":")
	return schemes[scheme].Connect(s.site(name)), s.withoutSecrets(name), nil
}

// pathOfURL returns the path of a file: URL.
func pathOfURL(name string) string {
	rest := strings.TrimPrefix(name, "file:")
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
	// Such URLs are mostly pasted together from paths, so ? and # are part of the name, and so is a lone %.
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	if drive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(drive) != "" {
		rest = drive
	}
	return keepAsPath(filepath.FromSlash(rest))
}

// keepAsPath puts ./ before a relative path that would be taken for a URL when it is next resolved.
func keepAsPath(path string) string {
	if strings.HasPrefix(path, "file:") || !IsLocal(path) {
		return "." + string(filepath.Separator) + path
	}
	return path
}

// Resolve returns the usual form of a name that a user gave: a file: URL becomes a path, and a URL in another spelling gets
// ours. It fails for an empty name, and for a scheme that no file system serves. It looks at no file.
func Resolve(name string) (string, error) {
	switch {
	case name == "":
		return "", errors.New("the file name is empty")
	case strings.HasPrefix(name, "file:"):
		return pathOfURL(name), nil
	case IsLocal(name):
		return name, nil
	}
	if packed, ok := parsePacked(name); ok {
		return packed.resolve()
	}
	scheme, rest, _ := strings.Cut(name, ":")
	served, ok := schemes[strings.ToLower(scheme)]
	if !ok || !strings.HasPrefix(rest, "//") {
		return "", fmt.Errorf("%s addresses are not supported; give a path, or a URL that starts with one of %s",
			urlStart().FindString(name), knownSchemes())
	}
	name = strings.ToLower(scheme) + ":" + rest
	if served.Respell != nil {
		name = served.Respell(splitURL(name))
	}
	if parseSite(name).Host == "" {
		return "", fmt.Errorf("the %s:// address names no host or bucket", scheme)
	}
	return name, nil
}

func knownSchemes() string {
	known := slices.Concat([]string{"file"}, slices.Sorted(maps.Keys(schemes)), packings)
	return strings.Join(known, ": ") + ":"
}

// CheckName is Resolve for checking a setting, which may be empty.
func CheckName(name string) error {
	if name == "" {
		return nil
	}
	_, err := Resolve(name)
	return err
}

// Absolute is Resolve, but also makes a relative path absolute. Stream then names an ordinary file.
func Absolute(name string) (string, error) {
	name, err := Resolve(name)
	if err != nil || !IsLocal(name) {
		return name, err
	}
	return filepath.Abs(name)
}

// LocalPath is Resolve for what works only on this machine's disk, such as a command's working folder.
func LocalPath(name string) (string, error) {
	name, err := Resolve(name)
	if err == nil && !IsLocal(name) {
		return "", fmt.Errorf("%s addresses cannot be used here; give a path on this machine", urlStart().FindString(name))
	}
	return name, err
}

// Join returns the name of something below a folder, whose name is resolved.
func Join(folder, relative string) string {
	root, rest := splitURL(folder)
	if root != "" {
		return root + path.Join("/", rest, filepath.ToSlash(relative))
	}
	joined := filepath.Join(folder, relative)
	if joined == Stream {
		return "." + string(filepath.Separator) + joined
	}
	return keepAsPath(joined)
}

// Dir returns the folder of a resolved name.
func Dir(name string) string {
	root, rest := splitURL(name)
	if root != "" {
		return root + path.Dir("/"+rest)
	}
	return keepAsPath(filepath.Dir(name))
}

// Base returns the last part of a resolved name. That of a web address is decoded, and has no query.
func Base(name string) string {
	if !schemeOf(name).HasQuery {
		return filepath.Base(name)
	}
	address, _, _ := strings.Cut(name, "?")
	base := path.Base(address)
	if decoded := unescape(base); filepath.IsLocal(decoded) && filepath.Base(decoded) == decoded {
		return decoded
	}
	return base
}

// Rel undoes Join: it returns the part of name below folder. Both are absolute, and name is inside folder.
func Rel(folder, name string) string {
	_, folder = splitURL(folder)
	_, name = splitURL(name)
	if folder == "" {
		folder = "/"
	}
	relative, _ := filepath.Rel(folder, name) // it fails only for a name that is relative
	return relative
}

// URL returns the URL of an absolute name. In that of a path, only % is escaped, as in Kettle.
func URL(name string) string {
	if !IsLocal(name) {
		return name
	}
	return "file:///" + strings.ReplaceAll(strings.TrimPrefix(filepath.ToSlash(name), "/"), "%", "%25")
}

// RootURL returns the URL of the topmost folder above an absolute name.
func RootURL(name string) string {
	if root, _ := splitURL(name); root != "" {
		return root + "/"
	}
	return URL(filepath.VolumeName(name) + "/")
}
