package gooseneck

import (
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Register adds a type of step, under the key by which YAML names it. Call it from init. It panics if the type is taken,
// if a method has the wrong signature, or if a setting's tags are wrong.
func Register(spec Spec) {
	engine.Register(spec)
	mustBeSound(spec.Type, spec.Check())
	spec.Shape()
}

// RegisterEntry adds a type of job entry, as Register does a type of step.
func RegisterEntry(spec EntrySpec) {
	engine.RegisterEntry(spec)
	mustBeSound(spec.Type, spec.Check())
	spec.Shape()
}

func mustBeSound(typeName string, fault error) {
	if fault != nil {
		panic(fmt.Sprintf("the type %q cannot be registered: %v", typeName, fault))
	}
}

// ErrFieldsAtRunTime is the answer of Bind when only running can tell the outgoing fields. Run then calls Port.Declare.
var ErrFieldsAtRunTime = engine.ErrFieldsAtRunTime

// What an entry is made of.
type (
	// EntrySpec describes a type of entry.
	EntrySpec = engine.EntrySpec
	// Entry is a pointer to a struct whose exported fields are its settings, and that has a method Execute.
	Entry = engine.Entry
	// Outcome is what one entry hands to the next: success or failure, rows and files.
	Outcome = engine.Outcome
)

// What a step is made of. CONTRIBUTING.md explains them.
type (
	// Spec describes a type of step.
	Spec = engine.Spec
	// Step is a pointer to a struct whose exported fields are its settings. It is also a Mapper or a Runner.
	Step = engine.Step
	// Mapper is a step that keeps nothing between batches, and so runs on all cores.
	Mapper = engine.Mapper
	// Runner is a step that reads and writes through a Port, at its own pace.
	Runner = engine.Runner
	// Opener is a step that connects to something before any row moves. A step that is an io.Closer is closed at its end.
	Opener = engine.Opener
	// Preparer is a Mapper that reads its side inputs before its first batch.
	Preparer = engine.Preparer
	// Inspector is a step that can test its settings against the outside, for check --connect.
	Inspector = engine.Inspector
	// Describer is a step or an entry that has Traits.
	Describer = engine.Describer
	// Traits are facts about a step or an entry that depend on its settings, such as whether it is safe to repeat.
	Traits = engine.Traits
	// Port is a Runner's hops.
	Port = engine.Port
	// Env is what a step may know of its run.
	Env = engine.Env
	// Mapped is what a Mapper makes of one batch.
	Mapped = engine.Result
	// Rejection sends a row down the error hop.
	Rejection = engine.Rejection

	// Field is the name, type and format of a column.
	Field = value.Field
	// Fields describes a row.
	Fields = value.Fields
	// Type is the type of a field.
	Type = value.Type
	// Batch is some rows, as columns. It never changes once another step can see it.
	Batch = batch.Batch
	// Column is a Vector of any type.
	Column = batch.Column
	// Ref reads one field's column from batches.
	Ref = batch.Ref
	// Vector is a column. It holds string for String and Binary, int64, float64, apd.Decimal, bool, or Instant.
	Vector[T any] = batch.Vector[T]
	// Strings is the column of a String or a Binary field.
	Strings = batch.Strings
	// Integers is the column of an Integer field.
	Integers = batch.Integers
	// Instant is a Date or a Timestamp.
	Instant = value.Instant
)

// The types of field.
const (
	String    = value.String
	Integer   = value.Integer
	Number    = value.Number
	BigNumber = value.BigNumber
	Boolean   = value.Boolean
	Date      = value.Date
	Timestamp = value.Timestamp
	Binary    = value.Binary
)

// NewBatch returns a batch of the given columns, each of which has that many rows.
func NewBatch(rows int, columns ...Column) *Batch { return batch.New(rows, columns...) }

// Rejecting returns the result of a Mapper that has made a row for each one that came in, and rejects some of them.
func Rejecting(rows *Batch, rejected []Rejection) Mapped { return engine.Rejecting(rows, rejected) }

// NewField returns a field with no format.
func NewField(name string, t Type) Field { return value.NewField(name, t) }
