package cli

import (
	"time"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/subprocess"
)

// childFlags set the limits of the child processes in which serve, studio and worker run files.
type childFlags struct {
	memory      string
	stopTimeout time.Duration
}

func (f *childFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.memory, "run-memory", "", "kill a run that uses more than this `SIZE` (default: about half of the machine's memory)")
	flags.DurationVar(&f.stopTimeout, "stop-timeout", subprocess.DefaultStopTimeout, "kill a run that takes longer than this to stop")
}

func (a *app) childLimits(f childFlags, maxRunning int) (limits subprocess.Limits, _ error) {
	if maxRunning < 1 {
		return limits, usagef("--max-running must be at least 1")
	}
	if f.stopTimeout <= 0 {
		return limits, usagef("--stop-timeout must be more than 0, such as 30s")
	}
	sizing := subprocess.Sizing{Machine: subprocess.MachineMemory(), RowMemory: a.budget.Size(), MaxRunning: maxRunning}
	if f.memory != "" {
		size, ok := parseSize(f.memory, subprocess.MinMemory)
		if !ok {
			return limits, usagef("--run-memory %s is not a size of at least %dMiB, such as 2GiB", f.memory, subprocess.MinMemory>>20)
		}
		sizing.Memory = size
	}
	limits = sizing.Limits()
	limits.StopTimeout = f.stopTimeout
	return limits, nil
}
