package subprocess

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// maxIdleMemory is the most that a child may hold after a task and still be kept for another.
const maxIdleMemory = 128 << 20

// IsChild reports whether a Pool has started this process.
func IsChild() bool { return os.Getenv(pipesVariable) != "" }

// Parent is a task's connection to the process that has sent it. It is safe for concurrent use.
type Parent struct {
	Limits Limits

	sending sync.Mutex
	encoder *gob.Encoder
	asking  sync.Mutex
	answers chan any
	busy    atomic.Bool
}

// Serve is the main function of a child. It does the tasks that arrive until the parent closes the pipe, and returns the
// exit code. It calls setUp, unless that is nil, before the first task.
func Serve(setUp func(Limits)) int {
	var input, output uintptr
	if _, err := fmt.Sscan(os.Getenv(pipesVariable), &input, &output); err != nil {
		fmt.Fprintf(os.Stderr, "error: the environment variable %s is for internal use; unset it\n", pipesVariable)
		return 2
	}
	os.Unsetenv(pipesVariable) // a task may run this program as a command
	becomeChild(input, output)
	tuneChild()
	// A service manager signals all processes of a service, but only the parent decides when a task stops.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)

	parent := &Parent{encoder: gob.NewEncoder(os.NewFile(output, "to the parent")), answers: make(chan any, 1)}
	parent.receive(gob.NewDecoder(os.NewFile(input, "from the parent")), setUp)
	if parent.busy.Load() { // the parent has died
		killOwnGroup()
		return 1
	}
	releaseGroup()
	return 0
}

// receive never waits for a task, so that it notices at once when the parent has died.
func (p *Parent) receive(decoder *gob.Decoder, setUp func(Limits)) {
	stop := context.CancelCauseFunc(func(error) {})
	for first := true; ; first = false {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		if first {
			p.Limits = m.Limits
			if setUp != nil {
				setUp(m.Limits)
			}
		}
		switch m.Kind {
		case taskMessage:
			stop = p.start(m.Body.(Task))
		case stopMessage:
			stop(m.Reason)
		case answerMessage:
			p.answers <- m.Body
		}
	}
}

func (p *Parent) start(task Task) context.CancelCauseFunc {
	ctx, stop := context.WithCancelCause(context.Background())
	p.busy.Store(true)
	go func() {
		stopWatching := watch(p.checkHeap)
		result, err := task.Run(ctx, p)
		stopWatching()
		stop(nil)
		reply := message{Kind: resultMessage, Body: result, Reusable: heldByRuntime() < maxIdleMemory && !hasRunningCommands()}
		if err != nil {
			reply.Reason = Reason(err.Error())
		}
		p.busy.Store(false)
		p.send(reply)
	}()
	return stop
}

// checkHeap works on every system, and sees a huge allocation before it has been filled. It does not see memory outside the
// Go runtime, such as SQLite's, and a collection can hold it up. So on Linux the parent measures the child as well.
func (p *Parent) checkHeap() {
	if heldByRuntime() > p.Limits.Memory {
		os.Exit(exitOverLimit)
	}
}

// heldByRuntime returns how much memory the Go runtime has taken from the system and not given back.
func heldByRuntime() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// watch calls check so often that a process can fill only some tens of megabytes between two calls.
func watch(check func()) (stop func()) { return Every(10*time.Millisecond, check) }

// Every calls do at an interval. The function that it returns ends the calls, and waits for one that is under way.
func Every(interval time.Duration, do func()) (stop func()) {
	ticker := time.NewTicker(interval)
	done := make(chan struct{})
	var loop sync.WaitGroup
	loop.Go(func() {
		for {
			select {
			case <-ticker.C:
				do()
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		loop.Wait()
	}
}

// Send passes an event to the Listener of the task.
func (p *Parent) Send(event any) { p.send(message{Kind: eventMessage, Body: event}) }

// Ask passes a question to the Listener of the task, and waits for the answer. It fails only if the task is stopped,
// so ctx must be the task's own.
func (p *Parent) Ask(ctx context.Context, question any) (answer any, err error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	p.send(message{Kind: questionMessage, Body: question})
	select {
	case answer = <-p.answers:
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *Parent) send(m message) {
	p.sending.Lock()
	defer p.sending.Unlock()
	err := p.encoder.Encode(m)
	if err != nil && !isPipeError(err) { // receive deals with a parent that has died
		panic(err)
	}
}
