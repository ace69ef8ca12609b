package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/kettlecmd"
)

// kettleCommands read their own flags, which are not of the usual kind.
func (a *app) kettleCommands() []*cobra.Command {
	command := func(use, short, long string, main func(*cobra.Command, []string) int) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Long: long, DisableFlagParsing: true, DisableFlagsInUseLine: true,
			RunE: func(command *cobra.Command, args []string) error {
				if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
					return command.Help()
				}
				return exitStatus(main(command, args))
			},
		}
	}
	run := func(tool kettlecmd.Tool) func(*cobra.Command, []string) int {
		return func(command *cobra.Command, args []string) int {
			return tool.Main(command.Context(), args, a.stdout, a.stderr, a.options())
		}
	}
	return []*cobra.Command{
		command("pan -file=FILE", "Run a transformation, with Kettle's flags, log and exit codes", kettlecmd.Pan.Usage(),
			run(kettlecmd.Pan)),
		command("kitchen -file=FILE", "Run a job, with Kettle's flags, log and exit codes", kettlecmd.Kitchen.Usage(),
			run(kettlecmd.Kitchen)),
		command("encr -kettle PASSWORD", "Print a password in Kettle's stored form", kettlecmd.EncrUsage,
			func(_ *cobra.Command, args []string) int { return kettlecmd.Encr(args, a.stdout, a.stderr) }),
	}
}

// arguments returns the words after the program's name. Under the name of one of Kettle's scripts, they are for it.
func arguments(words []string) []string {
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(words[0]), filepath.Ext(words[0])))
	if name == "pan" || name == "kitchen" || name == "encr" {
		return append([]string{name}, words[1:]...)
	}
	return words[1:]
}
