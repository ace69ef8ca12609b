package remote

import (
	"context"
	"fmt"
	"slices"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "mail", Title: "Mail", Category: "Network",
		Doc: "Sends a mail. See [network.md](network.md).",
		Example: `
- mail:
    host: mail.example.com
    from: jobs@example.com
    to: dba@example.com
    subject: ${Internal.Job.Name} has failed
    report: true
    result_files: log`,
		New: func() engine.Entry { return new(sendMail) },
	})
	kettle.RegisterEntry("MAIL", "mail", func(m *kettle.Map) {
		network.ReadMail(m)
		for _, tags := range [][2]string{
			{"host", "server"}, {"port", "port"}, {"from", "replyto"}, {"from_name", "replytoname"}, {"to", "destination"},
			{"cc", "destinationCc"}, {"bcc", "destinationBCc"}, {"reply_to", "replyToAddresses"},
			{"subject", "subject"}, {"text", "comment"},
		} {
			m.Text(tags[0], tags[1])
		}
		if m.On("use_auth") {
			m.Text("user", "auth_user")
			m.Text("password", "auth_password")
		}
		if !m.On("only_comment") {
			m.Set("report", true)
			m.Text("contact_person", "contact_person")
			m.Text("contact_phone", "contact_phone")
		}
		m.Cosmetic("filetypes", "zip_files")
		if !m.On("include_files") {
			return
		}
		if m.On("zip_files") {
			m.TextOr("zip", "zip_name", "attachments.zip")
		}
		for _, kind := range m.Each("filetypes/filetype") {
			chosen := kind.Nested(func(k *kettle.Map) { k.FileKind("kind", ".") })
			if node := chosen.Get("kind"); node != nil {
				m.Append("result_files", node)
			}
		}
	})
}

type sendMail struct {
	network.Mailer
	network.Message
	Report      bool              `doc:"Adds the job's name, and the result of the previous entry, to the body."`
	Attach      []files.Selection `doc:"Files to attach."`
	ResultFiles []engine.FileKind `doc:"The kinds of result file to attach. One that no longer exists is left out, with a warning."`
}

func (s *sendMail) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	defer s.Close()
	if s.Report {
		ended := "failed"
		if outcome.OK {
			ended = "succeeded"
		}
		s.Details = []string{
			"Job: " + env.Pipeline.Name, "File: " + env.Pipeline.Path, "Entry: " + env.Name,
			fmt.Sprintf("The entry before: %s, with exit status %d, %d result rows and %d result files",
				ended, outcome.ExitStatus, outcome.RowCount(), len(outcome.Files)),
		}
	}
	for _, chosen := range s.Attach {
		paths, err := env.Files.Select(ctx, chosen)
		if err != nil {
			return false, err
		}
		s.Files = append(s.Files, paths...)
	}
	for _, file := range outcome.Files {
		if !slices.Contains(s.ResultFiles, file.Kind) {
			continue
		}
		if info, _ := env.Files.Stat(ctx, file.Path); info == nil || info.IsDir() {
			env.Log.Warn("the result file " + file.Path + " is not there, and is not attached")
		} else {
			s.Files = append(s.Files, file.Path)
		}
	}
	return true, s.Send(ctx, env, &s.Message)
}
