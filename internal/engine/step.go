// Package engine runs pipelines: it binds steps to their fields, moves batches along hops, counts them, routes
// rejected rows and stops everything when one step fails.
package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
)

// Step is a pointer to a struct whose exported fields are the step's settings (see package setting), and whose other
// fields are its state. Each running copy has its own. A step is also a Mapper or a Runner, and may be an Opener,
// a Preparer or an io.Closer.
type Step interface {
	// Bind checks the settings against the incoming fields, compiles what the rows will need, and returns the
	// outgoing fields. It is called once, as early as the incoming fields are known, and must touch nothing outside.
	Bind(env *Env, in value.Fields) (value.Fields, error)
}

// ErrFieldsAtRunTime is Bind's answer when only running can tell the outgoing fields. Run then calls Port.Declare.
var ErrFieldsAtRunTime = errors.New("the fields are known only at run time")

// Mapper is a step that keeps nothing between batches. Map runs on all cores at once, and the order is kept.
// With no incoming hop, a Mapper whose Spec says SeedRow gets one row with no fields.
type Mapper interface {
	Step
	Map(ctx context.Context, in *batch.Batch) (Result, error)
}

// Result is what a Mapper makes of one batch.
type Result struct {
	Rows     *batch.Batch            // for the ordinary hops; may be nil
	Targeted map[string]*batch.Batch // for the steps named in settings of role target
	Rejected []Rejection             // rows of the incoming batch, in order
}

// Rejection sends a row down the error hop. With no error handling, it fails the run.
type Rejection struct {
	Row     int
	Count   int // how many errors the row has; 0 means 1
	Message string
	// Redacted, if set, is the message without the row's values. It is what the log gets when the row fails the run.
	Redacted string
	Fields   string
	Code     string
}

// Runner is a step that reads and writes at its own pace.
type Runner interface {
	Step
	Run(ctx context.Context, port *Port) error
}

// Opener is a step that must reach something outside, such as a database. Every step opens before any row moves,
// which may be before its Bind. A step that is an io.Closer is closed when it ends, even if it never opened.
type Opener interface {
	Open(ctx context.Context, env *Env) error
}

// Preparer is a Mapper that reads its side inputs before its first batch.
type Preparer interface {
	Prepare(ctx context.Context, port *Port) error
}

// Repeater is a step or an entry that writes, but can say that running it again after a failure does no harm.
type Repeater interface {
	Repeatable() bool
}

// Eager is a step that may act before any row has reached it.
type Eager interface {
	ActsAtOnce() bool
}

func (n *node) isEager() bool {
	eager, ok := n.step.(Eager)
	return ok && eager.ActsAtOnce()
}

// Spec describes a type of step.
type Spec struct {
	Type     string // its key in YAML
	Title    string
	Category string
	Doc      string // Markdown for the reference
	Example  string // a YAML list of steps that ends in this one
	New      func() Step

	Source  bool // it makes rows, so it does not read from the step above, and what it rejects has its outgoing fields
	SeedRow bool // see Mapper
	Rejects bool // it can have an error hop
	Writes  bool // it changes something outside, which it must not do when Env.Preview is set
	// MakesEmpty marks a step whose empty texts are meant as such, and not as missing; see batch.EmptyAsBlank.
	MakesEmpty bool
	// OneCopy marks a step whose copies would race for what they share, so that it always runs as one.
	OneCopy bool
	// Gate marks a step that acts only when all else has gone well; see Port.Gathered. It always runs as one copy.
	Gate bool
}

// Shape describes the step's settings.
func (s *Spec) Shape() *setting.Shape { return setting.ShapeOf(s.New()) }

var registry = map[string]*Spec{}

// Register adds a type of step. Call it from init.
func Register(spec Spec) {
	if registry[spec.Type] != nil {
		panic("engine: step type " + spec.Type + " is registered twice")
	}
	registry[spec.Type] = &spec
}

// Lookup returns a registered type of step, or nil.
func Lookup(stepType string) *Spec { return registry[stepType] }

// Types returns the registered types, sorted.
func Types() []string { return slices.Sorted(maps.Keys(registry)) }
