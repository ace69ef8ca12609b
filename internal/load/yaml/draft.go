package yaml

import (
	"errors"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
)

// Draft is a file as an editor needs it: read as far as it can be, whatever is wrong with its settings.
type Draft struct {
	Text     string
	Root     *setting.Node
	Pipeline *flow.Pipeline // what runs
	Steps    []*flow.Step   // all of them, in the order of the file
	// Hops are those that HopKeys state or imply. Those that a step's settings name are left out.
	Hops     []flow.Hop
	Problems flow.Problems
}

// HopKeys are the keys of a step or an entry that Draft.Hops stands for.
var HopKeys = []string{"from", "on_success", "on_failure", "always", "hops"}

// ListKey returns the key of a file's steps or entries.
func ListKey(isJob bool) string {
	if isJob {
		return "entries"
	}
	return "steps"
}

// ParseDraft reads a file. Its error, a flow.Problems, is for one whose steps cannot even be told apart.
func ParseDraft(path, text string) (*Draft, error) {
	root, err := Tree(text)
	if err != nil {
		var problems flow.Problems
		problems.Add(flow.Problem{Path: path}, err)
		return nil, problems
	}
	d, err := readDraft(path, orEmpty(root))
	if err == nil {
		d.Text = text
	}
	return d, err
}

func readDraft(path string, root *setting.Node) (*Draft, error) {
	r := newReader(path)
	r.read(root)
	p, before := r.pipeline, len(r.problems)
	r.checkNames()
	list := root.Get(ListKey(p.IsJob))
	if list == nil || list.Kind != setting.List || len(list.Items) != len(r.links) || len(r.problems) > before {
		if len(r.problems) == 0 {
			r.fail(nil, errors.New(ListKey(p.IsJob)+" must be a list, with a dash before each"))
		}
		return nil, r.problems
	}
	r.link()
	d := &Draft{Root: root, Pipeline: p, Steps: p.Steps}
	if p.IsJob {
		d.Hops = p.Hops
	} else {
		for _, step := range p.Steps {
			for _, from := range r.links[step].from {
				d.Hops = append(d.Hops, flow.Hop{From: from.Text, To: step.Name})
			}
		}
	}
	r.leaveOutIdle()
	d.Problems = r.problems
	return d, nil
}

// KeepNames writes out the name of each step or entry in root that would otherwise get another than names has for it.
// That happens to those that are numbered, when one of their type comes or goes.
func KeepNames(root *setting.Node, names []string) {
	r := newReader("")
	r.read(root)
	if slices.Equal(r.pipeline.StepNames(), names) {
		return
	}
	for i, node := range root.Get(ListKey(r.pipeline.IsJob)).Items {
		if node.Get("name") == nil && !hasKey(node, names[i]) {
			node.Entries = slices.Insert(node.Entries, 0, setting.Entry{Key: "name", Value: setting.Text(names[i])})
		}
	}
}

// Connect changes the hop keys in root so that they give hops. It leaves alone the steps that have theirs already,
// and writes no key where the default serves. Its error is a flow.Problems.
func Connect(path string, root *setting.Node, hops []flow.Hop) error {
	isJob := root.Get("entries") != nil
	byOwner := func(hops []flow.Hop) map[string][]flow.Hop {
		owned := map[string][]flow.Hop{}
		for _, hop := range hops {
			owner := hop.To
			if isJob {
				owner = hop.From
			}
			owned[owner] = append(owned[owner], hop)
		}
		return owned
	}
	// A step whose hops are wrong first loses its keys, to see whether the defaults give them. If not, they are written out.
	const cleared, stated = 1, 2
	wanted := byOwner(hops)
	tried := map[string]int{}
	for changed := true; changed; {
		d, err := readDraft(path, root)
		if err != nil {
			return err
		}
		changed = false
		have := byOwner(d.Hops)
		for i, step := range d.Steps {
			if tried[step.Name] == stated || sameHops(have[step.Name], wanted[step.Name]) {
				continue
			}
			node := root.Get(ListKey(isJob)).Items[i]
			node.Entries = slices.DeleteFunc(node.Entries, func(e setting.Entry) bool { return slices.Contains(HopKeys, e.Key) })
			tried[step.Name]++
			switch {
			case isJob:
				writeOutgoing(node, wanted[step.Name], tried[step.Name] == cleared)
			case tried[step.Name] == stated:
				writeIncoming(node, step.Type, wanted[step.Name])
			}
			changed = true
		}
	}
	return nil
}

func writeIncoming(node *setting.Node, stepType string, hops []flow.Hop) {
	var names []string
	for _, hop := range hops {
		names = append(names, hop.From)
	}
	from := setting.NewMapping()
	setNames(from, "from", names)
	at := slices.IndexFunc(node.Entries, func(e setting.Entry) bool { return e.Key == stepType })
	node.Entries = slices.Insert(node.Entries, at, from.Entries...)
}

// writeOutgoing writes an entry's hops. With implied it leaves out on_success, to see whether the default serves.
func writeOutgoing(node *setting.Node, hops []flow.Hop, implied bool) {
	byKind := map[flow.Condition][]string{}
	for _, hop := range hops {
		byKind[hop.When] = append(byKind[hop.When], hop.To)
	}
	if byKind[flow.Always] != nil && len(byKind) > 1 { // the hops' order matters, and Patch does not keep the order of keys
		node.Set("hops", hopList(hops))
		return
	}
	for kind, key := range When("").Choices() {
		names := byKind[flow.Condition(kind)]
		needed := names != nil
		if flow.Condition(kind) == flow.OnSuccess {
			needed = !implied && byKind[flow.Always] == nil
		}
		if needed {
			setNames(node, key, names)
		}
	}
}

// sameHops reports whether the hops of one step or entry lead to the same results. Hops on success and on failure
// are never followed together, so their order among each other does not matter.
func sameHops(a, b []flow.Hop) bool {
	without := func(hops []flow.Hop, kind flow.Condition) []flow.Hop {
		return slices.DeleteFunc(slices.Clone(hops), func(hop flow.Hop) bool { return hop.When == kind })
	}
	return slices.Equal(without(a, flow.OnFailure), without(b, flow.OnFailure)) &&
		slices.Equal(without(a, flow.OnSuccess), without(b, flow.OnSuccess))
}

func orEmpty(n *setting.Node) *setting.Node {
	if n == nil {
		return setting.NewMapping()
	}
	return n
}
