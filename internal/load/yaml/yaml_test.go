package yaml_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/load/yaml"
	_ "gooseneck/internal/step/all"
)

func hopsOf(p *flow.Pipeline) (hops []string) {
	for _, hop := range p.Hops {
		hops = append(hops, hop.From+[]string{">", "!", "*"}[hop.When]+hop.To)
	}
	return hops
}

func TestHops(t *testing.T) {
	for text, want := range map[string]string{
		"steps: [{name: a, dummy: }, {name: b, dummy: }, {name: c, from: [b, a], dummy: }, {name: d, from: [], dummy: }]": "a>b b>c a>c",
		// Success does not fall through into the handler of a failure.
		"entries: [{name: a, dummy: , on_failure: c}, {name: b, dummy: }, {name: c, dummy: }]": "a!c a>b",
		// A loop may lead back to an entry that is also reached from above.
		"entries: [{name: a, dummy: }, {name: b, dummy: }, {name: c, dummy: , on_failure: b}]": "c!b a>b b>c",
	} {
		p, err := yaml.ParsePipeline("f.yaml", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := strings.Join(hopsOf(p), " "); got != want {
			t.Errorf("%s: got %s; want %s", text, got, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                         "needs a list called steps",
		"steps:\n  - dumy:":                        `f.yaml:2:5: unknown key "dumy"; did you mean "dummy"?`,
		"steps:\n  - log:\n    limit: 1":           "indent it under log",
		"steps:\n  - dummy:\n  - dummy:":           "another step has this name",
		"steps:\n  - dummy:\n    from: x":          `no step is named "x"`,
		"steps: []\n---\nsteps: []":                "a second document",
		"name: \xff":                               "not UTF-8",
		"a: " + strings.Repeat("[", 500):           "nests more than",
		"entries: []":                              "no entries",
		"entries:\n  - dummy:\n    always: x":      `no entry is named "x"`,
		"steps:\n  - dummy:\n    disabled_hops: x": `disabled_hops names "x"`,

		// These are read before any variable has a value, and must not count as false.
		"steps:\n  - dummy:\n    disabled: ${SKIP}":                 `disabled: "${SKIP}" is not true or false`,
		"steps:\n  - dummy:\n    distribute: ${X}":                  "not true or false",
		"entries:\n  - dummy:\n    disabled: ${X}":                  "not true or false",
		"entries:\n  - dummy:\n    parallel: ${X}":                  "not true or false",
		"kettle_conventions: ${X}\nsteps: []":                       "not true or false",
		"variables_are_sql: ${X}\nsteps: []":                        "not true or false",
		"params: {A: {type: '${X}'}}\nsteps: []":                    "not a choice",
		"entries:\n  - dummy:\n    hops: {to: dummy, when: '${X}'}": "not a choice",
	} {
		if _, err := yaml.ParsePipeline("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %q", text, err, want)
		}
	}
}

// What matters of a file's hops is the order of those that leave one box, and can be taken together.
func TestAnyGraphSurvivesWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &flow.Pipeline{Path: "f.yaml", Name: "f", IsJob: rapid.Bool().Draw(t, "job")}
		n := rapid.IntRange(1, 6).Draw(t, "boxes")
		link := func(from, to int) {
			hop := flow.Hop{From: fmt.Sprint(from), To: fmt.Sprint(to)}
			if p.IsJob {
				hop.When = flow.Condition(rapid.IntRange(0, 2).Draw(t, "when"))
			}
			if (p.IsJob || from < to) && !slices.Contains(p.Hops, hop) {
				p.Hops = append(p.Hops, hop)
			}
		}
		dealer := rapid.IntRange(0, n-1).Draw(t, "dealer")
		for i := range n {
			p.Steps = append(p.Steps, &flow.Step{Name: fmt.Sprint(i), Type: "dummy", Settings: setting.NewMapping(), Distribute: i == dealer})
			link(rapid.IntRange(0, n-1).Draw(t, "from"), rapid.IntRange(0, n-1).Draw(t, "to"))
			if i > 0 {
				link(rapid.IntRange(0, i-1).Draw(t, "feeder"), i)
			}
		}
		text := yaml.Write(p)
		back, err := yaml.ParsePipeline("f.yaml", text)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		for _, step := range p.Steps {
			for _, untaken := range []flow.Condition{flow.OnSuccess, flow.OnFailure} {
				taken := func(p *flow.Pipeline) []string {
					hops := hopsOf(&flow.Pipeline{Hops: slices.DeleteFunc(slices.Clone(p.Hops), func(h flow.Hop) bool { return h.From != step.Name || h.When == untaken })})
					if !p.IsJob && !step.Distribute {
						slices.Sort(hops)
					}
					return hops
				}
				if !slices.Equal(taken(p), taken(back)) {
					t.Fatalf("%v became %v in:\n%s", taken(p), taken(back), text)
				}
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("params: {A: }\nconnections: {c: }\nsteps:\n  - &a {name: x, log: {fields: [a]}, on_error: y}\n  - {<<: *a, name: y}\n")
	f.Add("kettle_conventions: true\nentries:\n  - {shell: ls, hops: [{to: shell, when: always}, ~]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := yaml.ParsePipeline("f.yaml", []byte(text)); (p == nil) == (err == nil) {
			t.Fatalf("got %v and %v", p, err)
		}
	})
}
