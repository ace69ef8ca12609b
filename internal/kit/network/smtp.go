package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"gooseneck/internal/load/kettle"
)

// Mailer is the settings of a mail server.
type Mailer struct {
	Host     string   `doc:"The mail server."`
	Port     int      `doc:"Its port. The default is 465 for tls, and otherwise 25."`
	Security security `default:"starttls" doc:"How the connection is encrypted: after a greeting, from the start, or not at all."`
	User     string   `doc:"The user to log in as, if any."`
	Password string   `setting:"secret" doc:"That user's password."`
	Patience
	Trust

	account account
	conn    net.Conn
	client  *smtp.Client
}

type security string

func (security) Choices() []string { return []string{"starttls", "tls", "none"} }

// ReadMail reads the tags that mean the same in Kettle's step and entry.
func ReadMail(m *kettle.Map) {
	readPatience(m)
	m.Cosmetic("secureconnectiontype")
	switch {
	case !m.On("use_secure_auth"):
		m.Set("security", "none")
	case m.Get("secureconnectiontype") != "TLS":
		m.Set("security", "tls")
	}
	m.Flag("html", "use_HTML")
	m.Flag("add_date", "include_date")
	if m.On("use_Priority") {
		levels := map[string]string{"low": "low", "normal": "", "high": "high"}
		m.Enum("priority", "priority", levels)
		m.Enum("importance", "importance", levels)
		m.Enum("sensitivity", "sensitivity", map[string]string{
			"normal": "", "personal": "personal", "private": "private", "company-confidential": "company-confidential",
		})
	}
	m.List("images", "embeddedimages/embeddedimage", func(image *kettle.Map) {
		image.Text("file", "image_name")
		image.Text("id", "content_id")
	})
	// Mail goes as UTF-8, which the reader sees as the same text.
	m.Cosmetic("encoding", "priority", "importance", "sensitivity", "auth_user", "auth_password", "contact_person", "contact_phone", "zip_name")
}

// Send delivers a letter to the server. If the server refuses any recipient, nobody gets it.
// The connection is kept for the next letter, until Close.
func (s *Mailer) Send(ctx context.Context, letter *Letter) error {
	message, err := letter.compose(ctx)
	if err != nil {
		return err
	} else if s.Host = strings.TrimSpace(s.Host); s.Host == "" {
		return errors.New("no mail server is named in host")
	}
	port := 25
	if s.Security == "tls" {
		port = 465
	}
	to := account{hostPort(s.Host, cmp.Or(s.Port, port)), s.User, s.Password}
	if err := s.deliver(ctx, to, message); err != nil {
		s.hangUp()
		return fmt.Errorf("cannot send mail through %s: %w", to.address, cmp.Or(context.Cause(ctx), explain(err)))
	}
	return nil
}

// account is what a connection is good for. A step's rows may each have their own.
type account struct{ address, user, password string }

func (s *Mailer) deliver(ctx context.Context, to account, message *mail.Msg) error {
	from, err := message.GetSender(false)
	if err != nil {
		return err
	}
	// A server may drop a kept connection, or limit its mails. That shows here, before it has anything of this one.
	if s.client == nil || s.account != to || s.during(ctx, func() error { return s.client.Mail(from) }) != nil {
		s.hangUp()
		if s.conn, err = s.dial(ctx, "tcp", to.address); err != nil {
			return err
		}
		s.account = to
		if err := s.during(ctx, func() error { return s.start(from) }); err != nil {
			return err
		}
	}
	return s.during(ctx, func() error { return handOver(s.client, message) })
}

// during lets ctx interrupt an exchange.
func (s *Mailer) during(ctx context.Context, exchange func() error) error {
	conn := s.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return exchange()
}

// start opens the session on a new connection, and its first mail.
func (s *Mailer) start(from string) error {
	config, err := s.config(s.Host)
	if err != nil {
		return err
	}
	conn := s.conn
	if s.Security == "tls" {
		conn = tls.Client(conn, config)
	}
	if s.client, err = smtp.NewClient(conn, s.Host); err != nil {
		return err
	} else if err := s.greet(s.client, config); err != nil {
		return err
	}
	return s.client.Mail(from)
}

// Close ends the kept connection, if there is one.
func (s *Mailer) Close() error {
	if s.client != nil {
		// The server has taken every mail, so its answer is neither needed nor worth a long wait.
		ctx, stop := context.WithTimeout(context.Background(), time.Second)
		defer stop()
		_ = s.during(ctx, s.client.Quit)
	}
	s.hangUp()
	return nil
}

func (s *Mailer) hangUp() {
	if s.conn != nil {
		s.conn.Close()
	}
	s.conn, s.client = nil, nil
}

func (s *Mailer) greet(client *smtp.Client, config *tls.Config) error {
	name, _ := os.Hostname()
	if err := client.Hello(cmp.Or(name, "localhost")); err != nil {
		return err
	}
	if s.Security == "starttls" {
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return errors.New("it does not offer STARTTLS; to send unencrypted, set security: none")
		} else if err := client.StartTLS(config); err != nil {
			return err
		}
	}
	if s.User == "" {
		return nil
	}
	_, list := client.Extension("AUTH")
	ways := strings.Fields(strings.ToUpper(list))
	unencrypted := s.Security == "none"
	switch {
	case slices.Contains(ways, "PLAIN"):
		return client.Auth(smtp.PlainAuth("", s.User, s.Password, s.Host, unencrypted))
	case slices.Contains(ways, "LOGIN"):
		return client.Auth(smtp.LoginAuth(s.User, s.Password, s.Host, unencrypted))
	case slices.Contains(ways, "CRAM-MD5"):
		return client.Auth(smtp.CRAMMD5Auth(s.User, s.Password))
	case len(ways) > 0:
		return fmt.Errorf("its ways to log in (%s) are not supported", list)
	}
	return nil // a server that wants no login says so by offering none
}

func handOver(client *smtp.Client, message *mail.Msg) error {
	recipients, err := message.GetRecipients()
	if err != nil {
		return err
	}
	for _, recipient := range recipients {
		if err := client.Rcpt(recipient); err != nil {
			return fmt.Errorf("recipient %s: %w", recipient, err)
		}
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := message.WriteTo(data); err != nil {
		return err // without closing, which would send the part that was written
	}
	return data.Close()
}
