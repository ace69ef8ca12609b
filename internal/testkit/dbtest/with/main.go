// With runs a command with database servers started for it, so that all packages' tests can share them:
//
//	go run ./internal/testkit/dbtest/with go test ./...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sync/errgroup"

	"gooseneck/internal/testkit/dbtest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(words []string) error {
	if len(words) == 0 {
		return errors.New("usage: with COMMAND [ARGUMENT...]")
	}
	servers := make([]*dbtest.Server, len(dbtest.Servers))
	var starting errgroup.Group
	for i, kind := range dbtest.Servers {
		if os.Getenv(kind.Variable()) == "" {
			starting.Go(func() (err error) {
				servers[i], err = dbtest.Start(kind, dbtest.Quick)
				if errors.Is(err, dbtest.ErrNotInstalled) || errors.Is(err, dbtest.ErrLeftOut) {
					return nil // the tests that need it say so
				}
				return err
			})
		}
	}
	err := starting.Wait()
	command := exec.Command(words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr, command.Env = os.Stdin, os.Stdout, os.Stderr, os.Environ()
	for _, server := range servers {
		if server != nil {
			defer server.Stop()
			command.Env = append(command.Env, server.Kind.Variable()+"="+server.URL)
		}
	}
	if err != nil {
		return err
	}
	return command.Run()
}
