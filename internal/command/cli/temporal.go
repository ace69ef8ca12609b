package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/command/cluster"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge/record"
)

// temporalFlags say where jobs go.
type temporalFlags struct{ address, namespace, taskQueue string }

func (f *temporalFlags) addTo(command *cobra.Command, withQueue bool) {
	flags := command.Flags()
	flags.StringVar(&f.address, "temporal", "", "the Temporal server, as `HOST:PORT`")
	flags.StringVar(&f.namespace, "namespace", "", "its `NAMESPACE`, if not $TEMPORAL_NAMESPACE or default")
	if withQueue {
		flags.StringVar(&f.taskQueue, "task-queue", "gooseneck", "the `NAME` of the workers' task queue")
	}
}

func (a *app) dial(ctx context.Context, f temporalFlags) (*cluster.Client, error) {
	home, err := filepath.Abs(record.Home())
	if err != nil {
		return nil, err
	}
	return cluster.Dial(ctx, cluster.Config{Address: f.address, Namespace: f.namespace, TaskQueue: f.taskQueue, Home: home, Log: a.log})
}

// handover holds the flags with which run hands a job over to workers.
type handover struct {
	temporalFlags
	cluster.Limits
	detach bool
}

func (h *handover) addTo(command *cobra.Command) {
	h.temporalFlags.addTo(command, true)
	flags := command.Flags()
	flags.IntVar(&h.Rows, "parallel", 16, "with --temporal, run at most `N` rows of an entry side by side")
	flags.DurationVar(&h.WorkerTimeout, "worker-timeout", 15*time.Second,
		"with --temporal, how long a worker may be silent before another looks at its work")
	flags.BoolVar(&h.detach, "detach", false, "with --temporal, print the job's id and do not wait")
}

func (h *handover) check(command *cobra.Command) error {
	given := command.Flags().Changed
	for _, name := range []string{"namespace", "task-queue", "parallel", "worker-timeout", "detach"} {
		if given(name) && !given("temporal") {
			return usagef("--%s needs --temporal", name)
		}
	}
	switch {
	case given("temporal") && h.address == "":
		return usagef("--temporal needs an address, such as localhost:7233")
	case h.Rows < 1 || h.Rows > cluster.MaxRows:
		return usagef("--parallel must be from 1 to %d", cluster.MaxRows)
	case h.WorkerTimeout < time.Second:
		return usagef("--worker-timeout must be at least 1s")
	}
	return nil
}

// handOver starts a job on workers, and follows it.
func (a *app) handOver(ctx context.Context, h handover, values valueFlags, file *flow.Pipeline, options engine.Options) (err error) {
	if !file.IsJob {
		return usagef("--temporal takes a job, and %s is a pipeline; call it from a job's pipeline entry", file.Path)
	}
	if err := checkForWorkers(file, options); err != nil {
		return err
	}
	request := cluster.Request{
		Name: file.Name, Checksum: file.Checksum, Params: options.Params, Args: options.Args, Verbose: a.verbose, Limits: h.Limits,
	}
	request.Vars, _ = assignments("--var", values.variables) // its error was reported when the options were made
	request.Dir, _ = os.Getwd()                              // without it, the worker only logs one more line
	if request.Path, err = filepath.Abs(file.Path); err != nil {
		return err
	}
	client, err := a.dial(ctx, h.temporalFlags)
	if err != nil {
		return err
	}
	defer client.Close()
	id, err := client.Start(ctx, request)
	switch {
	case err != nil:
		return err
	case h.detach && a.json:
		return a.printJSON(map[string]string{"job": id})
	case h.detach:
		_, err := fmt.Fprintln(a.stdout, id)
		return err
	}
	a.log.Info("started job " + id)
	return a.follow(ctx, client, id)
}

// checkForWorkers finds what would stop a job on any worker. It ignores missing variables, which the workers may have.
func checkForWorkers(file *flow.Pipeline, options engine.Options) error {
	options.Log = slog.New(slog.DiscardHandler) // the worker gives the same warnings
	_, err := engine.Compile(file, options)
	problems, _ := errors.AsType[flow.Problems](err)
	return slices.DeleteFunc(problems, func(p flow.Problem) bool {
		return p.Missing && !slices.ContainsFunc(file.Params, func(param flow.Param) bool { return param.Name == p.Variable })
	}).Err()
}

// follow shows a job's log, and ends as a run here would.
func (a *app) follow(ctx context.Context, client *cluster.Client, id string) error {
	result, err := client.Follow(ctx, id)
	if ctx.Err() != nil && err != nil {
		where := id + " --temporal " + client.Address + " --namespace " + client.Namespace
		fmt.Fprintf(a.stderr, "The job goes on.\n  To follow it  gooseneck follow %s\n  To stop it    gooseneck cancel %[1]s\n", where)
		return exitStatus(exitInterrupted)
	}
	if err != nil {
		return asUsage(err)
	}
	switch {
	case result.Invalid:
		return usagef("%s", result.Reason)
	case result.Reason != "":
		err = errors.New(result.Reason)
	case result.Cancelled:
		fmt.Fprintln(a.stderr, "error: the job was cancelled")
		err = exitStatus(exitInterrupted)
	case !result.OK:
		err = engine.ErrJobFailed
	}
	reports := make([]any, len(result.Receipts))
	for i, receipt := range result.Receipts {
		reports[i] = receipt
	}
	return a.printRun([]engine.Stats{}, reports, err)
}

func asUsage(err error) error {
	if errors.Is(err, cluster.ErrNoJob) {
		return usageError{err}
	}
	return err
}

// jobCommand is a command about one job that is on Temporal.
func (a *app) jobCommand(use, short string, do func(ctx context.Context, client *cluster.Client, id string) error) *cobra.Command {
	var temporal temporalFlags
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(command *cobra.Command, args []string) error {
		client, err := a.dial(command.Context(), temporal)
		if err != nil {
			return err
		}
		defer client.Close()
		return do(command.Context(), client, args[0])
	}}
	temporal.addTo(command, false)
	return command
}

func (a *app) followCommand() *cobra.Command {
	command := a.jobCommand("follow ID", "Show the log of a job on Temporal, wait for it, and end as it does", a.follow)
	a.addJSONFlag(command)
	return command
}

func (a *app) cancelCommand() *cobra.Command {
	cancel := func(ctx context.Context, client *cluster.Client, id string) error {
		return asUsage(client.Cancel(ctx, id))
	}
	return a.jobCommand("cancel ID", "Stop a job on Temporal, as Ctrl-C stops one here", cancel)
}
