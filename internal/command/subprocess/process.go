package subprocess

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// process is the parent's side of one child.
type process struct {
	command  *exec.Cmd
	toChild  *os.File
	outgoing chan message
	incoming chan message  // closed when the child has closed its pipe
	closed   chan struct{} // closed when the parent has no more use for the child
	exited   chan struct{}
	stderr   crashReader

	killed    atomic.Pointer[ExitError] // why the parent has killed it
	resident  atomic.Int64              // its memory when last measured
	idleSince time.Time
}

// startProcess starts a child, which counts in alive until it has exited.
func startProcess(alive *sync.WaitGroup) (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	childInput, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childInput.Close()
	fromChild, childOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, toChild.Close())
	}
	defer childOutput.Close()

	p := &process{
		toChild: toChild, outgoing: make(chan message), incoming: make(chan message),
		closed: make(chan struct{}), exited: make(chan struct{}), idleSince: time.Now(),
	}
	p.command = &exec.Cmd{
		Path: path, Args: []string{os.Args[0], childFlag},
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: &p.stderr, WaitDelay: time.Second,
	}
	input, output := prepareCommand(p.command, childInput, childOutput)
	p.command.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d", pipesVariable, input, output))
	if err := p.command.Start(); err != nil {
		return nil, errors.Join(err, toChild.Close(), fromChild.Close())
	}
	go p.write()
	go p.read(fromChild)
	alive.Go(func() {
		_ = p.command.Wait() // exitError looks at the state
		close(p.exited)
	})
	return p, nil
}

func (p *process) write() {
	encoder := gob.NewEncoder(p.toChild)
	for {
		select {
		case m := <-p.outgoing:
			err := encoder.Encode(m)
			if err != nil && !isPipeError(err) { // read notices a child that has died
				p.kill(&ExitError{Message: "cannot send the run to its process: " + err.Error()})
			}
		case <-p.closed:
			return
		}
	}
}

func (p *process) read(fromChild *os.File) {
	defer close(p.incoming)
	defer fromChild.Close()
	decoder := gob.NewDecoder(fromChild)
	for {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		select {
		case p.incoming <- m:
		case <-p.closed:
			return
		}
	}
}

// isPipeError tells a pipe that has been closed from a value that cannot be encoded.
func isPipeError(err error) bool {
	_, found := errors.AsType[*fs.PathError](err)
	return found
}

func (p *process) send(m message) {
	select {
	case p.outgoing <- m:
	case <-p.closed:
	}
}

// do sends a task, and returns the message with its result.
func (p *process) do(ctx context.Context, task message, listener Listener) (message, error) {
	p.send(task)
	ended := make(chan struct{})
	defer close(ended)
	keepRunning := context.AfterFunc(ctx, func() { p.stop(context.Cause(ctx), task.Limits.StopTimeout, ended) })
	defer keepRunning()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()

	for m := range p.incoming {
		switch m.Kind {
		case eventMessage:
			listener.Event(m.Body)
		case questionMessage:
			go func() { p.send(message{Kind: answerMessage, Body: listener.Question(asking, m.Body)}) }()
		case resultMessage:
			if !keepRunning() { // a task that was stopped may have left goroutines or commands behind
				m.Reusable = false
				killGroup(p.command.Process)
			}
			return m, nil
		}
	}
	killGroup(p.command.Process)
	<-p.exited
	return message{}, p.exitError(task.Limits)
}

// stop asks the child to end its task, and kills it if the task has not ended after the timeout.
func (p *process) stop(cause error, timeout time.Duration, ended <-chan struct{}) {
	go p.send(message{Kind: stopMessage, Reason: Reason(cause.Error())}) // a child that hangs does not read
	select {
	case <-ended:
	case <-time.After(timeout):
		p.kill(didNotStop(timeout))
	}
}

// kill ends the child and the commands that it has started.
func (p *process) kill(why *ExitError) {
	if p.killed.CompareAndSwap(nil, why) {
		killGroup(p.command.Process)
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// close makes an idle child exit. Commands that its tasks have left running in the background go on.
func (p *process) close() {
	close(p.closed)
	p.toChild.Close()
	go func() {
		select {
		case <-p.exited:
		case <-time.After(DefaultStopTimeout):
			_ = p.command.Process.Kill() // it fails only if the child has just exited
		}
	}()
}
