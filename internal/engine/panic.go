package engine

import (
	"fmt"
	"runtime/debug"
)

// PanicError is the failure of a step or an entry that has panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("internal error: %v; this is a fault in the program, so please report it with these lines:\n%s", e.Value, e.Stack)
}

// catchPanic calls code that belongs to a step or an entry. A panic there then fails only that step, and the run ends in
// order: transactions are rolled back, half-written files are removed, and receipts are printed.
func catchPanic(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return call()
}
