package studio

import (
	"gooseneck/internal/base/setting"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
)

// catalogue is all that the forms are drawn from. Shapes refer to each other by their place in Shapes, since some
// hold themselves.
type catalogue struct {
	Shapes      []*shape `json:"shapes"`
	Steps       []kind   `json:"steps"`
	Entries     []kind   `json:"entries"`
	Header      int      `json:"header"`
	StepHeader  int      `json:"step_header"`
	EntryHeader int      `json:"entry_header"`

	places map[*setting.Shape]int
}

type kind struct {
	Type     string `json:"type"`
	Title    string `json:"title"`
	Category string `json:"category"`
	Doc      string `json:"doc"`
	Shape    int    `json:"shape"`
	Source   bool   `json:"source,omitempty"`
	Rejects  bool   `json:"rejects,omitempty"`
}

type shape struct {
	Name       string       `json:"name"` // of its Go type, by which a few get a control of their own
	Form       setting.Form `json:"form"`
	Choices    []string     `json:"choices,omitempty"`
	Item       int          `json:"item"`
	Properties []property   `json:"properties"`
}

type property struct {
	Key      string       `json:"key"`
	Doc      string       `json:"doc"`
	Default  string       `json:"default,omitempty"`
	Role     setting.Role `json:"role,omitempty"`
	Required bool         `json:"required,omitempty"`
	Advanced bool         `json:"advanced,omitempty"`
	Secret   bool         `json:"secret,omitempty"`
	Short    bool         `json:"short,omitempty"`
	Shape    int          `json:"shape"`
}

func (*call) catalogue(nothing) (*catalogue, error) {
	c := &catalogue{places: map[*setting.Shape]int{}}
	c.Header = c.add(setting.ShapeOf(yaml.Header{}))
	c.StepHeader, c.EntryHeader = c.add(setting.ShapeOf(yaml.StepHeader{})), c.add(setting.ShapeOf(yaml.EntryHeader{}))
	for _, name := range engine.Types() {
		s := engine.Lookup(name)
		c.Steps = append(c.Steps, kind{name, s.Title, s.Category, s.Doc, c.add(s.Shape()), s.Source, s.Rejects})
	}
	for _, name := range engine.EntryTypes() {
		s := engine.LookupEntry(name)
		c.Entries = append(c.Entries, kind{Type: name, Title: s.Title, Category: s.Category, Doc: s.Doc, Shape: c.add(s.Shape())})
	}
	return c, nil
}

func (c *catalogue) add(s *setting.Shape) int {
	if place, known := c.places[s]; known {
		return place
	}
	described := &shape{Name: s.Type.String(), Form: s.Form, Choices: s.Choices, Properties: []property{}}
	c.places[s] = len(c.Shapes)
	c.Shapes = append(c.Shapes, described)
	if s.Item != nil {
		described.Item = c.add(s.Item)
	}
	for _, p := range s.Properties {
		described.Properties = append(described.Properties,
			property{p.Key, p.Doc, p.Default, p.Role, p.Required, p.Advanced, p.Secret, p.Short, c.add(p.Shape)})
	}
	return c.places[s]
}
