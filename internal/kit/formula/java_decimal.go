package formula

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

var errEndless = errors.New("a quotient has no exact decimal form; give divide a scale and a way to round")

// decimalMembers are the methods of BigDecimal whose digits or scale differ from those of plain arithmetic.
func decimalMembers() map[string]function {
	decimals, _ := value.Conventions{}.BigNumbers(value.Format{}) // a plain form always compiles
	making := func(digits func(float64) string) function {
		ofDouble := expression.Try1(func(v float64) (apd.Decimal, error) { return decimals.Parse(digits(v)) })
		return of1(func(b *binder, x term) term {
			if x.Field.Type == value.Number {
				return ofDouble.Bind(b, x)
			}
			return parsing(value.BigNumber, decimals.Parse).Bind(b, x)
		})
	}
	return map[string]function{
		"new BigDecimal":     making(allDigits),
		"BigDecimal.valueOf": making(func(v float64) string { return string(value.AppendDouble(nil, v)) }),
		".remainder":         of2(func(b *binder, x, y term) term { return onDecimals(b, "%", remainder, x, y) }),
		".divide": {Least: 2, Most: 4, Bind: func(b *binder, args ...term) term {
			switch {
			case len(args) == 2:
				return onDecimals(b, "/", exactQuotient, args[0], args[1])
			case len(args) == 3:
				return b.Fail("divide with a way to round also needs a scale")
			}
			return b.Round(expression.Try3(quotientForRounding).Bind(b, args[:3]...), args[2], args[3])
		}},
	}
}

// onDecimals applies a method of BigDecimal, or to a number of another type the operator that it stands for.
func onDecimals(b *binder, op string, method func(x, y apd.Decimal) (apd.Decimal, error), x, y term) term {
	if x.Field.Type != value.BigNumber {
		return b.Arithmetic(op, x, y)
	}
	return expression.Try2(method).Bind(b, x, y)
}

// allDigits writes the binary fraction that a double holds, of which 0.1 has 55 decimals.
func allDigits(v float64) string {
	_, exponent := math.Frexp(v)
	text := strconv.FormatFloat(v, 'f', max(1, 53-exponent), 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// withScaleOfQuotient gives a quotient the scale that its operands imply, or the least above that which holds it.
func withScaleOfQuotient(quotient, x, y apd.Decimal) (apd.Decimal, error) {
	scale := y.Exponent - x.Exponent
	if !quotient.IsZero() {
		quotient.Reduce(&quotient)
		scale = max(scale, -quotient.Exponent)
	}
	return scalar.Round(quotient, int64(scale), scalar.Down)
}

func exactQuotient(x, y apd.Decimal) (apd.Decimal, error) {
	// Each digit of a divisor can add at most four to a quotient that ends.
	quotient, err := scalar.Quotient(x, y, uint32(x.NumDigits()+4*y.NumDigits()))
	if err != nil {
		return quotient, err
	}
	var product apd.Decimal
	if _, err := apd.BaseContext.Mul(&product, &quotient, &y); err != nil || product.Cmp(&x) != 0 {
		return quotient, errEndless
	}
	return withScaleOfQuotient(quotient, x, y)
}

// quotientForRounding has a few more decimals than scale, and a last digit that shows whether any were dropped. So
// rounding it gives what rounding the exact quotient would.
func quotientForRounding(x, y apd.Decimal, scale int64) (quotient apd.Decimal, err error) {
	switch {
	case y.IsZero():
		return quotient, scalar.ErrByZero
	case scale < -value.MaxDigits || scale > value.MaxDigits:
		return quotient, fmt.Errorf("a number cannot have %d decimals", scale)
	}
	wholeDigits := x.NumDigits() + int64(x.Exponent) - y.NumDigits() - int64(y.Exponent) + 1
	context := apd.BaseContext.WithPrecision(uint32(max(wholeDigits+scale, 0) + 2))
	context.Rounding = apd.RoundDown
	condition, err := context.Quo(&quotient, &x, &y)
	if condition.Inexact() {
		quotient.Coeff.Add(quotient.Coeff.Mul(&quotient.Coeff, apd.NewBigInt(10)), apd.NewBigInt(1))
		quotient.Exponent--
	}
	return quotient, err
}

func remainder(x, y apd.Decimal) (rest apd.Decimal, err error) {
	quotient, err := quotientForRounding(x, y, 0)
	if err != nil {
		return rest, err
	}
	whole, _ := scalar.Round(quotient, 0, scalar.Down) // which fails only on a wrong scale or mode
	whole, err = withScaleOfQuotient(whole, x, y)
	if err != nil {
		return rest, err
	}
	steps := apd.MakeErrDecimal(&apd.BaseContext)
	steps.Sub(&rest, &x, steps.Mul(&whole, &whole, &y))
	return rest, steps.Err()
}

// decimalText is BigDecimal.toString, which has an exponent for a negative scale and for a very small number.
func decimalText(v apd.Decimal) string {
	if v.Exponent <= 0 && int64(v.Exponent)+v.NumDigits() > -6 {
		return v.Text('f')
	}
	return v.Text('E')
}
