package script

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/dop251/goja"

	"gooseneck/internal/base/value"
)

// rowArray is the Object[] that Kettle calls row. What a script leaves alone in it never passes through JavaScript,
// and so stays exact.
type rowArray struct {
	r     *runtime
	items []any // each a *cell, or the goja.Value that a script has put there
}

func (a *rowArray) Len() int        { return len(a.items) }
func (a *rowArray) SetLen(int) bool { return false }

func (a *rowArray) Get(i int) goja.Value {
	if i < 0 || i >= len(a.items) {
		return nil
	} else if c, ok := a.items[i].(*cell); ok {
		return a.r.toJS(dateOf(asJava(c.v), c.field.Holds.IsZoneless()))
	}
	return a.r.toJS(a.items[i])
}

func (a *rowArray) Set(i int, v goja.Value) bool {
	if i < 0 || i >= len(a.items) {
		a.r.throw(fmt.Errorf("the row has %d places, and %d is not one of them", len(a.items), i))
	}
	a.items[i] = v
	return true
}

// value gives an item in a field's type.
func (a *rowArray) value(i int, t value.Type) (any, error) {
	if i < len(a.items) {
		switch item := a.items[i].(type) {
		case *cell:
			return item.as(t)
		case goja.Value:
			return a.r.output(item, t)
		}
	}
	return nil, nil
}

// row reads an argument that is a row, or an array of a script's own.
func (c call) row(i int) *rowArray {
	if object, ok := c.arg(i).(*goja.Object); ok && object.ExportType() == reflect.TypeFor[*rowArray]() {
		return object.Export().(*rowArray)
	} else if !isArray(c.arg(i)) {
		c.throw(fmt.Errorf("%s is not a row; make one with createRowCopy", value.Quote(c.text(i))))
	}
	row := &rowArray{r: c.runtime}
	c.vm.ForOf(c.arg(i), func(item goja.Value) bool {
		row.items = append(row.items, item)
		return len(row.items) < value.MaxFields
	})
	return row
}

// layout is Kettle's RowMeta: the fields of a row.
type layout struct{ value.Fields }

func (l *layout) String() string { return strings.Join(l.Names(), ", ") }

// place reads an argument that is a field's name or number.
func (l *layout) place(c call, i int) int {
	if number, ok := cellOf(c.arg(i)).v.(float64); ok && number >= 0 && number < float64(len(l.Fields)) {
		return int(number)
	}
	at, err := l.Find(c.text(i))
	c.throw(err)
	return at
}

var getters = map[string]value.Type{
	"getString": value.String, "getInteger": value.Integer, "getNumber": value.Number, "getBigNumber": value.BigNumber,
	"getDate": value.Date, "getBoolean": value.Boolean,
}

func (*layout) methods() map[string]native {
	table := map[string]func(*layout, call) any{
		"size":          func(l *layout, _ call) any { return len(l.Fields) },
		"indexOfValue":  func(l *layout, c call) any { return l.Index(c.text(0)) },
		"getFieldNames": func(l *layout, _ call) any { return javaStrings(l.Names()) },
		"getValueMeta":  func(l *layout, c call) any { return &cell{field: l.Fields[l.place(c, 0)]} },
		"isNull":        func(l *layout, c call) any { return isAbsent(c.row(0).Get(l.place(c, 1))) },
		"searchValueMeta": func(l *layout, c call) any {
			if at := l.Index(c.text(0)); at >= 0 {
				return &cell{field: l.Fields[at]}
			}
			return nil
		},
	}
	for name, t := range getters {
		table[name] = func(l *layout, c call) any {
			at := l.place(c, 1)
			v, err := c.row(0).value(at, l.Fields[at].Type)
			c.throw(err)
			return c.read(cell{l.Fields[at], v}, t, 2)
		}
	}
	return methodsOf(table)
}

// read converts a cell by its field's format, and gives the argument at fallback for null.
func (c call) read(from cell, t value.Type, fallback int) any {
	if from.v == nil && fallback < len(c.args) {
		return c.args[fallback]
	}
	return dateOf(asJava(try(from.convert(t, c.env.Conventions))), from.field.Holds.IsZoneless())
}

// record is a row with its fields: the row of compatibility mode, and a result row of a job.
type record struct {
	layout
	cells []*cell
}

func (*record) methods() map[string]native {
	table := map[string]func(*record, call) any{
		"size":             func(r *record, _ call) any { return len(r.cells) },
		"getValue":         func(r *record, c call) any { return r.cells[r.place(c, 0)] },
		"getValueMeta":     func(r *record, c call) any { return r.cells[r.place(c, 0)] },
		"getRowMeta":       func(r *record, _ call) any { return &r.layout },
		"getFieldNames":    func(r *record, _ call) any { return javaStrings(r.Names()) },
		"searchValueIndex": func(r *record, c call) any { return r.Index(c.text(0)) },
		"searchValue": func(r *record, c call) any {
			if at := r.Index(c.text(0)); at >= 0 {
				return r.cells[at]
			}
			return nil
		},
	}
	for name, t := range getters {
		table[name] = func(r *record, c call) any { return c.read(*r.cells[r.place(c, 0)], t, 1) }
	}
	return methodsOf(table)
}
