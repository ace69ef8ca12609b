package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "unzip", Title: "Unzip", Category: "Files",
		Doc: "Unpacks a zip archive, or each of those in a folder. An archive that is too large, or that names a place " +
			"outside the destination, is refused before anything is written.",
		Example: `
- unzip: {from: inbox/orders.zip, to: work, mask: '.*\.csv', if_exists: overwrite}`,
		New: func() engine.Entry { return new(unpack) },
	})
	kettle.RegisterEntry("UNZIP", "unzip", func(m *kettle.Map) {
		m.Cosmetic("zipfilename", "wildcardSource")
		if m.On("isfromprevious") {
			m.Set("from_rows", true)
		} else {
			m.Text("from", "zipfilename")
			m.Text("archives", "wildcardSource")
		}
		m.Text("to", "targetdirectory")
		m.Text("mask", "wildcard")
		m.Text("exclude", "wildcardexclude")
		m.Set("match_paths", true)
		m.Enum("if_exists", "iffileexists", map[string]string{
			"": "skip", "SKIP": "skip", "OVERWRITE": "overwrite", "UNIQ": "rename", "FAIL": "fail",
			"OVERWRITE_DIFF_SIZE": "other_size", "OVERWRITE_EQUAL_SIZE": "same_size",
			"OVERWRITE_ZIP_BIG": "larger", "OVERWRITE_ZIP_BIG_EQUAL": "not_smaller",
			"OVERWRITE_ZIP_BIG_SMALL": "smaller", "OVERWRITE_ZIP_BIG_SMALL_EQUAL": "not_larger",
		})
		m.Flag("own_folder", "rootzip")
		m.Flag("create_folder", "createfolder")
		m.Flag("add_to_result", "addfiletoresult")
		m.Flag("keep_times", "setOriginalModificationDate")
		m.Flag("own_date", "addOriginalTimestamp")
		m.Stamp("SpecifyFormat", "date_time_format", "adddate", "addtime")
		readAfterwards(m, "afterunzip", "create_move_to_directory")
		readTolerance(m, "nr_limit")
	})
}

// By default an archive may unpack to maxRatio times its own size, or to minAllowance if that is more.
const (
	maxRatio     = 200
	minAllowance = 100 << 20
)

type unpack struct {
	From         string      `setting:"removes" role:"file" doc:"An archive, or a folder of them."`
	Archives     string      `role:"pattern" doc:"In a folder: a regular expression that the whole of an archive's name must match."`
	To           string      `setting:"required" role:"file" doc:"The folder to unpack into."`
	Mask         string      `role:"pattern" doc:"A regular expression that the whole of a packed file's name must match."`
	Exclude      string      `role:"pattern" doc:"A regular expression for the names to leave out."`
	IfExists     memberClash `default:"fail" doc:"What to do when a file is there already. From other_size on, it is overwritten only if the packed one is so."`
	OwnFolder    bool        `doc:"Unpacks each archive into a folder of its own name."`
	CreateFolder bool        `default:"true" doc:"Creates the destination if it is missing."`
	files.Afterwards
	files.Stamp
	OwnDate     bool       `setting:"advanced" doc:"Puts each file's own time in its name, rather than the present one."`
	KeepTimes   bool       `setting:"advanced" doc:"Gives each file the time that the archive holds for it."`
	MaxSize     files.Size `setting:"advanced" doc:"The most that one archive may unpack to, such as 20GiB. The default is 200 times its size, and at least 100MiB."`
	MatchPaths  bool       `setting:"advanced" doc:"Matches the masks against whole paths, as Kettle does. That of a packed file is like zip:file:///in/a.zip!/sub/b.csv."`
	FromRows    bool       `setting:"advanced" doc:"Takes from and archives from the first two fields of each result row, and fails if there is none."`
	AddToResult bool       `setting:"advanced" doc:"Adds the unpacked files to the result files."`
	tolerance

	matches files.Matcher
	now     time.Time
}

type memberClash string

func (memberClash) Choices() []string {
	return strings.Fields("fail skip overwrite rename other_size same_size larger not_smaller smaller not_larger")
}

// overwrites says whether a member replaces a file, given how their sizes compare.
func (c memberClash) overwrites(order int) bool {
	return map[memberClash]bool{
		"overwrite": true, "other_size": order != 0, "same_size": order == 0,
		"larger": order > 0, "not_smaller": order >= 0, "smaller": order < 0, "not_larger": order <= 0,
	}[c]
}

func (u *unpack) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (_ bool, err error) {
	sources := [][]string{{u.From, u.Archives}}
	u.now = time.Now()
	if u.FromRows {
		if sources, err = leadingFields(env, outcome, 2, true); err != nil || sources == nil {
			return false, cmp.Or(err, errors.New("there is no result row to name an archive"))
		}
	}
	if u.matches, err = files.NewMatcher(u.Mask, u.Exclude); err != nil {
		return false, err
	}
	if u.To, err = files.Folder(u.To, u.CreateFolder); err != nil {
		return false, err
	}
	if err := u.Prepare(); err != nil {
		return false, err
	}
	for i := 0; i < len(sources) && u.goesOn(ctx); i++ {
		archives, err := u.list(sources[i][0], sources[i][1])
		if err != nil {
			u.note(env, err)
		}
		for j := 0; j < len(archives) && u.goesOn(ctx); j++ {
			if err := u.unpack(ctx, env, archives[j]); err != nil {
				u.note(env, fmt.Errorf("cannot unpack %s: %w", archives[j], err))
			} else {
				u.note(env, u.Dispose(ctx, archives[j]))
			}
		}
	}
	return u.verdict(ctx, env, outcome)
}

func (u *unpack) list(name, mask string) ([]string, error) {
	path, info, err := files.LookUp(name)
	if err != nil {
		return nil, err
	} else if !u.MatchPaths || info == nil || !info.IsDir() {
		return files.Search{Mask: mask}.At(path)
	}
	all, err := files.Search{}.At(path)
	if err != nil {
		return nil, err
	}
	return matchWhole(all, mask, "")
}

func (u *unpack) unpack(ctx context.Context, env *engine.Env, path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	root, err := os.OpenRoot(u.To)
	if err != nil {
		return err
	}
	defer root.Close()
	members, err := u.choose(root, path, archive.File)
	for i := 0; i < len(members) && err == nil; i++ {
		if err = u.write(ctx, env, root, members[i]); err != nil {
			err = fmt.Errorf("%s: %w", value.Quote(members[i].Name), err)
		}
	}
	return err
}

// member is a packed file or folder, with its place below the destination.
type member struct {
	*zip.File
	place string
}

// choose examines the whole archive before anything is written. The stated sizes can be trusted, since package zip
// fails a member that holds more.
func (u *unpack) choose(root *os.Root, archive string, all []*zip.File) (chosen []member, _ error) {
	info, err := os.Stat(archive)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(u.MaxSize, files.Size(max(minAllowance, maxRatio*info.Size())))
	left, folder := uint64(limit), ""
	if u.OwnFolder {
		folder = strings.TrimSuffix(info.Name(), filepath.Ext(archive))
	}
	for _, file := range all {
		name := memberPath(file.Name)
		if !filepath.IsLocal(cmp.Or(name, ".")) {
			return nil, fmt.Errorf("%s lies outside the destination", value.Quote(file.Name))
		}
		subject := filepath.Base(name)
		if u.MatchPaths {
			subject = "zip:" + files.URL(archive) + "!/" + name
		}
		wanted, err := u.matches(subject)
		if err != nil {
			return nil, err
		} else if !wanted && !file.Mode().IsDir() {
			continue
		}
		m := member{file, filepath.Join(".", folder, name)}
		if !file.Mode().IsDir() {
			at := u.now
			if u.OwnDate {
				at = file.Modified
			}
			if m.place, err = u.Apply(m.place, at); err != nil {
				return nil, err
			}
		}
		// A link that is there already could lead outside, which root refuses to follow.
		switch _, err := root.Stat(m.place); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case file.Flags&1 != 0:
			return nil, fmt.Errorf("%s is encrypted", value.Quote(file.Name))
		case file.UncompressedSize64 > left:
			return nil, fmt.Errorf("it holds more than %s; if that is expected, raise max_size", limit)
		}
		chosen = append(chosen, m)
		left = left - file.UncompressedSize64
	}
	return chosen, nil
}

// memberPath reads a name as archivers of all systems write it.
func memberPath(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // it has a character for every byte
	}
	return strings.TrimLeft(strings.ReplaceAll(name, `\`, "/"), "/")
}

// write makes an ordinary file even of a member that is a link.
func (u *unpack) write(ctx context.Context, env *engine.Env, root *os.Root, m member) error {
	if m.Mode().IsDir() {
		return root.MkdirAll(m.place, os.ModePerm)
	}
	path := filepath.Join(u.To, m.place)
	old, err := files.Stat(path)
	switch {
	case err != nil:
	case old == nil:
		err = root.MkdirAll(filepath.Dir(m.place), os.ModePerm)
	case u.IfExists == "fail":
		err = fmt.Errorf("%s is there already; see if_exists", path)
	case u.IfExists == "rename":
		path, err = freeName.Unique(path)
	case !u.IfExists.overwrites(cmp.Compare(m.FileInfo().Size(), old.Size())):
		return nil
	}
	if err != nil {
		return err
	}
	content, err := m.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err = files.Save(ctx, path, content); err == nil && u.KeepTimes {
		err = os.Chtimes(path, time.Time{}, m.Modified)
	}
	if err == nil && u.AddToResult {
		env.AddResultFile(path, engine.GeneralFile, "")
	}
	return err
}
