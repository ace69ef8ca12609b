package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/cluster"
	"gooseneck/internal/command/subprocess"
)

func (a *app) workerCommand() *cobra.Command {
	var temporal temporalFlags
	var values valueFlags
	var worker cluster.Worker
	var children childFlags
	command := &cobra.Command{
		Use:   "worker [DIR]",
		Short: "Take the entries and rows of jobs from Temporal",
		Long: `Does the work of the jobs that gooseneck run --temporal starts. It works in DIR, and runs no pipeline or job
outside it. All workers, and whoever starts a job, must see the same files and share one $GOOSENECK_HOME.`,
		Example: "  gooseneck worker /srv/etl --temporal temporal.internal:7233",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			limits, err := a.childLimits(children, worker.MaxRunning)
			if err != nil {
				return err
			}
			if worker.Dir, err = servedFolder(args); err != nil {
				return err
			}
			if worker.Client, err = a.dial(command.Context(), temporal); err != nil {
				return err
			}
			defer worker.Close()
			for _, name := range []string{"TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"} {
				os.Unsetenv(name) // so that no job, and no script of one, can read it
			}
			if err := os.Chdir(worker.Dir); err != nil {
				return err
			}
			if _, err := values.scope(a.secrets); err != nil {
				return err
			}
			worker.Variables = values.scope
			worker.Processes = subprocess.NewPool(limits) // only now, since the children inherit the environment and the folder
			defer worker.Processes.Close()
			return worker.Serve(command.Context())
		},
	}
	temporal.addTo(command, true)
	children.addTo(command)
	flags := command.Flags()
	flags.IntVar(&worker.MaxRunning, "max-running", 8, "do at most `N` entries or rows at once")
	flags.DurationVar(&worker.Grace, "grace", time.Minute, "how long they may go on after the worker is told to stop")
	values.addVarFlag(command)
	return command
}
