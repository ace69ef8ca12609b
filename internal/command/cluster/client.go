package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"gooseneck/internal/purge/record"
)

// Config says where the jobs go. TLS and an API key come from the environment or from temporal.toml, as they do for
// Temporal's own tools.
type Config struct {
	Address, Namespace, TaskQueue string
	Home                          string // the state folder
	Log                           *slog.Logger
}

// Client is a connection to Temporal.
type Client struct {
	Config
	temporal client.Client
}

// Dial connects.
func Dial(ctx context.Context, config Config) (*Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("the settings for Temporal: %w", err)
	}
	options.HostPort = cmp.Or(config.Address, options.HostPort, client.DefaultHostPort)
	options.Namespace = cmp.Or(config.Namespace, options.Namespace, client.DefaultNamespace)
	options.Logger = sdkLog{config.Log}
	config.Address = options.HostPort
	config.Namespace = options.Namespace
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", options.HostPort, err)
	}
	return &Client{config, temporal}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.temporal.Close() }

// Request asks for one run of a job.
type Request struct {
	Name, Path, Checksum string
	Dir                  string // the working folder of the process that starts the job
	Params, Vars         map[string]string
	Args                 []string
	Verbose              bool
	Limits
}

// Limits apply to one job.
type Limits struct {
	Rows          int           // how many rows of one entry may run side by side
	WorkerTimeout time.Duration // how long a worker may be silent before another looks at its task
}

// MaxRows is the most rows that may run side by side, well within what one workflow may have pending.
const MaxRows = 1000

// Result is how a job has ended.
type Result struct {
	OK, Cancelled bool
	Failure
	Receipts []record.Receipt
}

// Failure is why a job has failed, if the cause is not the outcome of one of its entries.
type Failure struct {
	Reason  string
	Invalid bool // the job could not start
}

// ErrNoJob means that Temporal or the state folder does not know a job.
var ErrNoJob = errors.New("there is no such job")

// Start hands a job to the workers, and returns its id.
func (c *Client) Start(ctx context.Context, request Request) (string, error) {
	job, err := createFolder(c.Home, request)
	if err != nil {
		return "", err
	}
	options := client.StartWorkflowOptions{ID: job.id, TaskQueue: c.TaskQueue, StaticSummary: summary(request.Name)}
	// An interrupt must not leave it unknown whether the job has started.
	_, err = c.temporal.ExecuteWorkflow(context.WithoutCancel(ctx), options, jobWorkflowName, jobSettings{job.id, request.Limits})
	if err != nil {
		return "", errors.Join(fmt.Errorf("cannot start the job: %w", err), os.RemoveAll(job.dir))
	}
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err == nil && len(queue.GetPollers()) == 0 {
		c.Log.Warn(fmt.Sprintf("no worker takes from the task queue %s, so the job waits; start one with gooseneck worker", c.TaskQueue))
	}
	return job.id, nil
}

// Cancel asks a job to stop.
func (c *Client) Cancel(ctx context.Context, id string) error {
	running, err := c.isRunning(ctx, id)
	if err != nil {
		return err
	}
	if !running {
		return fmt.Errorf("job %s has ended already", id)
	}
	return c.temporal.CancelWorkflow(ctx, id, "")
}

// isRunning reports true, with the error, if Temporal does not answer.
func (c *Client) isRunning(ctx context.Context, id string) (bool, error) {
	description, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return false, fmt.Errorf("%w as %s in the namespace %s", ErrNoJob, id, c.Namespace)
	}
	return err != nil || description.WorkflowCloseTime == nil, err
}

// Follow copies a job's log to the client's, from its start, until the job ends or ctx does. When the job has ended, it
// removes the job's folder.
func (c *Client) Follow(ctx context.Context, id string) (result Result, err error) {
	job, err := findFolder(c.Home, id)
	if err != nil {
		return result, err
	}
	log, err := job.tail()
	if err != nil {
		return result, err
	}
	defer log.close()
	ended := make(chan error, 1)
	go func() { ended <- c.await(ctx, job) }()
	for waiting := true; waiting; {
		select {
		case err = <-ended:
			waiting = false
		case <-time.After(pollInterval):
		}
		log.copyTo(ctx, c.Log)
	}
	if err == nil {
		result, err = job.finish(false, abandoned)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return result, fmt.Errorf("job %s has ended, and another process has taken its result; gooseneck runs lists its deletes", id)
	}
	if err != nil {
		return result, err
	}
	return result, os.RemoveAll(job.dir)
}

// abandoned is the reason of a job whose workflow has ended although no worker has written its result.
const abandoned = "the job was terminated in Temporal, or its workers do not share this state folder ($GOOSENECK_HOME); " +
	"it is unknown what became of any entry that was running"

// await returns when a job's workflow has ended, however long Temporal is out of reach.
func (c *Client) await(ctx context.Context, job *jobFolder) error {
	for !job.has(resultFile) {
		_ = c.temporal.GetWorkflow(ctx, job.id, "").Get(ctx, nil) // the result says how it has ended
		running, err := c.isRunning(ctx, job.id)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrNoJob), !running:
			return err
		case err != nil:
			c.Log.Warn("still waiting for the job, though Temporal does not answer: " + err.Error())
		}
		time.Sleep(time.Second)
	}
	return nil
}
