package remote

import (
	"context"
	"errors"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/kit/preview"
	"gooseneck/internal/kit/rowwise"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "sftp_put", Title: "SFTP put", Category: "Network", Rejects: true, Writes: true,
		Doc: "Sends the file that each row names to an SFTP server, and passes the row on. A preview sends none. " +
			"See [network.md](network.md).",
		Example: `
- list_files: out
- sftp_put: {host: files.example.com, user: shop, key_file: shop.key, field: filename, to: incoming}`,
		New: func() engine.Step { return new(put) },
	})
	kettle.RegisterStep("SFTPPut", "sftp_put", func(m *kettle.Map) {
		network.ReadSFTP(m)
		network.ReadAfterUpload(m)
		m.Text("field", "sourceFileFieldName")
		m.Text("to_field", "remoteDirectoryFieldName")
		m.Text("name_field", "remoteFilenameFieldName")
		m.Flag("is_content", "inputIsStream")
		m.Cosmetic("destinationfolderFieldName")
		if m.Get("aftersftpput") == "move" {
			m.Text("move_to_field", "destinationfolderFieldName")
		}
	})
}

type put struct {
	Field     string `setting:"required" role:"field" doc:"The field that names the local file."`
	IsContent bool   `setting:"advanced" doc:"Sends that field's own value as the file."`
	To        string `doc:"The remote folder. The default is the user's home folder."`
	ToField   string `role:"field" doc:"In place of to: the field that names the remote folder."`
	NameField string `role:"field" doc:"The field that holds the remote name. The default is the file's own."`
	network.Upload
	MoveToField string `role:"field" setting:"advanced" doc:"In place of move_to: the field that names that folder."`

	rowwise.Loop
}

func (s *put) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.IsContent && s.NameField == "" {
		return nil, errors.New("is_content needs name_field")
	}
	return s.Start(env, in, "SFTPPUT001", preview.PassRow(s.visit)), in.Need(s.Field, s.ToField, s.NameField, s.MoveToField)
}

func (s *put) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	if err := s.send(ctx, row); err != nil {
		return err
	}
	s.Env().Output.Add(1)
	return give()
}

func (s *put) send(ctx context.Context, row child.Row) error {
	folder := fieldOr(row, s.ToField, s.To)
	name := row.Get(s.NameField)
	if s.IsContent {
		return s.Put(ctx, s.Env(), strings.NewReader(row.Get(s.Field)), folder, name)
	}
	path, err := files.Absolute(row.Get(s.Field))
	s.MoveTo = fieldOr(row, s.MoveToField, s.MoveTo)
	if err == nil {
		err = s.Prepare(ctx, s.Env().Files)
	}
	if err != nil {
		return err
	}
	return s.PutFile(ctx, s.Env(), path, folder, name)
}
