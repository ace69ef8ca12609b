// Package command is the gooseneck command line, for a program that adds steps or entries of its own to it. It is apart
// from package gooseneck so that a program which only runs files need not compile the servers and the studio.
package command

import "gooseneck/internal/command/cli"

// Main runs the command that args name, with all steps and entries that have been registered. It takes os.Args, and
// returns the exit code. Call it at the very start of main, since the servers start the same executable for each run.
func Main(args []string) int { return cli.Main(args) }
