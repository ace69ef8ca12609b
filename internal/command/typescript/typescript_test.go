package typescript

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

type colour string

func (colour) Choices() []string { return []string{"red", "green"} }

type base struct{ ID int64 }

type node struct {
	base
	Colour   colour             `json:"colour"`
	Seen     time.Time          `json:"seen"`
	Next     *node              `json:"next"`
	Previous *node              `json:"previous,omitempty"`
	Cells    [][]*string        `json:"cells"`
	Counts   map[string]float64 `json:"counts,omitempty"`
	Raw      json.RawMessage    `json:"raw"`
	Skipped  bool               `json:"-"`
}

func TestDeclarations(t *testing.T) {
	g := &Generator{RawFields: map[string]reflect.Type{"node.Raw": reflect.TypeFor[bool]()}}
	if got := g.TypeOf(reflect.TypeFor[[]node]()); got != "Node[]" {
		t.Errorf("got %s", got)
	}
	const want = `export interface Base {
  ID: number;
}

export type Colour = "red" | "green";

export interface Node extends Base {
  colour: Colour;
  seen: string;
  next: Node | null;
  previous?: Node;
  cells: (string | null)[][] | null;
  counts?: Record<string, number>;
  raw: boolean;
}
`
	if got := g.Declarations(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestWhatCannotBeDescribedIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("raw JSON was given a type")
		}
	}()
	new(Generator).TypeOf(reflect.TypeFor[node]())
}
