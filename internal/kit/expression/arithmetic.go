package expression

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

var (
	errOverflow = errors.New("a result does not fit in an Integer; convert a side with decimal()")
	errNotReal  = errors.New("a result is not a finite number; test the argument first")
	errTooLarge = errors.New("a result does not fit in a Number; convert a side with decimal()")
)

func errorIf[T any](failed bool, err error, v T) (T, error) {
	if !failed {
		err = nil
	}
	return v, err
}

var integerOperators = map[string]func(a, b int64) (int64, error){
	"+": func(a, b int64) (int64, error) { return errorIf((a+b > a) != (b > 0), errOverflow, a+b) },
	"-": func(a, b int64) (int64, error) { return errorIf((a-b < a) != (b > 0), errOverflow, a-b) },
	"*": func(a, b int64) (int64, error) {
		return errorIf(a != 0 && (a*b/a != b || a == -1 && b == math.MinInt64), errOverflow, a*b)
	},
	"/": func(a, b int64) (int64, error) {
		if b == 0 {
			return 0, scalar.ErrByZero
		}
		return errorIf(a == math.MinInt64 && b == -1, errOverflow, a/b)
	},
	"%": func(a, b int64) (int64, error) {
		if b == 0 {
			return 0, scalar.ErrByZero
		}
		return a % b, nil
	},
}

var numberOperators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b }, "%": math.Mod,
}

var bigOperators = map[string]func(result, a, b *apd.Decimal) (apd.Condition, error){
	"+": apd.BaseContext.Add, "-": apd.BaseContext.Sub, "*": apd.BaseContext.Mul,
	"%": apd.BaseContext.WithPrecision(2 * value.MaxDigits).Rem,
}

// Arithmetic applies one of + - * / and %. Of exact numbers only a quotient is rounded, to 50 digits.
// By Kettle's rules that is 34, a quotient of Integers is cut to one, and a Number may become infinite.
func (b *Binder) Arithmetic(op string, left, right Term) Term {
	if l, r := left.Field.Type, right.Field.Type; min(l, r) == value.Integer && max(l, r) == value.Number {
		left = b.Convert(left, value.Number)
		right = b.Convert(right, value.Number)
	}
	left, right = b.unify(left, right)
	t, loose, onNumbers := left.Field.Type, b.Loose, numberOperators[op]
	var f Function
	switch {
	case t == value.String && op == "+":
		return b.Join(left, right)
	case !t.IsNumeric() || onNumbers == nil:
		return b.Fail("%s does not apply to %s, which is of type %s", op, left.Field.Name, t)
	case t == value.Integer && (op != "/" || loose):
		f = Try2(integerOperators[op])
	case t == value.Number && loose:
		f = Pure2(onNumbers)
	case t == value.Number:
		divides := op == "/" || op == "%"
		f = Try2(func(x, y float64) (float64, error) {
			if divides && y == 0 {
				return 0, scalar.ErrByZero
			}
			v := onNumbers(x, y)
			return errorIf(math.IsInf(v, 0), errTooLarge, v)
		})
	case op == "/":
		digits := uint32(50)
		if loose {
			digits = 34
		}
		f = Try2(func(x, y apd.Decimal) (apd.Decimal, error) { return scalar.Quotient(x, y, digits) })
	default:
		return b.exactly(bigOperators[op], op == "%", left, right)
	}
	return f.Bind(b, left, right)
}

// exactly works on the columns' own decimals, since copies would escape to the heap.
func (b *Binder) exactly(operation func(result, x, y *apd.Decimal) (apd.Condition, error), divides bool, sides ...Term) Term {
	return b.Combine(value.BigNumber, sides, func(ctx context.Context, n int, columns []batch.Column) (batch.Column, []batch.Fault) {
		x := valuesOf[apd.Decimal](columns[0])
		y := valuesOf[apd.Decimal](columns[1])
		return fill(ctx, n, columns, func(row int, v *apd.Decimal) error {
			if divides && y[row].IsZero() {
				return scalar.ErrByZero
			}
			_, err := operation(v, &x[row], &y[row])
			v.Negative = v.Negative && !v.IsZero()
			return err
		})
	})
}

// Round rounds a number to so many decimals, and keeps its type. The mode is an Integer; see scalar.Rounding.
func (b *Binder) Round(number, decimals, mode Term) Term {
	if number.Field.Type == value.Number {
		return Try3(func(v float64, decimals, mode int64) (float64, error) {
			return scalar.RoundFloat(v, decimals, scalar.Rounding(mode))
		}).Bind(b, number, decimals, mode)
	}
	rounded := Try3(func(v apd.Decimal, decimals, mode int64) (apd.Decimal, error) {
		return scalar.Round(v, decimals, scalar.Rounding(mode))
	}).Bind(b, number, decimals, mode)
	if number.Field.Type == value.Integer {
		return b.Convert(rounded, value.Integer)
	}
	return rounded
}

// Rounding returns the function of a number and, unless they are none, its decimals.
func Rounding(mode scalar.Rounding) Function {
	return Of(2, func(b *Binder, args ...Term) Term { return b.Round(args[0], args[1], Constant(int64(mode))) }).
		Defaults(Constant[int64](0))
}

func absolute(b *Binder, args ...Term) Term {
	switch args[0].Field.Type {
	case value.Integer:
		return Try1(func(v int64) (int64, error) { return errorIf(v == math.MinInt64, errOverflow, max(v, -v)) }).Bind(b, args...)
	case value.Number:
		return Pure1(math.Abs).Bind(b, args...)
	}
	return Pure1(func(v apd.Decimal) apd.Decimal { v.Negative = false; return v }).Bind(b, args...)
}

// extreme returns min for the order "<", and max for ">". It is null if any argument is.
func extreme(order operator.Operator) Function {
	return Folding(func(b *Binder, x, y Term) Term {
		return b.Let(x, func(x Term) Term {
			return b.Let(y, func(y Term) Term { return b.Choose(b.InOrder(order, b.Order(x, y)), x, y) })
		})
	})
}

func numberFunctions() map[string]Function {
	finite := func(v float64) (float64, error) {
		return errorIf(math.IsNaN(v) || math.IsInf(v, 0), errNotReal, v)
	}
	return map[string]Function{
		"abs": Of(1, absolute), "min": extreme("<"), "max": extreme(">"),
		"round": Rounding(scalar.HalfUp), "floor": Rounding(scalar.Floor), "ceil": Rounding(scalar.Ceiling), "trunc": Rounding(scalar.Down),
		"sqrt":   Try1(func(v float64) (float64, error) { return finite(math.Sqrt(v)) }),
		"ln":     Try1(func(v float64) (float64, error) { return finite(math.Log(v)) }),
		"pow":    Try2(func(v, power float64) (float64, error) { return finite(math.Pow(v, power)) }),
		"random": Generating(rand.Float64),
	}
}
