package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "mail_get", Title: "Get mail", Category: "Network",
		Doc: "Saves mails and their attachments from an IMAP or POP3 server, and may then delete or move them. " +
			"It replaces no file. See [network.md](network.md).",
		Example: `
- mail_get:
    host: mail.example.com
    user: orders
    password: ${env:MAIL_PASSWORD}
    only: {state: unread, from: '@supplier.example'}
    attachments_to: inbox
    mask: '.*\.csv'
    after: move
    move_to: done`,
		New: func() engine.Entry { return new(getMail) },
	})
	kettle.RegisterEntry("GET_POP", "mail_get", func(m *kettle.Map) {
		isPOP3 := network.ReadMailbox(m, "receipient")
		m.Cosmetic("retrievemails", "firstmails", "imapfirstmails", "delete", "aftergetimap", "movetoimapfolder", "createmovetofolder",
			"outputdirectory", "filenamepattern", "savemessage", "saveattachment", "usedifferentfolderforattachment", "attachmentfolder",
			"attachmentwildcard", "createlocalfolder")
		if !isPOP3 {
			m.Int("limit", "imapfirstmails", 0)
		} else if m.GetInt("retrievemails", 0) == 2 {
			m.Int("limit", "firstmails", 0)
		}
		after := cmp.Or(m.Get("actiontype"), "get")
		if after == "get" {
			readMailFiles(m)
			after = m.Get("aftergetimap")
			if isPOP3 {
				after = "keep"
			}
			if isPOP3 && m.On("delete") {
				after = "delete"
			}
		}
		if after == "delete" || after == "move" {
			m.Set("after", after)
		}
		if after == "move" {
			m.Text("move_to", "movetoimapfolder")
			m.Flag("create_move_to", "createmovetofolder")
		}
	})
}

func readMailFiles(m *kettle.Map) {
	m.Flag("create_folder", "createlocalfolder")
	if m.OnOr("savemessage", true) {
		m.Text("to", "outputdirectory")
		m.Set("file_name", cmp.Or(m.Get("filenamepattern"), "name_{SYS|hhmmss_MMddyyyy|}_#IdFile#.mail"))
		name := m.Settings().Get("file_name")
		name.Text = kettlePlaceholders.Replace(name.Text)
		if m.Get("outputdirectory") == "" {
			m.Refuse("savemessage", "name the folder for the mails")
		}
	}
	if m.OnOr("saveattachment", true) {
		tag := "outputdirectory"
		if m.On("usedifferentfolderforattachment") {
			tag = "attachmentfolder"
		}
		m.Text("attachments_to", tag)
		m.Text("mask", "attachmentwildcard")
		if m.Get(tag) == "" {
			m.Refuse("saveattachment", "name the folder for the attachments")
		}
	}
}

var kettlePlaceholders = strings.NewReplacer("#IdFile#", "{number}", "{SYS|", "{time:", "|}", "}")

type getMail struct {
	network.Mailbox
	Limit         int       `doc:"Takes at most this many mails from each folder, the oldest first."`
	To            string    `setting:"removes" role:"file" doc:"Saves each whole mail in this local folder."`
	FileName      string    `default:"{time:yyyyMMdd_HHmmss}_{number}.eml" setting:"advanced" doc:"The name of a mail's file. {number} counts the mails of a folder from 1, and {time:MASK} is the present time."`
	AttachmentsTo string    `setting:"removes" role:"file" doc:"Saves the attachments in this local folder."`
	Mask          string    `role:"pattern" doc:"A regular expression that the whole of an attachment's name must match."`
	CreateFolder  bool      `default:"true" doc:"Creates the local folders if they are missing."`
	After         afterMail `default:"keep" doc:"What to do with each mail once its files are on disk. With IMAP, one that was saved is also marked as read."`
	MoveTo        string    `doc:"The folder on the server for after: move."`
	CreateMoveTo  bool      `default:"true" setting:"advanced" doc:"Creates that folder if it is missing."`
	AddToResult   bool      `setting:"advanced" doc:"Adds the saved files to the result files."`

	matches files.Matcher
}

type afterMail string

func (afterMail) Choices() []string { return []string{"keep", "delete", "move"} }

func (g *getMail) saves() bool { return g.To != "" || g.AttachmentsTo != "" }

func (g *getMail) Execute(ctx context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	if err := g.prepare(ctx, env.Files); err != nil {
		return false, err
	}
	session, err := g.Connect(ctx, env.Files)
	if err != nil {
		return false, err
	}
	err = g.takeAll(ctx, env, session)
	return true, errors.Join(err, session.Close())
}

func (g *getMail) prepare(ctx context.Context, system files.System) (err error) {
	if (g.After == "move") != (g.MoveTo != "") {
		return errors.New("after: move and move_to go together")
	}
	if !g.saves() && g.After == "keep" {
		return errors.New("there is nothing to do; give to, attachments_to or after")
	}
	for _, folder := range []*string{&g.To, &g.AttachmentsTo} {
		if *folder != "" {
			*folder, err = system.Folder(ctx, *folder, g.CreateFolder)
		}
		if err != nil {
			return err
		}
	}
	g.matches, err = files.NewMatcher(g.Mask, "")
	return err
}

func (g *getMail) takeAll(ctx context.Context, env *engine.Env, session *network.MailSession) error {
	if g.After == "move" {
		if err := session.NeedFolder(g.MoveTo, g.CreateMoveTo); err != nil {
			return err
		}
	}
	folders, err := session.Folders(g.Folder)
	if err != nil {
		return err
	}
	for i, folder := range folders {
		if i > 0 && folder == g.MoveTo { // its mails have been taken already
			continue
		}
		refs, err := session.Open(folder, true)
		if err != nil {
			return err
		}
		taken := 0
		for j := 0; j < len(refs) && (g.Limit <= 0 || taken < g.Limit); j++ {
			mail, err := session.Read(refs[j], !g.saves())
			if mail != nil {
				taken++
				err = g.take(ctx, env, session, refs[j], mail, taken)
			}
			if err != nil {
				return fmt.Errorf("mail %d of %s: %w", refs[j].Number, folder, err)
			}
		}
		env.Log.Info(fmt.Sprintf("mails taken from %s: %d", folder, taken))
	}
	return nil
}

func (g *getMail) take(ctx context.Context, env *engine.Env, session *network.MailSession, ref network.MailRef, mail *network.Mail,
	number int,
) error {
	if g.saves() {
		if err := g.save(ctx, env, mail, number); err != nil {
			return err
		}
		if err := session.MarkRead(ref); err != nil {
			return err
		}
	}
	switch g.After {
	case "delete":
		return session.Remove(ref)
	case "move":
		return session.Move(ref, g.MoveTo)
	}
	return nil
}

func (g *getMail) save(ctx context.Context, env *engine.Env, mail *network.Mail, number int) error {
	if g.To != "" {
		name, err := g.nameFor(number)
		if err == nil {
			err = g.saveNew(ctx, env, files.Join(g.To, name), mail.Content)
		}
		if err != nil {
			return err
		}
	}
	if g.AttachmentsTo == "" {
		return nil
	}
	parts, err := mail.Parts()
	if err != nil {
		return err
	}
	for _, part := range parts {
		isWanted, err := g.matches(part.Name)
		if isWanted && part.Name != "" {
			err = g.saveNew(ctx, env, files.Join(g.AttachmentsTo, part.Name), part.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *getMail) nameFor(number int) (string, error) {
	name := kettlePlaceholders.Replace(g.FileName) // a variable may have brought them in
	rest := strings.ReplaceAll(name, "{number}", strconv.Itoa(number))
	name = ""
	for {
		before, after, _ := strings.Cut(rest, "{time:")
		mask, after, isClosed := strings.Cut(after, "}")
		if !isClosed {
			return name + rest, nil
		}
		var err error
		name, err = files.Stamp{DateInName: mask, DateLast: true}.Apply(name+before, time.Now())
		if err != nil {
			return "", err
		}
		rest = after
	}
}

// saveNew adds a number to a name that is taken, as in prices1.csv.
func (g *getMail) saveNew(ctx context.Context, env *engine.Env, wanted string, content []byte) error {
	extension := filepath.Ext(wanted)
	path := wanted
	for n := 1; env.Files.IsTaken(ctx, path); n++ {
		path = strings.TrimSuffix(wanted, extension) + strconv.Itoa(n) + extension
	}
	if err := env.Files.Save(ctx, path, bytes.NewReader(content)); err != nil {
		return err
	}
	if g.AddToResult {
		env.AddResultFile(path, engine.GeneralFile, "")
	}
	return nil
}
