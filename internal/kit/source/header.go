package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/base/value"
)

// Fold gives the form in which a header's names are compared: case is ignored, as are blanks round the name, and
// blanks inside it are underscores.
func Fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '"' })
	return strings.Join(words, "_")
}

// Headings says in which columns of a header each name stands.
type Headings map[string][]int

// HeadingsOf indexes a header.
func HeadingsOf(header []string) Headings {
	all := make(Headings, len(header))
	for i, cell := range header {
		name := Fold(cell)
		all[name] = append(all[name], i)
	}
	return all
}

// Lacks returns the names that no column has.
func (h Headings) Lacks(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return h[Fold(name)] != nil })
}

// Only returns the column of a name that the header has. It fails if the header has the name twice.
func (h Headings) Only(name string) (int, error) {
	at := h[Fold(name)]
	if len(at) > 1 {
		return 0, fmt.Errorf("the header names %q twice, in columns %d and %d; rename one", name, at[0]+1, at[1]+1)
	}
	return at[0], nil
}

// ColumnsOf returns a String column for each name in a header.
func ColumnsOf(header []string) (columns []Column) {
	for i, name := range header {
		name = strings.TrimSpace(name)
		if name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		columns = append(columns, Column{Field: value.NewField(strings.Clone(name), value.String)})
	}
	return columns
}
