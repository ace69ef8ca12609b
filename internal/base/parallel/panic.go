package parallel

import (
	"fmt"
	"runtime/debug"
)

// PanicError is the failure of work that has panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("internal error: %v; this is a fault in the program, so please report it with these lines:\n%s", e.Value, e.Stack)
}

// CatchPanic calls work, and turns a panic into its error. The engine puts it around every call of a step, and a step must
// put it around the work of each goroutine that it starts. The run can then end in order: transactions are rolled back,
// half-written files are removed, and receipts are printed.
func CatchPanic(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return work()
}

// Catching returns work inside CatchPanic, for the method Go of an errgroup.Group.
func Catching(work func() error) func() error {
	return func() error { return CatchPanic(work) }
}
