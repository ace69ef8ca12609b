package text_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"gooseneck/internal/testkit/steptest"
)

// FuzzFixedWidths checks that two fields which cover a record give back every character, or that the run fails.
func FuzzFixedWidths(f *testing.F) {
	f.Add("abcdéfgh東", uint8(1), uint8(0), false)
	f.Add("abédefg", uint8(1), uint8(1), true)
	f.Add("ab\xffc\n", uint8(0), uint8(0), true)
	f.Fuzz(func(t *testing.T, content string, first, second uint8, inBytes bool) {
		unit := "characters"
		if inBytes {
			unit = "bytes"
		}
		steptest.InFolder(t, "in", "x"+content) // which is no byte order mark
		o := steptest.RunStep(t, fmt.Sprintf("text_input: {file: in, header: false, fixed_width: %s, record_length: %d, "+
			"fields: [{name: a, width: %d}, {name: b, position: %[3]d, width: %d}]}", unit,
			int(first)+int(second)+2, int(first)+1, int(second)+1))
		if strings.ContainsAny(content, "\r\n\x1a|NUL") { // the ends of lines and of a file, and how rows are shown
			return
		}
		got := strings.NewReplacer("NULL", "", "|", "").Replace(strings.Join(o.Rows("read"), ""))
		if o.Err == nil && got != "x"+content || o.Err != nil && !inBytes && utf8.ValidString(content) {
			t.Errorf("got %q, %v", o.Rows("read"), o.Err)
		}
	})
}
