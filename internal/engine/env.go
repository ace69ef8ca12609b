package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// Env is what one copy of a step, or an entry, knows of its surroundings.
type Env struct {
	Pipeline     *flow.Pipeline
	Name         string
	Copy, Copies int
	Vars         *vars.Scope
	Conventions  value.Conventions
	OnError      *flow.ErrorHandling // nil when a rejected row fails the run
	Log          *slog.Logger
	Args         []string
	Services     Services
	Files        files.System // the way to all files; read-only in a preview
	Started      time.Time
	Budget       *spill.Budget
	BatchRows    int // how many rows a source should put in a batch
	Workers      int
	Preview      bool // nothing outside may change
	HasInput     bool // some hop brings it rows, side inputs apart
	HasOutput    bool // some step, or a preview, takes its rows

	// Counters that the step keeps itself: rows read from outside, written to outside, and changed there.
	Input, Output, Updated atomic.Int64

	node      *node
	databases map[string]db.Config
	progress  atomic.Pointer[Progress]
}

// Progress is how far a step has come with work whose size it knows.
type Progress struct {
	Activity    string // such as "deleting", or why it is waiting
	Done, Total int64
	Bytes       bool // the unit is bytes, not rows
}

// SetProgress publishes the step's progress.
func (e *Env) SetProgress(p Progress) { e.progress.Store(&p) }

// Field binds one of the given fields by name.
func (e *Env) Field(in value.Fields, name string) (batch.Ref, error) {
	return batch.NewRef(in, name, e.Conventions)
}

// SideFields returns the fields of the step that a setting of role input names. It is for Bind and later.
func (e *Env) SideFields(step string) value.Fields { return e.node.sides[step].Fields }

// Database returns what a setting of role connection stands for.
func (e *Env) Database(connection string) db.Config { return e.databases[connection] }

// ExpandSQL substitutes the variables in a setting of role sql.
func (e *Env) ExpandSQL(sql string, syntax sqltext.Syntax) (string, error) {
	expander := vars.Expander{Scope: e.Vars, AnySQL: e.Pipeline.VariablesAreSQL}
	return expander.SQL(sql, syntax), expander.Err()
}

// Report adds something for the caller, such as a receipt, to the run's outcome.
func (e *Env) Report(report any) {
	p := e.node.program
	if p.pipeline.IsJob {
		p.report(report)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	e.node.reports = append(e.node.reports, report)
}

// report adds to the outcome of a program, and of those that called it.
func (p *Program) report(reports ...any) {
	for ; p != nil && len(reports) > 0; p = p.caller {
		p.mu.Lock()
		p.reports = append(p.reports, reports...)
		p.mu.Unlock()
	}
}

// AtEnd has finish called when all steps have ended, with the run's error so far. The last one added goes first.
func (e *Env) AtEnd(finish func(ctx context.Context, runErr error) error) {
	p := e.node.program
	p.mu.Lock()
	defer p.mu.Unlock()
	p.atEnd = append(p.atEnd, finish)
}

// Shared returns the run's one value for key, which the first step to ask creates.
func Shared[T any](e *Env, key any, create func() (T, error)) (T, error) {
	once, _ := e.node.program.shared.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (T, error))()
}

// CallingStep returns the step that runs this file, or nil if no step does.
func (e *Env) CallingStep() Step {
	if caller := e.node.program.options.caller; caller != nil {
		return caller.node.step
	}
	return nil
}

// RunWrites reports whether any step of the run changes something outside.
func (e *Env) RunWrites() bool {
	return !e.Preview && slices.ContainsFunc(e.node.program.nodes, func(n *node) bool { return n.spec.Writes })
}
