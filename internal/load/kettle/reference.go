package kettle

import (
	"fmt"
	"html"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
)

// OwnFolder is the variable that holds the folder of the file that is running.
const OwnFolder = "${Internal.Entry.Current.Directory}"

// ownFolders matches that variable and its older equivalents, also as Kettle 5 and 6 escape them in XML.
var ownFolders = lazy.Regexp(ownFolderSyntax)

const ownFolderSyntax = `(\$\{|&#x24;&#x7b;)Internal\.(Entry\.Current|(Transformation|Job)\.(Filename|Repository))\.Directory(\}|&#x7d;)`

// CutOwnFolder returns what follows the file's own folder in a path that starts with it.
func CutOwnFolder(name string, isJob bool) (rest string, found bool) {
	at := ownFolders().FindStringIndex(name)
	if at == nil || at[0] > 0 || !isJob && strings.Contains(name[:at[1]], "Internal.Job.") {
		return name, false
	}
	return name[at[1]:], true
}

// FollowOwnFolder adds a path to each mention of the file's own folder in a text.
func FollowOwnFolder(text, path string, isJob bool) string {
	return ownFolders().ReplaceAllStringFunc(text, func(variable string) string {
		if _, isOwn := CutOwnFolder(variable, isJob); isOwn {
			return variable + "/" + path
		}
		return variable
	})
}

// pathsFromOwnFolder matches the variable, the plain path after it, and the first character of a variable or a pattern.
var pathsFromOwnFolder = lazy.Regexp(ownFolderSyntax + `(?i:[\pL\d_. +/-]|&#47;|&#x(?:2[0bf]|[89a-f]\w|\w{3,});)*(?:[$%*]|&#x24;)?`)

// ReplaceOwnPaths changes the paths in a text or in XML that start from the file's own folder. It gives replace the plain
// start of each, unescaped, such as "/../lists" for "/../lists/day-${DAY}.csv".
func ReplaceOwnPaths(text string, isJob bool, replace func(path string) string) string {
	return pathsFromOwnFolder().ReplaceAllStringFunc(text, func(whole string) string {
		rest, isOwn := CutOwnFolder(whole, isJob)
		path := html.UnescapeString(rest)
		plain := path
		if strings.ContainsAny(path, "$%*") {
			plain = path[:max(0, strings.LastIndex(path, "/"))]
		}
		plain = strings.TrimSuffix(plain, "/")
		if !isOwn || !strings.HasPrefix(plain, "/") {
			return whole
		}
		if replaced := replace(plain); replaced != plain {
			return strings.TrimSuffix(whole, rest) + replaced + path[len(plain):]
		}
		return whole
	})
}

// Callee sets file for a step or entry that runs another file, which it names by path or as in a repository.
func (m *Map) Callee(nameTag, folderTag, extension string) {
	file := m.Get("filename")
	name := m.Get(nameTag)
	folder := strings.TrimSuffix(m.Get(folderTag), "/")
	method := m.Get("specification_method")
	m.Cosmetic("trans_object_id", "job_object_id")
	switch {
	case name != "" && (file == "" || method == "rep_name"):
		if !strings.EqualFold(path.Ext(name), extension) && !strings.HasSuffix(name, "}") {
			name += extension
		}
		m.SetNode("file", &setting.Node{Text: m.file.inRepository(folder, name), Position: m.at(nameTag)})
	case file == "" && method == "rep_ref":
		m.Refuse("specification_method", "name the file, or its name and folder, in place of its number in a repository")
	default:
		m.Text("file", "filename")
	}
}

// inRepository turns a name in a Kettle repository into a path in the folder tree that holds this file. The tree's root
// follows from this file's own folder in the repository. Failing that, it is the nearest folder above that has the file.
func (r *reader) inRepository(folder, name string) string {
	if strings.HasPrefix(folder, "$") || strings.HasPrefix(folder, "%%") || strings.Contains(folder, "://") {
		return folder + "/" + name
	}
	wanted := path.Join("/", folder, name)
	known := wanted
	for vars.HasReference(known) {
		known = path.Dir(known)
	}
	here, _ := filepath.Abs(filepath.Dir(r.Path))
	exists := func(up string) bool {
		_, err := os.Stat(filepath.Join(here, up, known))
		return err == nil
	}
	own := path.Join("/", r.info.get("directory"))
	toRoot := strings.Repeat("/..", strings.Count(own, "/"))
	if own != "/" && strings.HasSuffix(filepath.ToSlash(here), own) && exists(toRoot) {
		return OwnFolder + toRoot + wanted
	}
	for levels := range strings.Count(filepath.ToSlash(here), "/") {
		if up := strings.Repeat("/..", levels); exists(up) {
			return OwnFolder + up + wanted
		}
	}
	if relative, err := filepath.Rel(own, wanted); err == nil && !exists(strings.Repeat("/..", MaxNesting)) {
		return OwnFolder + "/" + filepath.ToSlash(relative) // the tree has been exported from one of its folders
	}
	return wanted
}

// Repository is a repository that is a tree of folders.
type Repository struct{ Name, Folder string }

// Repositories returns the file repositories that repositories.xml lists.
func Repositories() (all []Repository, err error) {
	file := filepath.Join(vars.KettleDir(), "repositories.xml")
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	root, err := parseXML(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for _, e := range root.all("repository") {
		if folder := e.get("base_directory"); folder != "" {
			all = append(all, Repository{e.get("name"), folder})
		}
	}
	return all, nil
}
