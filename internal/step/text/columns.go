package text

import "strings"

// parseSeparator gives the separator that a setting stands for, since a tab is hard to type.
func parseSeparator(separator string) string {
	if separator == `\t` || strings.EqualFold(separator, "tab") {
		return "\t"
	}
	return separator
}
