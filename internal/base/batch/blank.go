package batch

import "slices"

// Kettle treats empty text as null in conditions, keys and databases, but not everywhere: "a" joined to empty text is "a",
// while "a" joined to null is null. To do the same, a null that was empty text is marked as a blank. Every step sees it as
// null, except those that call BlankAsEmpty.

// EmptyAsBlank is EmptyAsNull, but marks the new nulls so that BlankAsEmpty can undo it.
func EmptyAsBlank(c Column) Column {
	nulled := EmptyAsNull(c)
	if nulled == c {
		return c
	}
	texts, out := c.(*Strings), nulled.(*Strings)
	out.Blanks = make([]bool, out.Len())
	for row, isNull := range out.Nulls {
		out.Blanks[row] = isNull && (!texts.IsNull(row) || texts.IsBlank(row))
	}
	return out
}

// BlankAsEmpty returns c with its blanks made empty text again.
func BlankAsEmpty(c Column) Column {
	texts, ok := c.(*Strings)
	if !ok || texts.Blanks == nil {
		return c
	}
	out := &Strings{Values: texts.Values, Nulls: slices.Clone(texts.Nulls)}
	for row, isBlank := range texts.Blanks {
		out.Nulls[row] = out.Nulls[row] && !isBlank
	}
	return out
}

// IsBlank reports whether a row is a null that was empty text.
func (v *Vector[T]) IsBlank(row int) bool { return uint(row) < uint(len(v.Blanks)) && v.Blanks[row] }

// MarkBlank records whether a null row is a blank. It takes rows in rising order.
func (v *Vector[T]) MarkBlank(row int, isBlank bool) {
	if isBlank {
		v.Blanks = append(append(v.Blanks, make([]bool, row-len(v.Blanks))...), true)
	}
}
