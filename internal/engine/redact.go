package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/db"
)

// hidesValues reports whether the step's messages must leave out the values of rows; see Traits.Erases. The step that
// erases takes care of its own messages.
func (n *node) hidesValues() bool {
	erases := func(n *node) bool { return n.traits.Erases }
	return !erases(n) && slices.ContainsFunc(n.pipeline.nodes, erases)
}

// quoted matches a text as value.Quote shows it, with the word before it if that says that the text is a name.
var quoted = lazy.Regexp(`(\b(?:field|column|step|sheet|format|separator|expression|names) )?("(?:\\.|[^"\\])*")…?`)

// HidesValues reports whether the step is in a pipeline that erases, and so must keep the values of rows out of the log.
func (e *Env) HidesValues() bool { return e.node != nil && e.node.hidesValues() }

// Redact gives a message about rows as the log may have it. In a pipeline that erases, that is without their values.
func (e *Env) Redact(message string) string {
	if !e.HidesValues() {
		return message
	}
	return e.withoutValues(message)
}

func (e *Env) withoutValues(message string) string {
	return quoted().ReplaceAllStringFunc(message, func(match string) string {
		text, _ := strconv.Unquote(match) // what is not one whole quotation is no name
		if match[0] != '"' || e.isName(text) {
			return match
		}
		return "a value"
	})
}

// isName reports whether a text is the name of a step, or of one of this step's fields.
func (e *Env) isName(text string) bool {
	if e.Pipeline.Step(text) != nil {
		return true
	}
	return e.node != nil && (e.node.port.In.Fields.Index(text) >= 0 || e.node.fields.Index(text) >= 0)
}

// WithoutValues gives an error about a row without the values that it quotes, or a database's detail.
func (e *Env) WithoutValues(err error) error {
	message := err.Error()
	if cause, ok := errors.AsType[*db.Error](err); ok {
		message = strings.Replace(message, cause.Error(), cause.Message, 1)
	}
	return &redactedError{e.withoutValues(message), err}
}

// LocateRow puts the place of a row of b in front of err. Without one, it puts the row's number among all that the step read.
func LocateRow(b *batch.Batch, row int, number int64, err error) error {
	if b.Place(row) == "" {
		return fmt.Errorf("row %d: %w", number, err)
	}
	return b.Locate(row, err)
}

// mapFailure is the error of a Mapper on the next batch, with the row's number if neither a place nor a value identifies it.
func (n *node) mapFailure(in *batch.Batch, err error) error {
	_, isRedacted := errors.AsType[*redactedError](err)
	unplaced, found := errors.AsType[*batch.UnplacedError](err)
	if found && unplaced.Batch.Len == in.Len && (isRedacted || n.hidesValues()) {
		return LocateRow(in, unplaced.Row, n.read.Load()+int64(unplaced.Row)+1, err)
	}
	return err
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }
