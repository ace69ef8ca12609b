package network

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	netmail "net/mail"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/klauspost/compress/zip"
	"github.com/wneessen/go-mail"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
)

// Letter is the settings of one mail.
type Letter struct {
	From          string      `doc:"The sender's address."`
	FromName      string      `role:"message" doc:"The sender's name."`
	To            string      `doc:"The recipients, with commas or blanks between them."`
	Cc            string      `doc:"Those who get a copy."`
	Bcc           string      `doc:"Those who get a copy that the others do not see."`
	ReplyTo       string      `setting:"advanced" doc:"Where replies go."`
	Subject       string      `role:"message" doc:"The subject. A line break in it becomes a blank."`
	Text          string      `role:"message" doc:"The body."`
	HTML          bool        `doc:"Sends the body as HTML."`
	AddDate       bool        `setting:"advanced" doc:"Ends the body with the date and time."`
	ContactPerson string      `role:"message" setting:"advanced" doc:"Ends the body with whom to contact."`
	ContactPhone  string      `role:"message" setting:"advanced" doc:"That person's telephone number."`
	Priority      urgency     `default:"normal" setting:"advanced" doc:"The X-Priority header."`
	Importance    urgency     `default:"normal" setting:"advanced" doc:"The Importance header."`
	Sensitivity   sensitivity `default:"normal" setting:"advanced" doc:"The Sensitivity header."`
	Images        []image     `setting:"advanced" doc:"Pictures that an HTML body shows."`
	Zip           string      `doc:"Packs the attached files into one archive of this name."`
	ZipAbove      files.Size  `setting:"advanced" doc:"Packs them only if together they are larger than this, such as 5MiB."`

	Details  []string `setting:"-"` // lines of plain text that follow the body
	Files    []string `setting:"-"` // paths to attach
	Contents []Pair   `setting:"-"` // attachments that are in no file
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

func (l *Letter) compose(ctx context.Context) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := l.address(message); err != nil {
		return nil, err
	}
	message.Subject(oneLine(l.Subject))
	if l.Priority != "normal" {
		message.SetGenHeader(mail.HeaderXPriority, map[urgency]string{"high": "1", "low": "5"}[l.Priority])
	}
	for header, text := range map[mail.Header]string{mail.HeaderImportance: string(l.Importance), "Sensitivity": string(l.Sensitivity)} {
		if text != "normal" {
			message.SetGenHeader(header, text)
		}
	}
	kind := mail.TypeTextPlain
	if l.HTML {
		kind = mail.TypeTextHTML
	}
	message.SetBodyString(kind, l.body())
	for _, image := range l.Images {
		if !strings.Contains(l.Text, "cid:"+image.ID) {
			continue
		}
		data, err := readFile(image.File)
		if err == nil {
			err = message.EmbedReader(filepath.Base(image.File), bytes.NewReader(data), mail.WithFileContentID("<"+oneLine(image.ID)+">"))
		}
		if err != nil {
			return nil, err
		}
	}
	for _, content := range l.Contents {
		message.AttachReadSeeker(content.Name, strings.NewReader(content.Value))
	}
	return message, l.attach(ctx, message)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func (l *Letter) address(message *mail.Msg) error {
	for _, line := range []struct {
		key    string
		header mail.AddrHeader
		text   string
	}{
		{"from", mail.HeaderFrom, l.From}, {"to", mail.HeaderTo, l.To}, {"cc", mail.HeaderCc, l.Cc},
		{"bcc", mail.HeaderBcc, l.Bcc}, {"reply_to", mail.HeaderReplyTo, l.ReplyTo},
	} {
		addresses, err := parseAddresses(line.text)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %s is not a list of mail addresses", line.key, value.Quote(line.text))
		case line.header == mail.HeaderFrom && len(addresses) != 1:
			return errors.New("from must hold one address")
		case line.header == mail.HeaderFrom:
			addresses[0].Name = cmp.Or(oneLine(l.FromName), addresses[0].Name)
		case addresses == nil:
			continue
		}
		message.SetAddrHeaderFromMailAddress(line.header, addresses...)
	}
	if strings.TrimSpace(l.To+l.Cc+l.Bcc) == "" {
		return errors.New("the mail has no recipient")
	}
	return nil
}

// parseAddresses reads a list as a mail header has it, or bare addresses as people list them.
func parseAddresses(text string) ([]*netmail.Address, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	} else if strings.ContainsAny(text, "\r\n") {
		return nil, errors.New("it holds a line break")
	}
	if !strings.ContainsAny(text, `<"`) {
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }), ",")
	}
	return netmail.ParseAddressList(text)
}

func (l *Letter) body() string {
	lines := l.Details
	if l.AddDate {
		lines = append(lines, "Date: "+time.Now().Format("2006/01/02 15:04:05"))
	}
	if contact := strings.TrimSpace(l.ContactPerson + " " + l.ContactPhone); contact != "" {
		lines = append(lines, "Contact: "+contact)
	}
	if lines == nil {
		return l.Text
	}
	rest := strings.Join(lines, "\n")
	if l.HTML {
		rest = "<p>" + strings.ReplaceAll(html.EscapeString(rest), "\n", "<br>\n") + "</p>"
	}
	return strings.TrimLeft(l.Text+"\n\n", "\n") + rest
}

func (l *Letter) attach(ctx context.Context, message *mail.Msg) error {
	var size int64
	for _, path := range l.Files {
		info, err := os.Stat(path) // since AttachFile leaves a missing file out in silence
		if err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file, and cannot be attached", path)
		}
		size += info.Size()
	}
	if l.Zip == "" || l.Files == nil || size <= int64(l.ZipAbove) && l.ZipAbove > 0 {
		for _, path := range l.Files {
			message.AttachFile(path)
		}
		return nil
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	seen := map[string]int{}
	for _, path := range l.Files {
		name := filepath.Base(path)
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%d/%s", seen[name], name)
		}
		if err := files.AddToZip(ctx, archive, name, path); err != nil {
			return err
		}
	}
	err := archive.Close()
	message.AttachReadSeeker(l.Zip[strings.LastIndexAny(l.Zip, `/\`)+1:], bytes.NewReader(packed.Bytes()))
	return err
}
