//go:build unix

package subprocess

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	Register(testTask{})
	if IsChild() {
		os.Exit(Serve(nil))
	}
	os.Exit(m.Run())
}

// testTask does what its name says, and returns the id of its process.
type testTask struct{ Name string }

var hoard [][]byte

func fill(data []byte) []byte {
	for i := 0; i < len(data); i += 4096 {
		data[i] = 1
	}
	return data
}

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // it is to overflow the stack

func (task testTask) Run(ctx context.Context, parent *Parent) (any, error) {
	switch task.Name {
	case "allocate in a loop":
		for {
			hoard = append(hoard, fill(make([]byte, 1<<20)))
		}
	case "allocate 4 GiB":
		hoard = append(hoard, fill(make([]byte, 4<<30)))
	case "allocate 100 TiB":
		hoard = append(hoard, fill(make([]byte, 100<<40)))
	case "map 2 GiB":
		data, err := syscall.Mmap(-1, 0, 2<<30, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		if err != nil {
			return nil, err
		}
		fill(data)
		<-ctx.Done()
	case "panic":
		go panic("out of luck")
		<-ctx.Done()
	case "overflow the stack":
		debug.SetMaxStack(1 << 20)
		return recurse(0), nil
	case "be killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		<-ctx.Done()
	case "exit":
		os.Exit(7)
	case "ask":
		return parent.Ask(ctx, "sure?")
	case "wait":
		parent.Send(os.Getpid())
		<-ctx.Done()
		return nil, fmt.Errorf("%w", context.Cause(ctx))
	case "start a command", "start a command and hang":
		command := exec.Command("sleep", "600")
		if err := command.Start(); err != nil {
			return nil, err
		}
		parent.Send(command.Process.Pid)
		if task.Name == "start a command and hang" {
			time.Sleep(time.Hour)
		}
	}
	return os.Getpid(), nil
}

func newPool(t *testing.T, limits Limits) *Pool {
	pool := NewPool(limits)
	t.Cleanup(pool.Close)
	return pool
}

var testLimits = Limits{Memory: 256 << 20, StopTimeout: time.Minute}

func do(t *testing.T, pool *Pool, name string, listener Listener) any {
	t.Helper()
	result, err := pool.Do(t.Context(), testTask{name}, listener)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return result
}

// isAlive is false for a zombie too, which a container may never clear away.
func isAlive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAChildThatDiesFailsOnlyItsTask(t *testing.T) {
	pool := newPool(t, testLimits)
	for _, c := range []struct {
		name, want  string
		outOfMemory bool
	}{
		{"allocate in a loop", "more than its 256 MiB of memory; raise --run-memory", true},
		{"allocate 4 GiB", "more than its 256 MiB of memory; raise --run-memory", true},
		{"allocate 100 TiB", "--run-memory", true},
		{"map 2 GiB", "more than its 256 MiB of memory; raise --run-memory", true},
		{"panic", "crashed (panic: out of luck)", false},
		{"overflow the stack", "crashed (fatal error: stack overflow)", false},
		{"be killed", "from outside (signal: killed)", false},
		{"exit", "exit status 7", false},
	} {
		// The race detector has little address space, and its runtime words the lack of it differently.
		if c.name == "map 2 GiB" && runtime.GOOS != "linux" || c.name == "allocate 100 TiB" && memoryOverhead > 1 {
			continue
		}
		_, err := pool.Do(t.Context(), testTask{c.name}, Listener{})
		exit, died := errors.AsType[*ExitError](err)
		if !died || !strings.Contains(exit.Message, c.want) || exit.OutOfMemory != c.outOfMemory {
			t.Errorf("%s: got %#v, want %q", c.name, err, c.want)
		}
		do(t, pool, "nothing", Listener{})
	}
}

func TestTheLargestIsKilledWhenAllTogetherUseTooMuch(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells the parent how large a child is")
	}
	pool := newPool(t, Limits{Memory: 2 << 30, TotalMemory: 400 << 20, StopTimeout: time.Minute})
	var hogErr error
	answer := do(t, pool, "ask", Listener{Question: func(ctx context.Context, _ any) any {
		_, hogErr = pool.Do(ctx, testTask{"allocate in a loop"}, Listener{})
		return "yes"
	}})
	if answer != "yes" || !strings.Contains(fmt.Sprint(hogErr), "all runs together needed more than the 400 MiB") {
		t.Errorf("the small task got %v, and the large one %v", answer, hogErr)
	}
}

func TestAChildIsUsedAgainUnlessItHasLeftACommandRunning(t *testing.T) {
	pool := newPool(t, testLimits)
	first := do(t, pool, "nothing", Listener{})
	var command int
	second := do(t, pool, "start a command", Listener{Event: func(pid any) { command = pid.(int) }})
	defer syscall.Kill(command, syscall.SIGKILL) //nolint:errcheck // it only tidies up
	third := do(t, pool, "nothing", Listener{})
	if first != second || second == third && runtime.GOOS == "linux" {
		t.Errorf("the tasks ran in the processes %v, %v and %v", first, second, third)
	}
	for second != third && isAlive(second.(int)) {
		time.Sleep(time.Millisecond)
	}
	if !isAlive(command) {
		t.Error("the command was ended with its child")
	}
}

func TestAStoppedTaskLearnsWhyAndIgnoresSignals(t *testing.T) {
	const reason = Reason("enough")
	ctx, stop := context.WithCancelCause(t.Context())
	_, err := newPool(t, testLimits).Do(ctx, testTask{"wait"}, Listener{Event: func(pid any) {
		_ = syscall.Kill(pid.(int), syscall.SIGTERM)
		stop(reason)
	}})
	if !errors.Is(err, reason) {
		t.Errorf("got %v", err)
	}
}

func TestATaskThatDoesNotStopIsKilledWithItsCommands(t *testing.T) {
	pool := newPool(t, Limits{Memory: 256 << 20, StopTimeout: 50 * time.Millisecond})
	ctx, stop := context.WithCancel(t.Context())
	var command int
	_, err := pool.Do(ctx, testTask{"start a command and hang"}, Listener{Event: func(pid any) {
		command = pid.(int)
		stop()
	}})
	if !strings.Contains(fmt.Sprint(err), "had not ended 50ms after it was told to stop") {
		t.Errorf("got %v", err)
	}
	for isAlive(command) {
		time.Sleep(time.Millisecond)
	}
}

func TestLimitsFollowTheMachine(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		Sizing
		memory, rowMemory int64
	}{
		{Sizing{Machine: 16 * gib, RowMemory: 512 * mib, MaxRunning: 8}, 8 * gib, 512 * mib},
		{Sizing{Machine: 2 * gib, RowMemory: 512 * mib, MaxRunning: 8}, 1536 * mib, 128 * mib},
		{Sizing{Machine: 512 * mib, RowMemory: 512 * mib, MaxRunning: 1}, 384 * mib, 128 * mib},
		{Sizing{Machine: 16 * gib, RowMemory: 3 * gib, MaxRunning: 2}, 9 * gib, 3 * gib},
		{Sizing{Machine: 16 * gib, Memory: 300 * mib, RowMemory: 512 * mib, MaxRunning: 8}, 300 * mib, 100 * mib},
		{Sizing{Machine: 1 * gib, RowMemory: 1 * mib, MaxRunning: 1000}, 512 * mib, 1 * mib},
	} {
		if got := c.Limits(); got.Memory != c.memory || got.RowMemory != c.rowMemory {
			t.Errorf("%+v gives %+v", c.Sizing, got)
		}
	}
}
