package script

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// cell is one value of a field, as a column's Value gives it. In compatibility mode scripts see fields as cells, which
// are Kettle's old Value objects.
type cell struct {
	field value.Field
	v     any
}

// cellOf makes a cell of what a script holds.
func cellOf(v goja.Value) cell {
	if isAbsent(v) {
		return cell{}
	} else if own, ok := unwrap(v).(*cell); ok {
		return *own
	} else if at, ok := instantOf(v); ok && at != at.WholeMillis() {
		return cell{value.Field{Type: value.Timestamp}, at}
	} else if ok {
		return cell{value.Field{Type: value.Date}, at}
	}
	object, isObject := v.(*goja.Object)
	if !isObject || slices.Contains([]string{"Number", "Boolean", "Date"}, object.ClassName()) {
		switch exported := v.Export().(type) {
		case bool:
			return cell{value.Field{Type: value.Boolean}, exported}
		case int64, float64:
			return cell{value.Field{Type: value.Number}, v.ToFloat()}
		case nil: // an invalid date
			return cell{}
		}
	}
	return cell{v: v.String()}
}

func appendCell(column batch.Column, v any) {
	switch v := v.(type) {
	case string:
		column.(*batch.Strings).Append(v)
	case int64:
		column.(*batch.Integers).Append(v)
	case float64:
		column.(*batch.Numbers).Append(v)
	case apd.Decimal:
		column.(*batch.BigNumbers).Append(v)
	case bool:
		column.(*batch.Booleans).Append(v)
	case value.Instant:
		column.(*batch.Instants).Append(v)
	default:
		column.AppendNull()
	}
}

// convert gives the value in another type. Text is read and written in the field's format.
func (c cell) convert(to value.Type, conventions value.Conventions) (any, error) {
	if c.v == nil || c.field.Type == to {
		return c.v, nil
	}
	convert, err := batch.NewConverter(c.field, to, conventions)
	if err != nil {
		return nil, err
	}
	column := batch.NewColumn(c.field.Type, 1)
	appendCell(column, c.v)
	column, faults := convert(column)
	if faults != nil {
		return nil, faults[0].Err
	}
	return column.Value(0), nil
}

// as is convert by the rules of the old Value, which has no masks.
func (c cell) as(to value.Type) (any, error) {
	switch text, isText := c.v.(string); {
	case c.v == nil, isText && to == value.String:
		return c.v, nil
	case to == value.String:
		return c.String(), nil
	case isText && to != value.Binary:
		c.v = strings.TrimSpace(text)
	}
	c.field.Format = value.Format{}
	return c.convert(to, value.Conventions{})
}

func (c *cell) String() string {
	switch v := c.v.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return javaText(value.Number, v)
	case apd.Decimal:
		return v.Text('f')
	case bool:
		if v {
			return "Y"
		}
		return "N"
	case value.Instant:
		return v.In(time.Local).Format("2006/01/02 15:04:05.000")
	}
	return fmt.Sprint(c.v)
}

// output converts what a script has left in a variable to a field's type.
func (r *runtime) output(v goja.Value, to value.Type) (any, error) {
	converted, err := r.convert(v, to)
	if at, ok := converted.(value.Instant); ok && !at.HasOffset() && !r.env.Conventions.AreKettles() {
		if marked := markIfAmbiguous(r.clock, at); marked != at {
			return marked, err
		}
	}
	return converted, err
}

func (r *runtime) convert(v goja.Value, to value.Type) (any, error) {
	if text, ok := v.(goja.String); ok && to == value.String {
		return text.String(), nil
	}
	if own, ok := unwrap(v).(*cell); ok {
		if text := r.textOf(own); to == value.String && text != "" {
			return text, nil
		}
		return own.as(to)
	} else if isAbsent(v) {
		return nil, nil
	}
	switch to {
	case value.String:
		return v.String(), nil
	case value.Binary:
		return string(r.bytesOf(v)), nil
	}
	c := cellOf(v)
	switch number, isNumber := c.v.(float64); {
	case !isNumber, to == value.Number:
	case math.IsNaN(number):
		return nil, nil
	case to == value.Integer && math.Abs(number) < 0x1p63:
		return int64(number), nil
	}
	return c.as(to)
}

// get is for a getter, which gives none for null.
func (c *cell) get(r *runtime, t value.Type, none any) any {
	v, err := c.as(t)
	r.throw(err)
	if v == nil {
		return none
	}
	return v
}

func (c *cell) number(r *runtime) float64 { return c.get(r, value.Number, 0.0).(float64) }

// exactNumber is number for arithmetic. It refuses an Integer that would be rounded.
func (c *cell) exactNumber(r *runtime) float64 {
	if whole, ok := c.v.(int64); ok {
		r.throw(checkExact(whole))
	}
	return c.number(r)
}

func (*cell) methods() map[string]native {
	table := map[string]func(*cell, call) any{
		"getString":    func(v *cell, c call) any { return asJava(v.get(c.runtime, value.String, nil)) },
		"getInteger":   func(v *cell, c call) any { return v.get(c.runtime, value.Integer, 0) },
		"getNumber":    func(v *cell, c call) any { return v.number(c.runtime) },
		"getBigNumber": func(v *cell, c call) any { return v.get(c.runtime, value.BigNumber, nil) },
		"getDate": func(v *cell, c call) any {
			return dateOf(v.get(c.runtime, value.Date, nil), v.field.Holds.IsZoneless())
		},
		"getBoolean":      func(v *cell, c call) any { return v.get(c.runtime, value.Boolean, false) },
		"getStringLength": func(v *cell, _ call) any { return scalar.Length(v.String()) },
		"getName":         func(v *cell, _ call) any { return javaString(v.field.Name) },
		"getTypeDesc":     func(v *cell, _ call) any { return javaString(v.field.Type.String()) },
		"getType":         func(v *cell, _ call) any { return typeNumbers[v.field.Type] },
		"getLength":       func(v *cell, _ call) any { return cmp.Or(v.field.Length, -1) },
		"getPrecision":    func(v *cell, _ call) any { return v.field.Precision },
		"isNull":          func(v *cell, _ call) any { return v.v == nil },
		"isEmpty":         func(v *cell, _ call) any { return v.String() == "" },
		"isNumeric":       func(v *cell, _ call) any { return v.field.Type.IsNumeric() },
		"Clone":           func(v *cell, _ call) any { return new(*v) },
		"setValue":        func(v *cell, c call) any { return v.assignFrom(cellOf(c.arg(0))) },
		"setNull": func(v *cell, c call) any {
			if len(c.args) == 0 || c.args[0].ToBoolean() {
				v.v = nil
			}
			return nil
		},
		"nvl": func(v *cell, c call) any {
			if v.v == nil {
				v.assignFrom(cellOf(c.arg(0)))
			}
			return v
		},
	}
	for t := range typeNumbers {
		table["is"+t.String()] = func(v *cell, _ call) any { return v.field.Type == t }
	}
	for name, change := range cellChanges() {
		table[name] = func(v *cell, c call) any {
			if v.v == nil {
				return v
			}
			return v.assignFrom(cellOf(c.toJS(change(v, c.withoutPadding()))))
		}
	}
	return methodsOf(table)
}

var typeNumbers = map[value.Type]int{
	value.Number: 1, value.String: 2, value.Date: 3, value.Boolean: 4, value.Integer: 5,
	value.BigNumber: 6, value.Binary: 8, value.Timestamp: 9,
}

// assignFrom takes another's value and type. An Integer that is given a whole number stays one.
func (c *cell) assignFrom(other cell) *cell {
	if number, ok := other.v.(float64); ok && c.field.Type == value.Integer && number == float64(int64(number)) {
		c.v = int64(number)
		return c
	}
	c.v = other.v
	if other.v != nil {
		c.field.Type = other.field.Type
	}
	return c
}

// onDay moves a time to another day of its month.
func onDay(clock value.Clock, at value.Instant, day int) value.Instant {
	wall := clock.Wall(at)
	return keepingOffset(clock, at, wall.AddDate(0, 0, day-wall.Day()))
}

// clock returns the clock on which the cell's time is moved.
func (c *cell) clock(in call) value.Clock {
	return (&javaDate{zoneless: c.field.Holds.IsZoneless()}).clock(in)
}

// cellChanges are the methods that give a cell a new value, unless it is null.
func cellChanges() map[string]func(v *cell, c call) any {
	instant := func(v *cell, c call) value.Instant {
		at, _ := v.get(c.runtime, value.Date, nil).(value.Instant)
		return at
	}
	numbers := func(c call) value.Codec[float64] {
		return c.numberCodec(value.Format{
			Mask: c.textOr(0, plainNumber), Decimal: c.textOr(1, ""),
			Grouping: c.textOr(2, ""), Currency: c.textOr(3, ""), Lenient: true,
		})
	}
	dates := func(c call) value.Format {
		if c.textOr(1, "") != "" {
			c.throw(errors.New("a mask in other letters is not supported; write it in Java's usual ones, as the only argument"))
		}
		return value.Format{Mask: c.textOr(0, shortDate), Lenient: true}
	}
	all := map[string]func(v *cell, c call) any{
		"replace":    func(v *cell, c call) any { return try(scalar.Replace(v.String(), c.text(0), c.text(1))) },
		"length":     func(v *cell, _ call) any { return scalar.Length(v.String()) },
		"leftstr":    func(v *cell, c call) any { return scalar.Left(v.String(), c.whole(0)) },
		"rightstr":   func(v *cell, c call) any { return scalar.Right(v.String(), c.whole(0)) },
		"num2str":    func(v *cell, c call) any { return string(numbers(c).Append(nil, v.number(c.runtime))) },
		"str2num":    func(v *cell, c call) any { return try(numbers(c).Parse(v.String())) },
		"dat2str":    func(v *cell, c call) any { return c.formatDate(instant(v, c), dates(c)) },
		"str2dat":    func(v *cell, c call) any { return try(c.dateCodec(dates(c)).Parse(v.String())) },
		"add_days":   func(v *cell, c call) any { return try(scalar.Add(v.clock(c), instant(v, c), c.whole(0), scalar.Day)) },
		"add_months": func(v *cell, c call) any { return try(scalar.Add(v.clock(c), instant(v, c), c.whole(0), scalar.Month)) },
		"first_day":  func(v *cell, c call) any { return onDay(v.clock(c), instant(v, c), 1) },
		"last_day": func(v *cell, c call) any {
			return onDay(v.clock(c), instant(v, c), scalar.DaysInMonth(c.clock.Wall(instant(v, c))))
		},
		"substr": func(v *cell, c call) any {
			return try(scalar.Substring(v.String(), c.whole(0), c.wholeOr(1, scalar.Length(v.String()))))
		},
		"lpad": func(v *cell, c call) any {
			padded, err := scalar.PadLeft(v.String(), c.whole(0), c.textOr(1, " "))
			return try(scalar.Right(padded, c.whole(0)), err)
		},
		"rpad": func(v *cell, c call) any {
			padded, err := scalar.PadRight(v.String(), c.whole(0), c.textOr(1, " "))
			return try(scalar.Left(padded, c.whole(0)), err)
		},
		"round": func(v *cell, c call) any {
			if len(c.args) == 0 {
				return try(scalar.RoundFloat(v.exactNumber(c.runtime), 0, scalar.HalfCeiling))
			}
			return try(scalar.RoundFloat(v.exactNumber(c.runtime), c.whole(0), scalar.HalfEven))
		},
	}
	for name, same := range map[string]string{
		"upper": "upper", "lower": "lower", "initcap": "initCap", "trim": "trim", "ltrim": "ltrim", "rtrim": "rtrim",
	} {
		all[name] = func(v *cell, c call) any {
			return pureFunctions()[same].call(call{c.runtime, nil, []goja.Value{c.toJS(v.String())}})
		}
	}
	for name, f := range ofNumber {
		all[name] = func(v *cell, c call) any { return f(v.exactNumber(c.runtime)) }
	}
	for name, op := range map[string]func(a, b float64) float64{
		"plus": func(a, b float64) float64 { return a + b }, "minus": func(a, b float64) float64 { return a - b },
		"multiply": func(a, b float64) float64 { return a * b }, "divide": func(a, b float64) float64 { return a / b },
		"mod": math.Mod, "power": math.Pow,
	} {
		all[name] = func(v *cell, c call) any {
			if name == "plus" && v.field.Type == value.String {
				return try(scalar.Concat(v.String(), c.text(0)))
			}
			operand := c.number(0)
			if c.followsValue && v.field.Type == value.Integer && slices.Contains([]string{"plus", "minus", "divide"}, name) {
				operand = math.Floor(operand + 0.5)
			}
			result := op(v.exactNumber(c.runtime), operand)
			if v.field.Type == value.Integer && operand == math.Trunc(operand) && (name != "power" || operand >= 0) {
				if math.IsNaN(result) || math.Abs(result) >= 0x1p63 {
					return fmt.Errorf("%s of %s and %s gives no Integer", name, v, c.text(0))
				}
				return int64(result)
			}
			return result
		}
	}
	return all
}
