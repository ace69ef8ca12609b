package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/tally"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "copy_files", Title: "Copy files", Category: "Files",
		Doc: "Copies files, by name or from folders by mask. Each copy appears whole or not at all.",
		Example: `
- copy_files: {files: {from: out, to: /mnt/share/out, mask: '.*\.csv'}, if_exists: overwrite}`,
		New: func() engine.Entry { return new(transfer) },
	})
	engine.RegisterEntry(engine.EntrySpec{
		Type: "move_files", Title: "Move files", Category: "Files",
		Doc: "Moves or renames files. Between file systems, a file is removed only once its copy is on disk.",
		Example: `
- move_files: {files: {from: inbox, to: done, mask: '.*\.csv'}, date_in_name: _yyyyMMdd}`,
		New: func() engine.Entry { return &transfer{move: true} },
	})
	kettle.RegisterEntry("COPY_FILES", "copy_files", func(m *kettle.Map) {
		readRoutes(m)
		if m.On("remove_source_files") {
			m.Header().Type = "move_files"
		}
		if m.On("copy_empty_folders") {
			m.Set("empty_folders", "copy")
		}
		readOverwrite(m, "overwrite_files")
		m.Flag("add_to_result", "add_result_filesname")
		m.Set("keep_going", true)
	})
	kettle.RegisterEntry("MOVE_FILES", "move_files", readMove)
}

// designerPrefix is what Kettle's designer puts before a path to say which file system it is on.
var designerPrefix = lazy.Regexp(`^EMPTY_(SOURCE|DEST)_URL-\d+-`)

func readOverwrite(m *kettle.Map, tag string) {
	m.Set("if_exists", "skip")
	if m.On(tag) {
		m.Set("if_exists", "overwrite")
	}
}

func readRoutes(m *kettle.Map) {
	readFileTable(m, "files", "source_filefolder", func(f *kettle.Map) {
		from := designerPrefix().ReplaceAllString(f.Get("source_filefolder"), "")
		if to := designerPrefix().ReplaceAllString(f.Get("destination_filefolder"), ""); from != "" && to != "" {
			f.Set("from", from)
			f.Set("to", to)
			f.Text("mask", "wildcard")
		}
	})
	m.Flag("subfolders", "include_subfolders")
	m.Flag("to_file", "destination_is_a_file")
	m.Flag("create_folder", "create_destination_folder")
}

func readMove(m *kettle.Map) {
	readRoutes(m)
	tally.ReadErrorLimit(m, "nr_errors_less_than")
	if m.On("move_empty_folders") {
		m.Set("empty_folders", "move")
	}
	m.Flag("flatten", "DoNotKeepFolderStructure")
	m.Flag("simulate", "simulate")
	m.Stamp("SpecifyFormat", "date_time_format", "add_date", "add_time")
	m.NotFlag("date_last", "AddDateBeforeExtension", false)
	policies := map[string]string{
		"": "skip", "do_nothing": "skip", "overwrite_file": "overwrite", "unique_name": "rename",
		"delete_file": "delete_source", "fail": "fail",
	}
	m.Cosmetic("destinationFolder", "ifmovedfileexists", "moved_date_time_format", "AddMovedDateBeforeExtension",
		"create_move_to_folder", "add_moved_date", "add_moved_time", "SpecifyMoveFormat")
	policy := m.Get("iffileexists")
	m.Set("add_to_result", m.On("add_result_filesname") && policy != "do_nothing" && policy != "fail")
	if policy != "move_file" {
		m.Enum("if_exists", "iffileexists", policies)
		return
	}
	m.Object("aside", func(a *kettle.Map) {
		a.TextOr("folder", "destinationFolder", "")
		a.Flag("create_folder", "create_move_to_folder")
		a.Enum("if_exists", "ifmovedfileexists", policies)
		a.Stamp("SpecifyMoveFormat", "moved_date_time_format", "add_moved_date", "add_moved_time")
		a.NotFlag("date_last", "AddMovedDateBeforeExtension", false)
	})
}

// destination is the settings for putting files into a folder.
type destination struct {
	IfExists     ifExists `default:"fail" doc:"What to do when the new name is taken. With rename, the time is added to it."`
	CreateFolder bool     `default:"true" doc:"Creates the destination folder if it is missing."`
	files.Stamp

	moved map[string]string // the old name of each file that was moved, by its new name
}

type ifExists string

func (ifExists) Choices() []string {
	return []string{"fail", "skip", "overwrite", "rename", "delete_source"}
}

// put copies or moves a file, and returns its new name. That is "" if if_exists has left the file out.
func (p *destination) put(ctx context.Context, system files.System, from, to string, move bool) (string, error) {
	old, err := system.StatIfExists(ctx, to)
	switch {
	case err != nil:
	case old == nil:
		err = system.MakeFolderFor(ctx, to)
	case p.IfExists == "skip":
		return "", nil
	case p.IfExists == "rename":
		to, err = files.Stamp{DateInName: "ddMMyyyy_HHmmssSSS", DateLast: p.DateLast}.Unique(ctx, system, to)
	case p.IfExists == "fail", old.IsDir():
		err = fmt.Errorf("%s is there already; see if_exists", to)
	case p.IfExists == "overwrite" && p.moved[to] != "":
		err = fmt.Errorf("%s would replace %s, which has just been moved to %s; use if_exists: rename", from, p.moved[to], to)
	case p.IfExists == "delete_source":
		if err := system.Distinct(ctx, from, to); err != nil {
			return "", err
		}
		return "", system.Remove(ctx, from)
	}
	switch {
	case err != nil:
		return "", err
	case !move:
		return to, system.Copy(ctx, from, to)
	case p.moved == nil:
		p.moved = map[string]string{}
	}
	p.moved[to] = from
	return to, system.Move(ctx, from, to)
}

type transfer struct {
	Files      []route `setting:"short" doc:"The sources, each with its destination."`
	FromRows   bool    `doc:"Also takes from, to and mask from the first three fields of each result row."`
	ToFile     bool    `doc:"Takes to as the name of a file, not of a folder."`
	Subfolders bool    `doc:"Takes the files of the folders below, too."`
	destination
	Flatten      bool         `setting:"advanced" doc:"Puts the files of subfolders straight into the destination."`
	EmptyFolders emptyFolders `default:"skip" setting:"advanced" doc:"What happens to empty subfolders when there is no mask."`
	Aside        *fallback    `setting:"advanced" doc:"In place of if_exists: another folder for the files whose names are taken."`
	Simulate     bool         `setting:"advanced" doc:"Only logs where each file would go."`
	AddToResult  bool         `setting:"advanced" doc:"Adds the new files to the result files."`
	tally.ErrorLimit

	move bool
	now  time.Time
}

type route struct {
	From string `setting:"required,removes" role:"file" doc:"A file, or a folder of them."`
	To   string `setting:"required" role:"file" doc:"The destination folder."`
	Mask string `setting:"removes" role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
}

// fallback is where the files go whose names are taken in the destination.
type fallback struct {
	Folder string `setting:"required,short" role:"file" doc:"The folder's path."`
	destination
}

type emptyFolders string

func (emptyFolders) Choices() []string { return []string{"skip", "copy", "move"} }

func (t *transfer) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (_ bool, err error) {
	t.now = time.Now()
	if t.FromRows {
		rows, err := leadingFields(env, outcome, 3, true)
		if err != nil {
			return false, err
		}
		for _, row := range rows {
			if row[0] != "" && row[1] != "" {
				t.Files = append(t.Files, route{row[0], row[1], row[2]})
			}
		}
	}
	if t.Aside != nil && !t.Simulate {
		t.Aside.Folder, err = env.Files.Folder(ctx, t.Aside.Folder, t.Aside.CreateFolder)
		if err != nil {
			return false, err
		}
	}
	for i := 0; i < len(t.Files) && t.ShouldContinue(ctx); i++ {
		if err := t.transferRoute(ctx, env, t.Files[i]); err != nil {
			t.Record(env, err)
		}
	}
	return t.Result(ctx, env, outcome)
}

// transferRoute records the result for each file of a route. Its own error concerns the route as a whole.
func (t *transfer) transferRoute(ctx context.Context, env *engine.Env, r route) error {
	from, info, fromErr := env.Files.LookUp(ctx, r.From)
	to, toErr := files.Absolute(r.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	found, err := env.Files.Find(ctx, from, files.Search{Mask: r.Mask, Subfolders: t.Subfolders, Removes: t.move})
	switch {
	case err != nil:
		return err
	case t.ToFile && info.IsDir():
		return fmt.Errorf("%s is a folder, and to_file needs a file", from)
	case !info.IsDir():
		from = files.Dir(from)
	}
	folder, name := to, ""
	if old, _ := env.Files.Stat(ctx, to); t.ToFile && (old == nil || !old.IsDir()) {
		folder, name = files.Dir(to), filepath.Base(to)
	}
	if !t.Simulate || !t.CreateFolder {
		if _, err := env.Files.Folder(ctx, folder, t.CreateFolder); err != nil {
			return err
		}
	}
	if info.IsDir() && t.Subfolders && r.Mask == "" && t.EmptyFolders != "skip" && !t.Flatten && !t.Simulate {
		if err := t.transferEmptyFolders(ctx, env.Files, from, folder); err != nil {
			return err
		}
	}
	for i := 0; i < len(found) && t.ShouldContinue(ctx); i++ {
		relative := files.Rel(from, found[i])
		if t.Flatten {
			relative = filepath.Base(relative)
		}
		done, err := t.transferFile(ctx, env, found[i], files.Join(folder, cmp.Or(name, relative)))
		if done || err != nil {
			t.Record(env, err)
		}
	}
	return nil
}

// transferFile copies or moves one file. done is false if it was skipped.
func (t *transfer) transferFile(ctx context.Context, env *engine.Env, from, to string) (done bool, err error) {
	to, err = t.Apply(to, t.now)
	if err != nil {
		return false, err
	}
	rules := &t.destination
	if old, _ := env.Files.Stat(ctx, to); old != nil && t.Aside != nil {
		rules = &t.Aside.destination
		to, err = rules.Apply(files.Join(t.Aside.Folder, filepath.Base(to)), t.now)
		if err != nil {
			return false, err
		}
	}
	if t.Simulate {
		env.Log.Info(from + " would go to " + to)
		return true, nil
	}
	to, err = rules.put(ctx, env.Files, from, to, t.move)
	if to == "" || err != nil {
		return rules.IfExists == "delete_source", err
	}
	if t.AddToResult {
		env.AddResultFile(to, engine.GeneralFile, "")
	}
	return true, nil
}

func (t *transfer) transferEmptyFolders(ctx context.Context, system files.System, from, to string) error {
	folders, err := system.Find(ctx, from, files.Search{Kind: files.OnlyFolders, Subfolders: true})
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if held, err := system.List(ctx, folder); err != nil || len(held) > 0 {
			continue
		}
		err := system.MakeFolder(ctx, files.Join(to, files.Rel(from, folder)))
		if err == nil && t.EmptyFolders == "move" && from != to {
			err = system.Remove(ctx, folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
