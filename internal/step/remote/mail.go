package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/suggest"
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
		Type: "mail", Title: "Mail", Category: "Network", Rejects: true, Writes: true,
		Doc: "Sends a mail for each row, and passes the row on. A preview sends none. See [network.md](network.md).",
		Example: `
- csv_input: reminders.csv
- mail:
    host: mail.example.com
    from: billing@example.com
    subject: Your invoice
    fields: {to: email, text: message, attach: invoice_file}`,
		New: func() engine.Step { return new(sendMail) },
	})
	kettle.RegisterStep("Mail", "mail", readMail)
}

func readMail(m *kettle.Map) {
	network.ReadMail(m)
	m.Cosmetic("include_files", "dynamicFieldname", "dynamicWildcard", "attachContentField", "attachContentFileNameField",
		"dynamicZipFilename", "zipFilenameDynamic", "sourcefilefoldername", "sourcewildcard", "zip_limit_size", "isFilenameDynamic")
	tags := map[string]string{
		"host": "server", "port": "port", "from": "replyto", "from_name": "replytoname", "to": "destination", "cc": "destinationCc",
		"bcc": "destinationBCc", "reply_to": "replyToAddresses", "subject": "subject", "text": "comment",
	}
	if m.On("use_auth") {
		tags["user"], tags["password"] = "auth_user", "auth_password"
	}
	if !m.On("only_comment") {
		tags["contact_person"], tags["contact_phone"] = "contact_person", "contact_phone"
	}
	m.Flag("subfolders", "include_subfolders")
	switch {
	case m.On("attachContentFromField"):
		tags["content"], tags["content_name"] = "attachContentField", "attachContentFileNameField"
	case m.On("isFilenameDynamic"):
		tags["attach"], tags["mask"] = "dynamicFieldname", "dynamicWildcard"
	default:
		m.Text("attach", "sourcefilefoldername")
		m.Text("mask", "sourcewildcard")
	}
	if m.On("zip_files") {
		m.TextOr("zip", "zip_name", "attachments.zip")
		if m.On("zipFilenameDynamic") {
			tags["zip"] = "dynamicZipFilename"
		}
		if limit := m.Get("zip_limit_size"); limit != "" {
			m.Set("zip_above", limit+"MiB")
		}
	}
	m.Object("fields", func(fields *kettle.Map) {
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			fields.Literal(key, tags[key])
		}
	})
}

type sendMail struct {
	network.Mailer
	network.Message
	Attach     string            `role:"file" doc:"A file to attach, or a folder of them."`
	Mask       string            `role:"pattern" doc:"In that folder: a regular expression that the whole of a file's name must match."`
	Subfolders bool              `setting:"advanced" doc:"Attaches from the folders below, too."`
	Fields     map[string]string `role:"field" doc:"The fields that give settings their values for each row: any of to, cc, bcc, from, from_name, reply_to, subject, text, attach, mask, zip, host, port, user, password, contact_person and contact_phone. With content and content_name, a field itself is attached."`

	rowwise.Loop
	port, content, contentName string
	settable                   map[string]*string // the settings that fields may fill
}

func (s *sendMail) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.settable = map[string]*string{
		"to": &s.To, "cc": &s.Cc, "bcc": &s.Bcc, "from": &s.From, "from_name": &s.FromName, "reply_to": &s.ReplyTo,
		"subject": &s.Subject, "text": &s.Text, "attach": &s.Attach, "mask": &s.Mask, "zip": &s.Zip,
		"host": &s.Host, "port": &s.port, "user": &s.User, "password": &s.Password,
		"contact_person": &s.ContactPerson, "contact_phone": &s.ContactPhone, "content": &s.content, "content_name": &s.contentName,
	}
	for _, key := range slices.Sorted(maps.Keys(s.Fields)) {
		if s.settable[key] == nil {
			return nil, fmt.Errorf("fields: unknown key %q; %s", key, suggest.Hint(key, slices.Sorted(maps.Keys(s.settable))))
		}
		if err := in.Need(s.Fields[key]); err != nil {
			return nil, err
		}
	}
	return s.Start(env, in, "MAIL001", preview.PassRow(s.visit)), nil
}

func (s *sendMail) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	for key, field := range s.Fields {
		*s.settable[key] = row.Get(field)
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.Send(ctx, s.Env(), &s.Message); err != nil {
		return err
	}
	s.Env().Output.Add(1)
	return give()
}

// prepare derives the password, the port and the attachments from the row's values.
func (s *sendMail) prepare(ctx context.Context) error {
	s.Files, s.Contents = nil, nil
	if s.Fields["password"] != "" {
		s.Password = s.Env().Vars.Reveal(s.Password)
		s.Env().Vars.Secrets.Add(s.Password)
	}
	if s.Fields["port"] != "" {
		port, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(s.port), "0"), 64) // the field may be a Number
		if err != nil {
			return fmt.Errorf("%s is not a port", value.Quote(s.port))
		}
		s.Port = int(port)
	}
	if s.Fields["content"] != "" {
		s.Contents = []network.Pair{{Name: cmp.Or(s.contentName, "attachment"), Value: s.content}}
	}
	if s.Attach == "" {
		return nil
	}
	_, info, err := s.Env().Files.LookUp(ctx, s.Attach)
	if err != nil {
		return err
	}
	// The path must exist, though its mask may choose nothing.
	selection := files.Selection{Path: s.Attach, Mask: s.Mask, Subfolders: s.Subfolders, Optional: info != nil}
	s.Files, err = s.Env().Files.Select(ctx, selection)
	return err
}
