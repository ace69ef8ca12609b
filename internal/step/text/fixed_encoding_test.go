package text_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestFixedWidthChecksTheEncodingOfFieldsOnly(t *testing.T) {
	const fields = "header: false, fields: [{name: a, position: 0, width: 2}, {name: b, position: 5, width: 2}]"
	for _, c := range []struct{ settings, text, want string }{
		{"fixed_width: characters", "12Zo\xeb34\xff\n", "12|34"},
		{"fixed_width: characters", "é2\xe9\xfc 3ü\n", "é2|3ü"},
		{"fixed_width: bytes", "é\xe9\xfc ü\n", "é|ü"},
		{"fixed_width: bytes, record_length: 7", "éZo\xebü", "é|ü"},
		{"fixed_width: bytes, encoding: Shift_JIS", "12abc34\x81\n", "12|34"},
		{"fixed_width: bytes, encoding: Shift_JIS", "12\x85\x40c345\n", ""},
		{"fixed_width: characters", "12abc3\xeb\n", ""},
	} {
		steptest.InFolder(t, "in.txt", c.text)
		o := steptest.Run(t, "steps: [{text_input: {file: in.txt, "+c.settings+", "+fields+"}}]", engine.Options{})
		if c.want == "" {
			o.WantError(t, "line 1", "not valid in the file's encoding")
		} else {
			o.WantRows(t, "text_input", c.want)
		}
	}
}
