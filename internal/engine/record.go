package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/db"
)

// Record is what the log table of a run says of it. With no such table, its ID is 0 and Since is Kettle's earliest date.
type Record struct {
	ID           int64
	Since, Until time.Time // from the start of the last run that ended well to the start of this one
}

// Record returns the record of the pipeline that the step is in, or of the job that called it. It is for use once
// the run has started.
func (e *Env) Record(ofJob bool) Record {
	p := e.node.program
	for ofJob && p.caller != nil && (!p.pipeline.IsJob || p.isEntry) {
		p = p.caller
	}
	if ofJob && !p.pipeline.IsJob {
		return Record{Since: earliest, Until: p.started}
	}
	return p.recorder.Record
}

var earliest = time.Date(1899, 12, 31, 23, 0, 0, 0, time.UTC)

// facts are the values of one row of a log table. Those that do not apply stay null.
type facts map[string]any

var factNames = strings.Fields(`id channel_id name status read written updated input output rejected errors startdate enddate
	logdate depdate replaydate log executing_server executing_user client start_job_entry step copy result nr_result_rows
	nr_result_files logging_object_type repository_directory filename object_id object_revision parent_channel_id root_channel_id`)

// recorder writes a run's log tables.
type recorder struct {
	flow.Logging
	Record
	env     *Env
	channel string
	log     logTail
}

// numbering keeps runs in this process from taking the same id in a table that cannot lock rows, such as MyISAM's.
var numbering sync.Mutex

func (p *Program) compileLogging() {
	r := &recorder{Record: Record{Since: earliest, Until: p.started.Truncate(time.Millisecond)}, channel: rand.Text()}
	p.recorder = r
	if p.pipeline.Logging == nil || p.preview {
		return
	}
	resolver := &resolver{program: p, scope: p.scope}
	resolver.decode(p.pipeline.Logging, &r.Logging)
	r.env = p.newEnv(&node{program: p, model: &flow.Step{}}, p.scope)
	r.env.databases = resolver.databases
	for _, table := range r.Tables {
		for _, fact := range slices.Sorted(maps.Keys(table.Columns)) {
			if !slices.Contains(factNames, fact) {
				p.fail(nil, fmt.Errorf("a log table has no %q; %s", fact, suggest.Hint(fact, factNames)))
			}
		}
	}
	if r.takesLog() {
		p.options.Log = kettlelog.Tee(p.options.Log, &r.log, "basic", p.scope.Secrets)
		p.options.Narrate = true
	}
}

func (r *recorder) takesLog() bool {
	return slices.ContainsFunc(r.Tables, func(t flow.LogTable) bool { return t.Columns["log"] != "" })
}

// recordStart numbers the run, and writes the row that its end will update.
func (p *Program) recordStart(ctx context.Context) error {
	return p.eachLogTable(ctx, flow.LogRun, func(t *logWriter) (err error) {
		numbering.Lock()
		defer numbering.Unlock()
		if err := t.readHistory(ctx, &p.recorder.Record, p.pipeline.Name); err != nil || t.columns["id"] == "" {
			return err
		}
		p.recorder.ID, err = t.insertNumbered(ctx, p.facts(facts{"status": "start", "errors": int64(0)}))
		return err
	})
}

func (p *Program) recordEnd(ctx context.Context) error {
	if len(p.recorder.Tables) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	run := p.facts(outcomeFacts(p.outcome))
	run["status"], run["log"] = "end", p.recorder.log.about("")
	if !p.outcome.OK && !p.pipeline.IsJob || p.outcome.Aborted {
		run["status"] = "stop"
	}
	return errors.Join(
		p.eachLogTable(ctx, flow.LogSteps, func(t *logWriter) error {
			for _, s := range p.Stats() {
				row := outcomeFacts(Outcome{Errors: s.Errors() - s.Rejected, Lines: s.lines()})
				row["step"], row["copy"], row["log"] = s.Step, int64(s.Copy), p.recorder.log.about(fmt.Sprintf("%s.%d", s.Step, s.Copy))
				if err := t.insert(ctx, p.facts(row)); err != nil {
					return err
				}
			}
			return nil
		}),
		p.eachLogTable(ctx, flow.LogChannel, func(t *logWriter) error { return t.insert(ctx, run) }),
		p.eachLogTable(ctx, flow.LogRun, func(t *logWriter) error {
			if t.columns["id"] == "" {
				return t.insert(ctx, run)
			}
			return t.update(ctx, run)
		}))
}

func (p *Program) recordEntry(ctx context.Context, step *flow.Step, outcome Outcome) error {
	ctx = context.WithoutCancel(ctx)
	return p.eachLogTable(ctx, flow.LogSteps, func(t *logWriter) error {
		row := outcomeFacts(outcome)
		row["step"], row["copy"], row["log"] = step.Name, int64(0), p.recorder.log.about(step.Name)
		return t.insert(ctx, p.facts(row))
	})
}

func (s Stats) lines() map[string]int64 {
	return map[string]int64{"read": s.Read, "written": s.Written, "updated": s.Updated, "input": s.Input, "output": s.Output, "rejected": s.Rejected}
}

// countLines takes each of the pipeline's counts from the step that it names for that.
func (p *Program) countLines() map[string]int64 {
	lines := map[string]int64{}
	for counter, step := range p.recorder.Counters {
		for _, s := range p.Stats() {
			if s.Step == step {
				lines[counter] += s.lines()[counter]
			}
		}
	}
	return lines
}

func outcomeFacts(o Outcome) facts {
	row := facts{"errors": o.Errors, "result": o.OK, "nr_result_rows": o.RowCount(), "nr_result_files": int64(len(o.Files))}
	for counter := range (Stats{}).lines() {
		row[counter] = o.Lines[counter]
	}
	return row
}

// facts adds to a row what is true of the whole run.
func (p *Program) facts(row facts) facts {
	r := p.recorder
	host, _ := os.Hostname() // it is only recorded
	maps.Copy(row, facts{
		"id": r.ID, "channel_id": r.channel, "name": p.pipeline.Name, "filename": p.pipeline.Path, "client": "GOOSENECK",
		"startdate": r.Since.Local(), "enddate": r.Until, "depdate": p.started, "replaydate": p.started, "logdate": time.Now(),
		"executing_server": host, "executing_user": r.env.Vars.ExpandMessage("${user.name:-}"), "root_channel_id": r.channel,
		"logging_object_type": map[bool]string{true: "JOB", false: "TRANS"}[p.pipeline.IsJob],
	})
	for caller := p.caller; caller != nil; caller = caller.caller {
		row["root_channel_id"] = caller.recorder.channel
		if row["parent_channel_id"] == nil {
			row["parent_channel_id"] = caller.recorder.channel
		}
	}
	return row
}

func (p *Program) eachLogTable(ctx context.Context, kind flow.LogKind, write func(*logWriter) error) error {
	for _, table := range p.recorder.Tables {
		if table.Of != kind {
			continue
		}
		conn, err := p.recorder.env.Connect(ctx, table.Connection)
		if err == nil {
			err = writeLogTable(ctx, conn, table, p.pipeline.Name, write)
		}
		if err = errors.Join(err, conn.Close()); err != nil {
			return fmt.Errorf("the log table %s: %w", table.Table, err)
		}
	}
	return nil
}

// Connect opens what a setting of role connection stands for, reusing an idle connection where the run keeps them.
func (e *Env) Connect(ctx context.Context, connection string) (*db.Conn, error) {
	return e.Services.Connections.Open(ctx, e.Database(connection))
}
