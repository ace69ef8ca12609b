// Package remote holds the entries that talk to servers.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "http", Title: "HTTP download", Category: "Network",
		Doc: "Saves what a URL gives to a file, and may post a file to it first. It fails on any status but 2xx, " +
			"and then leaves the old file as it was. See [network.md](network.md).",
		Example: `
- http: {url: 'https://example.com/rates.csv', file: in/rates.csv}`,
		New: func() engine.Entry { return new(download) },
	})
	kettle.RegisterEntry("HTTP", "http", func(m *kettle.Map) {
		network.ReadHTTP(m, "username", "password", "proxy_host", "proxy_port", false)
		m.Cosmetic("url", "targetfilename", "uploadfilename", "url_fieldname", "upload_fieldname", "dest_fieldname")
		if m.On("run_every_row") {
			m.Object("per_row", func(f *kettle.Map) {
				f.TextOr("url", "url_fieldname", "URL")
				f.TextOr("file", "dest_fieldname", "DESTINATION")
				f.TextOr("upload", "upload_fieldname", "UPLOAD")
			})
		} else {
			m.Text("url", "url")
			m.Text("file", "targetfilename")
			m.Text("upload", "uploadfilename")
		}
		m.Set("content_type", "application/x-www-form-urlencoded")
		m.Flag("append", "file_appended")
		m.FlagOr("add_to_result", "addfilenameresult", true)
		extension := cmp.Or(m.Get("targetfilename_extension"), m.Get("targetfilename_extention"))
		if m.On("date_time_added") {
			m.Set("date_in_name", "_yyyyMMdd_HHmmss")
			m.Set("date_last", true)
			m.Set("extension", extension)
		}
		m.List("headers", "headers/header", func(h *kettle.Map) {
			h.Cosmetic("header_name")
			if h.Get("header_value") != "" {
				h.Text("name", "header_name")
				h.Text("value", "header_value")
			}
		})
	})
}

type download struct {
	URL         string   `role:"url" doc:"The address. A variable that is a value in its query is encoded."`
	File        string   `role:"file" doc:"The file for the answer. Its folder is created if it is missing."`
	Headers     []header `doc:"Headers to send."`
	Upload      string   `role:"file" doc:"A file to send, by POST."`
	ContentType string   `default:"application/octet-stream" setting:"advanced" doc:"The type of that file."`
	Append      bool     `setting:"advanced" doc:"Adds the answer to the file, once all of it has come."`
	PerRow      *fields  `setting:"advanced" doc:"Makes a call for each result row, until one fails."`
	files.Stamp
	Extension   string `setting:"advanced" doc:"Ends the file's name, after its date and a full stop."`
	AddToResult bool   `setting:"advanced" doc:"Adds the file to the result files."`
	network.HTTPClient
}

type header struct {
	Name  string `setting:"required" doc:"Its name."`
	Value string `doc:"Its value, which may hold no line break."`
}

type fields struct {
	URL    string `setting:"required" doc:"The field that holds the address."`
	File   string `setting:"required" doc:"The field that names the file for the answer."`
	Upload string `doc:"The field that names a file to send, in the rows that have it."`
}

func (d *download) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	if err := d.Init(ctx, env); err != nil {
		return false, err
	}
	defer d.Close()
	if d.PerRow == nil {
		return true, d.fetch(ctx, env)
	}
	for row, err := range child.Each(outcome.Rows, env.Conventions) {
		if err := cmp.Or(err, row.Need(d.PerRow.URL, d.PerRow.File)); err != nil {
			return false, err
		}
		d.URL, d.File, d.Upload = row.Get(d.PerRow.URL), row.Get(d.PerRow.File), row.Get(d.PerRow.Upload)
		if err := d.fetch(ctx, env); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (d *download) fetch(ctx context.Context, env *engine.Env) error {
	path, err := files.Absolute(d.File)
	if err == nil {
		path, err = d.Apply(path, time.Now())
	}
	if err != nil {
		return err
	}
	if d.Extension != "" {
		path += "." + d.Extension
	}
	request := &network.Request{Method: http.MethodGet, URL: d.URL, ContentType: d.ContentType}
	for _, h := range d.Headers {
		request.Headers = append(request.Headers, network.Pair(h))
	}
	if strings.TrimSpace(d.Upload) != "" {
		request.Method, request.BodyFile = http.MethodPost, &d.Upload
	}
	response, err := d.Call(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := network.StatusError(response); err != nil {
		return err
	}
	if _, err := env.Files.Folder(ctx, files.Dir(path), true); err != nil {
		return err
	}
	if err := d.save(ctx, env.Files, path, response.Body); err != nil {
		return fmt.Errorf("cannot save %s: %w", network.RedactURL(response.Request.URL), err)
	}
	if d.AddToResult {
		env.AddResultFile(path, engine.GeneralFile, "")
	}
	return nil
}

// save appends by replacing the file, so that an answer that breaks off adds nothing.
func (d *download) save(ctx context.Context, system files.System, path string, content io.Reader) error {
	if d.Append {
		old, err := system.OpenFile(ctx, path)
		if err == nil {
			defer old.Close()
			content = io.MultiReader(old, content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return system.Save(ctx, path, content)
}
