package network

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io/fs"
	netmail "net/mail"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/klauspost/compress/zip"
	"github.com/wneessen/go-mail"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
)

// Message is the settings of one mail.
type Message struct {
	From          string      `doc:"The sender's address."`
	FromName      string      `role:"message" doc:"The sender's name."`
	To            string      `doc:"The recipients, with commas or blanks between them."`
	Cc            string      `doc:"The recipients of a copy."`
	Bcc           string      `doc:"The recipients of a blind copy, whom the others do not see."`
	ReplyTo       string      `setting:"advanced" doc:"Where replies go."`
	Subject       string      `role:"message" doc:"The subject. A line break in it becomes a blank."`
	Text          string      `role:"message" doc:"The body."`
	HTML          bool        `doc:"Sends the body as HTML."`
	AddDate       bool        `setting:"advanced" doc:"Ends the body with the date and time."`
	ContactPerson string      `role:"message" setting:"advanced" doc:"A person to contact, who is named at the end of the body."`
	ContactPhone  string      `role:"message" setting:"advanced" doc:"That person's telephone number."`
	Priority      urgency     `default:"normal" setting:"advanced" doc:"The X-Priority header."`
	Importance    urgency     `default:"normal" setting:"advanced" doc:"The Importance header."`
	Sensitivity   sensitivity `default:"normal" setting:"advanced" doc:"The Sensitivity header."`
	Images        []image     `setting:"advanced" doc:"Pictures that an HTML body shows."`
	Zip           string      `doc:"Packs the attached files into one archive of this name."`
	ZipAbove      files.Size  `setting:"advanced" doc:"Packs them only if together they are larger than this, such as 5MiB."`

	Details  []string `setting:"-"` // lines of plain text that follow the body
	Files    []string `setting:"-"` // paths to attach
	Contents []Pair   `setting:"-"` // attachments that are held in memory, by name
}

type image struct {
	File string `setting:"required" role:"file" doc:"The picture's path."`
	ID   string `setting:"required" doc:"Its name in the body, as in <img src=\"cid:logo\">. A picture that the body does not name is left out."`
}

type (
	urgency     string
	sensitivity string
)

func (urgency) Choices() []string { return []string{"low", "normal", "high"} }
func (sensitivity) Choices() []string {
	return []string{"normal", "personal", "private", "company-confidential"}
}

func (m *Message) compose(ctx context.Context, system files.System) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := m.address(message); err != nil {
		return nil, err
	}
	message.Subject(oneLine(m.Subject))
	if m.Priority != "normal" {
		message.SetGenHeader(mail.HeaderXPriority, map[urgency]string{"high": "1", "low": "5"}[m.Priority])
	}
	marks := map[mail.Header]string{mail.HeaderImportance: string(m.Importance), "Sensitivity": string(m.Sensitivity)}
	for header, text := range marks {
		if text != "normal" {
			message.SetGenHeader(header, text)
		}
	}
	kind := mail.TypeTextPlain
	if m.HTML {
		kind = mail.TypeTextHTML
	}
	message.SetBodyString(kind, m.body())
	for _, image := range m.Images {
		if !strings.Contains(m.Text, "cid:"+image.ID) {
			continue
		}
		data, err := readFile(ctx, system, image.File)
		if err == nil {
			id := mail.WithFileContentID("<" + oneLine(image.ID) + ">")
			err = message.EmbedReader(filepath.Base(image.File), bytes.NewReader(data), id)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, content := range m.Contents {
		message.AttachReadSeeker(content.Name, strings.NewReader(content.Value))
	}
	return message, m.attach(ctx, system, message)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func (m *Message) address(message *mail.Msg) error {
	for _, line := range []struct {
		key    string
		header mail.AddrHeader
		text   string
	}{
		{"from", mail.HeaderFrom, m.From}, {"to", mail.HeaderTo, m.To}, {"cc", mail.HeaderCc, m.Cc},
		{"bcc", mail.HeaderBcc, m.Bcc}, {"reply_to", mail.HeaderReplyTo, m.ReplyTo},
	} {
		addresses, err := parseAddresses(line.text)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %s is not a list of mail addresses", line.key, value.Quote(line.text))
		case line.header == mail.HeaderFrom && len(addresses) != 1:
			return errors.New("from must hold one address")
		case line.header == mail.HeaderFrom:
			addresses[0].Name = cmp.Or(oneLine(m.FromName), addresses[0].Name)
		case addresses == nil:
			continue
		}
		message.SetAddrHeaderFromMailAddress(line.header, addresses...)
	}
	if strings.TrimSpace(m.To+m.Cc+m.Bcc) == "" {
		return errors.New("the mail has no recipient")
	}
	return nil
}

// parseAddresses reads a list in the form of a mail header, or bare addresses with commas, semicolons or blanks between them.
func parseAddresses(text string) ([]*netmail.Address, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	if strings.ContainsAny(text, "\r\n") {
		return nil, errors.New("it holds a line break")
	}
	if !strings.ContainsAny(text, `<"`) {
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }), ",")
	}
	return netmail.ParseAddressList(text)
}

func (m *Message) body() string {
	lines := m.Details
	if m.AddDate {
		lines = append(lines, "Date: "+time.Now().Format("2006/01/02 15:04:05"))
	}
	if contact := strings.TrimSpace(m.ContactPerson + " " + m.ContactPhone); contact != "" {
		lines = append(lines, "Contact: "+contact)
	}
	if lines == nil {
		return m.Text
	}
	rest := strings.Join(lines, "\n")
	if m.HTML {
		rest = "<p>" + strings.ReplaceAll(html.EscapeString(rest), "\n", "<br>\n") + "</p>"
	}
	return strings.TrimLeft(m.Text+"\n\n", "\n") + rest
}

func (m *Message) attach(ctx context.Context, system files.System, message *mail.Msg) error {
	var size int64
	for _, path := range m.Files {
		info, err := system.Stat(ctx, path)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file, and cannot be attached", path)
		}
		size += info.Size()
	}
	if m.Zip == "" || m.Files == nil || size <= int64(m.ZipAbove) && m.ZipAbove > 0 {
		for _, path := range m.Files {
			if err := message.AttachFromIOFS(filepath.Base(path), attachment{ctx, system, path}); err != nil {
				return err
			}
		}
		return nil
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	seen := map[string]int{}
	for _, path := range m.Files {
		name := filepath.Base(path)
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%d/%s", seen[name], name)
		}
		if err := system.AddToZip(ctx, archive, name, path); err != nil {
			return err
		}
	}
	err := archive.Close()
	message.AttachReadSeeker(m.Zip[strings.LastIndexAny(m.Zip, `/\`)+1:], bytes.NewReader(packed.Bytes()))
	return err
}

// attachment is an fs.FS of one file. Through it the mail library reads the file while it sends, and not into memory.
type attachment struct {
	ctx    context.Context
	system files.System
	name   string
}

func (a attachment) Open(string) (fs.File, error) { return a.system.OpenFile(a.ctx, a.name) }
