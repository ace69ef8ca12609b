package delimited

import "strings"

// IsFormula reports whether a spreadsheet may run text. A sign before nothing but digits and their marks is a number's.
func IsFormula(text string) bool {
	if text == "" || strings.IndexByte("=+-@\t\r\n", text[0]) < 0 {
		return false
	}
	return text[0] != '+' && text[0] != '-' || strings.Trim(text[1:], "0123456789.,") != ""
}
