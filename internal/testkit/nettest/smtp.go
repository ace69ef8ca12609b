package nettest

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTP is a mail server. It refuses recipients whose address starts with nobody.
type SMTP struct {
	Port, CAFile string
	Sessions     atomic.Int64
	Most         atomic.Int64 // the most mails that a session may send, if it is set

	mu       sync.Mutex
	received []Mail
}

// Mail is a mail that the server has accepted.
type Mail struct {
	User, From string
	To         []string
	Encrypted  bool
	Header     mail.Header
	Parts      map[string]string // decoded, by file name; the body has none
}

// StartSMTP starts a server whose security is none, starttls or tls.
func StartSMTP(t Owner, security string) *SMTP {
	listener, port := listen(t)
	config, caFile := Certificate(t)
	s := &SMTP{Port: port, CAFile: caFile}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		_, encrypted := conn.TLSConnectionState()
		s.Sessions.Add(1)
		return &session{server: s, mail: Mail{Encrypted: encrypted}}, nil
	}))
	server.AllowInsecureAuth, server.ErrorLog = true, log.New(io.Discard, "", 0)
	switch security {
	case "starttls":
		server.TLSConfig = config
	case "tls":
		listener = tls.NewListener(listener, config)
	}
	go func() { _ = server.Serve(listener) }() // it ends when the listener is closed
	t.Cleanup(func() { server.Close() })
	return s
}

// Received fails the test unless the server has accepted exactly want mails, and returns them.
func (s *SMTP) Received(t testing.TB, want int) []Mail {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.received) != want {
		t.Fatalf("the server has %d mails; want %d", len(s.received), want)
	}
	return s.received
}

type session struct {
	server *SMTP
	mail   Mail
	begun  int64
}

func (s *session) Reset()                   {}
func (s *session) Logout() error            { return nil }
func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.mail.User = user
		if user != User || password != Password {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	s.begun++
	if s.begun == s.server.Most.Load()+1 && s.begun > 1 {
		return &smtp.SMTPError{Code: 421, Message: "too many mails in this session"}
	}
	s.mail.From, s.mail.To = from, nil
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mail.To = append(s.mail.To, to)
	if strings.HasPrefix(to, "nobody") {
		return errors.New("no such user")
	}
	return nil
}

func (s *session) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	s.mail.Header, s.mail.Parts = message.Header, map[string]string{}
	if err := readParts(s.mail.Parts, "", textproto.MIMEHeader(message.Header), message.Body); err != nil {
		return err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received = append(s.server.received, s.mail)
	return nil
}

func readParts(into map[string]string, name string, header textproto.MIMEHeader, body io.Reader) error {
	if _, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")); parameters["boundary"] != "" {
		for parts := multipart.NewReader(body, parameters["boundary"]); ; {
			part, err := parts.NextRawPart()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := readParts(into, part.FileName(), part.Header, part); err != nil {
				return err
			}
		}
	}
	if header.Get("Content-Transfer-Encoding") == "base64" {
		body = base64.NewDecoder(base64.StdEncoding, body)
	} else {
		body = quotedprintable.NewReader(body)
	}
	text, err := io.ReadAll(body)
	into[name] = string(text)
	return err
}
