package deletion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// A Delete that takes its rows straight from another gets them only when that one has committed. But they are known
// before, so the first Delete of such a chain applies the guards of the others too.

// deletesOf returns the Delete steps of a pipeline, by name. It is complete once the steps run.
func deletesOf(env *engine.Env) *sync.Map {
	type key struct{}
	steps, _ := engine.Shared(env, key{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	return steps
}

// leader returns the Delete whose rows, and no others, come to this one. It is nil if there is none.
func (s *deleteStep) leader() *deleteStep {
	hops := slices.DeleteFunc(slices.Clone(s.Env.Pipeline.Hops), func(hop flow.Hop) bool { return hop.To != s.Env.Name })
	if len(hops) != 1 || hops[0].Errors || s.Env.Pipeline.Step(hops[0].From).Distribute {
		return nil
	}
	step, _ := deletesOf(s.Env).Load(hops[0].From)
	leader, _ := step.(*deleteStep)
	return leader
}

// checkFollowersGuards returns the refusal that a later Delete of the chain is sure to meet.
func (s *deleteStep) checkFollowersGuards(ctx context.Context) error {
	if s.leader() != nil {
		return nil
	}
	return s.judgeChain(ctx, s, []*purge.Delete{s.delete})
}

// judgeChain judges the Deletes that follow last. The earlier ones end with last's.
func (s *deleteStep) judgeChain(ctx context.Context, last *deleteStep, earlier []*purge.Delete) error {
	if !earlier[len(earlier)-1].PassesAllRows() {
		return nil
	}
	for _, hop := range s.Env.Pipeline.Hops {
		step, _ := deletesOf(s.Env).Load(hop.To)
		next, _ := step.(*deleteStep)
		if hop.From != last.Env.Name || next == nil || next.leader() != last {
			continue
		}
		if err := s.judgeFollower(ctx, next, earlier); err != nil {
			return err
		}
	}
	return nil
}

// judgeFollower gives only refusals and wrong rules. Anything else that goes wrong here may go well by the time that the step runs.
func (s *deleteStep) judgeFollower(ctx context.Context, next *deleteStep, earlier []*purge.Delete) error {
	if next.RowByRow && !next.Undo && next.MaxRows == nil && next.MaxTotalRows == nil { // as from a Kettle file, which has no guards
		return nil
	}
	var conn *db.Conn
	var trial *purge.Delete
	err := next.WithConn(func() (err error) {
		cache := s.Env.Services.Connections
		if conn, err = cache.Open(ctx, next.Env.Database(next.Connection)); err != nil {
			return err
		}
		defer conn.Close()
		if trial, err = next.newDelete(ctx, conn, s.in, false); err != nil {
			return err
		}
		for result, err := range s.delete.Results() {
			if err != nil {
				return err
			}
			if err := trial.Add(result.Batch); err != nil {
				return err
			}
		}
		if err := trial.Seal(); err != nil {
			return err
		}
		return trial.CheckGuardsAfter(ctx, earlier)
	})
	defer trial.Close()
	_, refused := errors.AsType[*purge.Refusal](err)
	_, hasWrongRules := errors.AsType[*purge.RuleError](err)
	if refused || hasWrongRules {
		return fmt.Errorf("step %q, which comes later: %w", next.Env.Name, err)
	} else if err != nil {
		return nil
	}
	return s.judgeChain(ctx, next, append(slices.Clip(earlier), trial))
}
