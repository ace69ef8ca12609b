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
	"slices"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"gooseneck/internal/base/files"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/preview"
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
	Dialer

	conn    net.Conn
	session *ssh.Client
	client  *sftp.Client
	used    time.Time
}

// ReadSSH reads the tags of a server, given those whose names vary.
func ReadSSH(m *kettle.Map, port, useKey, passphrase string) {
	readTimeout(m)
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

// do runs one operation, which ctx can interrupt. It first replaces a connection that has failed, or that has been idle
// for so long that it is about to time out. A preview never connects, and gets preview.ErrSkipped.
func (s *SSH) do(ctx context.Context, env *engine.Env, what string, operation func() error) error {
	if err := preview.Guard(env); err != nil {
		return err
	}
	err := s.connected(ctx, env.Files, operation)
	s.used = time.Now()
	if err != nil {
		s.Close()
		return fmt.Errorf("cannot %s on %s: %w", what, hostPort(s.Host, s.Port), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// connected connects and logs in if need be, and runs the operation.
func (s *SSH) connected(ctx context.Context, system files.System, operation func() error) (err error) {
	if s.conn == nil || time.Since(s.used) > s.Timeout/2 {
		s.Close()
		s.conn, err = s.dial(ctx, "tcp", hostPort(s.Host, s.Port))
		if err != nil {
			return err
		}
	}
	conn := s.conn
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	if s.session == nil {
		s.session, err = s.logIn(ctx, system)
		if err != nil {
			return err
		}
	}
	return operation()
}

// Exec runs a command, and returns its exit status. The command may print nothing for any time, provided that the
// server answers keep-alive requests.
func (s *SSH) Exec(ctx context.Context, env *engine.Env, command string, stdout, stderr io.Writer) (status int, _ error) {
	err := s.do(ctx, env, "run the command", func() error {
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

func (s *SSH) logIn(ctx context.Context, system files.System) (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: s.User}
	if err := s.setAuth(ctx, system, config); err != nil {
		return nil, err
	}
	if err := s.setHostCheck(ctx, system, config); err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(s.conn, hostPort(s.Host, s.Port), config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

// setAuth sets the ways in which the user logs in.
func (s *SSH) setAuth(ctx context.Context, system files.System, config *ssh.ClientConfig) error {
	if s.KeyFile != "" {
		data, err := readFile(ctx, system, s.KeyFile)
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

// setHostCheck sets how the server's key is verified. That happens before any password is sent.
func (s *SSH) setHostCheck(ctx context.Context, system files.System, config *ssh.ClientConfig) error {
	if s.HostKey != "" {
		config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if shown := ssh.FingerprintSHA256(key); shown != s.HostKey {
				return fmt.Errorf("its %s key is %s, which is not the one in host_key", key.Type(), shown)
			}
			return nil
		}
		return nil
	}
	check, err := s.knownHosts(ctx, system)
	if err != nil {
		return err
	}
	config.HostKeyCallback = func(host string, address net.Addr, key ssh.PublicKey) error {
		return explainHostKey(check(host, address, key), host, key)
	}
	// A server has several keys, and must be asked for one of a type that is on file. Checking a key that no host has
	// gives an error that lists those on file.
	dummy, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch := check(hostPort(s.Host, s.Port), s.conn.RemoteAddr(), dummy)
	if onFile, ok := errors.AsType[*knownhosts.KeyError](mismatch); ok {
		for _, known := range onFile.Want {
			if known.Key.Type() == ssh.KeyAlgoRSA {
				config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			}
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, known.Key.Type())
		}
	}
	return nil
}

// explainHostKey rewords an error from checking a key against known_hosts.
func explainHostKey(err error, host string, key ssh.PublicKey) error {
	mismatch, ok := errors.AsType[*knownhosts.KeyError](err)
	if !ok {
		return err
	}
	fingerprint := ssh.FingerprintSHA256(key)
	if len(mismatch.Want) > 0 {
		known := mismatch.Want[0]
		return fmt.Errorf("its key is %s, which is not the one in %s, line %d", fingerprint, known.Filename, known.Line)
	}
	return fmt.Errorf("its key %s is not known; if its owner confirms that fingerprint, set host_key to it "+
		"or add this line to known_hosts: %s", fingerprint, knownhosts.Line([]string{host}, key))
}

func (s *SSH) knownHosts(ctx context.Context, system files.System) (ssh.HostKeyCallback, error) {
	if s.KnownHosts != "" {
		path, err := files.Absolute(s.KnownHosts)
		if err == nil {
			path, err = files.LocalPath(path) // the library reads the file itself
		}
		if err != nil {
			return nil, err
		}
		return knownhosts.New(path)
	}
	paths := []string{"/etc/ssh/ssh_known_hosts"}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, files.Join(home, ".ssh/known_hosts"))
	}
	return knownhosts.New(slices.DeleteFunc(paths, func(path string) bool {
		info, _ := system.StatIfExists(ctx, path)
		return info == nil
	})...)
}
