package delimited

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestWithoutEndOfFile(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "a\n": "a\n", "a\x1a": "a", "a\r\n\x1a\x1a\r\n": "a\r\n", "\x1a": "", "a\x1a\nb\x1a": "a\x1a\nb",
	} {
		for _, pace := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader, iotest.HalfReader} {
			if got, err := io.ReadAll(WithoutEndOfFile(pace(strings.NewReader(text)))); string(got) != want || err != nil {
				t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
			}
		}
	}
}
