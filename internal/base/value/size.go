package value

import "fmt"

// MaxText is the most bytes that a function or a step may make of one text by joining, repeating, padding or replacing.
const MaxText = 64 << 20

// ErrTooLong is the error for a result past MaxText.
var ErrTooLong = fmt.Errorf("the result would be longer than %d MiB, the limit for a text; check the lengths and counts that go into it",
	MaxText>>20)

// CheckGrowth refuses a text of a size past MaxText, unless it is made from one that was no shorter, such as a whole file.
func CheckGrowth(from, to int) error {
	if to > MaxText && to > from {
		return ErrTooLong
	}
	return nil
}
