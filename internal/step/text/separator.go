package text

import "strings"

// ParseSeparator gives the separator that a setting stands for, since a tab is hard to type.
func ParseSeparator(separator string) string {
	if separator == `\t` || strings.EqualFold(separator, "tab") {
		return "\t"
	}
	return separator
}
