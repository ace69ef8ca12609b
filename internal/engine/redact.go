package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
)

// Eraser is a step that may remove data for good, so that no copy of it should stay in a log.
type Eraser interface {
	// Erases reports whether it does. If so, the failures of the pipeline's other steps leave out the values of rows.
	Erases() bool
}

func (n *node) erases() bool {
	eraser, ok := n.step.(Eraser)
	return ok && eraser.Erases()
}

// hidesValues reports whether the step's messages must leave out values. An Eraser sees to its own.
func (n *node) hidesValues() bool {
	return !n.erases() && slices.ContainsFunc(n.program.nodes, (*node).erases)
}

// quoted matches a text as value.Quote shows it, with the word before it if that says that the text is a name.
var quoted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\b(?:field|column|step|sheet|format|separator|expression|names) )?("(?:\\.|[^"\\])*")…?`)
})

// Redact gives a message about rows as the log may have it. In a pipeline that erases, that is without their values.
func (e *Env) Redact(message string) string {
	if !e.node.hidesValues() {
		return message
	}
	return e.withoutValues(message)
}

func (e *Env) withoutValues(message string) string {
	return quoted().ReplaceAllStringFunc(message, func(match string) string {
		text, _ := strconv.Unquote(match) // what is not one whole quotation is no name
		if match[0] != '"' || e.Pipeline.Step(text) != nil || e.node.port.In.Fields.Index(text) >= 0 || e.node.fields.Index(text) >= 0 {
			return match
		}
		return "a value"
	})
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
