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

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/preview"
	"gooseneck/internal/load/kettle"
)

// Mailer is the settings of a mail server.
type Mailer struct {
	Host     string   `doc:"The mail server."`
	Port     int      `doc:"Its port. The default is 465 for tls, and otherwise 25."`
	Security security `default:"starttls" doc:"How the connection is encrypted: starttls after the greeting, tls from the start, and none not at all."`
	User     string   `doc:"The user to log in as, if any."`
	Password string   `setting:"secret" doc:"That user's password."`
	Dialer
	Certificates

	account account
	conn    net.Conn
	client  *smtp.Client
}

type security string

func (security) Choices() []string { return []string{"starttls", "tls", "none"} }

// ReadMail reads the tags that mean the same in Kettle's step and entry.
func ReadMail(m *kettle.Map) {
	readTimeout(m)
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
	// The encoding does not matter: mail is sent as UTF-8, and shows the same text.
	m.Cosmetic("encoding", "priority", "importance", "sensitivity", "auth_user", "auth_password", "zip_name")
	m.Cosmetic("contact_person", "contact_phone")
}

// Send delivers a mail to the server, and keeps the connection for the next one, until Close. If the server refuses any
// recipient, nobody gets the mail. A preview sends nothing, and gets preview.ErrSkipped.
func (s *Mailer) Send(ctx context.Context, env *engine.Env, message *Message) error {
	if err := preview.Guard(env); err != nil {
		return err
	}
	composed, err := message.compose(ctx, env.Files)
	if err != nil {
		return err
	}
	s.Host = strings.TrimSpace(s.Host)
	if s.Host == "" {
		return errors.New("no mail server is named in host")
	}
	port := 25
	if s.Security == "tls" {
		port = 465
	}
	to := account{hostPort(s.Host, cmp.Or(s.Port, port)), s.User, s.Password}
	if err := s.deliver(ctx, env.Files, to, composed); err != nil {
		s.disconnect()
		return fmt.Errorf("cannot send mail through %s: %w", to.address, cmp.Or(context.Cause(ctx), withTrustHint(err)))
	}
	return nil
}

// account is the server and the login of a connection. Each row of a step may name its own.
type account struct{ address, user, password string }

func (s *Mailer) deliver(ctx context.Context, system files.System, to account, message *mail.Msg) error {
	from, err := message.GetSender(false)
	if err != nil {
		return err
	}
	begin := func() error { return s.client.Mail(from) }
	// A server may have dropped the kept connection, or may limit its mails. Then the first command fails, before
	// anything of this mail is sent, and it is safe to start again.
	begun := s.client != nil && s.account == to && s.interruptibly(ctx, begin) == nil
	if !begun {
		if err := s.connect(ctx, system, to); err != nil {
			return err
		}
		if err := s.interruptibly(ctx, begin); err != nil {
			return err
		}
	}
	return s.interruptibly(ctx, func() error { return transmit(s.client, message) })
}

// interruptibly runs an exchange with the server, and closes the connection if ctx ends first.
func (s *Mailer) interruptibly(ctx context.Context, exchange func() error) error {
	conn := s.conn
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	return exchange()
}

// connect replaces the connection with a new one, and logs in.
func (s *Mailer) connect(ctx context.Context, system files.System, to account) error {
	s.disconnect()
	conn, err := s.dial(ctx, "tcp", to.address)
	if err != nil {
		return err
	}
	s.conn, s.account = conn, to
	config, err := s.tlsConfig(ctx, system, s.Host)
	if err != nil {
		return err
	}
	if s.Security == "tls" {
		conn = tls.Client(conn, config)
	}
	return s.interruptibly(ctx, func() error {
		client, err := smtp.NewClient(conn, s.Host)
		if err != nil {
			return err
		}
		s.client = client
		return s.greet(client, config)
	})
}

// Close ends the kept connection, if there is one.
func (s *Mailer) Close() error {
	if s.client != nil {
		// The server has taken every mail, so its answer is neither needed nor worth a long wait.
		ctx, stop := context.WithTimeout(context.Background(), time.Second)
		defer stop()
		_ = s.interruptibly(ctx, s.client.Quit)
	}
	s.disconnect()
	return nil
}

func (s *Mailer) disconnect() {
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
		}
		if err := client.StartTLS(config); err != nil {
			return err
		}
	}
	if s.User == "" {
		return nil
	}
	_, list := client.Extension("AUTH")
	mechanisms := strings.Fields(strings.ToUpper(list))
	unencrypted := s.Security == "none"
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		return client.Auth(smtp.PlainAuth("", s.User, s.Password, s.Host, unencrypted))
	case slices.Contains(mechanisms, "LOGIN"):
		return client.Auth(smtp.LoginAuth(s.User, s.Password, s.Host, unencrypted))
	case slices.Contains(mechanisms, "CRAM-MD5"):
		return client.Auth(smtp.CRAMMD5Auth(s.User, s.Password))
	case len(mechanisms) > 0:
		return fmt.Errorf("its ways to log in (%s) are not supported", list)
	}
	return nil // a server that wants no login says so by offering none
}

func transmit(client *smtp.Client, message *mail.Msg) error {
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
