package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// needed is the description of a step that the shrinker must keep.
const needed = "needed"

// generator makes one case: a tree whose children are the sections of a conformance case.
type generator struct {
	dice
	files    *node
	serial   int     // makes every name in the case unique
	database string  // "postgres" or "mariadb"
	flags    [2]bool // whether the connection supports Booleans, and Timestamps
	// readsUnbounded is set once a column of unbounded text is read. Kettle would pad that to two billion characters in a probe.
	readsUnbounded bool
	// sortsDescending is set once a sort is. Kettle then turns round most comparisons of that field, and of copies of it.
	sortsDescending bool
	// needsRows is set while a source is made that must not be empty.
	needsRows bool
	// readsDates is set once a Date comes from a table or a formula. Kettle's plain text for it depends on whether its row was copied.
	readsDates bool
}

// generate returns the case for a seed.
func generate(seed uint64) *node {
	g := &generator{dice: dice{rand.New(rand.NewPCG(seed, 0))}, files: el("case")}
	g.database = g.of("postgres", "postgres", "mariadb")
	g.flags = [2]bool{g.percent(70), g.percent(70)}
	g.file("env").add(line("TZ=" + g.of("UTC", "UTC", "UTC", "Europe/Berlin", "America/New_York")))
	g.file(".kettle/kettle.properties").add(line("REGION=north"), line("YEAR=2024"), line("RATE=0.175"), line("SINCE=2020-06-15"))
	for _, text := range strings.FieldsFunc(*property, func(r rune) bool { return r == ',' }) {
		g.file(".kettle/kettle.properties").add(line(text))
	}
	if g.percent(10) {
		g.job()
	} else {
		p := g.pipeline("main")
		p.grow(g.between(3, 8))
		p.finish()
	}
	return g.files
}

// file returns a section of the case, which it adds if need be.
func (g *generator) file(name string) *node {
	if g.files.child(name).name == "" {
		g.files.add(el(name))
	}
	return g.files.child(name)
}

func (g *generator) unique(stem string) string {
	g.serial++
	return fmt.Sprintf("%s%d", stem, g.serial)
}

// stream is the end of a chain of steps, to which the next one is added.
type stream struct {
	*generator
	root     *node // the transformation
	last     string
	fields   []field
	isCalled bool // by a step, so that it calls nothing itself
}

func (g *generator) pipeline(name string) *stream {
	root := el("transformation", el("info", "name", name), el("order"), el("step_error_handling"))
	g.file(name+".ktr").add(line(`<?xml version="1.0" encoding="UTF-8"?>`), root, line(""))
	return &stream{generator: g, root: root}
}

// branch returns a second stream in the same transformation, which starts where s is now.
func (s *stream) branch() *stream {
	return &stream{generator: s.generator, root: s.root, last: s.last, fields: slices.Clone(s.fields), isCalled: s.isCalled}
}

// side returns a second stream that has no step yet.
func (s *stream) side() *stream { return &stream{generator: s.generator, root: s.root} }

// step adds a step after the last one.
func (s *stream) step(kind string, settings ...any) *node {
	name := s.unique(kind + " ")
	step := newStep(name, kind, settings...)
	s.root.add(step)
	if s.last != "" {
		s.hop(s.last, name)
	}
	s.last = name
	return step
}

func (s *stream) hop(from, to string) {
	s.root.child("order").add(el("hop", "from", from, "to", to, "enabled", true))
}

// newField adds a field to the stream, and returns its name.
func (s *stream) newField(typ string) string {
	name := s.unique(strings.ToLower(typ))
	s.fields = append(s.fields, field{name: name, typ: typ})
	return name
}

// ofType returns the fields that have one of the types.
func (s *stream) ofType(types ...string) []field {
	return slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return !slices.Contains(types, f.typ) })
}

func (s *stream) onTopic(topics ...string) []field {
	return slices.DeleteFunc(s.ofType(text), func(f field) bool { return !slices.Contains(topics, f.topic) })
}

func (s *stream) find(name string) *field {
	return &s.fields[slices.IndexFunc(s.fields, func(f field) bool { return f.name == name })]
}

// overwrite records that a step has changed a field's values.
func (s *stream) overwrite(f field) { *s.find(f.name) = field{name: f.name, typ: f.typ} }

func (s *stream) drop(fields ...field) {
	s.fields = slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool {
		return slices.ContainsFunc(fields, func(dropped field) bool { return dropped.name == f.name })
	})
}

// each makes a list with an item for each field.
func each(fields []field, describe func(field) *node) (items []*node) {
	for _, f := range fields {
		items = append(items, describe(f))
	}
	return items
}

func nameItems(fields []field) []*node {
	return each(fields, func(f field) *node { return el("field", "name", f.name) })
}

// maker adds a step, or a few that belong together. It adds nothing if the stream lacks the fields for it.
type maker struct {
	weight int // roughly in proportion to the repositories that use the step
	add    func(*stream)
}

func (d dice) choose(makers []maker) maker {
	total := 0
	for _, m := range makers {
		total += m.weight
	}
	n := d.IntN(total)
	for _, m := range makers {
		n -= m.weight
		if n < 0 {
			return m
		}
	}
	return makers[0]
}

// grow adds a source if there is none, and then so many steps.
func (s *stream) grow(steps int) {
	if s.last == "" {
		s.source(s.randomFields())
	}
	makers := slices.Concat(fieldSteps, textSteps, computingSteps, setSteps, joinSteps, lookupSteps, documentSteps, callingSteps(),
		warehouseSteps)
	for end := len(s.root.named("step")) + steps; len(s.root.named("step")) < end; {
		s.choose(makers).add(s)
	}
}

// finish writes the rows to a probe, which shows their metadata, to a file that cuts no text, and often to a random output.
func (s *stream) finish() {
	s.branch().probe()
	s.branch().dump()
	if s.percent(70) {
		s.choose(outputs).add(s)
	}
}
