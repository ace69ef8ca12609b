package purge

import (
	"bytes"

	"gooseneck/internal/db"
)

// reference is a foreign key from a table to itself, by the places of its columns in a row.
type reference struct{ parentAt, childAt []int }

// dependencyLayers sorts the rows of a table that refers to itself into layers that can be deleted in order: no row is
// referred to by a row of a later layer. Rows on a cycle, and the rows that those refer to, form the last layer.
func dependencyLayers(rows []db.Row, references []reference) [][]int {
	all, _ := dependencyLayersAndCycle(rows, references)
	return all
}

// referenceCells returns a copy of a row with only the cells that dependencyLayers needs, and those at some further places.
func referenceCells(row db.Row, references []reference, further []int) db.Row {
	kept := make(db.Row, len(row))
	keep := func(places []int) {
		for _, place := range places {
			kept[place] = bytes.Clone(row[place])
		}
	}
	for _, ref := range references {
		keep(ref.parentAt)
		keep(ref.childAt)
	}
	keep(further)
	return kept
}

// dependencyLayersAndCycle also reports whether the last layer is that of a cycle.
func dependencyLayersAndCycle(rows []db.Row, references []reference) (_ [][]int, hasCycle bool) {
	parents := make([][]int, len(rows))
	waiting := make([]int, len(rows))
	for _, ref := range references {
		byKey := make(map[string]int, len(rows))
		for i, row := range rows {
			if key := row.Key(ref.parentAt); key != nil {
				byKey[key.ID()] = i
			}
		}
		for i, row := range rows {
			key := row.Key(ref.childAt)
			if parent, found := byKey[key.ID()]; key != nil && found && parent != i {
				parents[i] = append(parents[i], parent)
				waiting[parent]++
			}
		}
	}
	matching := func(want func(children int) bool) (layer []int) {
		for i, children := range waiting {
			if want(children) {
				layer = append(layer, i)
			}
		}
		return layer
	}
	var all [][]int
	for layer := matching(func(children int) bool { return children == 0 }); layer != nil; {
		all = append(all, layer)
		var next []int
		for _, i := range layer {
			for _, parent := range parents[i] {
				waiting[parent]--
				if waiting[parent] == 0 {
					next = append(next, parent)
				}
			}
		}
		layer = next
	}
	if cyclic := matching(func(children int) bool { return children > 0 }); cyclic != nil {
		return append(all, cyclic), true
	}
	return all, false
}
