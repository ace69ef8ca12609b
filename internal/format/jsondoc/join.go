package jsondoc

import (
	"context"
	"fmt"
	"slices"

	"github.com/theory/jsonpath/spec"
)

// Join makes rows of the values of several paths. Paths that go through the same list are followed together into each of
// its items, so a value shares its row only with values of that item and of those above it.
type Join struct {
	top     level
	columns int
}

// level is what the paths select from one item.
type level struct {
	singles []branch // each selects at most one value, which stands in every row of the item
	lists   []branch // each gives rows, and those of several stand side by side
}

// branch is the rest of one path, or the part up to the next list that several paths share.
type branch struct {
	path    *Path
	columns []int
	items   *level // of a shared part
}

// NewJoin returns the join that has a column for each path. It is safe for concurrent use.
func NewJoin(paths []*Path) *Join {
	var all []branch
	for i, path := range paths {
		all = append(all, branch{path: path, columns: []int{i}})
	}
	return &Join{*newLevel(all), len(paths)}
}

func newLevel(paths []branch) *level {
	l := new(level)
	var sharing [][]branch
	for _, b := range paths {
		if b.path.IsSingle() {
			l.singles = append(l.singles, b)
			continue
		}
		list, _ := b.path.cutAtList()
		i := slices.IndexFunc(sharing, func(others []branch) bool {
			other, _ := others[0].path.cutAtList()
			return list.equal(other)
		})
		if i < 0 {
			sharing = append(sharing, []branch{b})
		} else {
			sharing[i] = append(sharing[i], b)
		}
	}
	for _, together := range sharing {
		l.lists = append(l.lists, share(together))
	}
	return l
}

// share returns the branch of paths that start with the same list.
func share(paths []branch) branch {
	if len(paths) == 1 {
		return paths[0]
	}
	var shared branch
	rests := slices.Clone(paths)
	for i, b := range paths {
		shared.path, rests[i].path = b.path.cutAtList()
		shared.columns = append(shared.columns, b.columns...)
	}
	shared.items = newLevel(rests)
	return shared
}

// cutAtList divides a path after the first segment that can select several values.
func (p *Path) cutAtList() (list, rest *Path) {
	end := 1 + slices.IndexFunc(p.segments, func(s segment) bool { return !s.isSingle() })
	return &Path{p.segments[:end], p.deep}, &Path{p.segments[end:], p.deep}
}

func (p *Path) equal(other *Path) bool {
	return slices.EqualFunc(p.segments, other.segments, func(a, b segment) bool {
		return a.deep == b.deep && fmt.Sprint(a.selectors) == fmt.Sprint(b.selectors)
	})
}

// UnevenError says that two lists of one item cannot stand side by side.
type UnevenError struct {
	Columns, Counts [2]int // the counts are equal if the values belong to different items
}

func (e *UnevenError) Error() string {
	return fmt.Sprintf("paths %d and %d select values that do not make rows", e.Columns[0]+1, e.Columns[1]+1)
}

// Rows holds the result of a join, and keeps its memory for the next.
type Rows struct {
	Finder
	Columns [][]Node // of equal length, with Missing where a row has no value

	document *Document
	found    []Node
	pending  []Node // the items of the shared lists that are being followed
}

// Fill joins the values below root, and returns the number of rows. The error may be an *UnevenError.
func (r *Rows) Fill(ctx context.Context, d *Document, root Node, j *Join) (int, error) {
	r.Columns = slices.Grow(r.Columns[:0], j.columns)[:j.columns]
	for i := range r.Columns {
		r.Columns[i] = r.Columns[i][:0]
	}
	r.document, r.pending = d, r.pending[:0]
	r.start(ctx, d, root)
	rows, err := r.addItem(&j.top, root, false)
	if r.meter.err != nil {
		return 0, r.meter.err
	}
	return rows, err
}

// addItem adds the rows of one item, and returns how many they are. With holdsPlace, an item that lacks every value has one.
func (r *Rows) addItem(l *level, item Node, holdsPlace bool) (rows int, err error) {
	if rows, err = r.addLists(l.lists, item); err != nil {
		return 0, err
	}
	listed := rows
	for _, b := range l.singles {
		value, found := r.findSingle(item, b.path)
		if found || holdsPlace {
			rows = max(rows, 1)
		}
		column := &r.Columns[b.columns[0]]
		for range max(listed, 1) {
			*column = append(*column, value)
		}
	}
	if rows == 0 { // no single path found a value, so the row that they started is removed
		for _, b := range l.singles {
			column := &r.Columns[b.columns[0]]
			*column = (*column)[:len(*column)-1]
		}
	}
	for _, b := range l.lists {
		r.pad(b.columns, rows-listed)
	}
	return rows, nil
}

// findSingle gives what findFrom would for a path of at most one value. It follows names itself, which is much faster.
func (r *Rows) findSingle(item Node, p *Path) (value Node, found bool) {
	value = item
	for i := range p.segments {
		name, isName := p.segments[i].selectors[0].(spec.Name)
		if !isName {
			if r.found = r.findFrom(r.found, r.document, item, p); len(r.found) == 0 {
				return Missing, false
			}
			return r.found[0], true
		} else if r.document.kind(value) != '{' {
			return Missing, false
		}
		if value = r.document.member(value, string(name)); value == Missing {
			return Missing, r.KeepPlaces && i == len(p.segments)-1
		}
	}
	return value, true
}

// pad adds so many missing values to each of the columns.
func (r *Rows) pad(columns []int, times int) {
	for _, column := range columns {
		for range times {
			r.Columns[column] = append(r.Columns[column], Missing)
		}
	}
}

// addLists adds the rows of the lists of one item. A list with no rows gets as many missing values as the others have rows.
func (r *Rows) addLists(lists []branch, item Node) (rows int, err error) {
	var first branch // that has rows
	for i, b := range lists {
		n, err := r.addList(b, item)
		switch {
		case err != nil:
			return 0, err
		case n == 0:
			r.pad(b.columns, rows)
		case rows == 0:
			rows, first = n, b
			for _, empty := range lists[:i] {
				r.pad(empty.columns, rows)
			}
		case n != rows || r.isMispaired(first, b, rows):
			return 0, &UnevenError{[2]int{first.columns[0], b.columns[0]}, [2]int{rows, n}}
		}
	}
	return rows, nil
}

func (r *Rows) addList(b branch, item Node) (rows int, err error) {
	r.found = r.findFrom(r.found, r.document, item, b.path)
	if !r.meter.spend(0, len(r.Columns[b.columns[0]])+len(r.found)) {
		return 0, r.meter.err
	}
	if b.items == nil {
		r.Columns[b.columns[0]] = append(r.Columns[b.columns[0]], r.found...)
		return len(r.found), nil
	}
	for _, column := range b.columns {
		r.Columns[column] = slices.Grow(r.Columns[column], len(r.found))
	}
	start := len(r.pending)
	r.pending = append(r.pending, r.found...)
	for i := start; i < len(r.pending); i++ {
		if r.pending[i] == Missing { // an object that lacks the name after .. is no item
			continue
		}
		n, err := r.addItem(b.items, r.pending[i], r.KeepPlaces && !b.path.deep)
		if err != nil {
			return 0, err
		}
		rows += n
	}
	r.pending = r.pending[:start]
	return rows, nil
}

// isMispaired reports whether the last rows of two branches put values of different items side by side. Paths with .. or
// with different filters share no list by which their values could be paired.
func (r *Rows) isMispaired(a, b branch, rows int) bool {
	filtered := a.path.hasFilter() || b.path.hasFilter()
	if !filtered && !a.path.deep && !b.path.deep {
		return false
	}
	as, bs := r.Columns[a.columns[0]], r.Columns[b.columns[0]]
	as, bs = as[len(as)-rows:], bs[len(bs)-rows:]
	d := r.document
	return d.hasNearer(as, bs) || d.hasNearer(bs, as) || filtered && !a.path.deep && !b.path.deep && d.meetAtSeveralDepths(as, bs)
}

func (p *Path) hasFilter() bool {
	return slices.ContainsFunc(p.segments, func(s segment) bool {
		_, isFilter := s.selectors[0].(*spec.FilterSelector)
		return isFilter
	})
}

// holds reports whether inner is outer, or is inside it.
func (d *Document) holds(outer, inner Node) bool {
	return outer <= inner && inner < d.nodes[outer].next
}

// meetAtSeveralDepths reports whether some values are in one item with their partners, and others are not.
func (d *Document) meetAtSeveralDepths(values, partners []Node) bool {
	parents, first := d.parentsOfAll(), -1
	for row, n := range values {
		if n == Missing || partners[row] == Missing {
			continue
		}
		depth := 0
		for ; n != Root; n = parents[n] {
			if d.holds(n, partners[row]) {
				depth++
			}
		}
		if first >= 0 && depth != first {
			return true
		}
		first = depth
	}
	return false
}

// hasNearer reports whether some value is nearer to another row's partner than to its own.
func (d *Document) hasNearer(values, partners []Node) bool {
	sorted := slices.Sorted(slices.Values(partners))
	parents := d.parentsOfAll()
	for row, n := range values {
		if n == Missing || partners[row] == Missing || d.holds(n, partners[row]) {
			continue
		}
		for !d.holds(parents[n], partners[row]) {
			n = parents[n]
		}
		if next, _ := slices.BinarySearch(sorted, n); next < len(sorted) && d.holds(n, sorted[next]) {
			return true
		}
	}
	return false
}

// parentsOfAll returns, for each node, the one that holds it.
func (d *Document) parentsOfAll() []Node {
	if len(d.parents) == 0 {
		d.parents = slices.Grow(d.parents, len(d.nodes))[:len(d.nodes)]
		for n, parent := range d.nodes {
			for child := Node(n) + 1; child < parent.next; child = d.nodes[child].next {
				d.parents[child] = Node(n)
			}
		}
	}
	return d.parents
}
