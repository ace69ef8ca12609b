package subprocess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// idleTimeout is how long a child waits for another task, unless it is the last idle one.
const idleTimeout = time.Minute

// Pool starts children as they are needed. It keeps a spare one ready, because starting takes longer than a small task does.
type Pool struct {
	limits       Limits
	stopTrimming func()
	alive        sync.WaitGroup

	mu     sync.Mutex
	idle   []*process // the one that was used last is last
	busy   []*process
	closed bool
}

// Listener receives what a task sends while it runs.
type Listener struct {
	// Event is called for each Parent.Send, in order.
	Event func(event any)
	// Question is called on a goroutine of its own for each Parent.Ask. Its context ends when the task is stopped or has ended.
	Question func(ctx context.Context, question any) (answer any)
}

// NewPool starts the first child. Children get the environment and the working folder that this process has when they start.
func NewPool(limits Limits) *Pool {
	p := &Pool{limits: limits}
	p.addSpare()
	p.stopTrimming = Every(idleTimeout/4, p.trim)
	return p
}

// Do runs a task in a child, and returns its result. When ctx ends, the task is asked to stop, with the text of the cause as
// its Reason. If the child dies or has to be killed, the error is an *ExitError.
func (p *Pool) Do(ctx context.Context, task Task, listener Listener) (any, error) {
	child, err := p.take()
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for the run: %w", err)
	}
	stopWatching := watch(func() { p.checkMemory(child) })
	reply, err := child.do(ctx, message{Kind: taskMessage, Body: task, Limits: p.limits}, listener)
	stopWatching()
	p.release(child, reply.Reusable)
	if reply.Reason != "" {
		err = reply.Reason
	}
	return reply.Body, err
}

func (p *Pool) take() (child *process, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the program is stopping")
	}
	for child == nil && len(p.idle) > 0 {
		child = p.idle[len(p.idle)-1]
		p.idle = slices.Delete(p.idle, len(p.idle)-1, len(p.idle))
		if child.hasExited() {
			child.close()
			child = nil
		}
	}
	if child == nil {
		if child, err = startProcess(&p.alive); err != nil {
			return nil, err
		}
	}
	p.busy = append(p.busy, child)
	if len(p.idle) == 0 {
		p.addSpare()
	}
	return child, nil
}

func (p *Pool) addSpare() {
	spare, err := startProcess(&p.alive)
	if err == nil { // otherwise the task that needs one reports the error
		p.idle = append(p.idle, spare)
	}
}

func (p *Pool) release(child *process, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy = slices.DeleteFunc(p.busy, func(other *process) bool { return other == child })
	if !reusable || p.closed || child.killed.Load() != nil {
		child.close()
		return
	}
	child.idleSince = time.Now()
	p.idle = append(p.idle, child)
}

// trim ends the children that have been idle for long.
func (p *Pool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 1 && time.Since(p.idle[0].idleSince) > idleTimeout {
		p.idle[0].close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// checkMemory kills a child that is over its own limit. It also kills the largest child when all together are about to
// exhaust the machine, because the kernel might otherwise kill a whole container.
func (p *Pool) checkMemory(child *process) {
	used := residentMemory(child.command.Process.Pid) / memoryOverhead
	child.resident.Store(used)
	if used > p.limits.Memory {
		child.kill(overLimit(p.limits.Memory))
		return
	}
	total, largest := p.residentMemory()
	if p.limits.TotalMemory > 0 && total > p.limits.TotalMemory && used == largest {
		child.kill(overTotal(used, p.limits.TotalMemory))
	}
}

func (p *Pool) residentMemory() (total, largest int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, child := range slices.Concat(p.busy, p.idle) {
		total += child.resident.Load()
	}
	for _, child := range p.busy {
		largest = max(largest, child.resident.Load())
	}
	return total, largest
}

// Close waits for the tasks that are running, and for all children to exit.
func (p *Pool) Close() {
	p.stopTrimming()
	p.mu.Lock()
	p.closed = true
	for _, child := range p.idle {
		child.close()
	}
	p.idle = nil
	p.mu.Unlock()
	p.alive.Wait()
}
