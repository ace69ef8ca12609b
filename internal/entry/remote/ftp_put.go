package remote

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "ftp_put", Title: "FTP put", Category: "Network",
		Doc: "Sends files to an FTP or FTPS server. Finding none in the folder is no failure. See [network.md](network.md).",
		Example: `
- ftp_put: {host: files.example.com, user: shop, password: '${env:FTP_PASSWORD}', from: out, to: incoming, after: move, move_to: sent}`,
		New: func() engine.Entry { return new(ftpPut) },
	})
	kettle.RegisterEntry("FTP_PUT", "ftp_put", func(m *kettle.Map) {
		network.ReadFTP(m, "serverport")
		m.NotFlag("text", "binary", false)
		readFTPPut(m)
	})
	kettle.RegisterEntry("FTPS_PUT", "ftp_put", func(m *kettle.Map) {
		network.ReadFTPS(m, "serverport", "connection_type")
		m.Cosmetic("binary") // this entry of Kettle's changes no line ends itself
		readFTPPut(m)
	})
}

func readFTPPut(m *kettle.Map) {
	m.Text("from", "localDirectory")
	m.Text("mask", "wildcard")
	m.Text("to", "remoteDirectory")
	m.Set("create_folder", false)
	m.Set("in_place", true)
	m.Flag("only_new", "only_new")
	if m.On("remove") {
		m.Set("after", "delete")
	}
}

type ftpPut struct {
	network.FTP
	From         string `setting:"removes" role:"file" doc:"A local file, or a folder of them."`
	Mask         string `setting:"removes" role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match."`
	ResultFiles  bool   `doc:"Also sends the result files."`
	To           string `doc:"The remote folder. The default is the one after logging in."`
	CreateFolder bool   `default:"true" doc:"Creates the remote folder if it is missing."`
	OnlyNew      bool   `doc:"Leaves a file alone, here too, if the server has one of its name."`
	InPlace      bool   `setting:"advanced" doc:"Writes under the file's own name, for a server that allows no renaming. A failure then leaves part of the file."`
	Text         bool   `setting:"advanced" doc:"Transfers in ASCII mode, in which the server may change line ends."`
	files.Afterwards
}

func (p *ftpPut) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	paths, err := p.choose(ctx, env.Files, outcome)
	if err == nil {
		err = p.Prepare(ctx, env.Files)
	}
	if err != nil {
		return false, err
	}
	conn, err := p.Connect(ctx, env.Files)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	taken, err := p.enter(conn)
	if err != nil {
		return false, err
	}
	for _, path := range paths {
		if _, isTaken := slices.BinarySearch(taken, filepath.Base(path)); isTaken {
			continue
		}
		if p.OnlyNew {
			if _, isTaken := conn.Size(filepath.Base(path)); isTaken { // a listing may hide a file
				continue
			}
		}
		if err := p.send(ctx, env.Files, conn, path); err != nil {
			return false, fmt.Errorf("cannot send %s: %w", path, err)
		}
		if err := p.Dispose(ctx, env.Files, path); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *ftpPut) choose(ctx context.Context, system files.System, outcome *engine.Outcome) (paths []string, _ error) {
	if p.From == "" && !p.ResultFiles {
		return nil, errors.New("give from or result_files")
	}
	if p.ResultFiles {
		paths = outcome.Paths()
	}
	if p.From != "" {
		from, err := files.Absolute(p.From)
		if err != nil {
			return nil, err
		}
		found, err := system.Find(ctx, from, files.Search{Mask: p.Mask, Removes: p.Removes()})
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return toOneFolder(slices.Sorted(slices.Values(paths)))
}

// enter goes to the remote folder, and returns the sorted names that are not to be replaced there.
func (p *ftpPut) enter(conn *network.FTPConn) (taken []string, err error) {
	if p.CreateFolder {
		err = conn.MakeFolder(p.To)
	}
	if err == nil {
		err = conn.Enter(p.To)
	}
	if err == nil && p.Text {
		err = conn.UseText()
	}
	if err != nil || !p.OnlyNew {
		return nil, err
	}
	return conn.Names()
}

func (p *ftpPut) send(ctx context.Context, system files.System, conn *network.FTPConn, path string) error {
	file, err := system.OpenFile(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if p.InPlace {
		return conn.Store(filepath.Base(path), file)
	}
	return conn.Replace(filepath.Base(path), file)
}

// toOneFolder drops the repeats from absolute paths, and refuses two files that would get the same name on the server.
func toOneFolder(paths []string) (distinct []string, _ error) {
	byName := map[string]string{}
	for _, path := range paths {
		switch other := byName[filepath.Base(path)]; other {
		case "":
			byName[filepath.Base(path)] = path
			distinct = append(distinct, path)
		case path:
		default:
			return nil, fmt.Errorf("%s would replace %s on the server; rename one of them", path, other)
		}
	}
	return distinct, nil
}
