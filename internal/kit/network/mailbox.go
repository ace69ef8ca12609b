package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/preview"
)

// Mailbox is the settings of a server that holds mail, and of which mails to take from it.
type Mailbox struct {
	Protocol mailProtocol `default:"imap" doc:"How the server is asked. POP3 knows no folders, states or days of receipt."`
	Host     string       `setting:"required" doc:"The mail server."`
	Port     int          `doc:"Its port. The default is 993 for IMAP and 995 for POP3, or without security: tls, 143 and 110."`
	Security security     `default:"tls" doc:"How the connection is encrypted: tls from the start, starttls after the greeting, and none not at all."`
	User     string       `setting:"required" doc:"The user to log in as."`
	Password string       `setting:"secret" doc:"That user's password."`
	ActAs    string       `setting:"advanced" doc:"The owner of the mailbox, where an IMAP user may act for another."`
	Dialer
	Certificates
	Folder     string     `doc:"The folder on the server, with / between its parts. The default is INBOX."`
	Subfolders bool       `doc:"Also takes the mails of the folders below it."`
	Only       MailFilter `doc:"Takes only the mails that meet all of these conditions."`
}

type mailProtocol string

func (mailProtocol) Choices() []string { return []string{"imap", "pop3"} }

// MailFilter is the settings that choose mails.
type MailFilter struct {
	From       string    `setting:"removes" doc:"Text that the sender has, in any case."`
	NotFrom    string    `setting:"removes" doc:"Text that the sender lacks."`
	To         string    `setting:"removes" doc:"Text that the header To has."`
	Subject    string    `setting:"removes" doc:"Text that the subject has."`
	NotSubject string    `setting:"removes" doc:"Text that the subject lacks."`
	Body       string    `setting:"removes" doc:"Text that the body has."`
	NotBody    string    `setting:"removes" doc:"Text that the body lacks."`
	State      mailState `default:"any" doc:"A mark that the mail has. A mail is new until a first session has seen it."`
	On         day       `doc:"The day on which it was received, as in 2024-02-29."`
	After      day       `doc:"A day after which it was received."`
	Before     day       `doc:"A day before which it was received."`
}

type mailState string

func (mailState) Choices() []string {
	return strings.Fields("any unread read new old flagged not_flagged draft not_draft answered not_answered")
}

// day is a date. IMAP compares no times, so one that follows it is dropped.
type day struct{ at time.Time }

func (d *day) UnmarshalText(text []byte) (err error) {
	date, _, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	d.at, err = time.Parse("2006-1-2", date)
	if err != nil {
		return fmt.Errorf("%s is not a day, such as 2024-02-29", value.Quote(string(text)))
	}
	return nil
}

// textTest says that a header, or the body if none is named, must have or lack a text.
type textTest struct {
	header, text string
	isWanted     bool
}

func (f MailFilter) textTests() []textTest {
	tests := []textTest{
		{"From", f.From, true}, {"From", f.NotFrom, false}, {"To", f.To, true}, {"Subject", f.Subject, true},
		{"Subject", f.NotSubject, false}, {"", f.Body, true}, {"", f.NotBody, false},
	}
	return slices.DeleteFunc(tests, func(test textTest) bool { return test.text == "" })
}

// MailRef names a mail in the open folder.
type MailRef struct {
	Number int // its place in the folder when that was opened, from 1
	uid    uint32
}

// mailServer is a session in one protocol.
type mailServer interface {
	subfolders(folder string) ([]string, error)
	// open returns the mails of a folder that the filter chooses, or all if the server cannot search.
	open(folder string, filter MailFilter, readOnly bool) ([]MailRef, error)
	read(ref MailRef, onlyHeader bool) (*Mail, error)
	markRead(ref MailRef) error
	needFolder(folder string, create bool) error
	copy(ref MailRef, folder string) error
	remove(ref MailRef) error
	close() error
}

// MailSession is a session with a mailbox. It ends when the context of Connect does.
type MailSession struct {
	settings *Mailbox
	server   mailServer
	readOnly bool
}

// Check refuses the settings that the protocol cannot serve.
func (b *Mailbox) Check() error {
	only := b.Only
	needsIMAP := b.Subfolders || b.ActAs != "" || !strings.EqualFold(cmp.Or(b.Folder, inbox), inbox) ||
		cmp.Or(only.State, "any") != "any" || only.On != day{} || only.After != day{} || only.Before != day{}
	if b.Protocol == "pop3" && needsIMAP {
		return errors.New("POP3 has no folders, states, days of receipt or act_as; use protocol: imap")
	}
	return nil
}

const inbox = "INBOX"

// Connect logs in. If system is read-only, as a preview's is, the session gives preview.ErrSkipped for every change.
func (b *Mailbox) Connect(ctx context.Context, system files.System) (*MailSession, error) {
	if err := b.Check(); err != nil {
		return nil, err
	}
	config, err := b.tlsConfig(ctx, system, strings.TrimSpace(b.Host))
	if err != nil {
		return nil, err
	}
	connect, port, tlsPort := connectIMAP, 143, 993
	if b.Protocol == "pop3" {
		connect, port, tlsPort = connectPOP3, 110, 995
	}
	if b.Security == "tls" {
		port = tlsPort
	}
	address := hostPort(b.Host, cmp.Or(b.Port, port))
	server, err := connect(ctx, b, address, config)
	if err != nil {
		return nil, fmt.Errorf("cannot log in to %s: %w", address, cmp.Or(context.Cause(ctx), err))
	}
	return &MailSession{b, server, system.IsReadOnly()}, nil
}

// Folders returns a folder, of which the default is the inbox, and then its subfolders if the settings ask for them.
func (s *MailSession) Folders(folder string) ([]string, error) {
	folder = cmp.Or(folder, inbox)
	if !s.settings.Subfolders {
		return []string{folder}, nil
	}
	below, err := s.server.subfolders(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot list the folders below %s: %w", folder, err)
	}
	return append([]string{folder}, below...), nil
}

// Open opens a folder, and returns the mails that may meet the conditions, the oldest first. Read has the last word.
func (s *MailSession) Open(folder string, toChange bool) ([]MailRef, error) {
	refs, err := s.server.open(folder, s.settings.Only, s.readOnly || !toChange)
	if err != nil {
		return nil, fmt.Errorf("cannot open the mail folder %s: %w", folder, err)
	}
	return refs, nil
}

// Read returns a mail without marking it as read. It gives nil if the mail has gone, or does not meet the conditions.
func (s *MailSession) Read(ref MailRef, onlyHeader bool) (*Mail, error) {
	mail, err := s.server.read(ref, onlyHeader)
	if mail == nil || err != nil {
		return nil, err
	}
	// The IMAP library cannot search by this mark.
	if state := s.settings.Only.State; (state == "new" || state == "old") && mail.Has("Recent") != (state == "new") {
		return nil, nil
	}
	return mail, nil
}

// MarkRead marks a mail as read, where the protocol can.
func (s *MailSession) MarkRead(ref MailRef) error {
	if s.readOnly {
		return preview.ErrSkipped
	}
	return s.server.markRead(ref)
}

// NeedFolder returns an error if a folder is missing, unless it can create it.
func (s *MailSession) NeedFolder(folder string, create bool) error {
	return s.server.needFolder(folder, create && !s.readOnly)
}

// Move puts a mail in another folder. It deletes the original only after the server has confirmed the copy.
func (s *MailSession) Move(ref MailRef, folder string) error {
	if s.readOnly {
		return preview.ErrSkipped
	}
	if err := s.server.copy(ref, folder); err != nil {
		return err
	}
	return s.server.remove(ref)
}

// Remove deletes a mail. A POP3 server does that only at Close.
func (s *MailSession) Remove(ref MailRef) error {
	if s.readOnly {
		return preview.ErrSkipped
	}
	return s.server.remove(ref)
}

// Close ends the session. It fails only if deleted mails may have stayed.
func (s *MailSession) Close() error { return s.server.close() }
