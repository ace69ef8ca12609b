package remote

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "sftp_get", Title: "SFTP get", Category: "Network",
		Doc: "Fetches the files of a folder on an SFTP server, replacing local ones of the same name. Finding none is no " +
			"failure. See [network.md](network.md).",
		Example: `
- sftp_get: {host: files.example.com, user: shop, key_file: shop.key, from: outgoing, mask: '.*\.csv', to: inbox}`,
		New: func() engine.Entry { return new(get) },
	})
	engine.RegisterEntry(engine.EntrySpec{
		Type: "sftp_put", Title: "SFTP put", Category: "Network",
		Doc: "Sends files to an SFTP server, replacing those of the same name. See [network.md](network.md).",
		Example: `
- sftp_put: {host: files.example.com, user: shop, key_file: shop.key, from: out, to: incoming, after: move, move_to: sent}`,
		New: func() engine.Entry { return new(put) },
	})
	kettle.RegisterEntry("SFTP", "sftp_get", func(m *kettle.Map) {
		network.ReadSFTP(m)
		m.Text("from", "sftpdirectory")
		m.Text("to", "targetdirectory")
		m.Cosmetic("wildcard")
		if m.On("copyprevious") {
			m.Set("from_rows", true)
		} else {
			m.Text("mask", "wildcard")
		}
		m.Flag("remove", "remove")
		m.Flag("create_folder", "createtargetfolder")
		m.FlagOr("add_to_result", "isaddresult", true)
	})
	kettle.RegisterEntry("SFTPPUT", "sftp_put", func(m *kettle.Map) {
		network.ReadSFTP(m)
		network.ReadAfterUpload(m)
		m.Text("to", "sftpdirectory")
		m.Flag("from_rows", "copyprevious")
		m.Flag("result_files", "copypreviousfiles")
		m.Cosmetic("localdirectory", "wildcard", "destinationfolder")
		if !m.On("copyprevious") && !m.On("copypreviousfiles") {
			m.Text("from", "localdirectory")
			m.Text("mask", "wildcard")
		}
		if m.Get("aftersftpput") == "move" {
			m.Text("move_to", "destinationfolder")
		}
		m.Flag("allow_empty", "successWhenNoFile")
	})
}

// firstFields returns the first field of each result row, unless it is empty.
func firstFields(env *engine.Env, outcome *engine.Outcome) (texts []string, _ error) {
	for row, err := range child.Each(outcome.Rows, env.Conventions) {
		if err != nil {
			return nil, err
		}
		if all := row.Texts(); len(all) > 0 && all[0] != "" {
			texts = append(texts, all[0])
		}
	}
	return texts, nil
}

type get struct {
	network.SSH
	From         string `setting:"removes" doc:"The remote folder. The default is the user's home folder."`
	Mask         string `setting:"removes" role:"pattern" doc:"A regular expression that the whole of a file's name must match."`
	To           string `setting:"required" role:"file" doc:"The local folder."`
	CreateFolder bool   `default:"true" doc:"Creates the local folder if it is missing."`
	Remove       bool   `doc:"Deletes each remote file once its copy is on disk."`
	FromRows     bool   `setting:"advanced" doc:"Fetches only the files named in the first field of the result rows."`
	AddToResult  bool   `setting:"advanced" doc:"Adds the local files to the result files."`
}

func (g *get) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	defer g.Close()
	to, err := env.Files.Folder(ctx, g.To, g.CreateFolder)
	if err != nil {
		return false, err
	}
	names, err := chooseRemote(env, outcome, g.Mask, g.FromRows, func() ([]string, error) { return g.List(ctx, env, g.From) })
	if err != nil {
		return true, err
	}
	for _, name := range names {
		local := files.Join(to, name)
		if err := g.Download(ctx, env, path.Join(g.From, name), local, g.Remove); err != nil {
			return true, err
		}
		if g.AddToResult {
			env.AddResultFile(local, engine.GeneralFile, "")
		}
	}
	return true, nil
}

// chooseRemote returns the names that list gives and mask matches. With fromRows, they must also be in the result rows.
func chooseRemote(env *engine.Env, outcome *engine.Outcome, mask string, fromRows bool, list func() ([]string, error)) ([]string, error) {
	matches, err := files.NewMatcher(mask, "")
	if err != nil || fromRows && outcome.RowCount() == 0 {
		return nil, err
	}
	names, err := list()
	if err != nil {
		return nil, err
	}
	if fromRows {
		wanted, err := firstFields(env, outcome)
		if err != nil {
			return nil, err
		}
		slices.Sort(wanted)
		names = slices.DeleteFunc(names, func(name string) bool {
			_, found := slices.BinarySearch(wanted, name)
			return !found
		})
	}
	return matches.Filter(names)
}

type put struct {
	From        string `setting:"removes" role:"file" doc:"A local file, or a folder of them."`
	Mask        string `setting:"removes" role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
	To          string `doc:"The remote folder. The default is the user's home folder."`
	FromRows    bool   `setting:"advanced" doc:"Also sends the files named in the first field of the result rows."`
	ResultFiles bool   `doc:"Also sends the result files."`
	AllowEmpty  bool   `doc:"Succeeds when the folder holds no file at all. It always does when mask matches none of them."`
	network.Upload
}

func (p *put) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	defer p.Close()
	names, err := p.choose(ctx, env, outcome)
	if err != nil {
		return false, err
	}
	for i, name := range names {
		names[i], err = env.Files.Absolute(name)
		if err != nil {
			return false, err
		}
	}
	paths, err := toOneFolder(names)
	if err == nil {
		err = p.Prepare(ctx, env.Files)
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = p.PutFile(ctx, env, paths[i], p.To, "")
	}
	return true, err
}

func (p *put) choose(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (names []string, err error) {
	if p.FromRows {
		names, err = firstFields(env, outcome)
		if err != nil {
			return nil, err
		}
	}
	if p.ResultFiles {
		names = append(names, outcome.Paths()...)
	}
	if p.From == "" && (p.FromRows || p.ResultFiles) {
		return names, nil
	}
	from, err := files.Absolute(p.From)
	if err != nil {
		return nil, err
	}
	if all, err := env.Files.Find(ctx, from, files.Search{}); err != nil || all == nil && !p.AllowEmpty {
		return nil, cmp.Or(err, errors.New(from+" holds no file; if that may happen, set allow_empty"))
	}
	found, err := env.Files.Find(ctx, from, files.Search{Mask: p.Mask, Removes: p.Removes()})
	return append(names, found...), err
}
