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

// Env is what one copy of a step, or one execution of an entry, knows of its surroundings.
type Env struct {
	Pipeline     *flow.Pipeline // the file that the step or entry is in
	Name         string
	Copy, Copies int
	Vars         *vars.Scope
	Conventions  value.Conventions
	OnError      *flow.ErrorHandling // nil when a rejected row fails the run
	Log          *slog.Logger
	Args         []string
	Started      time.Time
	Services     Services
	Files        files.System // the way to all files; read-only in a preview
	Budget       *spill.Budget
	BatchRows    int  // how many rows a source should put in a batch
	Workers      int  // how many goroutines a step may keep busy
	Preview      bool // nothing outside may change
	HasInput     bool // some hop brings it rows, side inputs apart
	HasOutput    bool // some step, or a preview, takes its rows

	// Counters that the step keeps itself: rows read from outside, written to outside, and changed there.
	Input, Output, Updated atomic.Int64

	file      *Execution
	model     *flow.Step
	node      *node     // nil for an entry
	lifetime  *lifetime // the pipeline's for a step, and its own for an entry
	databases map[string]db.Config
	progress  atomic.Pointer[Progress]
	rowSpool  *rowSpool // see Keep

	mu            sync.Mutex
	result        StepResult
	reports       []any  // of a step, until its pipeline has ended
	workingFolder string // for the paths of result files
}

func (e *Execution) newEnv(model *flow.Step, scope *vars.Scope, log *slog.Logger) *Env {
	env := &Env{
		Pipeline:    e.model,
		Name:        model.Name,
		Copies:      1,
		Vars:        scope,
		Conventions: e.conventions,
		Log:         log,
		Args:        e.options.Args,
		Started:     e.started,
		Services:    e.run.services,
		Files:       e.fileSystem(scope),
		Budget:      e.run.budget,
		BatchRows:   e.run.batchRows,
		Workers:     e.run.workers,
		file:        e,
		model:       model,
		lifetime:    &e.lifetime,
	}
	if e.preview {
		env.makeReadOnly()
	}
	return env
}

func (e *Execution) fileSystem(scope *vars.Scope) files.System {
	system := files.System{}.WithVariables(scope)
	if e.conventions.LengthFormats {
		return system.AsKettle()
	}
	return system
}

// makeReadOnly keeps the step from changing anything through its files and connections.
func (e *Env) makeReadOnly() {
	e.Preview = true
	e.Files = e.Files.ReadOnly()
}

// Progress is how far a step has come with work whose size it knows.
type Progress struct {
	Activity string `json:"activity"` // such as "deleting", or why it is waiting
	Done     int64  `json:"done"`
	Total    int64  `json:"total"`
	Bytes    bool   `json:"bytes"` // the unit is bytes, not rows
	// Committed counts the rows of its table that a delete has removed or updated so far.
	Committed int64 `json:"committed"`
}

// SetProgress publishes the step's progress.
func (e *Env) SetProgress(p Progress) { e.progress.Store(&p) }

// Field binds one of the given fields by name.
func (e *Env) Field(in value.Fields, name string) (batch.Ref, error) {
	return batch.NewRef(in, name, e.Conventions)
}

// SideFields returns the fields of the step that a setting of role input names. It is for Bind and later.
func (e *Env) SideFields(step string) value.Fields { return e.node.sides[step].Fields }

// Database returns what a setting of role connection stands for. In a preview, its connections are read-only.
func (e *Env) Database(connection string) db.Config {
	config := e.databases[connection]
	config.ReadOnly = e.Preview
	return config
}

// MayCreateDatabase lets the step's connections make the database, if that is a file and is missing.
func (e *Env) MayCreateDatabase(connection string) {
	config := e.databases[connection]
	config.CreatesFile = config.IsFile()
	e.databases[connection] = config
}

// MayJoinStatements lets the step's connections send several statements at once; see db.Config.JoinsStatements.
func (e *Env) MayJoinStatements(connection string) {
	config := e.databases[connection]
	config.JoinsStatements = !e.Preview
	e.databases[connection] = config
}

// Connect opens what a setting of role connection stands for. It reuses an idle connection if the run keeps them.
func (e *Env) Connect(ctx context.Context, connection string) (*db.Conn, error) {
	conn, err := e.Services.Connections.Open(ctx, e.Database(connection))
	if err != nil {
		return nil, err
	}
	if warning := conn.SetupWarning(); warning != "" {
		e.warnOnce(warning)
	}
	return conn, nil
}

// warnOnce logs a warning, unless some step or entry of the run has logged the same one.
func (e *Env) warnOnce(warning string) {
	type key struct{ warning string }
	if _, logged := e.file.run.lifetime.values.LoadOrStore(key{warning}, nil); !logged {
		e.Log.Warn(e.Vars.Secrets.Mask(warning))
	}
}

// ExpandSQL substitutes the variables in a setting of role sql.
func (e *Env) ExpandSQL(sql string, syntax sqltext.Syntax) (string, error) {
	expander := vars.Expander{Scope: e.Vars, AnySQL: e.Pipeline.VariablesAreSQL}
	return expander.SQL(sql, syntax), expander.Err()
}

// Parameter returns the value that a parameter of the file had when it started.
func (e *Env) Parameter(name string) string { return e.file.params[name] }

// Report hands something, such as a receipt, to the program that runs the file; see Execution.Reports.
func (e *Env) Report(report any) {
	if e.node == nil {
		e.file.report(report)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reports = append(e.reports, report)
}

// AtEnd has cleanup called with the error so far, when all steps of the pipeline have ended or the entry has.
// The cleanup that was added last is called first.
func (e *Env) AtEnd(cleanup func(ctx context.Context, runErr error) error) { e.lifetime.atEnd(cleanup) }

// Shared returns the pipeline's one value for key, which the first step to ask creates.
func Shared[T any](e *Env, key any, create func() (T, error)) (T, error) {
	return sharedIn(e.lifetime, key, create)
}

// RunWrites reports whether any step of the pipeline changes something outside.
func (e *Env) RunWrites() bool {
	if e.Preview || e.node == nil {
		return false
	}
	return slices.ContainsFunc(e.node.pipeline.nodes, func(n *node) bool { return n.spec.Writes })
}
