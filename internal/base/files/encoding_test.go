package files_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"gooseneck/internal/base/files"
)

func TestAReplacementCharacterIsValidWhereItIsStored(t *testing.T) {
	for _, c := range []struct{ encoding, stored, want string }{ // want is empty for a text that is not valid
		{"", "\xff\xfea\x00\xfd\xff", "a\ufffd"},
		{"windows-1252", "\xfe\xff\x00a\xff\xfd", "a\ufffd"},
		{"UTF-16LE", strings.Repeat("\xfd\xff", 5000), strings.Repeat("\ufffd", 5000)},
		{"UTF-16", "\x00a\xff\xfd", "a\ufffd"},
		{"GB18030", "a\x84\x31\xa4\x37", "a\ufffd"},
		{"UTF-16LE", "\xfd\xff\x00\xd8a\x00", ""},
		{"UTF-16LE", "a\x00b", ""},
		{"windows-1252", "a\x81", ""},
	} {
		encoding, err := files.Encoding(c.encoding)
		if err != nil {
			t.Fatal(err)
		}
		for _, stored := range []io.Reader{strings.NewReader(c.stored), iotest.OneByteReader(strings.NewReader(c.stored))} {
			got, err := io.ReadAll(files.Decode(stored, encoding))
			if err != nil || utf8.Valid(got) != (c.want != "") || c.want != "" && string(got) != c.want {
				t.Errorf("%.20q in %s gives %.20q, %v", c.stored, c.encoding, got, err)
			}
		}
	}
}
