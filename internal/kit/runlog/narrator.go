package runlog

import (
	"context"
	"fmt"
	"log/slog"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/engine"
)

type narrator struct{ file *engine.Execution }

// Narrator is an engine.Watcher that logs the start of each entry. With engine.Options.Narrate, it logs the whole course
// of the run in Kettle's words. It must come after Tables, so that a log table gets its last lines.
func Narrator(file *engine.Execution) engine.Watch {
	n := narrator{file}
	return engine.Watch{Start: n.start, EntryStart: n.entryStart, BranchEnd: n.branchEnd, End: n.end}
}

func (n narrator) narrates() bool {
	_, narrates := n.file.Log()
	return narrates
}

func (n narrator) log(line string) {
	log, _ := n.file.Log()
	log.With(kettlelog.SubjectKey, n.file.File().Name).Info(line)
}

// isFirst reports whether an entry is the job's first, of which Kettle says nothing.
func (n narrator) isFirst(entry string) bool { return entry == n.file.File().Steps[0].Name }

func (n narrator) start(context.Context) error {
	switch model := n.file.File(); {
	case !n.narrates():
	case model.IsJob:
		n.log("Start of job execution")
	default:
		n.log(fmt.Sprintf("Dispatching started for transformation [%s]", model.Name))
	}
	return nil
}

func (n narrator) entryStart(entry *flow.Step) {
	if !n.narrates() || !n.isFirst(entry.Name) {
		n.log(fmt.Sprintf("Starting entry [%s]", entry.Name))
	}
}

func (n narrator) branchEnd(entry string, outcome engine.Outcome) {
	if n.narrates() && !n.isFirst(entry) {
		n.log(fmt.Sprintf("Finished job entry [%s] (result=[%t])", entry, outcome.OK))
	}
}

func (n narrator) end(ctx context.Context, _ *engine.Outcome, _ error) error {
	switch {
	case !n.narrates() || !n.file.HasStarted():
	case n.file.File().IsJob:
		n.log("Job execution finished")
	default:
		for _, stats := range n.file.Pipeline().Stats() {
			n.logStep(ctx, stats)
		}
	}
	return nil
}

func (n narrator) logStep(ctx context.Context, s engine.Stats) {
	level := slog.LevelInfo
	if s.Input+s.Output+s.Read+s.Written+s.Updated+s.Errors() == 0 {
		level = kettlelog.LevelDetailed
	}
	log, _ := n.file.Log()
	log.With("step", s.Step, "copy", s.Copy).Log(ctx, level, fmt.Sprintf("Finished processing (I=%d, O=%d, R=%d, W=%d, U=%d, E=%d)",
		s.Input, s.Output, s.Read, s.Written, s.Updated, s.Errors()))
}
