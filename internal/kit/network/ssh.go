package network

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"gooseneck/internal/base/files"
	"gooseneck/internal/load/kettle"
)

// SSH is the settings of an SSH or SFTP server, and the connection to it, which is made when it is needed.
type SSH struct {
	Host       string `setting:"required" doc:"The server."`
	Port       int    `default:"22" doc:"Its port."`
	User       string `setting:"required" doc:"The user to log in as."`
	Password   string `setting:"secret" doc:"That user's password."`
	KeyFile    string `role:"file" doc:"That user's private key."`
	Passphrase string `setting:"secret,advanced" doc:"The passphrase of that key."`
	HostKey    string `doc:"The fingerprint that the server's key must have, as in SHA256:…. The default is to look it up in known_hosts."`
	KnownHosts string `role:"file" setting:"advanced" doc:"The file of the servers' keys. The default is ~/.ssh/known_hosts and /etc/ssh/ssh_known_hosts."`
	Patience

	conn    net.Conn
	session *ssh.Client
	client  *sftp.Client
	used    time.Time
}

// ReadSSH reads the tags of a server, given those whose names vary.
func ReadSSH(m *kettle.Map, port, useKey, passphrase string) {
	readPatience(m)
	m.Text("host", "servername")
	m.Int("port", port, 22)
	m.Text("user", "username")
	readSecret(m, "password", "password")
	if m.On(useKey) {
		m.Text("key_file", "keyfilename")
		readSecret(m, "passphrase", passphrase)
	}
	m.RefuseIfOn("proxyHost", "")
	m.Cosmetic("keyfilename", passphrase, "proxyPort", "proxyUsername", "proxyPassword")
	m.Differs("the server's key must be in ~/.ssh/known_hosts, whereas Kettle accepts any")
}

// Close ends the connection, if there is one.
func (s *SSH) Close() error {
	if s.conn != nil {
		s.conn.Close()
	}
	if s.client != nil {
		s.client.Close() // it waits for the client's goroutines, and can only report that the connection is closed
	}
	s.conn, s.session, s.client = nil, nil, nil
	return nil
}

// do runs one operation, which ctx can interrupt. A connection that has failed, or that has lain idle for so long
// that its timeout is near, is replaced.
func (s *SSH) do(ctx context.Context, what string, operation func() error) (err error) {
	if s.conn == nil || time.Since(s.used) > s.Timeout/2 {
		s.Close()
		s.conn, err = s.dial(ctx, "tcp", hostPort(s.Host, s.Port))
	}
	if conn := s.conn; err == nil {
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if s.session == nil {
			s.session, err = s.logIn()
		}
	}
	if err == nil {
		err = operation()
	}
	s.used = time.Now()
	if err != nil {
		s.Close()
		return fmt.Errorf("cannot %s on %s: %w", what, hostPort(s.Host, s.Port), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// Exec runs a command, and returns its exit status. It may be silent for as long as the server answers.
func (s *SSH) Exec(ctx context.Context, command string, stdout, stderr io.Writer) (status int, _ error) {
	err := s.do(ctx, "run the command", func() error {
		session, err := s.session.NewSession()
		if err != nil {
			return err
		}
		defer session.Close()
		session.Stdout, session.Stderr = stdout, stderr
		ended := make(chan error, 1)
		go func() { ended <- session.Run(command) }()
		for {
			select {
			case <-time.After(s.Timeout / 3):
				_, _, _ = s.session.SendRequest("keepalive@openssh.com", true, nil) // with no answer, the command fails
			case err := <-ended:
				if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
					status, err = exit.ExitStatus(), nil
				}
				return err
			}
		}
	})
	return status, err
}

func (s *SSH) logIn() (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: s.User}
	if err := s.identify(config); err != nil {
		return nil, err
	} else if err := s.verify(config); err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(s.conn, hostPort(s.Host, s.Port), config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

// identify sets how the user proves who it is.
func (s *SSH) identify(config *ssh.ClientConfig) error {
	if s.KeyFile != "" {
		data, err := readFile(s.KeyFile)
		if err != nil {
			return err
		}
		key, err := ssh.ParsePrivateKey(data)
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && s.Passphrase != "" {
			key, err = ssh.ParsePrivateKeyWithPassphrase(data, []byte(s.Passphrase))
		}
		if err != nil {
			return fmt.Errorf("key_file: %w", err)
		}
		config.Auth = append(config.Auth, ssh.PublicKeys(key))
	}
	if s.Password != "" {
		prompted := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{s.Password}, len(questions)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(s.Password), ssh.KeyboardInteractive(prompted))
	}
	return nil
}

// verify sets how the server proves who it is. That happens before it is told any password.
func (s *SSH) verify(config *ssh.ClientConfig) error {
	if s.HostKey != "" {
		config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if shown := ssh.FingerprintSHA256(key); shown != s.HostKey {
				return fmt.Errorf("its %s key is %s, which is not the one in host_key", key.Type(), shown)
			}
			return nil
		}
		return nil
	}
	check, err := s.knownHosts()
	if err != nil {
		return err
	}
	config.HostKeyCallback = func(host string, address net.Addr, key ssh.PublicKey) error {
		err := check(host, address, key)
		if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(mismatch.Want) > 0 {
			return fmt.Errorf("its key is %s, which is not the one in %s, line %d", ssh.FingerprintSHA256(key), mismatch.Want[0].Filename, mismatch.Want[0].Line)
		} else if ok {
			return fmt.Errorf("its key %s is not known; if its owner confirms that fingerprint, set host_key to it or add this line to known_hosts: %s",
				ssh.FingerprintSHA256(key), knownhosts.Line([]string{host}, key))
		}
		return err
	}
	// A server has several keys, and must be asked for one that is on file. A key that no host has brings those out.
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if onFile, ok := errors.AsType[*knownhosts.KeyError](check(hostPort(s.Host, s.Port), s.conn.RemoteAddr(), nobodys)); ok {
		for _, known := range onFile.Want {
			if known.Key.Type() == ssh.KeyAlgoRSA {
				config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			}
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, known.Key.Type())
		}
	}
	return nil
}

func (s *SSH) knownHosts() (ssh.HostKeyCallback, error) {
	if s.KnownHosts != "" {
		path, err := files.Absolute(s.KnownHosts)
		if err != nil {
			return nil, err
		}
		return knownhosts.New(path)
	}
	paths := []string{"/etc/ssh/ssh_known_hosts"}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".ssh", "known_hosts"))
	}
	return knownhosts.New(slices.DeleteFunc(paths, func(path string) bool {
		info, _ := files.Stat(path)
		return info == nil
	})...)
}
