package engine

import (
	"fmt"
	"slices"

	"gooseneck/internal/base/vars"
)

// Reach is how far up a variable is set.
type Reach string

// The reaches. In a pipeline, ThisJob is the job that called it.
const (
	ThisJob   Reach = "job"
	ParentJob Reach = "parent_job"
	AllJobs   Reach = "all"
)

// Choices lists the reaches.
func (Reach) Choices() []string { return []string{string(ThisJob), string(ParentJob), string(AllJobs)} }

// Assignment is a variable on its way up through the jobs.
type Assignment struct {
	Name, Value, Origin string
	Removes             bool
	Jobs                int // how many it has yet to reach; if negative, all
}

func (a Assignment) applyTo(scope *vars.Scope) {
	old, _ := scope.Get(a.Name)
	scope.Apply(vars.Change{Name: a.Name, Variable: vars.Variable{Value: a.Value, Origin: a.Origin, SQL: old.SQL}, Removed: a.Removes})
}

// Assignments are in the order in which they were made.
type Assignments []Assignment

// With returns them followed by more, without those that no longer matter.
func (as Assignments) With(more ...Assignment) Assignments {
	all, seen := Assignments{}, map[Assignment]bool{}
	for _, a := range slices.Backward(slices.Concat(as, more)) {
		if key := (Assignment{Name: a.Name, Jobs: a.Jobs}); !seen[key] {
			all, seen[key] = append(all, a), true
		}
	}
	slices.Reverse(all)
	return all
}

// Beyond returns those that go on from a job to its caller.
func (as Assignments) Beyond() (onward Assignments) {
	for _, a := range as {
		a.Jobs--
		if a.Jobs != 0 {
			onward = append(onward, a)
		}
	}
	return onward
}

// SetVariable defines a variable, or removes it if text is nil, for the caller and for all that the jobs within reach
// start from now on. Steps that have started keep their own copies.
func (e *Env) SetVariable(name string, text *string, reach Reach) error {
	a := Assignment{Name: name, Origin: fmt.Sprintf("set by %q", e.Name), Removes: text == nil}
	a.Jobs = map[Reach]int{ThisJob: 1, ParentJob: 2, AllJobs: -1}[reach]
	if text != nil {
		a.Value = *text
	}
	a.applyTo(e.Vars)
	for p := e.node.program; p != nil && a.Jobs != 0; p = p.caller {
		p.mu.Lock()
		a.applyTo(p.scope)
		if p.assigned != nil {
			p.assigned(a)
		}
		p.mu.Unlock()
		if p.pipeline.IsJob && !p.isEntry {
			a.Jobs--
		}
	}
	if a.Jobs > 0 && !e.Preview {
		return fmt.Errorf("variable %s cannot be set with the scope %s, since no such job has called this file", name, reach)
	}
	return nil
}
