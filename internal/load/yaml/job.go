package yaml

import (
	"errors"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/suggest"
)

// JobFile is the top level of a job's file.
type JobFile struct {
	Header
	Entries []*setting.Node       `setting:"required" doc:"The entries, each a name and one entry type with its settings. The job begins at its start, or else with the first."`
	Layout  map[string]flow.Point `setting:"advanced" doc:"Where each entry sits on the canvas."`
}

// EntryHeader is what every entry has besides its type and settings.
type EntryHeader struct {
	Name      string   `doc:"The entry's name, unique in the file. The default is its type, with a number if several would share that."`
	Notes     string   `doc:"Anything that a reader should know."`
	OnSuccess []string `role:"step" doc:"The entries to run if it succeeds. The default is the entry below, unless a hop from above names that one; [] is none."`
	OnFailure []string `role:"step" doc:"The entries to run if it fails."`
	Always    []string `role:"step" doc:"The entries to run either way."`
	Hops      []Hop    `setting:"advanced" doc:"Further hops, for when hops of different kinds must be followed in a mixed order."`
	Parallel  bool     `role:"verbatim" doc:"Runs the entries that follow it side by side, and waits for all of them."`

	Disabled     bool     `role:"verbatim" doc:"Skips the entry, which then passes on the result of the one before it."`
	DisabledHops []string `setting:"advanced" role:"step" doc:"The entries to which its hops are not followed."`
}

// Hop is one of an entry's hops, written out.
type Hop struct {
	To   string `setting:"required,short" role:"step" doc:"The entry that it leads to."`
	When When   `default:"on_success" role:"verbatim" doc:"When it is followed."`
}

// When is the key of a flow.Condition.
type When string

// Choices lists the conditions, in the order of their values.
func (When) Choices() []string { return []string{"on_success", "on_failure", "always"} }

// readEntry reads an entry, and adds the hops that it names, in its order.
func (r *pipelineReader) readEntry(node *setting.Node) *flow.Step {
	var header EntryHeader
	step, settings := r.readCommon(node, &header)
	if settings == nil {
		return step
	}
	r.failSettings(step, setting.Decode(step.Settings, settings, unresolved))
	step.Notes, step.Parallel = header.Notes, header.Parallel
	step.Disabled, step.DisabledHops = header.Disabled, header.DisabledHops
	l := &links{}
	lists := map[string][]string{"on_success": header.OnSuccess, "on_failure": header.OnFailure, "always": header.Always}
	for _, entry := range node.Entries {
		var hops []Hop
		for _, name := range lists[entry.Key] {
			hops = append(hops, Hop{name, When(entry.Key)})
		}
		if entry.Key == "hops" {
			hops = header.Hops
		}
		for _, hop := range hops {
			when := flow.Condition(slices.Index(hop.When.Choices(), string(hop.When)))
			r.pipeline.Hops = append(r.pipeline.Hops, flow.Hop{From: step.Name, To: hop.To, When: when})
			l.targets = append(l.targets, &setting.Node{Text: hop.To, Position: entry.Position})
		}
		l.explicit = l.explicit || entry.Key == "on_success" || entry.Key == "always" || entry.Key == "hops"
	}
	r.links[step] = l
	return step
}

// connectEntries adds a hop to the entry below for each entry that does not say where success leads. It adds none to an
// entry that a hop from above already names, such as the handler of a failure.
func (r *pipelineReader) connectEntries() {
	p := r.pipeline
	names := p.StepNames()
	indexes := indexesOf(p.Steps)
	named := map[string]bool{}
	for i, step := range p.Steps {
		for _, to := range r.links[step].targets {
			switch index, exists := indexes[to.Text]; {
			case !exists:
				r.fail(step, to.Errorf("no entry is named %q; %s", to.Text, suggest.Hint(to.Text, names)))
			case index > i:
				named[to.Text] = true
			}
		}
	}
	if len(p.Steps) == 0 {
		r.fail(nil, errors.New("the job has no entries"))
		return
	}
	for i, below := range names[1:] {
		if !r.links[p.Steps[i]].explicit && !named[below] {
			p.Hops = append(p.Hops, flow.Hop{From: names[i], To: below})
		}
	}
}
