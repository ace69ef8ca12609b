package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/server"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/load"
	"gooseneck/internal/purge/record"
)

const passwordVariable = "GOOSENECK_PASSWORD"

func (a *app) serveCommand() *cobra.Command {
	var values valueFlags
	var listen, certificate, key string
	var config server.Config
	var children childFlags
	command := &cobra.Command{
		Use:   "serve [DIR] --user NAME",
		Short: "Run the files of a folder for schedulers, over Carte's protocol",
		Long: `Answers as Kettle's Carte does, and prints its address. Clients give the user and the password in
` + passwordVariable + `. There is no default password.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config.Password = os.Getenv(passwordVariable)
			if config.Password == "" {
				return usagef("set the password that clients must give in the environment variable %s", passwordVariable)
			}
			os.Unsetenv(passwordVariable) // so that no run, and no script of one, can read it
			limits, err := a.childLimits(children, config.MaxRunning)
			if err != nil {
				return err
			}
			if config.Dir, err = servedFolder(args); err != nil {
				return err
			}
			processes := subprocess.NewPool(limits)
			defer processes.Close()
			config.Home = record.Home()
			config.Log = a.log
			config.Processes = processes
			config.Variables = values.scope
			carte, err := server.New(config)
			if err != nil {
				return err
			}
			listener, err := a.listen(listen, certificate, key)
			if err != nil {
				return err
			}
			return carte.Serve(command.Context(), listener)
		},
	}
	children.addTo(command)
	flags := command.Flags()
	flags.StringVar(&config.User, "user", "", "the `NAME` that clients must give")
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "where to listen, as `HOST:PORT`")
	flags.StringVar(&certificate, "tls-cert", "", "serve TLS with the certificate in this PEM `FILE`")
	flags.StringVar(&key, "tls-key", "", "the PEM `FILE` of its private key")
	flags.IntVar(&config.MaxRunning, "max-running", 8, "run at most `N` files at once; the others wait")
	flags.DurationVar(&config.Grace, "grace", time.Minute, "how long runs may go on after the server is told to stop")
	values.addVarFlag(command)
	_ = command.MarkFlagRequired("user") // it fails only for a flag that does not exist
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return command
}

// servedFolder returns the folder that the arguments name. It follows links now, so that all children agree on the folder
// even if a link is changed later.
func servedFolder(args []string) (string, error) {
	dir := cmp.Or(append(args, ".")...)
	if _, err := load.NewFolder(dir); err != nil {
		return "", usageError{err}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// listen opens the server's port, and prints its address.
func (a *app) listen(address, certificate, key string) (net.Listener, error) {
	var config tls.Config
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, usageError{err}
		}
		config.Certificates = []tls.Certificate{pair}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	scheme := "http"
	if certificate != "" {
		scheme = "https"
		listener = tls.NewListener(listener, &config)
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.log.Warn("other machines can reach the server, and its password travels unencrypted; give --tls-cert and --tls-key")
	}
	fmt.Fprintf(a.stdout, "%s://%s\n", scheme, listener.Addr())
	return listener, nil
}
