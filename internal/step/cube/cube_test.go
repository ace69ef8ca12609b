package cube_test

import (
	"bytes"
	standard "compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestEveryTypeComesBack(t *testing.T) {
	steptest.InFolder(t, "in", "s,i,n,b,t,ok\nZoë,-9223372036854775808,0.1,1.10,1969-12-31 23:59:59.000000001,Y\n\"\",,,,,\n")
	written := steptest.Run(t, `
steps:
  - name: read
    csv_input:
      file: in
      fields: [s, {name: i, type: Integer}, {name: n, type: Number, format: '0.0'}, {name: b, type: BigNumber}, {name: t, type: Timestamp}, {name: ok, type: Boolean}]
  - {name: write, cube_output: out}`, engine.Options{BatchRows: 1})
	read := steptest.RunStep(t, "cube_input: out")
	read.WantRows(t, "read", written.Rows("write")...)
	if len(read.Rows("read")) != 2 || !slices.Equal(read.Fields["read"], written.Fields["write"]) {
		t.Errorf("the fields are %v; want %v", read.Fields["read"], written.Fields["write"])
	}
}

const (
	null, zero = "\xff\xff\xff\xff", "\x00\x00\x00\x00"
	oneInteger = "\x00\x00\x00\x01\x00\x00\x00\x05"
)

// The starts of files that have one Integer field.
var (
	plain = oneInteger + zero + describe(null)
	lazy  = oneInteger + "\x00\x00\x00\x01\x01\x00\x00\x00\x02" + zero + describe("\x00\x00\x00\x01#") + describe(null)
)

func describe(mask string) string {
	return "\x00\x00\x00\x01n" + null + null + null + null + mask + null + null + null + zero +
		"\x00\x00\x00\x00\x02en\x01" + zero + "\x00\x00\x00\x00\x00\x00\x05en_US\x00\x00\x00\x03UTC\x00"
}

func packed(content string) string {
	var all bytes.Buffer
	w, _ := gzip.NewWriterLevel(&all, gzip.NoCompression)
	fmt.Fprint(w, content)
	w.Close()
	return all.String()
}

func TestKettlesLayout(t *testing.T) {
	for content, want := range map[string]string{
		plain + "\x00" + zero + "\x00\x00\x00\x07\x01": "7/NULL",
		lazy + "\x00\x00\x00\x00\x0242":                "42",
		plain:                                          "",
		plain + "\x00" + zero:                          "!damaged",
		lazy + "\x00\x7f\xff\xff\xff":                  "!damaged",
		"\x7f\xff\xff\xff":                             "!damaged",
	} {
		steptest.InFolder(t, "in", packed(content), "plain", content)
		steptest.RunStep(t, "cube_input: in").Want(t, "read", want)
		steptest.RunStep(t, "cube_input: plain").Want(t, "read", "!not a cube file")
	}
}

func TestEachTimeKeepsItsOffset(t *testing.T) {
	const pairs = 5000 // so that one batch needs several headers
	steptest.InFolder(t, "in", "t\n"+strings.Repeat("2024-01-01 10:00:00Z\n2024-01-01 10:00:00\n", pairs))
	written := steptest.Run(t, `
steps:
  - csv_input: {file: in, fields: [{name: t, type: Date, time_zone: UTC}]}
  - {name: write, cube_output: out}`, engine.Options{})
	written.WantSuccess(t)
	steptest.Run(t, "steps: [cube_input: out, text_output: {file: back}]", engine.Options{BatchRows: 333}).WantSuccess(t)
	back, _ := os.ReadFile("back")
	if string(back) != "t\n"+strings.Repeat("2024-01-01 10:00:00+00:00\n2024-01-01 10:00:00\n", pairs) {
		t.Errorf("the values came back as %.200q", back)
	}

	// Any other reader of gzip sees Kettle's layout alone: nine bytes for each value.
	file, _ := os.ReadFile("out")
	unpacked, err := standard.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(unpacked)
	if value := "\x00\x00\x00\x01\x8c\xc4\x77\x45\x00"; err != nil || !strings.HasSuffix(string(content), strings.Repeat(value, 2*pairs)) {
		t.Errorf("the content ends in %q, with the error %v", content[len(content)-18:], err)
	}
}
